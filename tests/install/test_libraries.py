"""A library that the system lacks comes from its checked source release: here, a tiny one."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest

LIBRARY = Path(__file__).resolve().parents[2] / "cmake" / "library.cmake"
TINY = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.25)
        project(tiny C)
        add_library(tiny tiny.c)
        target_compile_definitions(tiny PRIVATE ANSWER=${ANSWER})
        install(TARGETS tiny)
        install(FILES tiny.h DESTINATION include)""",
    "tiny.h": "int tiny_answer(void); /* edition 2 */",
    "tiny.c": "int tiny_answer(void) { return ANSWER; }",
    "LICENSE": "Its notice",
}


@pytest.fixture
def configure(tmp_path):
    (tmp_path / "tiny-2").mkdir()
    for name, text in TINY.items():
        (tmp_path / "tiny-2" / name).write_text(text)
    archive = Path(shutil.make_archive(tmp_path / "tiny_2", "gztar", tmp_path, "tiny-2"))
    (tmp_path / "main.c").write_text("#include <tiny.h>\nint main() { return tiny_answer(); }")

    def run(*options, checksum=None):
        (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.25)
            project(user C)
            include({LIBRARY})
            library(tiny HEADER tiny.h HAS "edition 2" LINKS tiny NOTICES LICENSE OPTIONS ANSWER=42
              SOURCE t/tiny/{archive.name}
              SHA256 {checksum or hashlib.sha256(archive.read_bytes()).hexdigest()})
            add_executable(user main.c)
            target_link_libraries(user libraries::tiny)""")
        command = ["cmake", "-B", "build", f"-DTEXLOOM_SOURCES={tmp_path}", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_a_missing_library_is_built_once_and_installed_with_its_notice(configure, tmp_path):
    assert "Building tiny" in configure("-DCMAKE_INSTALL_PREFIX=prefix").stdout
    assert "Building tiny" not in configure().stdout
    subprocess.run(["cmake", "--build", "build", "--target", "install"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "build" / "user"]).returncode == 42
    assert (tmp_path / "prefix/share/texloom/licenses/tiny/LICENSE").read_text() == "Its notice"
    assert (tmp_path / "prefix/lib/texloom/libtiny.a").exists()


@pytest.mark.parametrize(
    ("edition", "bundle", "is_built"), [(2, "OFF", False), (1, "OFF", True), (2, "ON", True)]
)
def test_the_systems_copy_serves_if_it_is_new_enough(
    configure, tmp_path, edition, bundle, is_built
):
    for name in "include/tiny.h", "lib/libtiny.a":
        (tmp_path / "system" / name).parent.mkdir(parents=True)
        (tmp_path / "system" / name).write_text(f"/* edition {edition} */")
    done = configure(f"-DCMAKE_PREFIX_PATH={tmp_path}/system", f"-DTEXLOOM_BUNDLE={bundle}")
    assert (done.returncode, "Building tiny" in done.stdout) == (0, is_built)


def test_another_checksum_is_refused(configure, tmp_path):
    done = configure(checksum="0" * 64)
    assert done.returncode != 0
    assert "SHA-256" in " ".join(done.stderr.split())
    assert not list((tmp_path / "build").rglob("tiny.c"))
