"""Upsampling a feature map, and shrinking frames for a classifier."""

from __future__ import annotations

from functools import partial
from typing import Any

import cases
import ipp
import numpy as np
from pixels import AT_COPY_SPEED
from workload import Peer, Row, Run, Target, Workload, batch, frames, noise, torch_peers

import texloom as tx

_SIDE = 224


def _upsample_torch(torch: Any, layout: str) -> Any:
    interpolate = partial(torch.nn.functional.interpolate, scale_factor=2)
    if layout == "nchw":
        return lambda x: interpolate(x)
    return lambda x: interpolate(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def _upsample_broadcast(source: Any, layout: str) -> Run:
    """Serves NumPy and CuPy alike."""
    rows = layout.index("h")
    spread = np.expand_dims(source, (rows + 1, rows + 3))
    lengths = [
        2 * length if axis in "hw" else length
        for axis, length in zip(layout, source.shape, strict=True)
    ]
    out = np.empty_like(source, shape=lengths)
    cells = out.reshape(
        [2 if axis in (rows + 1, rows + 3) else n for axis, n in enumerate(spread.shape)]
    )

    def run() -> Any:
        cells[...] = spread
        return out

    return run


def _upsample_opencv(source: np.ndarray, layout: str) -> Run:
    """Moves the bits as one tall 16-bit image, or as 32-bit channels, of which OpenCV has 128."""
    import cv2

    _, first, second, third = source.shape
    if layout == "nchw":
        image = source.view(np.uint16).reshape(-1, third)
        out = np.empty((first, 2 * second, 2 * third), np.float16)
    else:
        image = source[0].view(np.int32)
        out = np.empty((2 * first, 2 * second, third), np.float16)
    size = (2 * image.shape[1], 2 * image.shape[0])
    target = out.view(image.dtype).reshape(*size[::-1], *image.shape[2:])

    def run() -> np.ndarray:
        cv2.resize(image, size, target, interpolation=cv2.INTER_NEAREST)
        return out

    return run


def _upsample_ipp(source: np.ndarray) -> Run:
    """Moves the bits of the planes as one tall 16-bit image."""
    out = np.empty((*source.shape[:2], *(2 * side for side in source.shape[2:])), np.float16)
    image, target = (
        each.view(np.uint16).reshape(1, -1, each.shape[3], 1) for each in (source, out)
    )
    run = ipp.resize(image, target, "nearest")
    return lambda: (run(), out)[1]


def upsample(gpu: bool, layout: str) -> Workload:
    lengths = {"n": batch(gpu), "c": 256, "h": 80, "w": 80}
    peers = [Peer("cupy" if gpu else "numpy", partial(_upsample_broadcast, layout=layout))]
    if not gpu:
        peers.append(Peer("opencv", partial(_upsample_opencv, layout=layout)))
        peers += [Peer("ipp", _upsample_ipp)] * (layout == "nchw")
    return Workload(
        tx.Pipeline().upsample(),
        noise(tuple(lengths[axis] for axis in layout), "float16"),
        {"layout": layout},
        peers=peers + torch_peers(gpu, partial(_upsample_torch, layout=layout)),
        target=Target(ms=0.19, copy_ms=0.174) if gpu else AT_COPY_SPEED,
    )


def _shrink_pillow(source: np.ndarray) -> Run:
    from PIL import Image

    image = Image.fromarray(source[0])
    return lambda: image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)


def resize_antialias(gpu: bool) -> Workload:
    steps, peers = cases.antialias(gpu, cases.Case(), (_SIDE, _SIDE))
    return Workload(
        steps,
        frames(gpu, 3),
        {"format": "rgb8"},
        peers=peers if gpu else [*peers, Peer("pillow", _shrink_pillow)],
        target=Target(speedup=1.1, copy_share=0.8) if gpu else Target(speedup=5, against="pillow"),
    )


ROWS = [
    Row("upsample_nchw", partial(upsample, layout="nchw")),
    Row("upsample_nhwc", partial(upsample, layout="nhwc")),
    Row("resize_antialias", resize_antialias),
]
