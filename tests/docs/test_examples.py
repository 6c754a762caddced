"""Every example in the README and the manual runs, and its assertions hold.

The blocks of one page and one language run in their order and share their names. They find
frame.png (1280x720), portrait.png, frames/, left.yaml (the frame's camera) and prep.json in their
folder. A block whose first line is a comment that names a file is a quotation from that file.
"""

import importlib.util
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import texloom as tx

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TEXLOOM_PROGRAM", ROOT / "build" / "texloom"))
# These have tests of their own, which also check what the examples print and draw.
TESTED_ELSEWHERE = {"cli.md", "dask.md", "recipes.md"}
PAGES = [
    page
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    if page.name not in TESTED_ELSEWHERE
]
QUOTATION = re.compile(r"(?://|#) (?:From )?([\w.-]+/[\w./-]+\.\w+)\n")


def blocks(page, language=r"\w+"):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def examples(page, language):
    return [block for block in blocks(page, language) if not QUOTATION.match(block)]


def commands(page):
    """Those that build, install or test are the business of the Makefile and the install tests."""
    script = "".join(examples(page, "sh")).replace("\\\n", " ")
    return re.findall(r"^(?:build/)?texloom (.*)", script, re.MULTILINE)


def each_page(having):
    return pytest.mark.parametrize("page", list(filter(having, PAGES)), ids=lambda page: page.name)


def run(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("frames").mkdir()
    scene = Image.fromarray(np.random.default_rng(1).integers(0, 256, (18, 32, 3), np.uint8))
    for name in ("frame.png", "frame.jpg", "frames/0001.png"):
        scene.resize((1280, 720)).save(name, compress_level=0)
    scene.resize((301, 500)).save("portrait.png", compress_level=0)
    lens = {"fx": 800, "fy": 800, "cx": 639.5, "cy": 359.5, "coefficients": (-0.28, 0.07, 0, 0)}
    tx.Camera(**lens, width=1280, height=720).save("left.yaml")
    Path("prep.json").write_text(tx.Pipeline().letterbox(width=64, height=64).to_json())


@each_page(lambda page: examples(page, "python"))
def test_python(page, inputs):
    names, skipped = {}, set()
    for example in examples(page, "python"):
        needed = set(re.findall(r"\b(torch|torchvision|cupy)\b[. \n]", example))
        if absent := {name for name in needed if not importlib.util.find_spec(name)}:
            skipped |= absent
        else:
            exec(compile(example, page.name, "exec"), names)
    if skipped:
        pytest.skip(f"the other examples passed, but some need {', '.join(sorted(skipped))}")


@each_page(commands)
def test_commands(page, inputs):
    for arguments in commands(page):
        run("bash", "-o", "pipefail", "-c", f'"$0" {arguments}', PROGRAM)


@each_page(lambda page: examples(page, "json"))
def test_json(page):
    for example in examples(page, "json"):
        if "steps" in json.loads(example):
            tx.Pipeline.from_json(example)


def cpp_programs(page):
    """Blocks with a main() stand alone. The others are the body of one."""
    whole = [block for block in examples(page, "cpp") if "int main(" in block]
    if parts := "".join(block for block in examples(page, "cpp") if block not in whole):
        include = re.compile(r"^#include .*\n", re.MULTILINE)
        head = "#include <texloom/io.h>\n#include <texloom/texloom.h>\n#include <cassert>\n"
        head += "".join(include.findall(parts)) + "namespace tx = texloom;\n"
        whole.append(f"{head}int main() {{\n{include.sub('', parts)}}}\n")
    return whole


@each_page(cpp_programs)
def test_cpp(page, inputs):
    project = "cmake_minimum_required(VERSION 3.25)\nproject(page CXX)\n"
    project += "find_package(texloom REQUIRED)\nlink_libraries(texloom::io)\n"
    names = {f"example{i}": program for i, program in enumerate(cpp_programs(page))}
    for name, program in names.items():
        Path(f"{name}.cpp").write_text(program)
        project += f"add_executable({name} {name}.cpp)\n"
    Path("CMakeLists.txt").write_text(project)
    run("cmake", "-B", "build", f"-Dtexloom_DIR={ROOT / 'build'}")
    run("cmake", "--build", "build")
    for name in names:
        run(f"build/{name}")


@each_page(lambda page: examples(page, "c"))
def test_c(page, inputs):
    library = ROOT / "build" / "src"
    for example in examples(page, "c"):
        Path("example.c").write_text(example)
        linked = [f"-L{library}", f"-Wl,-rpath,{library}", "-ltexloom"]
        run("cc", "-std=c99", f"-I{ROOT / 'include'}", "example.c", *linked)
        run("./a.out")


@each_page(lambda page: any(map(QUOTATION.match, blocks(page))))
def test_quotations(page):
    """A line of `...` stands for what is left out."""
    for block in blocks(page):
        if found := QUOTATION.match(block):
            source = " ".join((ROOT / found[1]).read_text().split())
            for part in re.split(r"^ *\.\.\.\n", block[found.end() :], flags=re.MULTILINE):
                assert " ".join(part.split()) in source


@each_page(lambda page: True)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
