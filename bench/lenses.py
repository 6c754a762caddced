"""Undistorting frames, alone and on the way to a network's input."""

from __future__ import annotations

import functools
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import cv_cuda
import ipp
import npp
import numpy as np
from workload import (
    HEIGHT,
    WIDTH,
    Peer,
    Row,
    Run,
    Target,
    Workload,
    batch,
    batch_peer,
    frames,
    noise,
    torch_peers,
)

import texloom as tx

_FOCAL = 1200
_CENTRE = np.array([959.5, 539.5])
_camera = partial(
    tx.Camera, fx=_FOCAL, fy=_FOCAL, cx=_CENTRE[0], cy=_CENTRE[1], width=WIDTH, height=HEIGHT
)
RADTAN = _camera(coefficients=(-0.28, 0.07, 0.0002, 0.00002))
FISHEYE = _camera(coefficients=(-0.013, 0.021, -0.012, 0.002), model="equidistant")

# The letterbox's side, and the rows that the picture fills.
_SIDE = 640
_CONTENT = slice(140, 500)
_CONTENT_HEIGHT = _CONTENT.stop - _CONTENT.start
_FILL = 114
_NPP_MS = {"r8": 0.397, "rgb8": 0.533, "rgba8": 0.617}


@functools.cache
def positions(camera: tx.Camera) -> np.ndarray:
    """Returns the map (h, w, 2) that peers need, and that is not timed."""
    rays = np.ones((HEIGHT, WIDTH, 3))
    rays[..., :2] = (np.mgrid[:WIDTH, :HEIGHT].T - _CENTRE) / _FOCAL
    return camera.project(rays)[0].astype(np.float32)


def _remap_opencv(camera: tx.Camera, maps: str, channels: int) -> Callable[[np.ndarray], Any]:
    import cv2

    x, y = (positions(camera)[..., axis].copy() for axis in range(2))
    tables: Any = cv2.convertMaps(x, y, cv2.CV_16SC2) if maps == "fixed" else (x, y)
    out = np.empty((HEIGHT, WIDTH, channels), np.uint8)
    return lambda frame: cv2.remap(frame, tables[0], tables[1], cv2.INTER_LINEAR, out)


def _grid_sample(torch: Any, camera: tx.Camera, gpu: bool) -> Any:
    """Returns a function of 8-bit frames (n, h, w, c) that gives floats (n, c, h, w)."""
    grid = ((2 * positions(camera) + 1) / (WIDTH, HEIGHT) - 1).astype(np.float32)
    grid = torch.tensor(grid, device="cuda" if gpu else "cpu").expand(batch(gpu), -1, -1, -1)
    sample = torch.nn.functional.grid_sample
    return lambda x: sample(x.permute(0, 3, 1, 2).float(), grid, align_corners=False)


def _undistort_torch(torch: Any, camera: tx.Camera, gpu: bool) -> Any:
    sample = _grid_sample(torch, camera, gpu)
    return lambda x: sample(x).round().byte().permute(0, 2, 3, 1)


def _remapper(library: str, remap: Any, camera: tx.Camera) -> Peer:
    return batch_peer(library, lambda source, out: remap(source, out, positions(camera), "linear"))


def _undistort_opencv(source: np.ndarray, camera: tx.Camera, maps: str) -> Run:
    return partial(_remap_opencv(camera, maps, source.shape[3]), source[0])


def undistort(
    gpu: bool,
    format: str,
    targets: tuple[float | None, float | None] = (None, None),
    camera: tx.Camera = RADTAN,
    precision: Literal["exact", "fast"] = "exact",
    copy_share: float | None = None,
) -> Workload:
    """`targets` are the GPU's time and the CPU's speedup. `copy_share` is the GPU's too."""
    if gpu:
        peers = [_remapper("npp", npp.remap, camera), _remapper("cvcuda", cv_cuda.remap, camera)]
    else:
        peers = [
            Peer("opencv", partial(_undistort_opencv, camera=camera, maps=maps), f"{maps} maps")
            for maps in ("float", "fixed")
        ] + [_remapper("ipp", ipp.remap, camera)]
    return Workload(
        tx.Pipeline().undistort(camera, precision=precision),
        frames(gpu, len(format) - 1),
        {"format": format},
        peers=peers + torch_peers(gpu, partial(_undistort_torch, camera=camera, gpu=gpu)),
        target=Target(ms=targets[0], peer_ms=_NPP_MS[format], copy_share=copy_share)
        if gpu
        else Target(speedup=targets[1]),
    )


def to_tensor(gpu: bool) -> tx.Pipeline:
    steps = tx.Pipeline().undistort(RADTAN).letterbox(width=_SIDE, height=_SIDE)
    return steps.normalize(scale=1 / 255).convert("float16" if gpu else "float32").layout("chw")


