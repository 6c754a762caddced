"""NVIDIA Performance Primitives through ctypes, on CuPy arrays and CUDA's default stream."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import Any

_FILTERS = {"nearest": 1, "linear": 2, "cubic": 4, "area": 8, "lanczos3": 16}


def _integers(*names: str) -> list[tuple[str, Any]]:
    return [(name, ctypes.c_int) for name in names]


class Point(ctypes.Structure):
    _fields_ = _integers("x", "y")


class Size(ctypes.Structure):
    _fields_ = _integers("width", "height")


class Rect(ctypes.Structure):
    _fields_ = _integers("x", "y", "width", "height")


class _Context(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        *_integers("device", "processors", "threads_per_processor", "threads_per_block"),
        ("shared_bytes_per_block", ctypes.c_size_t),
        *_integers("major", "minor", "stream_flags", "reserved"),
    )


@functools.cache
def _context() -> _Context:
    import cupy

    device = cupy.cuda.Device()
    names = (
        "MultiProcessorCount",
        "MaxThreadsPerMultiProcessor",
        "MaxThreadsPerBlock",
        "MaxSharedMemoryPerBlock",
    )
    capability = divmod(int(device.compute_capability), 10)
    return _Context(None, device.id, *(device.attributes[name] for name in names), *capability)


@functools.cache
def _library(name: str) -> ctypes.CDLL:
    # CuPy brings this package, which looks in NVIDIA's wheels and in the toolkit's folders.
    from cuda.pathfinder import load_nvidia_dynamic_lib

    return ctypes.CDLL(load_nvidia_dynamic_lib(name).abs_path)


def function(library: str, name: str) -> Callable[..., None]:
    """Returns `name` of a library such as "nppig", without its last argument, the context."""
    entry = getattr(_library(library), f"{name}_Ctx")
    context = _context()

    def call(*arguments: Any) -> None:
        if (status := entry(*arguments, context)) < 0:
            raise RuntimeError(f"{name} returned {status}")

    return call


def pointer(array: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.data.ptr)


def image(array: Any) -> tuple[ctypes.c_void_p, int]:
    """Returns the address and pitch of an array whose first axis is its rows."""
    return pointer(array), array.strides[0]


def size(array: Any) -> Size:
    return Size(array.shape[1], array.shape[0])


def whole(array: Any) -> Rect:
    return Rect(0, 0, array.shape[1], array.shape[0])


def for_each(
    call: Callable[..., None], arguments: list[tuple[Any, ...]], result: Any, keep: Any = None
) -> Callable[[], Any]:
    """Returns a function that makes one call for each tuple of arguments.

    It keeps alive `keep`, the arrays that those point to.
    """

    def run(_: Any = keep) -> Any:
        for each in arguments:
            call(*each)
        return result

    return run


def _suffix(picture: Any) -> str:
    """Returns the end of the name of a function for pictures (h, w, c)."""
    kind = {"uint8": "8u", "uint16": "16u", "float32": "32f"}[picture.dtype.name]
    return f"{kind}_C{picture.shape[2]}R"


def remap(sources: Any, targets: Any, positions: Any, filter: str = "linear") -> Callable[[], Any]:
    """Returns a remap of pictures (h, w, c) by a host map (h, w, 2). It has no borders."""
    import cupy

    maps = [cupy.asarray(positions[..., axis].copy()) for axis in range(2)]
    arguments = [
        (
            *(pointer(source), size(source), source.strides[0], whole(source)),
            *(*image(maps[0]), *image(maps[1])),
            *(*image(target), size(target), _FILTERS[filter]),
        )
        for source, target in zip(sources, targets, strict=True)
    ]
    call = function("nppig", f"nppiRemap_{_suffix(sources[0])}")
    return for_each(call, arguments, targets, keep=(sources, maps))


def _geometry(name: str, sources: Any, targets: Any, *last: Any) -> Callable[[], Any]:
    arguments = [
        (
            pointer(source),
            size(source),
            source.strides[0],
            whole(source),
            *image(target),
            whole(target),
            *last,
        )
        for source, target in zip(sources, targets, strict=True)
    ]
    call = function("nppig", f"{name}_{_suffix(sources[0])}")
    return for_each(call, arguments, targets, keep=sources)


def warp(sources: Any, targets: Any, matrix: Any, filter: str) -> Callable[[], Any]:
    """Returns a warp by a 2x3 or 3x3 matrix from output to source."""
    name = "nppiWarpAffineBack" if len(matrix) == 2 else "nppiWarpPerspectiveBack"
    terms = (ctypes.c_double * matrix.size)(*matrix.flat)
    return _geometry(name, sources, targets, terms, _FILTERS[filter])


def resize(sources: Any, targets: Any, filter: str = "linear") -> Callable[[], Any]:
    """Returns a resize of pictures (h, w, c): one batched call where NPP has one.

    It has none for 16 bits, and refuses a batch of one.
    """
    import cupy

    suffix = _suffix(sources[0])
    if suffix.startswith("16u") or len(sources) == 1:
        arguments = [
            (
                *image(source),
                size(source),
                whole(source),
                *image(target),
                size(target),
                whole(target),
                _FILTERS[filter],
            )
            for source, target in zip(sources, targets, strict=True)
        ]
        return for_each(function("nppig", f"nppiResize_{suffix}"), arguments, targets, keep=sources)
    # Each NppiResizeBatchCXR is an address and a pitch, twice, in four 64-bit words.
    table = cupy.array(
        [
            [source.data.ptr, source.strides[0], target.data.ptr, target.strides[0]]
            for source, target in zip(sources, targets, strict=True)
        ],
        cupy.int64,
    )
    shapes = size(sources[0]), whole(sources[0]), size(targets[0]), whole(targets[0])
    batched = [(*shapes, _FILTERS[filter], pointer(table), len(table))]
    call = function("nppig", f"nppiResizeBatch_{suffix}")
    return for_each(call, batched, targets, keep=(sources, table))


def median(sources: Any, targets: Any, side: int) -> Callable[[], Any]:
    """Returns a median of pictures (h, w, c) that leaves out their rims, as NPP has no borders."""
    import cupy

    half, suffix = side // 2, _suffix(sources[0])
    inside = (slice(half, -half),) * 2
    region, mask, length = size(targets[0][inside]), Size(side, side), ctypes.c_uint32()
    function("nppif", f"nppiFilterMedianGetBufferSize_{suffix}")(region, mask, ctypes.byref(length))
    scratch = cupy.empty(max(length.value, 1), cupy.uint8)
    arguments = [
        (
            *image(source[inside]),
            *image(target[inside]),
            region,
            mask,
            Point(half, half),
            pointer(scratch),
        )
        for source, target in zip(sources, targets, strict=True)
    ]
    call = function("nppif", f"nppiFilterMedian_{suffix}")
    return for_each(call, arguments, targets, keep=(sources, scratch))
