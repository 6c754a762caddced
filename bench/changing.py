"""Calls whose numbers no earlier call had: the wall time of one call and the wait for it."""

from __future__ import annotations

import functools
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import changing_peers as peers
import numpy as np
from changing_peers import Call
from costs import Figure
from lenses import RADTAN
from measure import describe, limit_threads, require_close
from workload import HEIGHT, WIDTH, noise

import texloom as tx

_WARM_UP = 10
_LONGEST_MS = 5
_TO_TENSOR = tx.Pipeline().normalize(scale=1 / 255).layout("chw")


@dataclass(frozen=True)
class Stream:
    """A row. `call` and each peer's call take one entry of `numbers`."""

    numbers: Sequence[Any]
    call: Call
    #: Each makes its call.
    peers: dict[str, Callable[[], Call]] = field(default_factory=dict)
    speedup: float | None = None


def _upload(array: np.ndarray, gpu: bool) -> Any:
    if not gpu:
        return np.ascontiguousarray(array)
    import torch

    return torch.from_numpy(np.ascontiguousarray(array)).cuda()


def _smooth(height: int, width: int, channels: int = 3) -> np.ndarray:
    """Returns a picture on which peers that place their samples a little apart still agree."""
    coarse = noise((height // 40 + 2, width // 40 + 2, channels))
    picture: np.ndarray = tx.resize(coarse, width=width, height=height)
    return picture


def _turn(rng: np.random.Generator, degrees: float, centre: Any, size: Any) -> np.ndarray:
    angle, scale = np.radians(rng.uniform(-degrees, degrees)), rng.uniform(0.9, 1.1)
    turn = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return np.column_stack([turn, centre - turn @ np.divide(size, 2)])


def _boxes(rng: np.random.Generator, count: int) -> np.ndarray:
    corners = rng.integers(0, (1600, 600), (count, 2))
    sizes = rng.integers((40, 80), (300, 460), (count, 2))
    return np.hstack([corners, corners + sizes]).astype(np.float32)


def _new_matrix(gpu: bool, kind: str = "rgb8") -> Stream:
    rng = np.random.default_rng(1)
    matrices = [_turn(rng, 10, (WIDTH / 2, HEIGHT / 2), (WIDTH, HEIGHT)) for _ in range(200)]
    picture = _smooth(HEIGHT, WIDTH)
    grey = picture[..., 0]
    kinds = {"rgb8": picture, "grey": grey, "uint16": grey * np.uint16(257)}
    frame = _upload(kinds.get(kind, picture.transpose(2, 0, 1)), gpu)
    source = tx.Texture(frame, layout="chw") if kind == "planar" else frame
    out = tx.warp(source, matrices[0])
    if gpu:
        others = {"CV-CUDA": functools.partial(peers.warp_cvcuda, frame)}
    else:
        others = {"OpenCV": functools.partial(peers.warp_opencv, frame, kind == "planar")}
    return Stream(matrices, lambda m: tx.warp(source, m, out=out), {**others}, 1.1 if gpu else 1.2)


def _new_matrices(gpu: bool) -> Stream:
    """On a GPU, 64 images with a matrix each. On a CPU, 16 faces of one frame."""
    rng = np.random.default_rng(2)
    picture = _smooth(HEIGHT, WIDTH)
    side, count = (224, 64) if gpu else (112, 16)
    source = _upload(np.stack([picture[i : i + 256, i : i + 256] for i in range(count)]), gpu)
    if not gpu:
        source = picture

    def centre() -> Any:
        return (128, 128) if gpu else rng.uniform((200, 200), (1700, 900))

    numbers = [
        np.stack([_turn(rng, 30, centre(), (side, side)) for _ in range(count)]) for _ in range(100)
    ]
    pipeline = tx.Pipeline().warp(tx.Parameter("m"), width=side, height=side)
    out = pipeline(source, parameters={"m": numbers[0]})
    name, peer = ("CV-CUDA", peers.warps_cvcuda) if gpu else ("OpenCV", peers.faces_opencv)
    return Stream(
        numbers,
        lambda m: pipeline(source, parameters={"m": m}, out=out),
        {name: functools.partial(peer, source, side)},
        1.5 if gpu else 1.2,
    )


def _new_box_count(gpu: bool) -> Stream:
    rng = np.random.default_rng(3)
    frame = _upload(_smooth(HEIGHT, WIDTH), gpu)
    numbers = [_boxes(rng, int(count)) for count in rng.integers(1, 101, 300)]
    pipeline = tx.Pipeline().resize(width=128, height=256) + _TO_TENSOR
    others = {"torchvision": peers.boxes_torchvision, "CV-CUDA": peers.boxes_cvcuda}
    return Stream(
        numbers,
        lambda boxes: pipeline(frame, boxes=boxes),
        {name: functools.partial(peer, frame, 128, 256) for name, peer in others.items()},
        3,
    )


def _new_boxes(gpu: bool, steps: str = "linear") -> Stream:
    rng = np.random.default_rng(4)
    frame = _upload(_smooth(HEIGHT, WIDTH), gpu)
    numbers = [_boxes(rng, 20) for _ in range(200)]
    pipelines = {
        "linear": tx.Pipeline().resize(width=128, height=256),
        "letterbox": tx.Pipeline().letterbox(width=128, height=256),
        "pillow": tx.Pipeline().resize(width=128, height=256, like="pillow"),
    }

    def cut(pipeline: tx.Pipeline) -> Call:
        out = pipeline(frame, boxes=numbers[0])
        return lambda boxes: pipeline(frame, boxes=boxes, out=out)

    if steps != "linear":
        plain = {"plain boxes": functools.partial(cut, pipelines["linear"])}
        return Stream(numbers, cut(pipelines[steps]), {**plain}, 0.5 if gpu else None)
    if gpu:
        return Stream(numbers, cut(pipelines[steps]))
    opencv = functools.partial(peers.boxes_opencv, frame, 128, 256)
    return Stream(numbers, cut(pipelines[steps]), {"OpenCV": opencv}, 1.2)


def _new_photos(gpu: bool, classify: bool) -> Stream:
    rng = np.random.default_rng(5)
    picture = _upload(_smooth(1000, 1000), gpu)
    numbers = [
        [picture[:height, :width].clone() for height, width in rng.integers(300, 900, (64, 2))]
        for _ in range(40)
    ]
    steps = tx.Pipeline().resize(width=224, height=224)
    if classify:
        steps = tx.Pipeline().resize(shorter=256, like="pillow").crop(width=224, height=224)
    pipeline = steps + _TO_TENSOR
    out = pipeline(numbers[0])
    peer = peers.classify_cvcuda if classify else peers.photos_cvcuda
    return Stream(
        numbers,
        lambda photos: pipeline(photos, out=out),
        {"CV-CUDA": functools.partial(peer, 64, 224)},
        3 if classify else 4,
    )


def _milliseconds(call: Call, numbers: Sequence[Any], wait: Callable[[], Any]) -> list[float]:
    times = []
    for entry in numbers:
        start = time.perf_counter()
        call(entry)
        wait()
        times.append((time.perf_counter() - start) * 1e3)
    return times[_WARM_UP:]


def _on_host(array: Any) -> np.ndarray:
    return np.array(array.cpu() if hasattr(array, "cpu") else array)


def _race(name: str, make: Callable[[bool], Stream], kinds: str, device: str) -> Iterator[Figure]:
    if device.partition(":")[0] not in kinds.split():
        return
    gpu = device != "cpu"
    wait: Callable[[], Any] = int
    if gpu:
        import torch

        wait = torch.cuda.synchronize
    else:
        limit_threads("opencv")
    tx.clear_cache()
    stream = make(gpu)
    times = _milliseconds(stream.call, stream.numbers, wait)
    ours = _on_host(stream.call(stream.numbers[-1]))

    theirs = {}
    for peer, prepare in stream.peers.items():
        try:
            call = prepare()
            if peer != "plain boxes":
                require_close(_on_host(call(stream.numbers[-1])), ours)
            theirs[peer] = statistics.median(_milliseconds(call, stream.numbers, wait))
        except Exception as error:
            print(f"    {peer} failed: {describe(error)}")
    ms = statistics.median(times)
    if theirs and stream.speedup:
        peer = min(theirs, key=theirs.__getitem__)
        ratio = theirs[peer] / ms
        target = f"{ratio:.2f}x {peer} ({theirs[peer]:.3g} ms), against {stream.speedup:g}x"
        yield Figure(name, device, ms, "ms", target, ratio >= stream.speedup)
    else:
        yield Figure(name, device, ms, "ms")
    if gpu:
        longest = max(times)
        target = f"{_LONGEST_MS} ms"
        yield Figure(f"{name}, longest call", device, longest, "ms", target, longest <= _LONGEST_MS)


def _boxes_back(device: str) -> Iterator[Figure]:
    if device != "cpu":
        return
    steps = tx.Pipeline().undistort(RADTAN).letterbox(width=640, height=640)
    program = steps.compile(noise((HEIGHT, WIDTH, 3)))
    rng = np.random.default_rng(6)
    numbers = [_boxes(rng, 100) / 3 + (0, 140, 0, 140) for _ in range(50)]
    ms = statistics.median(_milliseconds(program.to_source_boxes, numbers, int))
    yield Figure("to_source_100_boxes", device, ms, "ms", "0.5 ms", ms <= 0.5)


_STREAMS: dict[str, tuple[Callable[[bool], Stream], str]] = {
    "new_matrix": (_new_matrix, "cpu cuda"),
    "new_matrix_grey": (functools.partial(_new_matrix, kind="grey"), "cpu"),
    "new_matrix_uint16": (functools.partial(_new_matrix, kind="uint16"), "cpu"),
    "new_matrix_planar": (functools.partial(_new_matrix, kind="planar"), "cpu"),
    "new_16_faces": (_new_matrices, "cpu"),
    "new_64_matrices": (_new_matrices, "cuda"),
    "new_box_count_host": (_new_box_count, "cuda"),
    "new_20_boxes": (_new_boxes, "cpu cuda"),
    "new_20_boxes_letterbox": (functools.partial(_new_boxes, steps="letterbox"), "cpu cuda"),
    "new_20_boxes_pillow": (functools.partial(_new_boxes, steps="pillow"), "cpu cuda"),
    "new_64_photos_linear": (functools.partial(_new_photos, classify=False), "cuda"),
    "new_64_photos_classify": (functools.partial(_new_photos, classify=True), "cuda"),
}
COSTS: dict[str, Callable[[str], Iterator[Figure]]] = {
    **{name: functools.partial(_race, name, *row) for name, row in _STREAMS.items()},
    "to_source_100_boxes": _boxes_back,
}
