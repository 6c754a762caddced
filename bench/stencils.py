"""Blurs, correlation, rank filters other than the square median, the spline, and turned views."""

from __future__ import annotations

import importlib
from functools import partial
from typing import Any

import cv_cuda
import ipp
import numpy as np
from workload import HEIGHT, WIDTH, Peer, Row, Run, Target, Workload, batch_peer, frames, noise

import texloom as tx

_START = tx.Pipeline()
_DISK = np.hypot(*np.ogrid[-5:6, -5:6]) <= 5


def _image(gpu: bool, dtype: str) -> np.ndarray:
    return noise((8192, 8192) if gpu else (HEIGHT, WIDTH), dtype)


def _ndimage(gpu: bool, function: str, *arguments: Any, part: int = 1, **options: Any) -> Peer:
    """CuPy's or SciPy's, on the first of `part` parts of the source."""

    def prepare(source: Any) -> Run:
        ndimage = importlib.import_module("cupyx.scipy.ndimage" if gpu else "scipy.ndimage")
        move = importlib.import_module("cupy" if gpu else "numpy").asarray
        given = [move(each) if isinstance(each, np.ndarray) else each for each in arguments]
        named = {k: move(v) if isinstance(v, np.ndarray) else v for k, v in options.items()}
        source = source[: len(source) // part]
        out = source.copy()

        def run() -> Any:
            getattr(ndimage, function)(source, *given, output=out, **{"mode": "nearest"} | named)
            return out

        return run

    variant = "" if part == 1 else f"scaled from 1/{part}"
    return Peer("cupy" if gpu else "scipy", prepare, variant, scale=part)


def _opencv(function: str, *arguments: Any) -> Peer:
    def prepare(source: np.ndarray) -> Run:
        import cv2

        image = source.squeeze()
        call = partial(getattr(cv2, function), image, *arguments, dst=np.empty_like(image))
        return lambda: call(borderType=cv2.BORDER_REPLICATE)

    return Peer("opencv", prepare)


def _cvcuda(function: str, *arguments: Any, constant: str = "") -> Peer:
    """`constant` names a kind of morphology, which comes first."""

    def way(sources: Any, targets: Any) -> Run:
        cv = cv_cuda.module()
        given = (getattr(cv.MorphologyType, constant), *arguments) if constant else arguments
        return cv_cuda.call(function, sources, targets, *given, border=cv.Border.REPLICATE)

    return batch_peer("cvcuda", way)


def _gaussians(side: int, sigma: float) -> list[Peer]:
    in_ipp = batch_peer("ipp", partial(ipp.blur, side=side, sigma=sigma))
    return [_opencv("GaussianBlur", (side, side), sigma), in_ipp]


def blur_bytes(gpu: bool, side: int, speedup: float) -> Workload:
    sigma = 0.3 * ((side - 1) / 2 - 1) + 0.8
    return Workload(
        _START.blur(sigma=sigma, size=side),
        frames(gpu, 3),
        peers=[_cvcuda("gaussian", (side, side), (sigma, sigma))]
        if gpu
        else _gaussians(side, sigma),
        target=Target(speedup=speedup) if gpu else Target(speedup=2, against="opencv"),
    )


def blur_floats(gpu: bool) -> Workload:
    peers = [_ndimage(gpu, "gaussian_filter", 4)] if gpu else _gaussians(33, 4)
    target = Target(speedup=8) if gpu else Target(speedup=2, against="opencv")
    return Workload(_START.blur(sigma=4), _image(gpu, "float32"), peers=peers, target=target)


def blur_volume(gpu: bool) -> Workload:
    return Workload(
        _START.blur(sigma=2),
        noise((256 if gpu else 32, 512, 512), "float32"),
        {"layout": "dhw"},
        peers=[_ndimage(gpu, "gaussian_filter", 2)],
        target=Target(speedup=5 if gpu else 10),
    )


def box(gpu: bool, side: int) -> Workload:
    peer = _ndimage(gpu, "uniform_filter", side) if gpu else _opencv("blur", (side, side))
    return Workload(_START.blur(size=side), _image(gpu, "float32"), peers=[peer])


def correlate(gpu: bool) -> Workload:
    weights = np.random.default_rng(2).normal(size=(5, 5)).astype(np.float32)
    peer = _ndimage(gpu, "correlate", weights) if gpu else _opencv("filter2D", -1, weights)
    target = Target(speedup=5 if gpu else 1.5)
    return Workload(_START.correlate(weights), _image(gpu, "float32"), peers=[peer], target=target)


def minimum(gpu: bool, side: int, speedup: float | None) -> Workload:
    if gpu:
        peers = [_ndimage(gpu, "minimum_filter", side)]
        if side <= 15:
            peers.append(_cvcuda("morphology", (side, side), (-1, -1), constant="ERODE"))
    else:
        peers = [_opencv("erode", np.ones((side, side), np.uint8))]
        peers.append(batch_peer("ipp", partial(ipp.minimum, side=side)))
    target = Target(speedup=speedup if gpu else speedup and 1.1)
    # The least of many bytes of noise would be 0 everywhere.
    source = _image(gpu, "uint8").copy()
    source[: len(source) // 2] |= 128
    return Workload(_START.minimum(size=side), source, peers=peers, target=target)


def ranks(gpu: bool, is_disk: bool) -> Workload:
    part = 1 if gpu else 18
    if is_disk:
        pipeline = _START.median(size=11, footprint="disk")
        peer = _ndimage(gpu, "median_filter", footprint=_DISK, part=part)
    else:
        pipeline = _START.percentile(10, size=11)
        peer = _ndimage(gpu, "percentile_filter", 10, size=11, part=part)
    source = noise((2048, 8192) if gpu else (HEIGHT, WIDTH), "uint16")
    return Workload(pipeline, source, peers=[peer], target=Target(speedup=20))


def spline_warp(gpu: bool) -> Workload:
    side = 256 if gpu else 128
    cos, sin = np.cos(0.3), np.sin(0.3)
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    turn = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]) @ turn
    shift = (np.eye(3) - turn) @ np.full(3, (side - 1) / 2)
    matrix = np.c_[turn[::-1, ::-1], shift[::-1]]
    return Workload(
        _START.warp(np.c_[turn, shift], filter="spline", border="mirror101"),
        noise((side,) * 3, "float32"),
        {"layout": "dhw"},
        peers=[_ndimage(gpu, "affine_transform", matrix, mode="mirror")],
        target=Target(speedup=3 if gpu else 15),
    )


