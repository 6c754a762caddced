from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from texloom import _checks, _core
from texloom._program import Program
from texloom._steps import Steps
from texloom._texture import ARRAY_TYPES, has_images, read_images

# torch.compile loses the `self` of an extension's bound method.
_append, _run = _core.Steps.append, _core.Steps.run
_DEFAULTS = {step: getattr(Steps, step).__kwdefaults__ or {} for step in _core.declared_steps()}


def _pipeline_of(steps: _core.Steps) -> Pipeline:
    pipeline = Pipeline.__new__(Pipeline)
    pipeline._steps = steps
    return pipeline


class Pipeline(Steps):
    """An immutable list of steps: each step method returns a new Pipeline.

    Calling it runs the steps, fused into as few passes as is correct. `first + second` joins two.
    """

    __slots__ = ("_steps",)

    def __init__(self) -> None:
        self._steps = _core.Steps()

    def _append(self, step: str, arguments: dict[str, Any], **converted: Any) -> Pipeline:
        return _pipeline_of(_append(self._steps, step, arguments, converted, _DEFAULTS[step]))

    def __call__(
        self,
        source: Any,
        *,
        points: Any = None,
        layer: Any = None,
        boxes: Any = None,
        out: Any = None,
        device: Any = None,
        stream: Any = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> Any:
        """Runs the steps, and returns an array of the source's kind on the source's device.

        The Programs of recent calls are kept, and serve other sizes, matrices and cameras too.

        Args:
            source: An array, a Pillow image or a Texture, or a list of them, which gives a batch.
            points: The positions that `sample` or `fetch` reads, of shape (..., rank). For a
                source with `n`, their first axis is N or 1, unless a layer is given.
            layer: The image that each point reads, as integers of shape (...). Without points,
                the image that each box or each matrix reads.
            boxes: Rows of (x0, y0, x1, y1), on pixel edges. Each is cut from the source, after any
                `undistort`, and sent through the steps; the results form one batch.
            out: An array or a native texture to write the result into. It is also returned.
            device: "cpu", "cuda", "cuda:1", "metal", "opencl" or "auto". By default, the GPU that
                `out` or the source lives on, or else the CPU. Host arrays are copied as needed.
            stream: A CUDA stream or a pyopencl queue to run on instead of the arrays' own. It
                first waits for the work queued on that one. An OpenCL image needs one.
            parameters: The value of each Parameter, on the host or on the device, and new values
                for parameters of `map` steps. An image for a `map` is a Texture.
        """
        steps = self._steps
        if type(source) not in ARRAY_TYPES and has_images(source):
            steps, source = read_images(steps, source)
        return _run(steps, source, points, layer, boxes, out, device, stream, parameters)

    def compile(
        self,
        source: Any,
        *,
        points: Any = None,
        layer: Any = None,
        boxes: Any = None,
        device: Any = None,
        parameters: Mapping[str, Any] | None = None,
        any_size: bool = False,
    ) -> Program:
        """Prepares the steps for sources of this one's format, layout and shape.

        The arguments are those of a call. Only their descriptions are read. With `any_size`, the
        Program serves every size, list length, and count of boxes, points or values.
        """
        steps = self._steps
        if has_images(source):
            steps, source = read_images(steps, source)
        runner = steps.compile(source, points, layer, boxes, device, parameters, bool(any_size))
        return Program(runner, self._steps, steps)

    def to_json(self) -> str:
        """Returns the steps as versioned JSON, which the command line also reads."""
        return self._steps.to_json()

    @staticmethod
    def from_json(text: str | bytes) -> Pipeline:
        """Reads what `to_json` wrote."""
        return _pipeline_of(_core.Steps.from_json(_checks.json_text("pipeline", text)))

    def __add__(self, other: Pipeline) -> Pipeline:
        if not isinstance(other, Pipeline):
            return NotImplemented
        return _pipeline_of(self._steps.then(other._steps))

    def __eq__(self, other: object) -> bool:
        return self._steps.equals(other._steps) if isinstance(other, Pipeline) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(name for name, _ in self._steps.outline()))

    def __repr__(self) -> str:
        return self._steps.to_string()

    def __getstate__(self) -> str:
        return self.to_json()

    def __setstate__(self, state: str) -> None:
        self._steps = _core.Steps.from_json(state)


# Python's own errors about arguments name the class, and users know it as Pipeline.
for _step in _core.declared_steps():
    getattr(Steps, _step).__qualname__ = f"Pipeline.{_step}"


class CacheInfo(NamedTuple):
    """The Programs that calls of pipelines and functions keep."""

    programs: int
    #: The size of their tables and scratch memory.
    bytes: int
    #: How many calls have had to compile.
    misses: int


def cache_info() -> CacheInfo:
    """Describes the cache of Programs, which holds at most 128 of them and about 256 MiB."""
    return CacheInfo(*_core.cache_info())


def clear_cache() -> None:
    """Frees the Programs that calls of pipelines and functions have kept."""
    _core.clear_cache()
