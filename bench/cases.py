"""A source that varies, and every peer's way to resize, warp and filter it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv_cuda
import ipp
import libyuv
import npp
import numpy as np
import rust_crates
import zimg
from workload import HEIGHT, WIDTH, Peer, Run, torch_peers

import texloom as tx

OPENCV_FILTERS = {"nearest": "NEAREST", "linear": "LINEAR", "cubic": "CUBIC", "area": "AREA"}
OPENCV_BORDERS = {
    "constant": "CONSTANT",
    "clamp": "REPLICATE",
    "repeat": "WRAP",
    "mirror": "REFLECT",
}

#: Prepares a peer's work from a batch (n, h, w, c) to another.
Between = Callable[[Any, Any], Run]
#: A Pipeline and its peers.
Work = tuple[tx.Pipeline, list[Peer]]


@dataclass(frozen=True)
class Case:
    width: int = WIDTH
    height: int = HEIGHT
    channels: int = 3
    dtype: str = "uint8"
    planar: bool = False
    #: Whether the source starts at an odd place inside a larger frame.
    cropped: bool = False
    #: Whether a GPU gets one frame. It is then bound by the launch, so it has no neighbour.
    single: bool = False
    filter: Any = "linear"
    border: Any = None
    #: The turn of a warp.
    degrees: float = 5
    perspective: bool = False

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def shape(self, count: int, width: int, height: int) -> tuple[int, ...]:
        if self.planar:
            return (count, self.channels, height, width)
        return (count, height, width, self.channels)

    def pictures(self, batch: Any) -> Any:
        """Returns a view (n, h, w, c) with packed channels, which is what the peers take."""
        return batch.reshape(-1, *batch.shape[2:], 1) if self.planar else batch

    def channels_first(self, batch: Any) -> Any:
        return batch if self.planar else batch.swapaxes(1, 3).swapaxes(2, 3)

    def peers(
        self, size: tuple[int, int], ways: dict[str, Between], agrees: bool = True
    ) -> list[Peer]:
        """`ways` are by library, which a variant may follow. Their results have this `size`."""

        def prepare(source: Any, way: Between) -> Run:
            out = np.zeros_like(source, shape=self.shape(len(source), *size), order="C")
            run = way(self.pictures(source), self.pictures(out))
            return lambda: (run(), out)[1]

        return [
            Peer(library, partial(prepare, way=way), variant, agrees=agrees)
            for name, way in ways.items()
            for library, _, variant in [name.partition(" ")]
        ]


def opencv(name: str, *arguments: Any, **constants: str) -> Between:
    """Returns a function of OpenCV. `constants` are options, by the names of its constants."""

    def prepare(sources: Any, targets: Any) -> Run:
        import cv2

        options = {
            option: sum(getattr(cv2, flag) for flag in flags.split())
            for option, flags in constants.items()
        }
        function, pairs = getattr(cv2, name), list(zip(sources, targets, strict=True))
        return lambda: [function(source, *arguments, dst=out, **options) for source, out in pairs]

    return prepare


def resizers(gpu: bool, size: tuple[int, int], filter: str) -> dict[str, Between]:
    """Returns the ways to resize without antialiasing."""
    if gpu:
        ways: dict[str, Any] = {"npp": npp.resize, "cvcuda": cv_cuda.resize}
    else:
        ways = {"ipp": ipp.resize, "libyuv": libyuv.resize, "zimg": zimg.resize}
        ways |= {"fir": rust_crates.resize_fir, "kornia": rust_crates.resize_kornia}
    ways = {name: partial(way, filter=filter) for name, way in ways.items()}
    if not gpu:
        ways["opencv"] = opencv("resize", size, interpolation=f"INTER_{OPENCV_FILTERS[filter]}")
    return ways


def resize(gpu: bool, case: Case, size: tuple[int, int]) -> Work:
    ways = resizers(gpu, size, case.filter)
    # On noise, another placing of the taps looks like the wrong work.
    loose = {name: ways.pop(name) for name in [*ways] if name == "npp" or case.filter == "nearest"}
    return (
        tx.Pipeline().resize(width=size[0], height=size[1], filter=case.filter),
        case.peers(size, ways) + case.peers(size, loose, agrees=False),
    )


def antialias(gpu: bool, case: Case, size: tuple[int, int]) -> Work:
    def in_torch(torch: Any) -> Any:
        def shrink(x: Any) -> Any:
            x = case.channels_first(x)
            x = x if x.dtype == torch.uint8 and not gpu else x.float()
            mode = f"bi{case.filter}"
            x = torch.nn.functional.interpolate(x, size[::-1], mode=mode, antialias=True)
            return x if case.planar else x.permute(0, 2, 3, 1)

        return shrink

    if gpu:
        ways: dict[str, Any] = {
            f"cvcuda {name}": partial(cv_cuda.antialias, function=name)
            for name in cv_cuda.ANTIALIASING
        }
    else:
        ways = {"ipp": ipp.resize, "zimg": zimg.resize}
        ways |= {"fir": rust_crates.resize_fir, "kornia": rust_crates.resize_kornia}
        ways = {name: partial(way, antialias=True) for name, way in ways.items()}
    peers = case.peers(size, {name: partial(way, filter=case.filter) for name, way in ways.items()})
    if case.filter != "lanczos3":
        peers += torch_peers(gpu, in_torch)[:1]
    width, height = size
    return tx.Pipeline().resize(
        width=width, height=height, filter=case.filter, antialias=True
    ), peers


def remappers(gpu: bool, positions: Callable[[], Any], case: Case) -> dict[str, Between]:
    """`positions` gives the map (h, w, 2) on the host, which is not timed."""

    def way(function: Any) -> Between:
        return lambda sources, targets: function(sources, targets, positions(), case.filter)

    def in_opencv(sources: Any, targets: Any, points: Any, filter: str) -> Run:
        return opencv(
            "remap",
            *np.moveaxis(points, -1, 0).copy(),
            interpolation=f"INTER_{OPENCV_FILTERS[filter]}",
            borderMode=f"BORDER_{OPENCV_BORDERS[case.border or 'constant']}",
        )(sources, targets)

    if gpu:
        return {"npp": way(npp.remap), "cvcuda": way(cv_cuda.remap)}
    return {"opencv": way(in_opencv), "ipp": way(ipp.remap)}


def warp(gpu: bool, case: Case) -> Work:
    cos, sin = np.cos(np.radians(case.degrees)), np.sin(np.radians(case.degrees))
    turn, centre = np.array([[cos, -sin], [sin, cos]]), (np.array(case.size) - 1) / 2
    matrix = np.column_stack([turn, centre - turn @ centre + 0.25])
    if case.perspective:
        matrix = np.vstack([matrix, (1e-4, 5e-5, 0.9)])
    border: Any = case.border or "constant"
    options = {"matrix": matrix, "filter": case.filter}
    if gpu:
        ways: dict[str, Between] = {"cvcuda": partial(cv_cuda.warp, border=border, **options)}
    else:
        ways = {
            "ipp": partial(ipp.warp, border=border, **options),
            "opencv": opencv(
                "warpPerspective" if case.perspective else "warpAffine",
                matrix,
                case.size,
                flags=f"INTER_{OPENCV_FILTERS[case.filter]} WARP_INVERSE_MAP",
                borderMode=f"BORDER_{OPENCV_BORDERS[border]}",
            ),
        }
    peers = case.peers(case.size, ways, agrees=case.filter != "cubic")
    if gpu:
        agrees = border == "constant" and case.filter == "linear"
        peers += case.peers(case.size, {"npp": partial(npp.warp, **options)}, agrees)
    return tx.Pipeline().warp(matrix, border=border, filter=case.filter), peers


def median(gpu: bool, case: Case, side: int) -> Work:
    ways: dict[str, Between] = (
        {"npp": partial(npp.median, side=side), "cvcuda": partial(cv_cuda.median, side=side)}
        if gpu
        else {"opencv": opencv("medianBlur", side), "ipp": partial(ipp.median, side=side)}
    )
    steps = tx.Pipeline().median(size=side, border=case.border or "clamp")
    return steps, case.peers(case.size, ways)
