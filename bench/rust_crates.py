"""fast_image_resize and kornia-rs, through their Python packages, on batches (n, h, w, c)."""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np
from npp import for_each
from workload import Run

_FIR_TYPES = {"uint8": "U8", "uint16": "U16", "float32": "F32"}
_FIR_FILTERS = {"linear": "bilinear", "cubic": "catmull_rom", "lanczos3": "lanczos3"}
_KORNIA_FILTERS = {"linear": "bilinear", "cubic": "bicubic", "lanczos3": "lanczos"}


def resize_fir(sources: Any, targets: Any, filter: str, antialias: bool = False) -> Run:
    """It always antialiases. The copy of the source into its own image is not timed."""
    fir = importlib.import_module("cykooz_resizer")
    if filter == "nearest":
        way = fir.ResizeAlg.nearest()
    elif filter in _FIR_FILTERS and (antialias or targets.shape[2] > sources.shape[2]):
        way = fir.ResizeAlg.convolution(fir.FilterType[_FIR_FILTERS[filter]])
    else:
        raise NotImplementedError
    pixel = fir.PixelType[f"{_FIR_TYPES[sources.dtype.name]}x{sources.shape[3]}".removesuffix("x1")]
    options = fir.ResizeOptions(way, use_alpha=False)
    given = [fir.ImageData(*each.shape[1::-1], pixel, each.tobytes()) for each in sources]
    results = [fir.ImageData(*each.shape[1::-1], pixel) for each in targets]
    arguments = [(a, b, options) for a, b in zip(given, results, strict=True)]
    run = for_each(fir.Resizer().resize, arguments, results)
    for target, result in zip(targets, run(), strict=True):
        target.flat = np.frombuffer(result.get_buffer(), targets.dtype)[: target.size]
    return run


def resize_kornia(sources: Any, targets: Any, filter: str, antialias: bool = False) -> Run:
    """It takes packed rgb8, and its linear filter never antialiases."""
    if sources.dtype != np.uint8 or sources.shape[3] != 3 or not sources.flags.c_contiguous:
        raise NotImplementedError
    if (antialias and filter == "linear") or filter == "area":
        raise NotImplementedError
    resize = importlib.import_module("kornia_rs").imgproc.resize
    options = targets.shape[1:3], _KORNIA_FILTERS.get(filter, filter), antialias

    def run() -> Any:
        return [resize(each, *options) for each in sources]

    targets[...] = run()
    return run


def to_tensor_kornia(source: np.ndarray, size: tuple[int, int]) -> Run:
    """Resizes one rgb8 frame, and writes planar floats over 255, in one call."""
    pipeline = importlib.import_module("kornia_rs").pipeline
    fused = pipeline.Preprocessor(source.shape[1:3], size[::-1], (0, 0, 0), (1, 1, 1))
    return lambda: fused(source[0])
