"""Everyday resizes, warps and conversions, on which specialised libraries are at their best."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cases
import cv_cuda
import ipp
import libyuv
import numpy as np
import rust_crates
from cases import Case, Work
from workload import (
    HEIGHT,
    WIDTH,
    Peer,
    Row,
    Run,
    Target,
    Workload,
    batch,
    frames,
    noise,
    torch_peers,
)

import texloom as tx

_AHEAD = Target(speedup=1.1, or_copy_share=0.95)
_PIXELS = {
    "gray8": (1, "uint8"),
    "rgb8": (3, "uint8"),
    "rgba8": (4, "uint8"),
    "gray16": (1, "uint16"),
    "gray32f": (1, "float32"),
    "rgb32f": (3, "float32"),
}
_TO_TENSOR = tx.Pipeline().normalize(scale=1 / 255).layout("chw")


def _size(height: int) -> tuple[int, int]:
    return (height if height == 224 else height * WIDTH // HEIGHT), height


def _workload(gpu: bool, operation: Callable[[bool, Case], Work], case: Case) -> Workload:
    steps, peers = operation(gpu, case)
    source = noise(case.shape(batch(gpu), *case.size), case.dtype)
    return Workload(steps, source, {"layout": "nhwc"}, peers=peers, target=_AHEAD)


def _rows(name: str, operation: Any, pixels: str, **options: Any) -> Iterator[Row]:
    for pixel in pixels.split():
        channels, dtype = _PIXELS[pixel]
        case = Case(channels=channels, dtype=dtype, **options)
        yield Row(f"contested/{name}_{pixel}", partial(_workload, operation=operation, case=case))


def _resizes(filter: str, height: int, pixels: str) -> Iterator[Row]:
    operation = partial(cases.resize, size=_size(height))
    return _rows(f"{filter}_{height}", operation, pixels, filter=filter)


def _antialiased(filter: str, height: int, pixels: str) -> Iterator[Row]:
    operation = partial(cases.antialias, size=_size(height))
    return _rows(f"antialias_{filter}_{height}", operation, pixels, filter=filter)


def _warps(filter: str, degrees: int, pixels: str) -> Iterator[Row]:
    return _rows(f"warp_{filter}_{degrees}", cases.warp, pixels, filter=filter, degrees=degrees)


def to_tensor(gpu: bool, size: tuple[int, int], side: int | None = None) -> Workload:
    """With `side`, only a square in the middle is kept."""
    width, height = (side, side) if side else size
    x, y = (size[0] - width) // 2, (size[1] - height) // 2

    def in_cvcuda(source: Any) -> Run:
        out = np.empty_like(source, np.float32, shape=(len(source), 3, height, width))
        run = cv_cuda.to_tensor(source, out, size, (x, y))
        return lambda: (run(), out)[1]

    steps = tx.Pipeline().resize(width=size[0], height=size[1])
    steps = steps.crop(width=width, height=height, x=x, y=y) if side else steps
    fused = partial(rust_crates.to_tensor_kornia, size=size)
    return Workload(
        steps + _TO_TENSOR,
        frames(gpu, 3),
        {"format": "rgb8"},
        peers=[Peer("cvcuda", in_cvcuda) if gpu else Peer("kornia", fused)],
        target=_AHEAD,
    )


def decode_nv12(gpu: bool) -> Workload:
    def in_opencv(sources: Any, targets: Any) -> Run:
        import cv2

        return cases.opencv("cvtColor", cv2.COLOR_YUV2RGB_NV12)(sources, targets)

    ways: dict[str, Callable[[Any, Any], Run]] = {"cvcuda": cv_cuda.decode_nv12}
    if not gpu:
        ways = {"ipp": ipp.decode_nv12, "libyuv": libyuv.decode_nv12, "opencv": in_opencv}
    return Workload(
        tx.Pipeline().convert("rgb8"),
        noise((batch(gpu), HEIGHT * 3 // 2, WIDTH)),
        {"format": "nv12", "matrix": "bt601"},
        peers=Case().peers((WIDTH, HEIGHT), ways),
        target=Target(speedup=1.1, copy_share=0.8) if gpu else _AHEAD,
    )


def sample_features(gpu: bool) -> Workload:
    """Planar feature maps, each at its own smoothly moved points."""
    side = 256
    grid = np.stack(np.meshgrid(*[np.arange(side, dtype=np.float32)] * 2), axis=-1)
    phases = np.arange(batch(gpu), dtype=np.float32).reshape(-1, 1, 1, 1)
    points = grid + 4 * np.sin(grid[..., ::-1] / 40 + phases)

    def in_torch(torch: Any) -> Any:
        scaled = (2 * torch.tensor(points, device="cuda" if gpu else "cpu") + 1) / side - 1
        return lambda x: torch.nn.functional.grid_sample(x, scaled, align_corners=False)

    return Workload(
        tx.Pipeline().sample().layout("chw"),
        noise((batch(gpu), 32, side, side), "float32"),
        {"layout": "nchw"},
        points,
        peers=torch_peers(gpu, in_torch)[:1],
        target=_AHEAD,
    )


ROWS = [
    *_resizes("linear", 432, "gray8 rgb8 rgba8 gray32f rgb32f"),
    *_resizes("linear", 540, "gray8 rgb8 rgba8"),
    *_resizes("linear", 720, "gray8 rgb8 rgba8"),
    *_resizes("linear", 1620, "gray8 rgb8 rgba8 gray16 gray32f"),
    *_resizes("linear", 2160, "gray8"),
    *_resizes("cubic", 432, "rgb8"),
    *_resizes("cubic", 1620, "gray8 rgb8"),
    *_resizes("area", 432, "gray8 rgb8"),
    *_resizes("area", 270, "gray8 rgb8"),
    *_resizes("nearest", 432, "rgb8"),
    *_antialiased("linear", 224, "gray8 rgb8 rgba8 gray16 gray32f"),
    *_antialiased("cubic", 224, "rgb8"),
    *_antialiased("lanczos3", 224, "rgb8"),
    *_antialiased("linear", 720, "rgb8"),
    *_antialiased("cubic", 720, "gray16"),
    *_antialiased("lanczos3", 720, "gray8 rgb8 rgba8"),
    Row("contested/to_tensor_224", partial(to_tensor, size=(224, 224))),
    Row("contested/to_tensor_540", partial(to_tensor, size=(960, 540))),
    Row("contested/crop_to_tensor", partial(to_tensor, size=(456, 256), side=224), on_cpu=False),
    Row("contested/nv12_to_rgb8", decode_nv12),
    *_warps("linear", 5, "gray8 gray16 gray32f"),
    *_warps("linear", 30, "gray8 rgb8"),
    *_warps("cubic", 5, "gray8"),
    *_warps("nearest", 5, "gray8 rgb8"),
    Row("contested/sample_features", sample_features),
]
