"""CV-CUDA, on batches (n, h, w, c) of CuPy or PyTorch, and on CUDA's default stream."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from workload import Run

ANTIALIASING = ("hq_resize", "pillowresize", "tvresize")
_BORDERS = {"constant": "CONSTANT", "clamp": "REPLICATE", "repeat": "WRAP", "mirror": "REFLECT"}


def module() -> Any:
    return importlib.import_module("cvcuda")


def lent(array: Any, shape: Sequence[int] = (), offset: int = 0) -> Any:
    """Lends a packed tensor, or a part of it. The stream -1 spares a wait for the device."""
    size = array.element_size()
    interface = {
        "version": 3,
        "typestr": "|u1" if size == 1 else f"<{'f' if array.is_floating_point() else 'u'}{size}",
        "shape": tuple(shape or array.shape),
        "strides": (*(size * stride for stride in array.stride()[:-1]), size),
        "data": (array.data_ptr() + offset, False),
        "stream": -1,
    }
    return SimpleNamespace(owner=array, __cuda_array_interface__=interface)


def tensor(array: Any, layout: str = "NHWC") -> Any:
    import torch

    return module().as_tensor(lent(torch.from_dlpack(array)), layout)


def call(name: str, sources: Any, targets: Any, *arguments: Any, **options: Any) -> Run:
    function = getattr(module(), f"{name}_into")
    return partial(function, tensor(targets), tensor(sources), *arguments, **options)


def _filter(name: str) -> Any:
    return getattr(module().Interp, name.upper().rstrip("3"))


def resize(sources: Any, targets: Any, filter: str) -> Run:
    return call("resize", sources, targets, _filter(filter))


def antialias(sources: Any, targets: Any, filter: str, function: str) -> Run:
    if function == "hq_resize":
        return call(function, sources, targets, antialias=True, interpolation=_filter(filter))
    if function == "tvresize" and filter != "lanczos3":
        return call(function, sources, targets, _filter(filter), True)
    if function == "pillowresize" and (sources.dtype, sources.shape[3]) == (np.uint8, 3):
        return call(function, sources, targets, module().Format.RGB8, _filter(filter))
    raise NotImplementedError


def remap(sources: Any, targets: Any, positions: Any, filter: str, fill: float = 0) -> Run:
    import cupy

    if sources.dtype == np.uint16:
        raise NotImplementedError
    cv = module()
    return call(
        "remap",
        sources,
        targets,
        tensor(cupy.asarray(positions[None], np.float32)),
        src_interp=_filter(filter),
        map_interp=cv.Interp.NEAREST,
        map_type=cv.Remap.ABSOLUTE,
        border=cv.Border.CONSTANT,
        border_value=np.full(sources.shape[3], fill, np.float32),
    )


def warp(sources: Any, targets: Any, matrix: Any, filter: str, border: str) -> Run:
    cv = module()
    return call(
        "warp_affine" if len(matrix) == 2 else "warp_perspective",
        sources,
        targets,
        matrix.astype(np.float32),
        int(_filter(filter)) | int(cv.Interp.WARP_INVERSE_MAP),
        border_mode=getattr(cv.Border, _BORDERS[border]),
        border_value=np.zeros(1, np.float32),
    )


def median(sources: Any, targets: Any, side: int) -> Run:
    return call("median_blur", sources, targets, (side, side))


def decode_nv12(frames: Any, targets: Any) -> Run:
    """Takes frames (n, 3h/2, w), as BT.601."""
    return call("cvtcolor", frames[..., None], targets, module().ColorConversion.YUV2RGB_NV12)


def to_tensor(
    sources: Any, targets: Any, size: tuple[int, int], corner: tuple[int, int] = (0, 0)
) -> Run:
    """Resizes to `size`, crops at `corner`, and writes planar floats over 255, in one call."""
    return partial(
        module().resize_crop_convert_reformat_into,
        tensor(targets, "NCHW"),
        tensor(sources),
        size,
        _filter("nearest" if size == sources.shape[2:0:-1] else "linear"),
        corner,
        scale=1 / 255,
        srcCast=False,
    )
