"""The Metal device on the stand-in runtime, and its names against Apple's metal-cpp."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"
METAL_CPP = ROOT / ".venv" / "metal-cpp"
STANDIN = BUILD / "tests" / "libmetal_standin.so"
COMPILE = ["clang++-16", f"@{HERE / 'flags.txt'}"]
NAMES = (ROOT / "src/gpu/drivers/metal/names.h").read_text()


def run(*command, quirk="", **options):
    variables = {"LD_PRELOAD": str(STANDIN), "METAL_STANDIN": quirk, "TEXLOOM_CACHE_DIR": ""}
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, **options
    )


def output_of(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, folder, *libraries):
    shared = BUILD / "src" / "libtexloom.so"
    paths = [f"-Wl,-rpath,{library.parent}" for library in (shared, STANDIN)]
    # This drops what metal-cpp has written with blocks, which would need their runtime.
    linked = [shared, STANDIN, *paths, "-Wl,--gc-sections", *libraries]
    subprocess.run([*COMPILE, source, "-o", folder / "program", *linked], cwd=ROOT, check=True)
    return folder / "program"


def apples_methods():
    """Yields the class, the selector, and the types that each method of metal-cpp sends."""
    text = "".join(file.read_text() for file in METAL_CPP.rglob("*.hpp"))
    selectors = dict(re.findall(r'_PRIVATE_DEF_SEL\((\w+),\s*"(.*?)"\)', text))
    method = re.compile(
        r"_INLINE [^\n(]*?((?:NS|MTL)::\w+)(?:<[^>]*>)?::\w+\(([^\n]*)\)[^\n]*\n\{\n"
        r"[^\n]*?sendMessage<(.*?)>\(.*?_PRIVATE_SEL\((\w+)\)(.*)\);"
    )
    for owner, parameters, result, name, arguments in method.findall(text):
        declared = {name: kind for kind, name in re.findall(r"([^,]+?) (\w+)(?:,|$)", parameters)}
        sent = [declared.get(argument) for argument in arguments.split(", ")[1:]]
        types = [re.sub(r"^[^*]*\*.*", "void*", kind or "") for kind in (result, *sent)]
        yield owner, selectors[name], types


def test_every_message_and_value_is_apples(tmp_path):
    theirs = {(owner, selector): types for owner, selector, types in apples_methods()}
    messages = re.findall(r'M\(([\w:]+), \w+, "(.*?)", (.*)\)(?: \\)?$', NAMES, re.MULTILINE)
    assert len(messages) == NAMES.count("  M(") > 60
    checks = [
        f'static_assert(agree<{signature}, {result}({", ".join(sent)})>, "{selector}");'
        for owner, selector, signature in messages
        for result, *sent in [theirs[owner, selector]]
    ]
    (tmp_path / "messages.inc").write_text("\n".join(checks))
    command = [*COMPILE, "-fsyntax-only", "-I", tmp_path, HERE / "names.cpp"]
    subprocess.run(command, cwd=ROOT, check=True)


def test_every_pixel_format_has_its_own_name():
    formats = re.findall(r'F\((\w+), \d+, "(.*?)"\)', NAMES)
    assert len(formats) == 41
    assert [ours for _, ours in formats] == [name.lower().replace("_", "-") for name, _ in formats]


def test_an_application(tmp_path):
    output_of(build(HERE / "caller.cpp", tmp_path, "-lgmock", "-lgtest_main", "-lgtest"))


@pytest.mark.parametrize(
    ("name", "printed"),
    [("upsample", "1 1 2 2\n" * 2 + "3 3 4 4\n" * 2), ("subtract_mean", "72 -28 -28 127\n")],
)
def test_the_recipes(name, printed, tmp_path):
    assert output_of(build(ROOT / f"examples/textures/metal_{name}.cpp", tmp_path)) == printed


def test_python_and_auto_take_host_arrays():
    script = (
        "import numpy as np, texloom as tx;"
        "frame = np.arange(60, dtype=np.uint8).reshape(4, 5, 3)[::-1];"
        "program = tx.Pipeline().upsample().compile(frame, device='auto');"
        "assert (program(frame) == frame.repeat(2, 0).repeat(2, 1)).all();"
        "print(program.device, tx.devices()['metal:0'])"
    )
    hidden = ["env", "CUDA_VISIBLE_DEVICES="]
    assert output_of(*hidden, sys.executable, "-c", script) == "metal:0 Metal stand-in\n"


@pytest.fixture
def upsample(tmp_path):
    np.save(tmp_path / "in.npy", np.arange(12, dtype=np.uint8).reshape(3, 4))
    files = ["-i", tmp_path / "in.npy", "-o", tmp_path / "out.npy"]
    return [BUILD / "texloom", "run", "--device", "metal", *files, "upsample"]


def test_the_command_line_on_a_system_before_math_modes(upsample, tmp_path):
    output_of(*upsample, quirk="old")
    assert (np.load(tmp_path / "out.npy")[::2, 1::2] == np.load(tmp_path / "in.npy")).all()


@pytest.mark.parametrize(
    ("quirk", "words"), [("wrong", "failed its check"), ("lost", "the GPU is lost")]
)
def test_a_faulty_gpu_is_refused(upsample, quirk, words, tmp_path):
    done = run(*upsample, quirk=quirk)
    assert done.returncode == 1
    assert words in done.stderr
    assert not (tmp_path / "out.npy").exists()
