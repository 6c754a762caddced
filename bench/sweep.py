"""Ordinary cases beside the tuned ones: other sizes, types, layouts, filters and borders.

Each must beat its peers, and take at most twice as long for each byte as its tuned neighbour.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cases
import numpy as np
from cases import Case, Work
from lenses import RADTAN
from workload import HEIGHT, WIDTH, Peer, Row, Run, Target, Workload, noise, torch_peers

import texloom as tx

_CLIFF = 2
#: As many pixels as this many frames keep a GPU's cache from holding the source.
_GPU_FRAMES = 16


def normalize(gpu: bool, case: Case) -> Work:
    def multiply(source: Any) -> Run:
        planar = case.channels_first(source)
        out = np.empty_like(planar, np.float32, order="C")
        return lambda: np.multiply(planar, np.float32(1 / 255), out=out)

    def in_torch(torch: Any) -> Any:
        return lambda x: (case.channels_first(x) / 255).contiguous()

    peers = [Peer("cupy" if gpu else "numpy", multiply), torch_peers(gpu, in_torch)[0]]
    return tx.Pipeline().normalize(scale=1 / 255).layout("chw"), peers


def upsample(gpu: bool, case: Case) -> Work:
    size = (2 * case.width, 2 * case.height)
    return tx.Pipeline().upsample(), case.peers(size, cases.resizers(gpu, size, "nearest"), False)


def resize(gpu: bool, case: Case, scale: float) -> Work:
    return cases.resize(gpu, case, (int(case.width * scale), int(case.height * scale)))


def _camera(width: int, height: int) -> tx.Camera:
    focal = RADTAN.fx * width / WIDTH
    cx, cy = (width - 1) / 2, (height - 1) / 2
    return tx.Camera(fx=focal, fy=focal, cx=cx, cy=cy, coefficients=RADTAN.coefficients)


@functools.lru_cache(maxsize=1)
def _positions(width: int, height: int) -> Any:
    import cv2

    camera = _camera(width, height)
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    terms = np.array(camera.coefficients)
    size = (width, height)
    return cv2.initUndistortRectifyMap(matrix, terms, None, matrix, size, cv2.CV_32FC2)[0]


def undistort(gpu: bool, case: Case) -> Work:
    steps = tx.Pipeline().undistort(_camera(*case.size), filter=case.filter)
    ways = cases.remappers(gpu, partial(_positions, *case.size), case)
    return steps, case.peers(case.size, ways, case.filter != "cubic")


def to_tensor(gpu: bool, case: Case) -> Work:
    """The peers only undistort and resize, which they do with one small map."""
    size = (640, round(640 * case.height / case.width))

    def small_map() -> Any:
        return tx.resize(_positions(*case.size), width=size[0], height=size[1])

    steps = (
        tx.Pipeline()
        .undistort(_camera(*case.size), filter=case.filter)
        .letterbox(width=640, height=640, filter=case.filter)
        .normalize(scale=1 / 255)
        .convert("float16" if gpu else "float32")
        .layout("chw")
    )
    return steps, case.peers(size, cases.remappers(gpu, small_map, case), agrees=False)


def _workload(gpu: bool, operation: Callable[[bool, Case], Work], case: Case) -> Workload:
    count = _GPU_FRAMES * WIDTH * HEIGHT // (case.width * case.height)
    margin = 7 * case.cropped
    shape = case.shape(
        count if gpu and not case.single else 1, case.width + margin, case.height + margin
    )
    steps, peers = operation(gpu, case)
    return Workload(
        steps,
        noise(shape, case.dtype),
        {"layout": "nchw" if case.planar else "nhwc"},
        peers=peers,
        target=Target(speedup=1),
        crop=(slice(None), slice(2, -5), slice(3, -4)) if case.cropped else None,
    )


_SOURCES: dict[str, dict[str, Any]] = {
    "odd": {"width": WIDTH - 1, "height": HEIGHT - 1},
    "cropped": {"cropped": True},
    "small": {"width": 640, "height": 480, "single": True},
    "4k": {"width": 3840, "height": 2160},
    "8k": {"width": 7680, "height": 4320},
    "1_channel": {"channels": 1},
    "3_channels": {"channels": 3},
    "4_channels": {"channels": 4},
    "uint16": {"dtype": "uint16"},
    "float32": {"dtype": "float32"},
    "planar": {"planar": True, "channels": 3},
}


def _rows(
    name: str, operation: Callable[[bool, Case], Work], tuned: Case, **more: dict[str, Any]
) -> Iterator[Row]:
    neighbour = f"sweep/{name}/tuned"
    yield Row(neighbour, partial(_workload, operation=operation, case=tuned))
    for variant, changes in (_SOURCES | more).items():
        if (case := dataclasses.replace(tuned, **changes)) != tuned:
            make = partial(_workload, operation=operation, case=case)
            yield Row(
                f"sweep/{name}/{variant}", make, within=None if case.single else (_CLIFF, neighbour)
            )


def _each(option: str, *values: str) -> dict[str, dict[str, Any]]:
    return {value: {option: value} for value in values}


ROWS = [
    *_rows("normalize", normalize, Case()),
    *_rows("upsample", upsample, Case()),
    *_rows(
        "shrink", partial(resize, scale=0.4), Case(), **_each("filter", "nearest", "cubic", "area")
    ),
    *_rows("enlarge", partial(resize, scale=1.5), Case(), **_each("filter", "cubic")),
    *_rows(
        "antialias", partial(cases.antialias, size=(224, 224)), Case(), **_each("filter", "cubic")
    ),
    *_rows("undistort", undistort, Case(), **_each("filter", "nearest", "cubic")),
    *_rows(
        "warp",
        cases.warp,
        Case(),
        turn30={"degrees": 30},
        turn90={"degrees": 90},
        perspective={"perspective": True},
        **_each("border", "clamp", "repeat", "mirror"),
    ),
    *_rows("to_tensor", to_tensor, Case(), **_each("filter", "cubic")),
    *_rows("median3", partial(cases.median, side=3), Case(channels=1), **_each("border", "mirror")),
    *_rows("median5", partial(cases.median, side=5), Case(channels=1)),
]
