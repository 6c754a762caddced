from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, NoReturn, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texloom import _checks, _core
from texloom._camera import Camera, Floats, camera_of
from texloom._frameworks import host_numbers, host_rows
from texloom._texture import ARRAY_TYPES, has_images, read_images

Frame = Literal["source", "undistorted"]
Language = Literal["cuda", "opencl", "metal"]

# torch.compile loses the `self` of an extension's bound method.
_run = _core.Runner.run


class Export(NamedTuple):
    """Kernels that run without Texloom."""

    source: str
    #: The entry points, what to bind to them, and their dispatch sizes.
    manifest: dict[str, Any]


def _images(subject: str, image: Any, leading: tuple[int, ...]) -> NDArray[np.int64]:
    """Returns one index for all positions, or one for each."""
    if not isinstance(image, list | tuple) and not getattr(image, "ndim", 0):
        return np.array([_checks.integer(subject, "image", image)], np.int64)
    numbers = host_numbers(image, subject, "image")
    if numbers.shape != leading[: numbers.ndim]:
        raise ValueError(
            f"[{subject}] image must be one index, or have the shape {leading}, got {numbers.shape}"
        )
    if not (np.abs(numbers) < 2**31).all() or (numbers % 1).any():
        raise ValueError(f"[{subject}] image must hold whole numbers that fit in 32 bits")
    numbers = numbers.reshape(numbers.shape + (1,) * (len(leading) - numbers.ndim))
    return np.broadcast_to(numbers, leading).astype(np.int64).ravel()


def _carry(
    runner: _core.Runner,
    subject: str,
    values: ArrayLike,
    image: ArrayLike,
    to: Frame,
    box: ArrayLike | None,
) -> Floats:
    name, length = ("boxes", 4) if subject.endswith("boxes") else ("points", 2)
    if to not in get_args(Frame):
        raise ValueError(f'[{subject}] to must be "source" or "undistorted", got {to!r}')
    rows, leading = host_rows(values, subject, name, length)
    edges = None if box is None else host_numbers(box, subject, "box")
    if edges is not None and edges.shape != (4,):
        raise ValueError(f"[{subject}] box must be (x0, y0, x1, y1), got the shape {edges.shape}")
    mapped: Floats = getattr(runner, subject)(
        rows,
        _images(subject, image, leading),
        to == "undistorted",
        None if edges is None else edges.tolist(),
    )
    return mapped.reshape(*leading, length)


