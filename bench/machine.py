"""How each kind of device holds a workload's arrays and times work on them."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from workload import Run, Workload

import texloom as tx

_SPIN = """
extern "C" __global__ void spin(unsigned long long nanoseconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < nanoseconds);
}
"""


def elapsed(run: Run, clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    run()
    return clock() - start


def samples(measure: Callable[[], float], count: int, seconds: float = 0.5) -> list[float]:
    """Stops after `seconds` even with few samples, so that slow peers run once or twice."""
    deadline = time.perf_counter() + seconds
    taken = [measure()]
    while len(taken) < count and time.perf_counter() < deadline:
        taken.append(measure())
    return taken


def each_plane(function: Callable[[Any], Any], source: Any) -> Any:
    return tuple(map(function, source)) if isinstance(source, tuple) else function(source)


class Machine:
    """The CPU. Every `seconds` expects work that has already run once."""

    def __init__(self, device: str, busy: bool, budget: float) -> None:
        self.device = device
        self._busy = busy
        self._budget = budget

    def upload(self, array: np.ndarray) -> Any:
        return array

    def download(self, array: Any) -> np.ndarray:
        return np.asarray(array)

    def spoil(self, array: Any) -> None:
        """Overwrites a result, since a reused allocation may hold the right values already."""
        array.fill(77)

    def _texture(self, work: Workload, source: Any) -> tx.Texture:
        texture = tx.Texture(source, **work.meaning)
        return texture.prepare() if work.reused else texture

    def texloom(self, work: Workload, source: Any) -> tuple[tx.Program, Run, Any]:
        """Returns the Program, a function that runs it, and the result of that function."""
        texture = self._texture(work, source)
        points = None if work.points is None else self.upload(work.points)
        program = work.pipeline.compile(texture, points=points)
        out = program(texture, points=points)
        self.spoil(out)

        def run() -> Any:
            return program(texture, points=points, out=out)

        return program, run, run()

    def seconds(self, run: Run) -> float:
        if self._busy:
            return min(samples(lambda: elapsed(run, time.process_time), 100, self._budget))
        return statistics.median(samples(lambda: elapsed(run), 100, self._budget))

    def copy_seconds(self, size: int) -> float | None:
        """Times a copy of `size` bytes."""
        source = np.ones(size, np.uint8)
        target = source.copy()
        threads = tx.threads()
        if threads == 1:
            return self.seconds(lambda: np.copyto(target, source))
        parts = np.array_split(target, threads), np.array_split(source, threads)
        with ThreadPoolExecutor(threads) as pool:
            return self.seconds(lambda: list(pool.map(np.copyto, *parts)))


class Cuda(Machine):
    """All work, the peers' too, goes to CUDA's default stream."""

    def __init__(self, device: str, busy: bool, budget: float) -> None:
        import cupy

        super().__init__(device, busy, budget)
        cupy.cuda.Device(int(device.partition(":")[2])).use()
        self._cupy = cupy
        self._spin = cupy.RawKernel(_SPIN, "spin")

    def upload(self, array: np.ndarray) -> Any:
        return self._cupy.asarray(array)

    def download(self, array: Any) -> np.ndarray:
        host: np.ndarray = array.get() if hasattr(array, "get") else array.cpu().numpy()
        return host

    def spoil(self, array: Any) -> None:
        array.data.memset(77, array.nbytes)

    def _queued(self, run: Run, repeats: int, head_start: float) -> tuple[float, float]:
        """Returns the device's and the host's seconds for each run.

        The device spins while the host queues the runs, so no launch gap is timed.
        """
        cuda = self._cupy.cuda
        start, end = cuda.Event(), cuda.Event()
        self._spin((1,), (1,), (np.uint64(head_start * 1e9),))
        start.record()
        host = sum(elapsed(run) for _ in range(repeats))
        end.record()
        end.synchronize()
        return cuda.get_elapsed_time(start, end) / 1e3 / repeats, host / repeats

    def seconds(self, run: Run) -> float:
        device, host = self._queued(run, 1, 0)
        if device > self._budget:
            return device
        repeats = max(1, min(20, int(2e-3 / device)))
        head_start = min(2 * host * repeats + 2e-4, 0.05)
        return statistics.median(
            samples(lambda: self._queued(run, repeats, head_start)[0], 15, self._budget)
        )

    def copy_seconds(self, size: int) -> float | None:
        source, target = (self._cupy.cuda.alloc(size) for _ in range(2))
        return self.seconds(lambda: target.copy_from_device_async(source, size))


class OpenCL(Machine):
    """All work goes to one queue of pyopencl."""

    def __init__(self, device: str, busy: bool, budget: float) -> None:
        import pyopencl.array

        super().__init__(device, busy, budget)
        present = [each for platform in pyopencl.get_platforms() for each in platform.get_devices()]
        chosen = next(each for each in present if each.name == tx.devices()[device])
        self.cl = pyopencl
        self.queue = pyopencl.CommandQueue(pyopencl.Context([chosen]))

    def upload(self, array: np.ndarray) -> Any:
        uploaded = self.cl.array.to_device(self.queue, np.ascontiguousarray(array))
        uploaded.finish()
        return uploaded

    def download(self, array: Any) -> np.ndarray:
        host: np.ndarray = array.get()
        return host

    def spoil(self, array: Any) -> None:
        self.cl.enqueue_fill_buffer(self.queue, array.base_data, np.uint8(77), 0, array.nbytes)

    def _queued(self, run: Run, repeats: int) -> float:
        self.queue.finish()
        start = time.perf_counter()
        for _ in range(repeats):
            run()
        self.queue.finish()
        return (time.perf_counter() - start) / repeats

    def seconds(self, run: Run) -> float:
        repeats = max(1, int(0.02 / self._queued(run, 1)))
        return statistics.median(samples(lambda: self._queued(run, repeats), 5, self._budget))

    def copy_seconds(self, size: int) -> float | None:
        return None


def open_machine(device: str, busy: bool = False, budget: float = 0.5) -> Machine:
    """`budget` is the seconds that one timing may take."""
    kinds = {"cpu": Machine, "cuda": Cuda, "opencl": OpenCL}
    return kinds[device.partition(":")[0]](device, busy, budget)
