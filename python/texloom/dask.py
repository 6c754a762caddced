"""Pipelines over chunked Dask arrays, which may be larger than memory.

The steps are cut into stages at each one that reads neighbours. Values are rounded to their type
there in memory too, so the cuts change nothing. Each stage runs on blocks with a halo.
"""

from __future__ import annotations

import itertools
import json
import math
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np

from texloom._pipeline import Pipeline
from texloom._texture import Texture

__all__ = ["apply"]

_Step = dict[str, Any]

_PIXEL_STEPS = ("convert", "normalize", "map", "layout")
_SPATIAL_STEPS = ("median", "resize", "upsample")
_LENGTHS = {"d": "depth", "h": "height", "w": "width"}
_POSITIONS = {"x": "w", "y": "h", "z": "d"}
_RADII = {"nearest": 0, "linear": 1, "area": 1, "cubic": 2, "lanczos3": 3}


def apply(
    pipeline: Pipeline,
    array: Any,
    *,
    layout: str | None = None,
    format: str | None = None,
    device: str | None = None,
) -> Any:
    """Returns the Dask array that `pipeline` makes of `array`. Nothing is computed yet.

    The steps may be convert, normalize, map, layout, median, resize and upsample.

    Args:
        array: A Dask array, or anything that `dask.array.asarray` takes.
        layout: The axes, as for a Texture: "dhw" for a volume.
        format: What the samples mean, as for a Texture.
        device: Where each worker runs its blocks.
    """
    array = da.asarray(array)
    steps = json.loads(pipeline.to_json())["steps"]
    for step in steps:
        if step["step"] not in _PIXEL_STEPS + _SPATIAL_STEPS:
            known = ", ".join(_PIXEL_STEPS + _SPATIAL_STEPS)
            raise ValueError(f"[dask] {step['step']} cannot run in chunks; these can: {known}")
        for name, value in (step.get("parameters") or {}).items():
            if isinstance(value, dict | list):
                raise ValueError(f"[dask] a parameter must be one number in the step, got {name}")
    if any(math.isnan(length) for length in array.shape):
        raise ValueError("[dask] the shape is unknown; call compute_chunk_sizes() first")
    source = Texture(_stand_in(array), format, layout)
    result = _output(pipeline, source)
    if source._description.is_decoded or result.is_decoded:
        raise ValueError("[dask] YUV and raw frames cannot run in chunks")
    if "slices4" in (source.layout, result.layout):
        raise ValueError("[dask] the layout slices4 cannot run in chunks")

    # Every stage keeps this order of axes, and a channel axis.
    axes = source.layout if "c" in source.layout else source.layout + "c"
    volume = _Volume(array if axes == source.layout else array[..., None], source.format, axes)
    for stage in _stages([step for step in steps if step["step"] != "layout"]):
        volume = _run_stage(stage, volume, device)
    array = volume.array.transpose([axes.index(a) for a in sorted(axes, key=result.layout.find)])
    return array if "c" in result.layout else array[0]


class _Volume(NamedTuple):
    array: Any
    format: str
    layout: str

    def after(self, steps: list[_Step]) -> Any:
        """Describes the result of the steps."""
        return _output(_pipeline(steps), Texture(_stand_in(self.array), self.format, self.layout))


def _stand_in(array: Any) -> Any:
    return np.broadcast_to(np.zeros((), array.dtype), array.shape)


def _output(pipeline: Pipeline, source: Texture) -> Any:
    return pipeline.compile(source)._runner.output


def _pipeline(steps: list[_Step]) -> Pipeline:
    return Pipeline.from_json(json.dumps(json.loads(Pipeline().to_json()) | {"steps": steps}))


def _stages(steps: list[_Step]) -> list[list[_Step]]:
    stages: list[list[_Step]] = []
    for step in steps:
        if not stages or step["step"] in _SPATIAL_STEPS:
            stages.append([])
        stages[-1].append(step)
    return stages


@dataclass
class _Axis:
    """An axis as a row of equal cells, which a step maps to equal cells of its result."""

    cells: int
    #: The length of a cell, before and after.
    before: int
    after: int
    #: How many cells on each side a result depends on.
    halo: int = 0
    wraps: bool = False
    #: How many cells a block has, without its halo.
    block: int = 1

    @property
    def least(self) -> int:
        return max(self.halo, 1)

    def starts(self) -> list[int]:
        """The first cell of each block, and the end. No block is shorter than the halo."""
        return [*range(0, max(self.cells - self.least, 0) + 1, self.block), self.cells]

    def chunks(self, cell: int) -> tuple[int, ...]:
        return tuple((end - start) * cell for start, end in itertools.pairwise(self.starts()))


