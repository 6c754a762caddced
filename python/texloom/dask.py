"""Pipelines over chunked Dask arrays, which may be larger than memory.

The steps are cut into stages at each one that reads neighbours. Values are rounded to their type
there in memory too, so the cuts change nothing. Each block of a stage's result is one task, which
reads the box of the source that it depends on.
"""

from __future__ import annotations

import functools
import itertools
import json
import math
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph

from texloom._chunks import Box, Reader
from texloom._pipeline import Pipeline
from texloom._reach import LENGTH_OPTIONS, WINDOW_STEPS, Cells, Cut, Lengths, Step, Warp, sized
from texloom._texture import Texture

__all__ = ["apply"]

_STEPS_WITHIN_A_STAGE = ("convert", "normalize", "map", "keep", "crop", "layout")
_STEPS_THAT_BEGIN_ONE = (*WINDOW_STEPS, "resize", "upsample", "downsample", "warp")
_POSITIONS = {"x": "w", "y": "h", "z": "d"}
_DIMENSIONS = _POSITIONS | dict.fromkeys(("c", "channel", "band"), "c") | {"t": "n", "time": "n"}


def apply(
    pipeline: Pipeline,
    array: Any,
    *,
    layout: str | None = None,
    format: str | None = None,
    device: str | None = None,
) -> Any:
    """Returns the Dask array that `pipeline` makes of `array`. Nothing is computed yet.

    The steps may be those of single pixels or of windows, and resize, upsample, downsample, crop
    and warp.

    Args:
        array: A Dask, Zarr or xarray array, or anything else that `dask.array.asarray` takes.
        layout: The axes, as for a Texture: "dhw" for a volume. By default, what their names say.
        format: What the samples mean, as for a Texture.
        device: Where each worker runs its blocks.
    """
    array, named_layout = _chunked(array)
    steps = json.loads(pipeline.to_json())["steps"]
    _check(steps)
    if any(math.isnan(length) for length in array.shape):
        raise ValueError("[dask] the shape is unknown; call compute_chunk_sizes() first")
    source = Texture(_stand_in(array), format, layout or named_layout)
    result = pipeline.compile(source)._runner.output
    if source._description.is_decoded or result.is_decoded:
        raise ValueError("[dask] YUV and raw frames cannot run in chunks")
    if "slices4" in (source.layout, result.layout):
        raise ValueError("[dask] the layout slices4 cannot run in chunks")
    if array.size == 0:
        return da.empty(result.shape, dtype=_dtype(result))

    volume = _Volume(array, source.format, source.layout)
    steps = [step for step in steps if step["step"] != "layout"]
    kept: dict[str, _Volume] = {}
    for stage in _stages([*steps, {"step": "layout", "order": result.layout}]):
        stage, images = _with_images(stage, kept)
        for i, step in enumerate(stage):
            if step["step"] == "keep":
                unrounded = [*stage[:i], {"step": "map", "expression": "c"}]
                kept[step["name"]] = _run_stage(unrounded, volume, images, device) if i else volume
        volume = _run_stage(stage, volume, images, device)
    return volume.array


def _chunked(array: Any) -> tuple[Any, str | None]:
    """Returns a Dask array, and the layout that the names of its axes give, if they do."""
    library, names = type(array).__module__.partition(".")[0], None
    if library == "xarray":
        array, names = (array if array.chunks else array.chunk("auto")).data, array.dims
    elif library == "zarr":
        names = getattr(getattr(array, "metadata", None), "dimension_names", None)
        array = da.from_zarr(array)
    letters = [_DIMENSIONS.get(str(name).lower(), "?") for name in names or "?"]
    return da.asarray(array), None if "?" in letters else "".join(letters)


def _check(steps: list[Step]) -> None:
    known = _STEPS_WITHIN_A_STAGE + _STEPS_THAT_BEGIN_ONE
    for step in steps:
        if step["step"] not in known:
            names = ", ".join(known)
            raise ValueError(f"[dask] {step['step']} cannot run in chunks; these can: {names}")
        for name, value in step.get("parameters", {}).items():
            if isinstance(value, list) or (isinstance(value, dict) and "layout" not in value):
                raise ValueError(
                    f"[dask] a parameter must be one number or an image in the step, got {name}"
                )
        for name, rank in ("matrix", 2), ("sigma", 1):
            if isinstance(step.get(name), dict) or np.ndim(step.get(name, 0)) > rank:
                raise ValueError(f"[dask] {name} must be in the step, and one for all images")

    def sampling(step: Step) -> Any:
        filter = step.get("filter", "linear")
        alone = ("antialias", "like", "premultiply")
        is_alone = filter == "spline" or any(step.get(name) for name in alone)
        return object() if is_alone else (filter, step.get("cubic_a", -0.5))

    moves = (step for step in steps if step["step"] not in ("crop", "layout"))
    for a, b in itertools.pairwise(moves):
        if (a["step"], b["step"]) == ("warp", "resize") and sampling(a) == sampling(b):
            raise ValueError(
                "[dask] a resize that composes with a warp cannot run in chunks; scale the matrix"
            )


