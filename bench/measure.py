"""Checks and times one row on one device."""

from __future__ import annotations

import contextlib
import importlib
import multiprocessing
import os
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from machine import Cuda, Machine, OpenCL, each_plane, open_machine
from workload import Peer, Row, Target, Workload

import texloom as tx

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "reference"))
import reference

_CHECKED_PIXELS = 3000
# Peers round, clamp and place edges in their own ways. The wrong work differs by far more.
_PEER_TOLERANCE = 0.02
#: The peers that compile kernels at run time.
_COMPILING = ("torch.compile", "cupy")
#: The most processes that hold a workload on the GPU at once.
_COMPILERS = 15


@dataclass
class Result:
    row: str
    device: str
    ms: float | None = None
    copy_ms: float | None = None
    #: The size of the input and the output.
    bytes: int = 0
    peers_ms: dict[str, float] = field(default_factory=dict)
    failed_peers: dict[str, str] = field(default_factory=dict)
    target: Target = field(default_factory=Target)
    plan: str = ""
    #: How long the row took to make, check and time, with its peers.
    wall_seconds: float = 0
    #: Why Texloom has no time.
    error: str | None = None

    @property
    def speedup(self) -> float | None:
        return min(self.peers_ms.values()) / self.ms if self.ms and self.peers_ms else None

    @property
    def copy_share(self) -> float | None:
        return self.copy_ms / self.ms if self.ms and self.copy_ms else None

    @property
    def met(self) -> bool | None:
        """Whether the target is met; None if there is none, or if a part of it was not measured."""
        target = self.target
        if target.or_copy_share and (self.copy_share or 0) >= target.or_copy_share:
            return True
        pairs: list[tuple[float | None, float | None]] = [(target.ms, self.ms)] if target.ms else []
        speedup = self.speedup
        if target.against:
            pairs += [(speedup, 1)]
            speedup = (self.ms and self.peers_ms.get(target.against, 0) / self.ms) or None
        pairs += [(speedup, target.speedup)] if target.speedup else []
        pairs += [(self.copy_share, target.copy_share)] if target.copy_share else []
        known = [high >= low for high, low in pairs if high is not None and low is not None]
        return all(known) if known and (len(known) == len(pairs) or not all(known)) else None


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".strip().replace("\n", " ")[:400]


def limit_threads(library: str) -> None:
    """Gives a peer as many threads as Texloom has."""
    if library == "opencv":
        importlib.import_module("cv2").setNumThreads(tx.threads())
    if library in ("fir", "kornia"):
        os.environ["RAYON_NUM_THREADS"] = str(tx.threads())
    if library == "torch":
        importlib.import_module("torch").set_num_threads(tx.threads())


def require_close(theirs: np.ndarray, ours: np.ndarray) -> None:
    if theirs.squeeze().shape != ours.squeeze().shape:
        raise ValueError(f"its result has the shape {theirs.shape}, not {ours.shape}")
    shape = ours.squeeze().shape
    where = tuple(np.random.default_rng(0).integers(shape, size=(5000, len(shape))).T)
    first, second = (array.squeeze()[where].astype(np.float64) for array in (theirs, ours))
    difference = np.abs(first - second).mean() / np.ptp(second)
    if not difference <= _PEER_TOLERANCE:
        raise ValueError(f"its result differs by {difference:.1%} of the range")


def _checked_part(work: Workload, array: Any, download: Callable[[Any], np.ndarray]) -> np.ndarray:
    """Returns three images of a large batch, since downloads take longer than all the timing."""
    first = work.source[0] if isinstance(work.source, tuple) else work.source
    layout = work.meaning.get(
        "layout", "nhwc" if first.ndim == 4 or "matrix" in work.meaning else ""
    )
    if not layout.startswith("n") or len(first) <= 3:
        return download(array)
    return np.stack([download(array[image]) for image in (0, len(first) // 2 - 1, -1)])


def _peer_seconds(
    peer: Peer, work: Workload, machine: Machine, source: Any, ours: np.ndarray | None
) -> float:
    limit_threads(peer.library)
    run = peer.prepare(source)
    theirs = run()
    if peer.agrees and peer.scale == 1 and ours is not None:
        require_close(_checked_part(work, theirs, machine.download), ours)
    return machine.seconds(run) * peer.scale


def _time_texloom(work: Workload, machine: Machine, source: Any, result: Result) -> np.ndarray:
    """Returns the part of the output that was checked."""
    program, run, output = machine.texloom(work, source)
    result.plan = program.explain()
    ours = _checked_part(work, output, machine.download)
    given = each_plane(lambda plane: _checked_part(work, plane, np.asarray), work.source)
    meaning = work.meaning | ({"layout": "nhwc"} if "matrix" in work.meaning else {})
    points = work.points
    if points is not None and meaning.get("layout", "").startswith("n"):
        points, meaning["points_layout"] = _checked_part(work, points, np.asarray), "nhwc"
    reference.check(
        work.pipeline,
        _cropped(work, given),
        ours,
        points=points,
        pixels=_CHECKED_PIXELS,
        **meaning,
    )
    result.ms = machine.seconds(run) * 1e3

    planes = source if isinstance(source, tuple) else [source]
    result.bytes = sum(each.nbytes for each in (*planes, work.points, output) if each is not None)
    if seconds := machine.copy_seconds(result.bytes // 2):
        result.copy_ms = seconds * 1e3
    return ours


def _cropped(work: Workload, source: Any) -> Any:
    return source[work.crop] if work.crop else source


def _source_on(machine: Machine, work: Workload) -> Any:
    return _cropped(work, each_plane(machine.upload, work.source))


def measure(row: Row, machine: Machine, gpu: bool, libraries: Collection[str]) -> Result:
    """Reports a failure in the result, so that the other rows and peers still run."""
    result = Result(row.name, machine.device)
    try:
        work = row.make(gpu)
        source = _source_on(machine, work)
    except Exception as error:
        result.error = describe(error)
        return result

    ours = None
    try:
        ours = _time_texloom(work, machine, source, result)
    except Exception as error:
        result.error = describe(error)
    if isinstance(machine, OpenCL):
        return result

    result.target = work.target.on(tx.devices()[machine.device])
    for peer in work.peers:
        if peer.library in libraries:
            try:
                result.peers_ms[peer.name] = _peer_seconds(peer, work, machine, source, ours) * 1e3
            except NotImplementedError:
                continue
            except Exception as error:
                result.failed_peers[peer.name] = describe(error)
    return result


def _compile(row: Row, devices: Iterable[str], libraries: Collection[str]) -> None:
    """A failure is left for `measure` to meet again and report."""
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    with contextlib.suppress(Exception):
        work = row.make(True)
        for device in devices:
            machine = open_machine(device)
            source = _source_on(machine, work)
            machine.texloom(work, source)
            for peer in work.peers if isinstance(machine, Cuda) else ():
                if peer.library in _COMPILING and peer.library in libraries:
                    peer.prepare(source)()


def compile_ahead(rows: Sequence[Row], devices: Sequence[str], libraries: Collection[str]) -> None:
    """Fills the disk caches of GPU kernels on many cores, which saves minutes."""
    first, *others = rows
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(_COMPILERS, os.cpu_count() or 1), spawn) as pool:
        for row in others:
            pool.submit(_compile, row, devices, libraries)
        # Meanwhile this process loads the libraries.
        _compile(first, devices, libraries)