def _axis(step: _Step, letter: str, before: int, after: int) -> _Axis:
    whole = _Axis(1, before, after)
    if letter == "c" or before == 0:
        return whole
    cells = math.gcd(before, after)
    axis = _Axis(cells, before // cells, after // cells)
    if step["step"] == "median" and letter in _LENGTHS:
        is_named = any(step.get(name) for name in _LENGTHS.values())
        window = (step.get(_LENGTHS[letter]) or 1) if is_named else (step.get("size") or 3)
        axis.halo, axis.wraps = window // 2, step.get("border") == "repeat"
    elif step["step"] == "resize" and before != after:
        # These positions do not repeat from cell to cell.
        if step.get("like") or step.get("align") == "corners":
            return whole
        reach = _RADII[step.get("filter", "linear")] * max(before / after, 1)
        axis.halo = math.ceil(reach / axis.before)
    return axis if axis.halo < cells else whole


def _choose_blocks(axes: list[_Axis], array: Any) -> bool:
    """Keeps the array's chunks where it can. False if the least block is over Dask's chunk size."""
    usual = dask.utils.parse_bytes(dask.config.get("array.chunk-size")) // 4
    limit = max(usual, math.prod(array.chunksize))
    for axis, length in zip(axes, array.chunksize, strict=True):
        axis.block = max(length // max(axis.before, 1), axis.least)
    while math.prod(axis.block * max(axis.before, axis.after) for axis in axes) > limit:
        divisible = [axis for axis in axes if axis.block > axis.least]
        if not divisible:
            return False
        longest = max(divisible, key=lambda axis: axis.block * axis.after)
        longest.block = max(longest.block // 2, longest.least)
    return True


def _resized(step: _Step, layout: str, shape: Any) -> _Step:
    lengths = {_LENGTHS[a]: n for a, n in zip(layout, shape, strict=True) if a in _LENGTHS}
    return step | lengths | dict.fromkeys(("scale", "shorter", "longer", "multiple"))


def _run_stage(steps: list[_Step], volume: _Volume, device: str | None) -> _Volume:
    array, format, layout = volume
    result = volume.after(steps)
    if result.dtype == "bfloat16":
        raise ValueError("[dask] bfloat16 cannot run in chunks, which are NumPy arrays")
    axes = [_axis(steps[0], *axis) for axis in zip(layout, array.shape, result.shape, strict=True)]
    if not _choose_blocks(axes, array) and steps[0]["step"] == "resize":
        changed = [a for a in "dhw" if a in layout and _changes(axes[layout.index(a)])]
        if len(changed) > 1:
            return _resize_in_two(steps, volume, layout.index(changed[0]), device)
        if any(axis.before == array.size for axis in axes):
            raise ValueError("[dask] this resize needs the whole of an axis that exceeds a chunk")

    blocks = da.overlap.overlap(
        array.rechunk(tuple(axis.chunks(axis.before) for axis in axes)),
        depth={i: axis.halo * axis.before for i, axis in enumerate(axes)},
        boundary={i: "periodic" if axis.wraps else "none" for i, axis in enumerate(axes)},
    )
    array = blocks.map_blocks(
        _Block(steps, format, layout, axes, device).run,
        chunks=tuple(axis.chunks(axis.after) for axis in axes),
        meta=np.empty((0,) * len(axes), result.dtype),
    )
    return _Volume(array, result.format, layout)


def _changes(axis: _Axis) -> bool:
    return axis.before != axis.after


def _resize_in_two(steps: list[_Step], volume: _Volume, last: int, device: str | None) -> _Volume:
    """Resizes axis `last` in a stage of its own, so that each stage has an axis to cut."""
    resize, *rest = steps
    shape = list(volume.after([resize]).shape)
    second = [_resized(resize, volume.layout, shape)]
    shape[last] = volume.array.shape[last]
    first = [_resized(resize, volume.layout, shape)]

    # Values between the axes are float32, but for those that are only moved, and Pillow's bytes.
    rounds = resize.get("like") == "pillow" and volume.array.dtype == np.uint8
    if resize.get("filter") != "nearest" and not rounds:
        widens = rest and (rest[0]["step"] != "convert" or rest[0]["to"] == "float32")
        if resize.get("like") or not widens:
            second.append({"step": "convert", "to": volume.format})
        volume = _run_stage([{"step": "convert", "to": "float32"}], volume, device)
    return _run_stage(second + rest, _run_stage(first, volume, device), device)


def _shifted(step: _Step, origin: dict[str, int]) -> _Step:
    """Makes a map's positions those of the whole array. Parameters change without recompiling."""
    parameters = dict(step.get("parameters") or {})

    def shift(match: re.Match[str]) -> str:
        name = f"block_origin_{match[0]}"
        parameters[name] = origin.get(_POSITIONS[match[0]], 0)
        return f"({match[0]} + {name})"

    expression = re.sub(r"\b[xyz]\b", shift, step["expression"])
    return step | {"expression": expression, "parameters": parameters}


@dataclass
class _Block:
    steps: list[_Step]
    format: str
    layout: str
    axes: list[_Axis]
    device: str | None

    def run(self, block: Any, block_id: tuple[int, ...] = ()) -> Any:
        """Runs the steps on a block with its halo, and cuts the halo off."""
        origin, shape, inside = {}, [], []
        for i, axis in enumerate(self.axes):
            start, end = axis.starts()[block_id[i] : block_id[i] + 2]
            lead = axis.halo if start > 0 or axis.wraps else 0
            origin[self.layout[i]] = (start - lead) * axis.after
            shape.append(block.shape[i] // max(axis.before, 1) * axis.after)
            inside.append(slice(lead * axis.after, (lead + end - start) * axis.after))
        steps = [_shifted(step, origin) if step["step"] == "map" else step for step in self.steps]
        if steps[0]["step"] == "resize":
            steps[0] = _resized(steps[0], self.layout, shape)
        source = Texture(block, self.format, self.layout)
        return _pipeline(steps)(source, device=self.device)[tuple(inside)]
