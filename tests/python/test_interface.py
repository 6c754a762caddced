"""The signatures, stubs and docstrings agree with the library."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import texloom as tx
from texloom import _core, _devices, _functions, _steps

PACKAGE = Path(tx.__file__).parent
DECLARED = _core.declared_steps()
# Alone, keep would do nothing.
FUNCTIONS = set(DECLARED) - {"keep"}


def test_every_step_is_a_method_and_a_function():
    assert {name for name in vars(_steps.Steps) if name[0] != "_"} == set(DECLARED)
    assert set(tx.__all__) >= FUNCTIONS


@pytest.mark.parametrize("step", DECLARED)
def test_a_step_has_the_options_that_the_library_declares(step):
    stated = {}
    for name, each in inspect.signature(getattr(tx.Pipeline(), step)).parameters.items():
        required = each.default is each.empty and each.kind is not each.VAR_KEYWORD
        default = None if each.default is each.empty else each.default
        stated[name] = (required, each.kind is each.POSITIONAL_OR_KEYWORD, default)
    assert stated == DECLARED[step]


def test_everything_public_has_a_docstring():
    public = {name: getattr(tx, name) for name in tx.__all__}
    for kind in (tx.Camera, tx.Pipeline, tx.Program, tx.Texture):
        for name, member in inspect.getmembers(kind):
            if name[0] != "_" and not inspect.ismemberdescriptor(member):
                public[f"{kind.__name__}.{name}"] = member
    assert [name for name, each in public.items() if not each.__doc__] == []


def parse_stub(name):
    return ast.parse((PACKAGE / f"{name}.pyi").read_text())


def test_the_stub_of_the_functions_has_their_signatures():
    stubs = [node for node in parse_stub("_functions").body if isinstance(node, ast.FunctionDef)]
    assert {stub.name for stub in stubs} == FUNCTIONS
    for stub in stubs:
        signature = str(inspect.signature(getattr(_functions, stub.name)))
        actual = ast.parse(f"def f{signature}: ...").body[0]
        for argument in ast.walk(actual):
            if isinstance(argument, ast.arg):
                argument.annotation = ast.parse(argument.annotation.value).body[0].value
        assert ast.unparse(stub.args) == ast.unparse(actual.args)


def outline(tree):
    """Returns each member of a stub and of its classes, with a function's number of arguments."""
    found = set()
    for scope in (tree, *(node for node in tree.body if isinstance(node, ast.ClassDef))):
        owner = getattr(scope, "name", "")
        for node in scope.body:
            if isinstance(node, ast.AnnAssign):
                found.add((owner, node.target.id))
            elif isinstance(node, ast.FunctionDef):
                decorators = {ast.unparse(each) for each in node.decorator_list}
                count = len(node.args.posonlyargs + node.args.args)
                is_attribute = decorators - {"staticmethod"}
                found.add((owner, node.name) if is_attribute else (owner, node.name, count))
    return found


def test_the_stub_of_the_extension_has_its_members():
    generator = pytest.importorskip("nanobind.stubgen").StubGen(_core)
    generator.put(_core)
    # The generator passes over a class that names the public module as its own.
    stub = {member for member in outline(parse_stub("_core")) if member[0] != "Parameter"}
    assert stub == outline(ast.parse(generator.get()))


def test_nvrtc_is_looked_for_in_the_wheels_of_nvidia(tmp_path, monkeypatch):
    folders = [tmp_path / "nvidia" / name / "lib" for name in ("cu13", "cuda_nvrtc", "cublas")]
    for folder, name in zip(folders, ("libnvrtc.so.13", "libnvrtc.so.12", "other"), strict=True):
        folder.mkdir(parents=True)
        (folder / name).touch()
    monkeypatch.delitem(sys.modules, "nvidia", raising=False)
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    assert _devices.nvrtc_folders() == folders[:2]


def test_the_module_is_the_command():
    def run(*arguments):
        command = [sys.executable, "-m", "texloom", *arguments]
        return subprocess.run(command, cwd=PACKAGE.parent, capture_output=True, text=True)

    assert "cpu" in run("devices").stdout
    assert run("no-such-command").returncode == 2
