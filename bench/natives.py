"""Native texture to native texture, beside the same work on buffers and a detour through them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from costs import Figure
from lenses import RADTAN
from machine import OpenCL, open_machine
from workload import HEIGHT, WIDTH, noise

import texloom as tx

_MOST = 1.5


class Job(NamedTuple):
    pipeline: tx.Pipeline
    #: With three or four axes, of which the last counts the channels.
    source: Callable[[], np.ndarray]
    layout: str = "nhwc"
    points: Callable[[], np.ndarray] | None = None


def _transposed_indices() -> np.ndarray:
    return np.ascontiguousarray(np.indices((256, 256, 256), np.int16).transpose(1, 2, 3, 0))[
        ..., [2, 0, 1]
    ].copy()


def _frames(channels: int, dtype: str = "uint8", count: int = 32) -> Callable[[], np.ndarray]:
    return partial(noise, (count, HEIGHT, WIDTH, channels), dtype)


_START = tx.Pipeline()
_JOBS = {
    "upsample": Job(_START.upsample(), _frames(4, "float16", 4)),
    "mean": Job(_START.normalize(mean=128).convert("float16"), _frames(4, count=16)),
    "fetch": Job(
        _START.fetch(), partial(noise, (256, 256, 256, 4), "float32"), "dhwc", _transposed_indices
    ),
    "median_3": Job(_START.median(), partial(noise, (8192, 8192, 1)), "hwc"),
    "median_5_float": Job(_START.median(size=5), partial(noise, (8192, 8192, 1), "float32"), "hwc"),
    "undistort_gray8": Job(_START.undistort(RADTAN), _frames(1)),
    "undistort_rgba8": Job(_START.undistort(RADTAN), _frames(4)),
    "resize_rgba8": Job(_START.resize(width=1280, height=720), _frames(4)),
}


class Native:
    """A texture of the shape and type of `dense`, with the driver's own copies to and from that."""

    texture: Any
    fill: Callable[[], Any]
    read: Callable[[], Any]


class CudaArray(Native):
    def __init__(self, dense: Any, layout: str) -> None:
        import cupy
        from cupy.cuda import runtime, texture

        *layers, height, width, channels = dense.shape
        bits = [8 * dense.itemsize] * channels + [0] * (4 - channels)
        kind = "Float" if dense.dtype.kind == "f" else "Unsigned"
        texel = texture.ChannelFormatDescriptor(
            *bits, getattr(runtime, f"cudaChannelFormatKind{kind}")
        )
        layered = 1 if layout == "nhwc" else 0
        self.texture = texture.CUDAarray(
            texel, width, height, *layers, flags=runtime.cudaArraySurfaceLoadStore | layered
        )
        rows = dense.reshape(*layers, height, width * channels)
        self.fill = partial(self.texture.copy_from, rows, cupy.cuda.Stream.null)
        self.read = partial(self.texture.copy_to, rows, cupy.cuda.Stream.null)


class OpenClImage(Native):
    def __init__(self, dense: Any, layout: str) -> None:
        import pyopencl as cl

        *lengths, channels = dense.shape
        numbers = {"uint8": "UNSIGNED_INT8", "float16": "HALF_FLOAT", "float32": "FLOAT"}
        texel = cl.ImageFormat(
            getattr(cl.channel_order, "RGBA"[:channels]),
            getattr(cl.channel_type, numbers[dense.dtype.name]),
        )
        region = tuple(lengths[::-1])
        self.texture = cl.create_image(
            dense.context, cl.mem_flags.READ_WRITE, texel, region, is_array=layout == "nhwc"
        )
        copy = partial(cl.enqueue_copy, dense.queue, offset=0, origin=(0, 0, 0), region=region)
        self.fill = partial(copy, self.texture, dense.base_data)
        self.read = partial(copy, dense.base_data, self.texture)


def _compare(name: str, job: Job, device: str) -> Iterator[Figure]:
    machine = open_machine(device)
    kind = OpenClImage if isinstance(machine, OpenCL) else CudaArray
    dense = machine.upload(job.source())
    options = {"points": machine.upload(job.points())} if job.points else {}
    program = job.pipeline.compile(tx.Texture(dense, layout=job.layout), **options)
    result = program(dense, **options)
    expected = machine.download(result)
    source, target = kind(dense, job.layout), kind(result, job.layout)
    source.fill()
    if isinstance(machine, OpenCL):
        options["stream"] = machine.queue
    types = (dense.dtype.name, result.dtype.name)
    textures = [
        tx.Texture(each.texture, dtype) for each, dtype in zip((source, target), types, strict=True)
    ]
    direct = partial(program, textures[0], out=textures[1], **options)
    on_buffers = partial(program, dense, out=result, **options)

    machine.spoil(result)
    direct()
    target.read()
    # Each method may round its own way.
    if np.abs(machine.download(result)[::7].astype(np.float32) - expected[::7]).max() > 1:
        raise ValueError(f"{name} differs between textures and buffers")

    native, buffers, detour = (
        1e3 * machine.seconds(run)
        for run in (direct, on_buffers, lambda: (source.read(), on_buffers(), target.fill()))
    )
    target_text = f"{_MOST}x the {buffers:.4f} of buffers, and the {detour:.4f} of copying to them"
    is_met = native <= min(_MOST * buffers, detour)
    yield Figure(f"native_{name}", device, native, "ms", target_text, is_met)


def _on_gpus(name: str, job: Job, device: str) -> Iterator[Figure]:
    if device != "cpu":
        yield from _compare(name, job, device)


COSTS: dict[str, Callable[[str], Iterator[Figure]]] = {
    f"native_{name}": partial(_on_gpus, name, job) for name, job in _JOBS.items()
}
