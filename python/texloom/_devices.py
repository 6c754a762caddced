from __future__ import annotations

import importlib.util
import sys
from pathlib import Path

from texloom import _checks, _core


def devices() -> dict[str, str]:
    """Returns the name of every device present, the CPU first, and its hardware."""
    return _core.devices()


def set_threads(count: int) -> None:
    """Caps the threads that one call on the CPU uses. 0 restores the default, one for each core."""
    _core.set_threads(_checks.integer("threads", "count", count))


def threads() -> int:
    """Returns how many threads one call on the CPU may use."""
    return _core.threads()


def nvrtc_folders() -> list[Path]:
    """Returns the folders in which the wheels of NVIDIA or PyTorch have put NVRTC."""
    patterns = {"nvidia": "cu*/lib/libnvrtc.so*"}
    if sys.platform == "win32":
        patterns = {"nvidia": "cu*/bin/**/nvrtc64_*.dll", "torch": "lib/nvrtc64_*.dll"}
    folders = set()
    for package, pattern in patterns.items():
        spec = importlib.util.find_spec(package)
        for root in (spec and spec.submodule_search_locations) or ():
            folders |= {file.parent for file in Path(root).glob(pattern)}
    return sorted(folders)
