"""Per-pixel rows, which should run at the speed of a copy."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from workload import Peer, Row, Run, Target, Workload, frames, torch_peers

import texloom as tx

MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)
AT_COPY_SPEED = Target(speedup=1, copy_share=0.7)

_GAIN = (1 / (255 * np.array(STD))).astype(np.float32)
_BIAS = (-np.array(MEAN) / STD).astype(np.float32)


def _convert_cupy(source: Any) -> Run:
    import cupy

    kernel = cupy.ElementwiseKernel("uint8 x", "float16 y", "y = (float)x - 128.f", "centre")
    out = cupy.empty(source.shape, cupy.float16)
    return lambda: kernel(source, out)


def _convert_opencv(source: np.ndarray, weighs: bool = False) -> Run:
    """Which function is the quicker depends on the processor and the version."""
    import cv2

    out, frame = np.empty(source.shape[1:], np.float16), source[0]
    if weighs:
        return lambda: cv2.addWeighted(frame, 1, frame, 0, -128, out, cv2.CV_16F)
    return lambda: cv2.subtract(frame, (128.0,) * 4, out, dtype=cv2.CV_16F)


def _convert_numpy(source: np.ndarray) -> Run:
    out = np.empty(source.shape, np.float16)
    return lambda: np.subtract(source, np.float32(128), out=out, dtype=np.float32)


def convert(gpu: bool) -> Workload:
    own = (
        [Peer("cupy", _convert_cupy)]
        if gpu
        else [
            Peer("opencv", _convert_opencv),
            Peer("opencv", partial(_convert_opencv, weighs=True), "addWeighted"),
            Peer("numpy", _convert_numpy),
        ]
    )
    return Workload(
        tx.Pipeline().normalize(mean=128).convert("rgba16float"),
        frames(gpu, 4),
        {"format": "rgba8"},
        peers=own + torch_peers(gpu, lambda torch: lambda x: x.half() - 128),
        target=Target(ms=0.285, copy_ms=0.264) if gpu else AT_COPY_SPEED,
    )


def _normalize_torch(torch: Any, gpu: bool) -> Any:
    device = "cuda" if gpu else "cpu"
    gain, bias = (torch.tensor(each, device=device).view(3, 1, 1) for each in (_GAIN, _BIAS))
    return lambda x: (x.permute(0, 3, 1, 2) * gain + bias).to(
        torch.float16, memory_format=torch.contiguous_format
    )


def _normalize_cupy(source: Any) -> Run:
    import cupy

    kernel = cupy.ElementwiseKernel(
        "uint8 x, float32 gain, float32 bias", "float16 y", "y = x * gain + bias", "normalize"
    )
    planar = source.transpose(0, 3, 1, 2)
    gain, bias = (cupy.asarray(each).reshape(3, 1, 1) for each in (_GAIN, _BIAS))
    out = cupy.empty(planar.shape, cupy.float16)
    return lambda: kernel(planar, gain, bias, out)


def _normalize_opencv(source: np.ndarray) -> Run:
    import cv2

    planes = list(np.empty((3, *source.shape[1:3]), np.uint8))
    out = np.empty((3, *source.shape[1:3]), np.float16)

    def run() -> np.ndarray:
        for plane, gain, bias, target in zip(
            cv2.split(source[0], planes), _GAIN, _BIAS, out, strict=True
        ):
            cv2.addWeighted(plane, float(gain), plane, 0, float(bias), target, cv2.CV_16F)
        return out

    return run


def _normalize_numpy(source: np.ndarray) -> Run:
    planar = source.transpose(0, 3, 1, 2)
    scaled, out = np.empty(planar.shape, np.float32), np.empty(planar.shape, np.float16)
    gain, bias = _GAIN.reshape(3, 1, 1), _BIAS.reshape(3, 1, 1)
    return lambda: np.add(np.multiply(planar, gain, out=scaled), bias, out=out)


def normalize(gpu: bool) -> Workload:
    own = (
        [Peer("cupy", _normalize_cupy)]
        if gpu
        else [Peer("opencv", _normalize_opencv), Peer("numpy", _normalize_numpy)]
    )
    return Workload(
        tx.Pipeline().normalize(scale=1 / 255, mean=MEAN, std=STD).convert("float16").layout("chw"),
        frames(gpu, 3),
        {"format": "rgb8"},
        peers=own + torch_peers(gpu, lambda torch: _normalize_torch(torch, gpu)),
        target=Target(ms=0.215, copy_ms=0.198) if gpu else AT_COPY_SPEED,
    )


ROWS = [Row("convert", convert), Row("normalize", normalize)]