def view(gpu: bool, pipeline: tx.Pipeline, order: str) -> Workload:
    side = 512 if gpu else 192
    return Workload(
        pipeline.layout("dhw"),
        noise((side,) * 3, "uint16"),
        {"layout": "whd" if order == "fortran" else "dhw"},
        crop=(slice(None, None, -1),) * 3 if order == "reversed" else None,
    )


_ON_VIEWS = {"convert": _START.convert("float32"), "median": _START.median()}

ROWS = [
    Row("blur5_rgb8", partial(blur_bytes, side=5, speedup=4)),
    Row("blur15_rgb8", partial(blur_bytes, side=15, speedup=12)),
    Row("blur_sigma4_float32", blur_floats),
    Row("blur_sigma2_3d", blur_volume),
    Row("box15_float32", partial(box, side=15)),
    Row("box101_float32", partial(box, side=101)),
    Row("correlate5_float32", correlate),
    Row("minimum3_uint8", partial(minimum, side=3, speedup=2)),
    Row("minimum15_uint8", partial(minimum, side=15, speedup=12)),
    Row("minimum101_uint8", partial(minimum, side=101, speedup=None)),
    Row("disk11_median_uint16", partial(ranks, is_disk=True)),
    Row("percentile11_uint16", partial(ranks, is_disk=False)),
    Row("spline_warp_3d", spline_warp),
    *(
        Row(
            f"view_{order}_{name}",
            partial(view, pipeline=pipeline, order=order),
            within=None if order == "packed" else (2, f"view_packed_{name}"),
        )
        for name, pipeline in _ON_VIEWS.items()
        for order in ("packed", "reversed", "fortran")
    ),
]
