"""libyuv through ctypes, on batches (n, h, w, c)."""

from __future__ import annotations

import ctypes
import ctypes.util
from typing import Any

import numpy as np
from npp import for_each
from workload import Run

_BILINEAR, _BOX = 2, 3


def _function(name: str) -> Any:
    return getattr(ctypes.CDLL(ctypes.util.find_library("yuv") or "libyuv.so"), name)


def _planes(*pictures: Any) -> list[Any]:
    return [word for each in pictures for word in (each.ctypes, each.strides[0])]


def resize(sources: Any, targets: Any, filter: str) -> Run:
    """Declines the ratios at which it does other work: it stretches from corner to corner when it
    enlarges, except to double grey, and its boxes hold whole texels."""
    ratio, channels = sources.shape[2] / targets.shape[2], sources.shape[3]
    is_exact = {"linear": ratio > 1 or (ratio, channels) == (0.5, 1), "area": ratio in (2, 4)}
    if sources.dtype != np.uint8 or channels not in (1, 4) or not is_exact.get(filter):
        raise NotImplementedError
    mode = _BOX if filter == "area" else _BILINEAR
    arguments = [
        (*_planes(a), *a.shape[1::-1], *_planes(b), *b.shape[1::-1], mode)
        for a, b in zip(sources, targets, strict=True)
    ]
    return for_each(_function("ScalePlane" if channels == 1 else "ARGBScale"), arguments, targets)


def decode_nv12(frames: Any, targets: Any) -> Run:
    """Takes frames (n, 3h/2, w), as BT.601."""
    arguments = [
        (*_planes(frame, frame[len(out) :], out), *out.shape[1::-1])
        for frame, out in zip(frames, targets, strict=True)
    ]
    return for_each(_function("NV12ToRAW"), arguments, targets)


def encode_i420(source: np.ndarray) -> Run:
    height, width, _ = source[0].shape
    planes = [np.empty((height // k, width // k), np.uint8) for k in (1, 2, 2)]
    arguments = (*_planes(source[0], *planes), width, height)
    return for_each(_function("RAWToI420"), [arguments], planes)
