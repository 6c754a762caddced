"""Tasks that read any box of a Dask array, from those chunks alone that it touches."""

from __future__ import annotations

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

#: A range for each of some axes, by their letters. The other axes are whole.
Box = dict[str, range]


def _inside(positions: NDArray[np.int64], length: int, border: str) -> NDArray[np.int64]:
    if border == "repeat":
        return positions % length
    skipped = 1 if border == "mirror" else 0
    period = max(2 * (length - 1 + skipped), 1)
    positions = positions % period
    return np.minimum(positions, period - skipped - positions)


class _Reads(NamedTuple):
    """A range of one axis."""

    #: Which chunks hold it, and what is read of each.
    parts: list[tuple[int, slice]]
    #: Where each position lies in the joined parts, if not in their order.
    order: NDArray[np.int64] | None


def _reads(chunks: tuple[int, ...], span: range, border: str) -> _Reads:
    edges = np.cumsum([0, *chunks])
    positions = _inside(np.arange(span.start, span.stop), edges[-1], border)
    owners = np.searchsorted(edges, positions, "right") - 1
    parts, order, joined = [], np.empty_like(positions), 0
    for chunk in np.unique(owners).tolist():
        own = positions[owners == chunk] - edges[chunk]
        start, stop = int(own.min()), int(own.max()) + 1
        parts.append((chunk, slice(None) if stop - start == chunks[chunk] else slice(start, stop)))
        order[owners == chunk] = own - start + joined
        joined += stop - start
    return _Reads(parts, None if np.array_equal(order, np.arange(joined)) else order)


def _cut(slices: tuple[slice, ...], chunk: Any) -> Any:
    """A view would keep the whole chunk in memory."""
    return chunk[slices].copy()


def _join(reads: list[_Reads], *parts: Any) -> Any:
    for axis, (own, _) in reversed(list(enumerate(reads))):
        if (count := len(own)) > 1:
            rows = (parts[i : i + count] for i in range(0, len(parts), count))
            parts = tuple(np.concatenate(row, axis, dtype=row[0].dtype) for row in rows)
    box = parts[0]
    for axis, (_, order) in enumerate(reads):
        box = box if order is None else box.take(order, axis)
    return box


class Reader:
    """Reads an array into the tasks of `graph`.

    Args:
        border: What a box finds beyond the edges: "repeat", "mirror" or "mirror101".
    """

    def __init__(self, array: Any, layout: str, border: str, graph: dict[Any, Any]) -> None:
        self._array, self._layout, self._graph = array, layout, graph
        self._reads = functools.cache(lambda axis, span: _reads(array.chunks[axis], span, border))

    def task(self, box: Box) -> tuple[Any, ...]:
        spans = zip(self._layout, map(range, self._array.shape), strict=True)
        reads = [self._reads(i, box.get(letter, whole)) for i, (letter, whole) in enumerate(spans)]
        keys = []
        for part in itertools.product(*(own.parts for own in reads)):
            chunk, slices = zip(*part, strict=True)
            key = (self._array.name, *chunk)
            if any(each != slice(None) for each in slices):
                # A task of its own, so that only the part travels between workers.
                whole, key = key, (f"part-{self._array.name}", *chunk, str(slices))
                self._graph[key] = (functools.partial(_cut, slices), whole)
            keys.append(key)
        return (functools.partial(_join, reads), *keys)
