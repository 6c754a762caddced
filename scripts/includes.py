"""Fails if an #include points the wrong way."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PRIVATE = {folder.name for folder in (ROOT / "src").iterdir() if folder.is_dir()}
LOWERING = {"core", "ir", "plan"}
SYSTEM = re.compile(r"(dlfcn|fcntl|pthread|sched|signal|unistd|windows|sys/.*)\.h|csignal")

# The folders of src/ that each folder may include. Everything may include the public headers.
ALLOWED: dict[str, set[str]] = {
    "src/core": {"core"},
    "src/os": {"core", "os"},
    "src/ir": {"core", "ir"},
    "src/plan": LOWERING,
    "src/camera": {"core", "os", "ir", "camera"},
    "src/median": LOWERING | {"median"},
    "src/steps": LOWERING | {"os", "camera", "median", "steps"},
    "src/cpu": LOWERING | {"os", "median", "cpu"},
    "src/gpu": LOWERING | {"os", "median", "gpu"},
    "src/export": LOWERING | {"median", "gpu", "export"},
    "src/check": {"core", "os", "gpu", "check"},
    "src/api": LOWERING | {"os", "camera", "steps", "cpu", "gpu", "export", "check", "api"},
    "src/c": {"core"},
    "src/io": {"core", "os", "io"},
    "src/tools": {"median"},
    "include": set(),
    "cli": set(),
    "python": set(),
    "bench": set(),
    "examples": set(),
    "tests/reference": set(),
}


def faults(folder: str) -> Iterator[str]:
    for path in sorted((ROOT / folder).rglob("*")):
        if path.suffix not in (".h", ".cpp"):
            continue
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE):
            first = name.split("/")[0]
            wrong = first in (PRIVATE | {"..", "src"}) - ALLOWED[folder]
            # Standard headers have no extension.
            foreign = (
                folder == "include" and first != "texloom" and "." in name and path.name != "c.h"
            )
            # From fmt 12 on, core.h no longer declares fmt::format.
            outdated = name == "fmt/core.h"
            misplaced = SYSTEM.fullmatch(name) and folder.startswith("src/") and folder != "src/os"
            if (
                wrong
                or foreign
                or outdated
                or misplaced
                or (first == "hwy" and folder != "src/cpu")
            ):
                yield f"{path.relative_to(ROOT)} may not include {name}"


def main() -> None:
    found = [f"src/{name} has no rule" for name in PRIVATE if f"src/{name}" not in ALLOWED]
    found += [fault for folder in ALLOWED for fault in faults(folder)]
    sys.exit("\n".join(found) or 0)


if __name__ == "__main__":
    main()
