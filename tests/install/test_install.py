"""Each way of installing Texloom, used from a clean folder outside the checkout.

They need a finished build in build/. If that used ccache, only the binding is compiled again.
"""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"
# What every manylinux system has.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so")


def run(*command, cwd, **variables):
    hidden = ("PYTHONPATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "MAKEFLAGS")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    done = subprocess.run(
        command,
        cwd=cwd,
        env=environment | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def new_environment(folder):
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    return folder / "venv" / "bin"


def commit_working_tree(folder):
    """Returns the git URL of a new repository that holds the project as it is now."""
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)
    run("git", "init", "-q", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "Test", cwd=folder)
    return f"git+{folder.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=folder).strip()}"


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """A folder with an environment that pip filled from a git URL, and the wheel that it built."""
    folder = tmp_path_factory.mktemp("git")
    url = commit_working_tree(tmp_path_factory.mktemp("repository"))
    pip = new_environment(folder) / "pip"
    # The same compiler, and the same paths from the build folder, make ccache find the objects.
    cache = (BUILD / "CMakeCache.txt").read_text()
    variables = {
        "CXX": re.search(r"^CMAKE_CXX_COMPILER:\w+=(.*)", cache, re.MULTILINE)[1],
        "CMAKE_CXX_COMPILER_LAUNCHER": shutil.which("ccache") or "",
        "CCACHE_BASEDIR": folder,
        "CCACHE_NOHASHDIR": 1,
        "SKBUILD_BUILD_DIR": "build",
        "TMPDIR": folder,
        "PIP_CACHE_DIR": folder / "cache",
    }
    run(pip, "install", "--no-compile", url, cwd=folder, **variables)
    # pip keeps the wheel of a fixed commit, so this builds nothing.
    run(pip, "wheel", "--no-deps", url, cwd=folder, **variables)
    return folder


def check_main_job(programs, folder):
    run(programs / "python", shutil.copy(HERE / "main_job.py", folder), cwd=folder)
    steps = ("undistort", "--camera", "camera.yaml")
    run(programs / "texloom", "run", "-i", "frame.npy", "-o", "out.png", *steps, cwd=folder)
    assert np.asarray(Image.open(folder / "out.png"))[24, 32].tolist() == [0, 51, 255]


def test_pip_installs_from_a_git_url(from_git):
    check_main_job(from_git / "venv" / "bin", from_git)


def test_the_wheel_is_small_and_self_contained(from_git, tmp_path):
    with_patchelf = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    repair = (sys.executable, "-m", "auditwheel", "repair", "-w", ".")
    run(*repair, *from_git.glob("*.whl"), cwd=tmp_path, PATH=with_patchelf)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 15e6
    assert {"texloom/py.typed", "texloom/_core.pyi"} <= set(zipfile.ZipFile(wheel).namelist())

    programs = new_environment(tmp_path)
    run(programs / "pip", "install", "--no-compile", wheel, cwd=tmp_path)
    check_main_job(programs, tmp_path)
    linked = run("ldd", *tmp_path.glob("venv/**/texloom/_core*.so"), cwd=tmp_path)
    outside = [
        name for name, path in re.findall(r"(\S+) => (\S+)", linked) if "texloom.libs" not in path
    ]
    assert [name for name in outside if not SYSTEM_LIBRARY.match(name)] == []


def test_cmake_finds_the_installed_package(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", "staging", cwd=tmp_path)
    prefix = (tmp_path / "staging").rename(tmp_path / "moved")
    assert not any(str(ROOT) in file.read_text() for file in prefix.rglob("*.cmake"))
    assert "cpu" in run(prefix / "bin" / "texloom", "devices", cwd=tmp_path)

    shutil.copytree(HERE / "program", tmp_path / "program")
    run("cmake", "-S", "program", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    Image.new("RGB", (64, 48), (0, 51, 255)).save(tmp_path / "frame.png")
    assert run("build/outside", "frame.png", cwd=tmp_path).split() == ["0", "0.2", "1"]


def test_c_needs_only_the_shared_library_and_its_module(tmp_path):
    """Swift imports C through Clang's modules, too."""
    run("cmake", "--install", BUILD, "--prefix", ".", cwd=tmp_path)
    (library,) = tmp_path.rglob("libtexloom.so")
    modules = ["-fmodules", "-fmodules-cache-path=cache", "-Rmodule-build", "-Iinclude"]
    linked = [f"-L{library.parent}", f"-Wl,-rpath,{library.parent}", "-ltexloom"]
    source = ROOT / "tests/c/program.c"
    said = run("clang-16", "-std=c99", *modules, source, "-o", "program", *linked, cwd=tmp_path)
    assert "building module 'Texloom'" in said
    run("./program", "cpu", cwd=tmp_path)