class _Volume(NamedTuple):
    array: Any
    format: str | None
    layout: str

    def texture(self) -> Texture:
        return Texture(_stand_in(self.array), self.format, self.layout)

    def after(self, steps: list[Step], images: dict[str, _Volume]) -> Any:
        """Describes the result of the steps."""
        parameters = {name: images[name].texture() for name in _image_names(steps)}
        return _pipeline(steps).compile(self.texture(), parameters=parameters)._runner.output


def _stand_in(array: Any) -> Any:
    return np.broadcast_to(np.zeros((), array.dtype), array.shape)


def _dtype(description: Any) -> Any:
    if description.dtype == "bfloat16":
        raise ValueError("[dask] bfloat16 cannot run in chunks, which are NumPy arrays")
    native = description.dtype.removesuffix("be")
    return np.dtype(native).newbyteorder("=" if native == description.dtype else ">")


def _lengths(layout: str, shape: Any) -> Lengths:
    return {letter: n for letter, n in zip(layout, shape, strict=True) if letter != "c"}


def _pipeline(steps: list[Step]) -> Pipeline:
    return Pipeline.from_json(json.dumps(json.loads(Pipeline().to_json()) | {"steps": steps}))


def _stages(steps: list[Step]) -> list[list[Step]]:
    stages: list[list[Step]] = []
    for step in steps:
        if not stages or step["step"] in _STEPS_THAT_BEGIN_ONE:
            stages.append([])
        stages[-1].append(step)
    return stages


def _with_images(
    stage: list[Step], kept: dict[str, _Volume]
) -> tuple[list[Step], dict[str, _Volume]]:
    """Makes a Parameter of each image that a map has in the step, or from an earlier stage."""
    earlier, steps, images = dict(kept), [], {}
    for i, step in enumerate(stage):
        if step["step"] == "keep":
            earlier.pop(step["name"], None)
        if step["step"] == "map":
            parameters = dict(step.get("parameters", {}))
            names = re.findall(r"\b[A-Za-z_]\w*", step["expression"])
            own = {name: earlier[name] for name in names if name in earlier.keys() - parameters}
            for name, image in parameters.items():
                if isinstance(image, dict):
                    values = np.reshape(np.array(image["values"], np.float32), image["shape"])
                    order = image.get("order")
                    format = order and f"{order}32float"
                    own[name] = _Volume(da.from_array(values), format, image["layout"])
            for name, image in own.items():
                parameters[name] = {"parameter": f"{name}_{i}"}
                images[f"{name}_{i}"] = image
            step = step | {"parameters": parameters}
        steps.append(step)
    return steps, images


def _image_names(steps: list[Step]) -> list[str]:
    values = (value for step in steps for value in step.get("parameters", {}).values())
    return [value["parameter"] for value in values if isinstance(value, dict)]


