"""From a sensor's raw frames, and to YUV for an encoder."""

from __future__ import annotations

from typing import Any

import cv_cuda
import libyuv
import npp
import numpy as np
from lenses import RADTAN, to_tensor
from workload import HEIGHT, WIDTH, Peer, Row, Run, Target, Workload, batch, frames, noise

import texloom as tx


def _demosaic_npp(source: Any) -> Run:
    import cupy

    out = cupy.empty((*source.shape[:3], 3), cupy.uint8)
    rggb, no_interpolation = 1, 0
    arguments = [
        (*npp.image(raw), npp.size(raw), npp.whole(raw), *npp.image(rgb), rggb, no_interpolation)
        for raw, rgb in zip(source, out, strict=True)
    ]
    return npp.for_each(npp.function("nppicc", "nppiCFAToRGB_8u_C1C3R"), arguments, out)


def _demosaic_opencv(source: np.ndarray) -> Run:
    import cv2

    out = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    return lambda: cv2.cvtColor(source[0], cv2.COLOR_BayerRGGB2RGB, out)


def demosaic(gpu: bool) -> Workload:
    # NPP picks a direction for green, which on noise gives other numbers.
    peer = Peer("npp", _demosaic_npp, agrees=False) if gpu else Peer("opencv", _demosaic_opencv)
    return Workload(
        tx.Pipeline().convert("rgb8"),
        frames(gpu, 1),
        {"format": "rggb8"},
        peers=[peer],
        target=Target(speedup=2.3 if gpu else 1.3),
    )


def _encode_cvcuda(source: Any) -> Run:
    cv = cv_cuda.module()
    out = np.empty_like(source, shape=(len(source), HEIGHT * 3 // 2, WIDTH, 1))
    code = cv.ColorConversion.RGB2YUV_NV12
    return cv_cuda.call("advcvtcolor", source, out, code, cv.ColorSpec.BT601)


def _encode_opencv(source: np.ndarray) -> Run:
    import cv2

    out = np.empty((HEIGHT * 3 // 2, WIDTH), np.uint8)
    return lambda: cv2.cvtColor(source[0], cv2.COLOR_RGB2YUV_I420, out)


def encode(gpu: bool) -> Workload:
    """The peers on the CPU write I420, the nearest that they have."""
    peers = (
        {"cvcuda": _encode_cvcuda}
        if gpu
        else {"opencv": _encode_opencv, "libyuv": libyuv.encode_i420}
    )
    return Workload(
        tx.Pipeline().convert("nv12", matrix="bt601"),
        frames(gpu, 3),
        {"format": "rgb8"},
        peers=[Peer(name, prepare, agrees=False) for name, prepare in peers.items()],
        target=Target(speedup=1.5) if gpu else Target(speedup=1.3, against="opencv"),
    )


def bayer_to_tensor(gpu: bool) -> Workload:
    return Workload(to_tensor(gpu), frames(gpu, 1), {"format": "rggb8"})


def undistort_nv12(gpu: bool) -> Workload:
    return Workload(
        tx.Pipeline().undistort(RADTAN).convert("nv12"),
        noise((batch(gpu), HEIGHT * 3 // 2, WIDTH)),
        {"format": "nv12", "matrix": "bt709"},
    )


ROWS = [
    Row("demosaic", demosaic),
    Row("rgb8_to_nv12", encode),
    Row("frame_to_tensor_bayer", bayer_to_tensor, beside=("frame_to_tensor_nv12", 1.3, 1.3)),
    Row("undistort_nv12", undistort_nv12, beside=("undistort_gray8", 1.8, 2)),
]