class Program:
    """A Pipeline prepared for one kind of source and one device, by `Pipeline.compile`.

    It is immutable, and many threads may call it at once.
    """

    __slots__ = ("_compiled", "_runner", "_stated")

    def __init__(self, runner: _core.Runner, stated: _core.Steps, compiled: _core.Steps) -> None:
        self._runner = runner
        # They differ for a palette image, which is never blended.
        self._stated, self._compiled = stated, compiled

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
        """Runs as a Pipeline does, on a source like the compiled one, whatever its strides.

        A bare array means what the compiled Texture meant. On CUDA arrays of PyTorch or CuPy the
        call returns at once, and after one such call it can be captured in a CUDA graph.
        """
        if type(source) not in ARRAY_TYPES and has_images(source):
            source = self._read_images(source)
        return _run(self._runner, source, points, layer, boxes, out, device, stream, parameters)

    def bind(
        self,
        source: Any,
        *,
        points: Any = None,
        layer: Any = None,
        boxes: Any = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> Program:
        """Returns the Program for these sizes and values, without planning or compiling.

        Its shape, mask and positions are theirs, and a call that brings no others uses them.
        Numbers on the host are copied. Points, and arrays on a GPU, are read when they are needed.
        """
        if has_images(source):
            source = self._read_images(source)
        runner = self._runner.bind(source, points, layer, boxes, parameters)
        return Program(runner, self._stated, self._compiled)

    def _read_images(self, source: Any) -> Any:
        steps, source = read_images(self._stated, source, self._runner)
        if not steps.equals(self._compiled):
            raise ValueError(
                "[texture] a Pillow image of mode 1, P or PA is never blended, so one Program "
                "cannot serve both it and other sources; call the Pipeline instead"
            )
        return source

    @property
    def device(self) -> str:
        """Where it runs, such as "cpu" or "cuda:0"."""
        return self._runner.device

    @property
    def output_shape(self) -> tuple[int, ...]:
        """The shape of the result, and of `out`."""
        return self._runner.shape

    @property
    def output_dtype(self) -> str:
        """The name of the result's type, such as "float16"."""
        return self._runner.output.dtype

    @property
    def cameras(self) -> list[Camera | None]:
        """Each image's `camera`."""
        return [camera_of(lens) if lens else None for lens in self._runner.cameras()]

    @property
    def camera(self) -> Camera | None:
        """The camera of the output, if only crops and resizes follow `undistort`."""
        first, *others = self.cameras
        if any(other != first for other in others):
            raise ValueError("[camera] the images have different cameras; use program.cameras")
        return first

    def valid_mask(self, image: int = 0) -> NDArray[np.bool_]:
        """Marks, in shape (height, width), the output pixels that came from the source."""
        return self._runner.valid_mask(_checks.integer("valid_mask", "image", image))

    def to_source_points(
        self,
        points: ArrayLike,
        *,
        image: ArrayLike = 0,
        to: Frame = "source",
        box: ArrayLike | None = None,
    ) -> Floats:
        """Carries output positions (..., 2), in index units, back through the steps.

        The result is a NumPy array, with NaN for a position that has no source.

        Args:
            image: Which image of the batch the positions belong to: one index, or one for each.
            to: "undistorted" stops before the lens.
            box: For a Program whose boxes are not bound: the box of that image.
        """
        return _carry(self._runner, "to_source_points", points, image, to, box)

    def to_source_boxes(
        self,
        boxes: ArrayLike,
        *,
        image: ArrayLike = 0,
        to: Frame = "source",
        box: ArrayLike | None = None,
    ) -> Floats:
        """Carries boxes (x0, y0, x1, y1), on pixel edges, back to the bounds of their outlines.

        They are not clipped. The options are those of `to_source_points`.
        """
        return _carry(self._runner, "to_source_boxes", boxes, image, to, box)

    def from_source_points(
        self,
        points: ArrayLike,
        *,
        image: ArrayLike = 0,
        to: Frame = "source",
        box: ArrayLike | None = None,
    ) -> Floats:
        """The reverse of `to_source_points`, with its options: it carries labels forwards.

        `image` counts the images of the output. A position may land outside it, and one that has
        no place becomes NaN.
        """
        return _carry(self._runner, "from_source_points", points, image, to, box)

    def from_source_boxes(
        self,
        boxes: ArrayLike,
        *,
        image: ArrayLike = 0,
        to: Frame = "source",
        box: ArrayLike | None = None,
    ) -> Floats:
        """The reverse of `to_source_boxes`, with its options."""
        return _carry(self._runner, "from_source_boxes", boxes, image, to, box)

    def explain(self) -> str:
        """Describes the passes that a call makes, and the method of each."""
        return self._runner.explain()

    def source(self, language: Language) -> str:
        """Returns the kernels as source code. See `export` for what else running them needs."""
        return self.export(language).source

    def export(
        self,
        language: Language,
        *,
        form: Literal["buffer", "texture", "function"] = "buffer",
        name: str = "texloom",
    ) -> Export:
        """Returns kernels for dense arrays that run without Texloom, and their manifest.

        Args:
            form: "texture" gives short kernels on textures, and "function" one pixel of those.
            name: The entry point. With several passes, `name_0`, `name_1` and so on.
        """
        source, manifest = self._runner.export(
            _checks.text("export", "language", language),
            _checks.text("export", "form", form),
            _checks.text("export", "name", name),
        )
        return Export(source, json.loads(manifest))

    def __repr__(self) -> str:
        return f"<Program on {self.device} to {self._runner.output}>"

    def __copy__(self) -> Program:
        return self

    def __deepcopy__(self, memo: object) -> Program:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("[program] a Program belongs to its process; pickle its Pipeline instead")
