"""What a step reads of its source, in order to compute one box of its result."""

from __future__ import annotations

import itertools
import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from texloom._chunks import Box

Step = dict[str, Any]
#: A length for each axis but the channels, by its letter.
Lengths = dict[str, int]

WINDOW_STEPS = ("median", "minimum", "maximum", "percentile", "blur", "correlate")
LENGTH_OPTIONS = {"w": "width", "h": "height", "d": "depth"}

# The spline's prefilter reaches 12 texels.
_RADII = {"nearest": 1, "linear": 1, "cubic": 2, "lanczos3": 3, "spline": 14}


class Cut(NamedTuple):
    """The work of one block."""

    source: Box
    #: The part of the whole result that `step` makes of it. Only the wanted part is right.
    computed: Box
    step: Step


def sized(step: Step, lengths: Lengths) -> Step:
    """Gives a resize or a warp these lengths."""
    own = {LENGTH_OPTIONS[a]: n for a, n in lengths.items() if a in LENGTH_OPTIONS}
    relative = ("scale", "shorter", "longer", "multiple")
    return {name: value for name, value in step.items() if name not in relative} | own


def _along(numbers: Any, letter: str) -> Any:
    """Picks from one number, or from one for each axis in the order x, y, z."""
    row = np.ravel(numbers).tolist()
    return row[min("whd".index(letter), len(row) - 1)]


def _window(step: Step, letter: str) -> int:
    shape = np.asarray(step.get("weights", step.get("footprint"))).shape
    if shape:
        return (*shape[::-1], 1, 1)["whd".index(letter)]
    if any(name in step for name in LENGTH_OPTIONS.values()):
        return int(step.get(LENGTH_OPTIONS[letter], 1))
    if "sigma" in step and "size" not in step:
        return 2 * int(4 * np.float32(_along(step["sigma"], letter)) + 0.5) + 1
    return int(step.get("size", 3))


def _resize_halo(step: Step, before: int, after: int) -> int:
    """How many texels the taps of a cell reach beyond it."""
    filter = step.get("filter", "linear")
    if filter in ("nearest", "area"):
        return 0
    ratio = Fraction(before, after)
    radius = _RADII[filter] * (max(ratio, Fraction(1)) if step.get("antialias") else 1)
    first = 0 if step.get("align") == "origin" else (ratio - 1) / 2
    last = first + (after - 1) * ratio
    return max(math.ceil(radius - first) - 1, math.ceil(last + radius) - before, 0)


class _Axis(NamedTuple):
    """A row of equal cells, which a step maps to equal cells of its result."""

    #: The length of a cell, before and after.
    before: int = 1
    after: int = 1
    #: How many cells on each side a result depends on.
    halo: int = 0


def _axis(step: Step, letter: str, before: int, after: int) -> _Axis:
    if letter == "n":
        return _Axis()
    if step["step"] in WINDOW_STEPS:
        return _Axis(halo=_window(step, letter) // 2)
    if step["step"] == "downsample":
        return _Axis(int(_along(step.get("factors", step.get("factor", 2)), letter)))
    cells = math.gcd(before, after)
    axis = _Axis(before // cells, after // cells)
    if step["step"] != "resize" or before == after:
        return axis
    # These positions do not repeat from cell to cell.
    if step.get("like") or step.get("align") == "corners":
        return _Axis(before, after)
    return axis._replace(halo=-(-_resize_halo(step, axis.before, axis.after) // axis.before))


class Cells:
    """A step that treats each axis alone, and alike all along it."""

    border = "repeat"

    def __init__(self, step: Step, before: Lengths, after: Lengths) -> None:
        self._step, self._before, self._after = step, before, after
        self._axes = {a: _axis(step, a, before[a], after[a]) for a in before}
        #: A block's lengths are multiples of `units`, and should not be under `least`.
        self.units = {a: axis.after for a, axis in self._axes.items()}
        self.least = {a: min(max(x.halo, 1) * x.after, after[a]) for a, x in self._axes.items()}

    def block_for(self, chunk: Lengths) -> Lengths:
        return {a: chunk[a] // axis.before * axis.after for a, axis in self._axes.items()}

    def texels_read(self, block: Lengths) -> int:
        return math.prod(block[a] // axis.after * axis.before for a, axis in self._axes.items())

    def cut(self, wanted: Box) -> Cut:
        source, computed = {}, {}
        for a, (before, after, halo) in self._axes.items():
            start, stop = wanted[a].start // after - halo, -(-wanted[a].stop // after) + halo
            if self._step.get("border") == "repeat" and stop - start < self._before[a]:
                source[a] = computed[a] = range(start, stop)
            else:
                if self._step.get("border") == "repeat":
                    start, stop = 0, self._before[a]
                source[a] = range(max(start, 0) * before, min(stop * before, self._before[a]))
                computed[a] = range(max(start, 0) * after, min(stop * after, self._after[a]))
        if self._step["step"] != "resize":
            return Cut(source, computed, self._step)
        return Cut(source, computed, sized(self._step, {a: len(r) for a, r in computed.items()}))


class Warp:
    """A block reads the bounding box of where the matrix sends it."""

    def __init__(self, step: Step, before: Lengths, after: Lengths) -> None:
        self._step, self._before, self._after = step, before, after
        self._letters = [a for a in "whd" if a in before]
        self._matrix = np.eye(len(self._letters) + 1)
        self._matrix[: len(step["matrix"])] = step["matrix"]
        self.border = step.get("border", "constant")
        self.units = self.least = dict.fromkeys(after, 1)

        # Both depend on the result as a whole.
        w = self._corners({a: range(n) for a, n in after.items()})[-1]
        if w.min() <= 0 <= w.max():
            raise ValueError("[dask] a warp whose horizon crosses its result cannot run in chunks")
        if step.get("antialias") and self._matrix[-1, :-1].any():
            raise ValueError("[dask] a perspective warp with antialias cannot run in chunks")

    def _corners(self, box: Box) -> Any:
        edges = [(box[a].start - 0.5, box[a].stop - 0.5) for a in self._letters]
        return self._matrix @ np.transpose(list(itertools.product(*edges, [1])))

    def _source(self, wanted: Box) -> Box:
        *corners, w = self._corners(wanted)
        radius = _RADII[self._step.get("filter", "linear")]
        source = dict(wanted)
        for a, positions in zip(self._letters, corners / w, strict=True):
            start = math.floor(positions.min()) - radius
            stop, length = math.ceil(positions.max()) + radius + 1, self._before[a]
            if self.border in ("constant", "clamp"):
                start, stop = min(max(start, 0), length - 1), max(min(stop, length), 1)
            elif stop - start >= length:
                start, stop = 0, length
            # The ties of nearest may go to the even texel.
            source[a] = range(start - start % 2, stop)
        return source

    def block_for(self, chunk: Lengths) -> Lengths:
        return dict(chunk)

    def texels_read(self, block: Lengths) -> int:
        middle = {
            a: range((self._after[a] - n) // 2, (self._after[a] + n) // 2) for a, n in block.items()
        }
        return math.prod(map(len, self._source(middle).values()))

    def cut(self, wanted: Box) -> Cut:
        source = self._source(wanted)
        from_block, to_source = np.eye(len(self._matrix)), np.eye(len(self._matrix))
        from_block[:-1, -1] = [wanted[a].start for a in self._letters]
        to_source[:-1, -1] = [-source[a].start for a in self._letters]
        matrix = (to_source @ self._matrix @ from_block)[: len(self._step["matrix"])]
        step = self._step | {"matrix": matrix.tolist()}
        return Cut(source, wanted, sized(step, {a: len(r) for a, r in wanted.items()}))
