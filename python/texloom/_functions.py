"""Every step as a function. _functions.pyi states the signatures that this file derives."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from texloom import _core
from texloom._pipeline import Pipeline
from texloom._texture import Texture

_EMPTY = Pipeline()
_POINTS = _core.Parameter("points")


def _describe(function: Callable[..., Any], step: Callable[..., Pipeline]) -> None:
    """Gives a function its own arrays, then the step's options, then those of the run."""
    kind = inspect.Parameter
    own = inspect.signature(function).parameters.values()
    options = list(inspect.signature(step).parameters.values())[1:]
    arrays = [each for each in own if each.kind is kind.POSITIONAL_OR_KEYWORD]
    run = [each for each in own if each.kind is kind.KEYWORD_ONLY]
    named = {each.name: each for each in (*arrays, *options, *run)}
    parameters = sorted(named.values(), key=lambda each: each.kind)
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = step.__name__
    function.__module__ = "texloom"
    function.__doc__ = (
        f"{inspect.getdoc(step)}\n\n"
        "`source`, `out`, `device` and `stream` are as in a call of a Pipeline."
    )


def _function(step: Callable[..., Pipeline]) -> Callable[..., Any]:
    declared = _core.declared_steps()[step.__name__]
    named = [f"{name}=" for name, (_, positional, _) in declared.items() if not positional]
    unnamed = len(declared) - len(named)

    def function(
        source: Any,
        *given: Any,
        out: Any = None,
        device: Any = None,
        stream: Any = None,
        **options: Any,
    ) -> Any:
        if len(given) > unnamed:
            raise TypeError(
                f"[{step.__name__}] expected options by name ({', '.join(named or ['out='])}), "
                f"got {type(given[unnamed]).__name__} without one"
            )
        return step(_EMPTY, *given, **options)(source, out=out, device=device, stream=stream)

    _describe(function, step)
    return function


def _sampler(step: Callable[..., Pipeline]) -> Callable[..., Any]:
    def function(
        source: Any,
        points: Any,
        *,
        out: Any = None,
        device: Any = None,
        stream: Any = None,
        **options: Any,
    ) -> Any:
        # An array of layers stays where it is, and one Program serves all of its values.
        layer = options.pop("layer") if getattr(options.get("layer"), "ndim", 0) else None
        pipeline = step(_EMPTY, **options)
        return pipeline(source, points=points, layer=layer, out=out, device=device, stream=stream)

    _describe(function, step)
    return function


def _is_map_beside(points: Any, source: Any) -> bool:
    """Whether `points` holds plain floats, in an array of the source's kind on its device."""
    array = source.array if isinstance(source, Texture) else source
    if isinstance(source, Texture) and isinstance(array, tuple | list):
        array = array[0]
    return (
        type(points) is type(array)
        and getattr(points, "device", None) == getattr(array, "device", None)
        and str(getattr(points, "dtype", "")).endswith(("float16", "float32", "float64"))
        and not getattr(points, "requires_grad", False)
        and 2 <= points.ndim <= 4
    )


def remap(
    source: Any,
    points: Any,
    *,
    out: Any = None,
    device: Any = None,
    stream: Any = None,
    **options: Any,
) -> Any:
    run = {"out": out, "device": device, "stream": stream}
    # The step would copy the map, which takes longer than a run.
    if _is_map_beside(points, source):
        return _EMPTY.remap(_POINTS, **options)(source, parameters={"points": points}, **run)
    return _EMPTY.remap(points, **options)(source, **run)


def map(
    source: Any,
    expression: str,
    *,
    out: Any = None,
    device: Any = None,
    stream: Any = None,
    **parameters: Any,
) -> Any:
    # The step would copy each image, which takes longer than a run.
    images = {name: value for name, value in parameters.items() if isinstance(value, Texture)}
    pipeline = _EMPTY.map(expression, **parameters | {n: _core.Parameter(n) for n in images})
    return pipeline(source, parameters=images or None, out=out, device=device, stream=stream)


_describe(map, Pipeline.map)
_describe(remap, Pipeline.remap)
blur = _function(Pipeline.blur)
convert = _function(Pipeline.convert)
correlate = _function(Pipeline.correlate)
crop = _function(Pipeline.crop)
downsample = _function(Pipeline.downsample)
fetch = _sampler(Pipeline.fetch)
flip = _function(Pipeline.flip)
layout = _function(Pipeline.layout)
letterbox = _function(Pipeline.letterbox)
maximum = _function(Pipeline.maximum)
median = _function(Pipeline.median)
minimum = _function(Pipeline.minimum)
normalize = _function(Pipeline.normalize)
pad = _function(Pipeline.pad)
percentile = _function(Pipeline.percentile)
resize = _function(Pipeline.resize)
sample = _sampler(Pipeline.sample)
undistort = _function(Pipeline.undistort)
upsample = _function(Pipeline.upsample)
warp = _function(Pipeline.warp)
