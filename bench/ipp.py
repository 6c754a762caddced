"""Intel's Integrated Performance Primitives through ctypes, on batches (n, h, w, c)."""

from __future__ import annotations

import ctypes
import functools
import importlib.metadata
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from npp import Point, Rect, Size, for_each, size, whole
from workload import Run

#: Each filter's name and number.
_FILTERS = {
    "nearest": ("Nearest", 1),
    "linear": ("Linear", 2),
    "cubic": ("Cubic", 6),
    "area": ("Super", 8),
    "lanczos3": ("Lanczos", 16),
}
_TYPES = {"uint8": ("8u", 1), "uint16": ("16u", 5), "float32": ("32f", 13)}
_BORDERS = {"clamp": 1, "constant": 6}
_BACKWARD = 1


@functools.cache
def _libraries() -> list[ctypes.CDLL]:
    """Each needs those before it, and loads the one for this processor from beside itself.

    It asks for that one by a longer name than the wheel gives it.
    """
    with tempfile.TemporaryDirectory() as folder:
        for file in importlib.metadata.files("ipp") or ():
            for name in (file.name, f"{file.name}.1") if file.suffix == ".12" else ():
                Path(folder, name).symlink_to(str(file.locate()))
        return [
            ctypes.CDLL(f"{folder}/libipp{name}.so.12", ctypes.RTLD_GLOBAL)
            for name in ("core", "s", "i", "cc", "cv")
        ]


def _function(name: str) -> Callable[..., None]:
    found = [getattr(each, name) for each in _libraries() if hasattr(each, name)]
    if not found:
        raise NotImplementedError

    def call(*arguments: Any) -> None:
        if (status := found[0](*arguments)) < 0:
            raise RuntimeError(f"{name} returned {status}")

    return call


def _buffers(name: str, count: int, *arguments: Any) -> list[Any]:
    """Returns as much memory as a function asks for in its last `count` arguments."""
    lengths = [ctypes.c_int() for _ in range(count)]
    _function(name)(*arguments, *map(ctypes.byref, lengths))
    return [np.zeros(length.value + 64, np.uint8).ctypes for length in lengths]


def _image(picture: Any) -> tuple[Any, int]:
    return picture.ctypes, picture.strides[0]


def _each(name: str, sources: Any, targets: Any, *last: Any) -> Run:
    call = _function(f"ippi{name}_{_TYPES[sources.dtype.name][0]}_C{sources.shape[3]}R")
    pairs = zip(sources, targets, strict=True)
    return for_each(call, [(*_image(a), *_image(b), *last) for a, b in pairs], targets)


def resize(sources: Any, targets: Any, filter: str, antialias: bool = False) -> Run:
    (name, number), kind = _FILTERS[filter], _TYPES[sources.dtype.name][0]
    sizes = size(sources[0]), size(targets[0])
    spec, spare = _buffers(f"ippiResizeGetSize_{kind}", 2, *sizes, number, antialias)
    terms = {"cubic": (ctypes.c_float(0), ctypes.c_float(0.5)), "lanczos3": (3,)}.get(filter, ())
    start = f"ippiResizeAntialiasing{name}Init" if antialias else f"ippiResize{name}Init_{kind}"
    _function(start)(*sizes, *terms, spec, spare)
    (work,) = _buffers(f"ippiResizeGetBufferSize_{kind}", 1, spec, sizes[1], sources.shape[3])
    border = () if filter in ("nearest", "area") else (_BORDERS["clamp"], None)
    name = "ResizeAntialiasing" if antialias else f"Resize{name}"
    return _each(name, sources, targets, Point(0, 0), sizes[1], *border, spec, work)


def warp(sources: Any, targets: Any, matrix: Any, filter: str, border: str) -> Run:
    """`matrix` leads from output to source."""
    if border not in _BORDERS:
        raise NotImplementedError
    (name, number), kind = _FILTERS[filter], "Affine" if len(matrix) == 2 else "Perspective"
    region = [] if len(matrix) == 2 else [whole(sources[0])]
    terms = (ctypes.c_double * matrix.size)(*matrix.flat)
    shared = size(sources[0]), *region, size(targets[0]), _TYPES[sources.dtype.name][1], terms
    spec, spare = _buffers(
        f"ippiWarp{kind}GetSize", 2, *shared, number, _BACKWARD, _BORDERS[border]
    )
    spline = (ctypes.c_double(0), ctypes.c_double(0.5)) if filter == "cubic" else ()
    edges = _BORDERS[border], (ctypes.c_double * 4)(), 0
    _function(f"ippiWarp{kind}{name}Init")(
        *shared, _BACKWARD, sources.shape[3], *spline, *edges, spec, spare
    )
    (work,) = _buffers("ippiWarpGetBufferSize", 1, spec, size(targets[0]))
    return _each(f"Warp{kind}{name}", sources, targets, Point(0, 0), size(targets[0]), spec, work)


def remap(sources: Any, targets: Any, positions: Any, filter: str = "linear") -> Run:
    """It has no borders."""
    x, y = np.moveaxis(positions, -1, 0).copy()
    region: tuple[Size, int, Rect] = size(sources[0]), sources.strides[1], whole(sources[0])
    arguments = [
        (a.ctypes, *region, *_image(x), *_image(y), *_image(b), size(b), _FILTERS[filter][1])
        for a, b in zip(sources, targets, strict=True)
    ]
    call = _function(f"ippiRemap_{_TYPES[sources.dtype.name][0]}_C{sources.shape[3]}R")
    return for_each(call, arguments, targets)


def _window(name: str, sources: Any, targets: Any, side: int) -> Run:
    if sources.shape[3] > 1:
        raise NotImplementedError
    shapes = size(targets[0]), Size(side, side)
    (work,) = _buffers(f"ippi{name}GetBufferSize", 1, *shapes, _TYPES[sources.dtype.name][1], 1)
    fill = ctypes.c_float() if sources.dtype == np.float32 else 0
    return _each(name, sources, targets, *shapes, _BORDERS["clamp"], fill, work)


median = functools.partial(_window, "FilterMedianBorder")
minimum = functools.partial(_window, "FilterMinBorder")


def blur(sources: Any, targets: Any, side: int, sigma: float) -> Run:
    region, pixel = size(targets[0]), (_TYPES[sources.dtype.name][1], sources.shape[3])
    spec, work = _buffers("ippiFilterGaussianGetBufferSize", 2, region, side, *pixel)
    _function("ippiFilterGaussianInit")(
        region, side, ctypes.c_float(sigma), _BORDERS["clamp"], *pixel, spec, work
    )
    fill = ctypes.c_float() if sources.shape[3] == 1 else (ctypes.c_float * 4)()
    return _each("FilterGaussianBorder", sources, targets, region, fill, spec, work)


def decode_nv12(frames: Any, targets: Any) -> Run:
    """Takes frames (n, 3h/2, w), as BT.601."""
    arguments = [
        (*_image(frame), *_image(frame[len(out) :]), *_image(out), size(out))
        for frame, out in zip(frames, targets, strict=True)
    ]
    return for_each(_function("ippiYCbCr420ToRGB_8u_P2C3R"), arguments, targets)
