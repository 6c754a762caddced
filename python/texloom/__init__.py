"""Texture steps, fused into one kernel for the CPU, CUDA or OpenCL.

State the steps on a `Pipeline` and call it on a NumPy, PyTorch or CuPy array. Every step but
`keep` is also a function of this module.
"""

from texloom import _core
from texloom._camera import Camera, stereo_rectify
from texloom._core import Error, Parameter
from texloom._devices import devices, set_threads, threads
from texloom._devices import nvrtc_folders as _nvrtc_folders
from texloom._frameworks import find_framework as _find_framework
from texloom._functions import (
    blur,
    convert,
    correlate,
    crop,
    downsample,
    fetch,
    flip,
    layout,
    letterbox,
    map,
    maximum,
    median,
    minimum,
    normalize,
    pad,
    percentile,
    remap,
    resize,
    sample,
    undistort,
    upsample,
    warp,
)
from texloom._pipeline import Pipeline, cache_info, clear_cache
from texloom._program import Program
from texloom._texture import Texture

__version__: str = _core.version

__all__ = [
    "Camera",
    "Error",
    "Parameter",
    "Pipeline",
    "Program",
    "Texture",
    "blur",
    "cache_info",
    "clear_cache",
    "convert",
    "correlate",
    "crop",
    "devices",
    "downsample",
    "fetch",
    "flip",
    "layout",
    "letterbox",
    "map",
    "maximum",
    "median",
    "minimum",
    "normalize",
    "pad",
    "percentile",
    "remap",
    "resize",
    "sample",
    "set_threads",
    "stereo_rectify",
    "threads",
    "undistort",
    "upsample",
    "warp",
]

Error.__doc__ = "A device or a file failed. A caller's mistake is a ValueError or a TypeError."
# Pickles name the public module, so that private ones are free to move.
for _public in (Camera, Error, Parameter, Pipeline, Program, Texture):
    _public.__module__ = __name__

_core.connect(Texture, _find_framework)
for _folder in _nvrtc_folders():
    _core.add_nvrtc_folder(bytes(_folder))