def _choose_block(reach: Cells | Warp, volume: _Volume) -> tuple[Lengths, bool]:
    """Keeps the array's chunks where it can. False if the least block is over Dask's chunk size."""
    array, _, layout = volume
    usual = dask.utils.parse_bytes(dask.config.get("array.chunk-size")) // 4
    channels = array.shape[layout.index("c")] if "c" in layout else 1
    limit = max(usual, math.prod(array.chunksize)) / channels
    block = reach.block_for(_lengths(layout, array.chunksize))
    block = {a: max(length, reach.least[a]) for a, length in block.items()}
    while max(math.prod(block.values()), reach.texels_read(block)) > limit:
        divisible = [a for a in block if block[a] > reach.least[a]]
        if not divisible:
            return block, False
        a = max(divisible, key=block.__getitem__)
        block[a] = max(block[a] // reach.units[a] // 2 * reach.units[a], reach.least[a])
    return block, True


def _origins(steps: list[Step], lengths: Lengths) -> list[Lengths]:
    """Where the crops have put the image, before each step and after the last."""
    origins = [dict.fromkeys(lengths, 0)]
    for step in steps:
        origin = dict(origins[-1])
        for name, a in _POSITIONS.items():
            if step["step"] == "crop" and a in lengths:
                spare = lengths[a] - step.get(LENGTH_OPTIONS[a], lengths[a])
                edges = {"start": 0, "center": round(spare / 2), "floor": spare // 2}
                origin[a] += step.get(name, edges[step.get("anchor", "center")])
                lengths = lengths | {a: lengths[a] - spare}
        origins.append(origin)
    return origins


def _moved(box: Box, origin: Lengths) -> Box:
    return {a: range(span.start - origin[a], span.stop - origin[a]) for a, span in box.items()}


def _spans(start: int, length: int, block: int) -> list[range]:
    stop = start + length
    starts = range(start - start % block, stop, block)
    return [range(max(i, start), min(i + block, stop)) for i in starts]


def _run_stage(
    steps: list[Step], volume: _Volume, images: dict[str, _Volume], device: str | None
) -> _Volume:
    """Boxes are in the result of the first step, or in the source if that only crops."""
    array, _, layout = volume
    result = volume.after(steps, images)
    head = volume.after([] if steps[0]["step"] in _STEPS_WITHIN_A_STAGE else steps[:1], {})
    before, after = _lengths(layout, array.shape), _lengths(head.layout, head.shape)
    reach = (Warp if steps[0]["step"] == "warp" else Cells)(steps[0], before, after)
    block, is_small = _choose_block(reach, volume)
    if not is_small and steps[0]["step"] == "resize":
        changed = [a for a in "dhw" if before.get(a) != after.get(a)]
        if len(changed) > 1:
            return _resize_in_two(steps, volume, after, changed[0], images, device)
        if array.size in before.values() and block == after:
            raise ValueError("[dask] this resize needs the whole of an axis that exceeds a chunk")

    name = "texloom-" + dask.base.tokenize(steps, volume, images, block, device)
    graph: dict[Any, Any] = {}
    origins = _origins(steps, after)
    inputs = [(volume, origins[0])]
    for step, origin in zip(steps, origins, strict=False):
        inputs += [(images[image], origin) for image in _image_names([step])]
    source, *others = (Reader(each.array, each.layout, reach.border, graph) for each, _ in inputs)
    stage = _Stage(steps, origins, [each[1:] for each, _ in inputs], result.layout, device)
    spans = [
        _spans(origins[-1].get(a, 0), n, block.get(a, n))
        for a, n in zip(result.layout, result.shape, strict=True)
    ]
    for place in itertools.product(*map(enumerate, spans)):
        index, ranges = zip(*place, strict=True)
        wanted = {a: span for a, span in zip(result.layout, ranges, strict=True) if a != "c"}
        cut = reach.cut(wanted)
        boxes = (_moved(cut.computed, origin) for _, origin in inputs[1:])
        reads = source.task(cut.source), *map(Reader.task, others, boxes)
        graph[(name, *index)] = (functools.partial(stage.run, cut, wanted), *reads)
    array = da.Array(
        HighLevelGraph.from_collections(name, graph, [each.array for each, _ in inputs]),
        name,
        tuple(tuple(map(len, along)) for along in spans),
        meta=np.empty((0,) * len(spans), _dtype(result)),
    )
    return _Volume(array, result.format, result.layout)


def _resize_in_two(
    steps: list[Step],
    volume: _Volume,
    lengths: Lengths,
    last: str,
    images: dict[str, _Volume],
    device: str | None,
) -> _Volume:
    """Resizes axis `last` in a stage of its own, so that each stage has an axis to cut."""
    resize, *rest = steps
    if "ignore" in resize or resize.get("premultiply"):
        raise ValueError(
            "[dask] with ignore or premultiply, a resize needs lengths with a large common divisor"
        )
    first = [sized(resize, lengths | {last: volume.array.shape[volume.layout.index(last)]})]
    second = [sized(resize, lengths)]

    # Values between the axes are float32, but for those that are only moved, and Pillow's bytes.
    rounds = resize.get("like") == "pillow" and volume.array.dtype == np.uint8
    if resize.get("filter") != "nearest" and not rounds:
        later = [step for step in rest if step["step"] not in ("crop", "keep", "layout")]
        widens = later and (later[0]["step"] != "convert" or later[0]["to"] == "float32")
        if resize.get("like") or not widens:
            second.append({"step": "convert", "to": volume.format})
        volume = _run_stage([{"step": "convert", "to": "float32"}], volume, {}, device)
    return _run_stage(second + rest, _run_stage(first, volume, {}, device), images, device)


def _shifted(step: Step, computed: Box) -> Step:
    """Makes a map's positions those of the whole array. Parameters change without recompiling."""
    parameters = dict(step.get("parameters", {}))

    def shift(match: re.Match[str]) -> str:
        name = f"block_origin_{match[0]}"
        parameters[name] = computed.get(_POSITIONS[match[0]], range(0)).start
        return f"({match[0]} + {name})"

    expression = re.sub(r"\b[xyz]\b", shift, step["expression"])
    return step | {"expression": expression, "parameters": parameters}


@dataclass
class _Stage:
    steps: list[Step]
    origins: list[Lengths]
    #: The format and the layout of the source, and of each image for a map.
    meanings: list[tuple[Any, ...]]
    layout: str
    device: str | None

    def run(self, cut: Cut, wanted: Box, *arrays: Any) -> Any:
        """Runs the steps on a block with its halo. Cutting the halo off also does the crops."""
        source, *images = (Texture(a, *b) for a, b in zip(arrays, self.meanings, strict=True))
        parameters = dict(zip(_image_names(self.steps), images, strict=True))
        steps = [
            _shifted(step, _moved(cut.computed, origin)) if step["step"] == "map" else step
            for step, origin in zip([cut.step, *self.steps[1:]], self.origins, strict=False)
            if step["step"] != "crop"
        ]
        block = _pipeline(steps)(source, device=self.device, parameters=parameters)
        inside = _moved(wanted, {a: span.start for a, span in cut.computed.items()})
        slices = {a: slice(span.start, span.stop) for a, span in inside.items()}
        return block[tuple(slices.get(a, slice(None)) for a in self.layout)]
