"""Medians of one-channel images and volumes."""

from __future__ import annotations

import ctypes
from functools import partial
from typing import Any

import cv_cuda
import ipp
import npp
import numpy as np
from workload import HEIGHT, WIDTH, Peer, Row, Run, Target, Workload, batch_peer, noise

import texloom as tx

TYPES = ("uint8", "uint16", "float32")
_GPU_SIDE = 8192
#: Milliseconds for each of TYPES.
_GPU_TARGETS = {
    3: (0.060, 0.105, 0.20),
    5: (0.20, 0.20, 0.40),
    7: (0.40, 0.40, 0.80),
    15: (4, 4, 8),
    31: (12, 20, 30),
}
_GPU_PEER_MS = {
    3: (0.48, 0.51, 0.58),
    5: (1.53, 1.53, 2.21),
    7: (6.6, 25.6, 17.0),
    15: (110, 175, 805),
    31: (6300, 690, 9900),
}
#: Times as fast as the fastest peer.
_CPU_TARGETS = {
    3: (1.1, 1.1, 1.1),
    5: (2, 2, 2),
    7: (20, 100, 100),
    15: (5, None, None),
    31: (2, None, None),
}


def _npp(image: Any, side: int, rows: int) -> Run:
    """NPP reads a border that is added beforehand, and not timed."""
    import cupy

    suffix = {"uint8": "8u", "uint16": "16u", "float32": "32f"}[image.dtype.name] + "_C1R"
    half = side // 2
    padded = cupy.pad(image[:rows], half, "edge")
    out = cupy.empty_like(image[:rows])
    mask, size = npp.Size(side, side), ctypes.c_uint32()
    npp.function("nppif", f"nppiFilterMedianGetBufferSize_{suffix}")(
        npp.size(out), mask, ctypes.byref(size)
    )
    scratch = cupy.empty(max(size.value, 1), cupy.uint8)
    call = npp.function("nppif", f"nppiFilterMedian_{suffix}")

    def run() -> Any:
        images = *npp.image(padded[half:, half:]), *npp.image(out), npp.size(out)
        call(*images, mask, npp.Point(half, half), npp.pointer(scratch))
        return out

    return run


def _ndimage(array: Any, side: int, rows: int) -> Run:
    """SciPy's filter for a host array, and CuPy's for its own."""
    if isinstance(array, np.ndarray):
        from scipy import ndimage
    else:
        from cupyx.scipy import ndimage

    part = array[:rows]
    out = part.copy()
    return lambda: ndimage.median_filter(part, side, output=out, mode="nearest")


def _opencv(image: np.ndarray, side: int) -> Run:
    import cv2

    out = np.empty_like(image)
    return lambda: cv2.medianBlur(image, side, out)


def _on_some_rows(library: str, side: int, rows: int, all_rows: int) -> Peer:
    """Returns a peer that filters only the first `rows`, with its time scaled up to all."""
    prepare = partial(_npp if library == "npp" else _ndimage, side=side, rows=rows)
    variant = "" if rows == all_rows else f"scaled from {rows} rows"
    return Peer(library, prepare, variant, scale=all_rows / rows)


def peers(gpu: bool, side: int, dtype: str) -> list[Peer]:
    if gpu:
        # NPP's scratch grows with the window's area, and its size must fit 32 bits.
        rows = _GPU_SIDE if side <= 7 else 2**16 // side**2
        found = [_on_some_rows(library, side, rows, _GPU_SIDE) for library in ("npp", "cupy")]
        return found + [batch_peer("cvcuda", partial(cv_cuda.median, side=side))] * (side <= 7)
    in_ipp = batch_peer("ipp", partial(ipp.median, side=side))
    if dtype == "uint8" or side <= 5:
        return [Peer("opencv", partial(_opencv, side=side)), in_ipp]
    return [_on_some_rows("scipy", side, max(side, 2**13 // side**2), HEIGHT), in_ipp]


def image_median(gpu: bool, side: int, dtype: str) -> Workload:
    target = Target()
    if side in _GPU_TARGETS:
        column = TYPES.index(dtype)
        on_gpu = Target(ms=_GPU_TARGETS[side][column], peer_ms=_GPU_PEER_MS[side][column])
        target = on_gpu if gpu else Target(speedup=_CPU_TARGETS[side][column])
    source = noise((_GPU_SIDE, _GPU_SIDE) if gpu else (HEIGHT, WIDTH), dtype)
    pipeline = tx.Pipeline().median(size=side)
    return Workload(pipeline, source, peers=peers(gpu, side, dtype), target=target)


def volume_median(gpu: bool) -> Workload:
    depth = 256 if gpu else 16
    peer = _on_some_rows("cupy" if gpu else "scipy", 3, depth if gpu else 4, depth)
    return Workload(
        tx.Pipeline().median(size=3),
        noise((depth, 512, 512), "uint16"),
        {"layout": "dhw"},
        peers=[peer],
        target=Target(ms=0.5, peer_ms=9.8) if gpu else Target(speedup=100),
    )


ROWS = [
    *(
        Row(f"median{side}_{dtype}", partial(image_median, side=side, dtype=dtype))
        for side in _GPU_TARGETS
        for dtype in TYPES
    ),
    Row("median3_3d", volume_median),
]
