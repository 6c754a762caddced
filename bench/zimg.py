"""zimg through ctypes, on grey batches (n, h, w, 1)."""

from __future__ import annotations

import ctypes
import ctypes.util
from ctypes import byref, c_double, c_int, c_void_p
from typing import Any

import numpy as np
from npp import for_each
from workload import Run

_VERSION = 0x0204
_TYPES = {"uint8": 0, "uint16": 1, "float32": 3}
#: Each filter's number and parameters.
_FILTERS = {"linear": (1, 0, 0), "cubic": (2, 0, 0.5), "lanczos3": (5, 3, 0)}
_WIDEST_VECTORS = 2
_ALIGNMENT = 64


class _Format(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("version", "width", "height", "type")),
        ("rest", c_double * 16),
    )


class _Filter(ctypes.Structure):
    _fields_ = (("version", c_int), ("number", c_int), ("a", c_double), ("b", c_double))


class _Options(ctypes.Structure):
    _fields_ = (
        ("luma", _Filter),
        ("chroma", c_double * 3),
        ("dither", c_int),
        ("processor", c_int),
        ("rest", c_double * 4),
    )


def _aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Returns an array whose rows start where zimg needs them."""
    pitch = -(-shape[-1] * np.dtype(dtype).itemsize // _ALIGNMENT) * _ALIGNMENT
    memory = np.zeros(int(np.prod(shape[:-1])) * pitch + _ALIGNMENT, np.uint8)
    rows = memory[-memory.ctypes.data % _ALIGNMENT :][: len(memory) - _ALIGNMENT]
    return np.asarray(rows.reshape(*shape[:-1], pitch).view(dtype)[..., : shape[-1]])


def _buffer(picture: np.ndarray) -> Any:
    every_row = 2**32 - 1
    return (ctypes.c_int64 * 13)(_VERSION, picture.ctypes.data, picture.strides[0], every_row)


def resize(sources: Any, targets: Any, filter: str, antialias: bool = False) -> Run:
    """It always antialiases. The copy of the source into aligned rows is not timed."""
    enlarges = targets.shape[2] > sources.shape[2]
    if sources.shape[3] > 1 or filter not in _FILTERS or not (antialias or enlarges):
        raise NotImplementedError
    zimg = ctypes.CDLL(ctypes.util.find_library("zimg") or "libzimg.so.2")
    zimg.zimg_filter_graph_build.restype = c_void_p
    formats, options, length = (_Format(), _Format()), _Options(), ctypes.c_size_t()
    for format, batch in zip(formats, (sources, targets), strict=True):
        zimg.zimg_image_format_default(byref(format), _VERSION)
        format.height, format.width = batch.shape[1:3]
        format.type = _TYPES[batch.dtype.name]
    zimg.zimg_graph_builder_params_default(byref(options), _VERSION)
    options.luma, options.processor = _Filter(_VERSION, *_FILTERS[filter]), _WIDEST_VECTORS
    graph = c_void_p(zimg.zimg_filter_graph_build(*map(byref, (*formats, options))))
    zimg.zimg_filter_graph_get_tmp_size(graph, byref(length))

    given, results = (_aligned(batch.shape[:3], batch.dtype) for batch in (sources, targets))
    given[...] = sources[..., 0]
    work = _aligned((length.value,), np.uint8).ctypes
    arguments = [
        (graph, _buffer(a), _buffer(b), work, *[None] * 4)
        for a, b in zip(given, results, strict=True)
    ]
    run = for_each(zimg.zimg_filter_graph_process, arguments, results, keep=given)
    targets[..., 0] = run()
    return run
