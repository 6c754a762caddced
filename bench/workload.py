"""What a row of the benchmark is. A module adds rows by listing them in `ROWS`."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import texloom as tx

WIDTH, HEIGHT = 1920, 1080
REFERENCE_GPU = "NVIDIA H100 80GB HBM3"
LIBRARIES = (
    "npp",
    "torch",
    "torch.compile",
    "cupy",
    "opencv",
    "pillow",
    "scipy",
    "numpy",
    "cvcuda",
    "libyuv",
    "ipp",
    "zimg",
    "fir",
    "kornia",
)

Run = Callable[[], Any]


@dataclass(frozen=True)
class Peer:
    """Another library's way to do a row's work.

    `prepare` gets the source, already on the device as a CuPy array or on the host as a NumPy
    one, or a tuple of such planes. It returns the function to time, which returns its result.
    For work that the library cannot do, it raises `NotImplementedError`.
    """

    library: str
    prepare: Callable[[Any], Run]
    variant: str = ""
    #: What its time is multiplied by, when it does only a part of the work.
    scale: float = 1
    #: Whether its result must be close to Texloom's, which guards against timing the wrong work.
    agrees: bool = True

    @property
    def name(self) -> str:
        return f"{self.library} {self.variant}".strip()


@dataclass(frozen=True)
class Target:
    """What a row should reach. Times are those of `REFERENCE_GPU`."""

    ms: float | None = None
    #: Times as fast as the fastest peer.
    speedup: float | None = None
    #: The peer that `speedup` refers to instead. The others must still be slower.
    against: str | None = None
    #: The share of the speed of a copy that moves as many bytes.
    copy_share: float | None = None
    #: A share of that speed which meets the target whatever the speedup.
    or_copy_share: float | None = None
    #: The time of the fastest peer, or of a copy, which turns `ms` into a ratio for other GPUs.
    peer_ms: float | None = None
    copy_ms: float | None = None

    def on(self, hardware: str) -> Target:
        if not self.ms or hardware == REFERENCE_GPU:
            return self
        return Target(
            speedup=self.peer_ms and self.peer_ms / self.ms,
            copy_share=self.copy_ms / self.ms if self.copy_ms else self.copy_share,
        )

    def __str__(self) -> str:
        parts = (
            self.ms and f"{self.ms:.3g} ms",
            self.speedup and f"{self.speedup:.3g}x {self.against or ''}".strip(),
            self.against and "1x the others",
            self.copy_share and f"{self.copy_share:.0%} of copy",
            self.or_copy_share and f"or {self.or_copy_share:.0%} of copy",
        )
        return ", ".join(part for part in parts if part)


@dataclass(frozen=True)
class Workload:
    pipeline: tx.Pipeline
    #: A host array, or a tuple of YUV planes.
    source: Any
    #: The options of its Texture.
    meaning: dict[str, Any] = field(default_factory=dict)
    points: np.ndarray | None = None
    peers: Sequence[Peer] = ()
    target: Target = Target()
    #: Whether the texture is reused, and so prepared before the timing.
    reused: bool = False
    #: The part of the source that the work sees, cut once the source is on the device.
    crop: tuple[slice, ...] | None = None


@dataclass(frozen=True)
class Row:
    name: str
    #: Makes the workload for a GPU (True) or for the CPU (False).
    make: Callable[[bool], Workload]
    on_cpu: bool = True
    #: A target of its own: at most this many times that earlier row's time for each byte.
    within: tuple[float, str] | None = None
    #: Or an earlier row, and at most how many times its time on a GPU and on the CPU.
    beside: tuple[str, float, float] | None = None


#: Noise repeats after a prime number of samples, so that no two rows or frames are alike.
_PERIOD = 8_000_009
_noise: dict[str, np.ndarray] = {}


def noise(shape: tuple[int, ...], dtype: str = "uint8") -> np.ndarray:
    """Returns seeded noise: every value of an integer type, or floats from 0 to 1.

    All the results of one type share their memory.
    """
    count = math.prod(shape)
    if dtype not in _noise:
        rng = np.random.default_rng(0)
        _noise[dtype] = (
            rng.random(_PERIOD, np.float32).astype(dtype)
            if dtype.startswith("float")
            else rng.bit_generator.random_raw(_PERIOD).astype(dtype)
        )
    if len(_noise[dtype]) < count:
        _noise[dtype] = np.resize(_noise[dtype][:_PERIOD], count)
    return _noise[dtype][:count].reshape(shape)


def batch(gpu: bool) -> int:
    return 32 if gpu else 1


def frames(gpu: bool, channels: int) -> np.ndarray:
    return noise((batch(gpu), HEIGHT, WIDTH, channels))


def batch_peer(library: str, way: Callable[[Any, Any], Run], variant: str = "") -> Peer:
    """Returns a peer that filters a batch (n, h, w, c), or one grey image, to the same shape."""

    def prepare(source: Any) -> Run:
        out = np.zeros_like(source)
        run = way(*(each[None, ..., None] if each.ndim == 2 else each for each in (source, out)))
        return lambda: (run(), out)[1]

    return Peer(library, prepare, variant)


def torch_peers(
    gpu: bool, make: Callable[[Any], Callable[[Any], Any]], **options: Any
) -> list[Peer]:
    """Returns PyTorch, eager and on a GPU also compiled. `make(torch)` gives its function."""

    def prepare(source: Any, compiled: bool) -> Run:
        import torch

        tensor = torch.from_dlpack(source)
        function = make(torch)
        if compiled:
            torch.compiler.reset()
            function = torch.compile(function, dynamic=False)
        return lambda: function(tensor)

    eager = Peer("torch", functools.partial(prepare, compiled=False), **options)
    compiled = Peer("torch.compile", functools.partial(prepare, compiled=True), **options)
    return [eager, compiled] if gpu else [eager]