def _small_map() -> np.ndarray:
    """Returns the lens and the letterbox as one map, which spares a peer the full-size picture."""
    small = np.full((_SIDE, _SIDE, 2), -10, np.float32)
    small[_CONTENT] = tx.resize(positions(RADTAN), width=_SIDE, height=_CONTENT_HEIGHT)
    return small


def _tensor_cvcuda(source: Any) -> Run:
    stages = []
    if source.ndim == 3:
        coded, source = source, np.empty_like(source, shape=(len(source), HEIGHT, WIDTH, 3))
        stages.append(cv_cuda.decode_nv12(coded, source))
    boxed = np.empty_like(source, shape=(len(source), _SIDE, _SIDE, 3))
    out = np.empty_like(source, np.float16, shape=(len(source), 3, _SIDE, _SIDE))
    stages += [
        cv_cuda.remap(source, boxed, _small_map(), "linear", _FILL),
        cv_cuda.to_tensor(boxed, out, (_SIDE, _SIDE)),
    ]
    return lambda: ([stage() for stage in stages], out)[1]


def _tensor_opencv(source: Any, with_ipp: bool) -> Run:
    """OpenCV scales and parts the channels. The padding is written once, and not timed."""
    import cv2

    stages = []
    if source.ndim == 3:
        coded, source = source, np.empty((1, HEIGHT, WIDTH, 3), np.uint8)
        stages.append(
            ipp.decode_nv12(coded, source)
            if with_ipp
            else partial(cv2.cvtColor, coded[0], cv2.COLOR_YUV2RGB_NV12, source[0])
        )
    small, points = np.zeros((1, _CONTENT_HEIGHT, _SIDE, 3), np.uint8), _small_map()[_CONTENT]
    planes = list(np.empty((3, _CONTENT_HEIGHT, _SIDE), np.uint8))
    out = np.full((3, _SIDE, _SIDE), _FILL / 255, np.float32)
    x, y = np.moveaxis(points, -1, 0).copy()
    stages += [
        ipp.remap(source, small, points)
        if with_ipp
        else partial(cv2.remap, source[0], x, y, cv2.INTER_LINEAR, small[0]),
        partial(cv2.split, small[0], planes),
        *(
            partial(cv2.addWeighted, plane, 1 / 255, plane, 0, 0, target[_CONTENT], cv2.CV_32F)
            for plane, target in zip(planes, out, strict=True)
        ),
    ]
    return lambda: ([stage() for stage in stages], out)[1]


def _tensor_torch(torch: Any, gpu: bool) -> Any:
    sample = _grid_sample(torch, RADTAN, gpu)
    functional = torch.nn.functional
    margins = (0, 0, _CONTENT.start, _SIDE - _CONTENT.stop)

    def function(x: Any) -> Any:
        small = functional.interpolate(sample(x), (_CONTENT_HEIGHT, _SIDE), mode="bilinear")
        scaled = functional.pad(small, margins, value=_FILL) / 255
        return scaled.to(torch.float16 if gpu else torch.float32).contiguous()

    return function


def _tensor_peers(gpu: bool) -> list[Peer]:
    if gpu:
        return [Peer("cvcuda", _tensor_cvcuda)]
    return [
        Peer(name, partial(_tensor_opencv, with_ipp=name == "ipp")) for name in ("opencv", "ipp")
    ]


def frame_to_tensor(gpu: bool) -> Workload:
    return Workload(
        to_tensor(gpu),
        frames(gpu, 3),
        {"format": "rgb8"},
        peers=_tensor_peers(gpu) + torch_peers(gpu, partial(_tensor_torch, gpu=gpu)),
        target=Target(speedup=1.1),
    )


def frame_to_tensor_nv12(gpu: bool) -> Workload:
    return Workload(
        to_tensor(gpu),
        noise((batch(gpu), HEIGHT * 3 // 2, WIDTH)),
        {"format": "nv12", "matrix": "bt601"},
        peers=_tensor_peers(gpu),
        target=Target(speedup=1.1, copy_share=0.8 if gpu else None),
    )


ROWS = [
    Row("undistort_gray8", partial(undistort, format="r8", targets=(0.11, 5), copy_share=0.8)),
    Row("undistort_rgb8", partial(undistort, format="rgb8", targets=(0.19, 3))),
    Row("undistort_rgba8", partial(undistort, format="rgba8", targets=(0.22, 2))),
    Row(
        "undistort_gray8_fast",
        partial(undistort, format="r8", targets=(0.11, None), precision="fast"),
        on_cpu=False,
    ),
    Row(
        "undistort_rgba8_fast",
        partial(undistort, format="rgba8", targets=(0.20, None), precision="fast"),
        on_cpu=False,
    ),
    Row(
        "undistort_fisheye",
        partial(undistort, format="rgb8", camera=FISHEYE),
        within=(1.3, "undistort_rgb8"),
    ),
    Row("frame_to_tensor", frame_to_tensor),
    Row("frame_to_tensor_nv12", frame_to_tensor_nv12),
]
