"""A pipeline as a PyTorch operator, which compiles, exports and replays with a model."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from texloom._frameworks import numpy_dtype
from texloom._pipeline import Pipeline
from texloom._texture import Texture

__all__ = ["Module"]

_NO_GRADIENTS = "[torch] Texloom computes no gradients, got a tensor that requires them"
#: With these, the result's lengths follow the source's in ways that a few trials cannot show.
_RELATIVE_LENGTHS = {"scale", "shorter", "longer", "multiple"}
_CALL_OPTIONS = ("points", "layer", "boxes")

Shape = tuple[int, ...]


class Module(torch.nn.Module):  # type: ignore[misc]
    """Runs `pipeline` as the operator `texloom::run`.

    Args:
        images: For each Parameter that is an image, the options of its Texture, such as `{}`.
        texture: The options of the source's Texture, such as `format="bgr8"` or `layout="nchw"`.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        *,
        images: Mapping[str, Mapping[str, Any]] | None = None,
        **texture: Any,
    ) -> None:
        super().__init__()
        if not isinstance(pipeline, Pipeline):
            raise TypeError(f"[torch] expected a Pipeline, got {type(pipeline).__name__}")
        self._recipe = json.dumps(
            {
                "version": 1,
                "pipeline": json.loads(pipeline.to_json()),
                "texture": texture,
                "images": {name: dict(options) for name, options in (images or {}).items()},
            }
        )

    def forward(
        self,
        source: Any,
        *,
        points: Any = None,
        layer: Any = None,
        boxes: Any = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> Any:
        """Is a call of the pipeline on tensors: a list is frames, and a tuple YUV planes."""
        kind = (
            "frames"
            if isinstance(source, list)
            else "planes"
            if isinstance(source, tuple)
            else "source"
        )
        tensors = [source] if kind == "source" else list(source)
        roles = [kind] * len(tensors)
        named = [("points", points), ("layer", layer), ("boxes", boxes)]
        for role, value in named + [(f"@{name}", v) for name, v in (parameters or {}).items()]:
            if value is not None:
                roles.append(role)
                tensors.append(value)
        for role, tensor in zip(roles, tensors, strict=True):
            if not isinstance(tensor, torch.Tensor):
                came = type(tensor).__name__
                raise TypeError(f"[torch] {role.lstrip('@')} must be a tensor, got {came}")
            if _wants_gradients(tensor):
                raise ValueError(f"{_NO_GRADIENTS}; pass tensor.detach()")
        return torch.ops.texloom.run(self._recipe, " ".join(roles), tensors)

    def extra_repr(self) -> str:
        return repr(_read(self._recipe).pipeline)


def _wants_gradients(tensor: Any) -> bool:
    if tensor.requires_grad and torch.is_grad_enabled():
        return True
    forward = torch.autograd.forward_ad
    return not torch.compiler.is_compiling() and forward.unpack_dual(tensor).tangent is not None


class _Recipe(NamedTuple):
    pipeline: Pipeline
    texture: dict[str, Any]
    images: dict[str, dict[str, Any]]
    has_relative_lengths: bool

    def arguments(self, roles: str, arrays: Sequence[Any]) -> tuple[Any, dict[str, Any]]:
        """Returns the source of a call, and its other arguments."""
        sources, options, parameters = [], {}, {}
        for role, array in zip(roles.split(), arrays, strict=True):
            if role in _CALL_OPTIONS:
                options[role] = array
            elif role.startswith("@"):
                meaning = self.images.get(role[1:])
                parameters[role[1:]] = array if meaning is None else Texture(array, **meaning)
            else:
                sources.append(array)
        if roles.startswith("planes"):
            sources = [tuple(sources)]
        if self.texture:
            sources = [Texture(each, **self.texture) for each in sources]
        source = sources if roles.startswith("frames") else sources[0]
        return source, options | {"parameters": parameters}


@functools.lru_cache(maxsize=128)
def _read(text: str) -> _Recipe:
    recipe = json.loads(text)
    if recipe["version"] != 1:
        raise ValueError(f"[torch] this release reads version 1, got {recipe['version']}")
    steps = [step for step in recipe["pipeline"]["steps"] if step["step"] != "normalize"]
    return _Recipe(
        Pipeline.from_json(json.dumps(recipe["pipeline"])),
        recipe["texture"],
        recipe["images"],
        any(_RELATIVE_LENGTHS & step.keys() for step in steps),
    )


def _run(text: str, roles: str, tensors: Sequence[Any]) -> Any:
    recipe = _read(text)
    source, options = recipe.arguments(roles, [tensor.detach() for tensor in tensors])
    return recipe.pipeline(source, **options)


def _describe(recipe: _Recipe, roles: str, shapes: list[Shape], types: list[str]) -> Any:
    """Compiles for ones of those shapes, which take no memory."""
    arrays = [
        np.broadcast_to(np.ones((), numpy_dtype(dtype)), shape)
        for shape, dtype in zip(shapes, types, strict=True)
    ]
    source, options = recipe.arguments(roles, arrays)
    return recipe.pipeline.compile(source, **options)


def _infer(text: str, roles: str, tensors: Sequence[Any]) -> Any:
    """A symbolic length stays so where the result copies it or does not depend on it."""
    recipe = _read(text)
    types = [str(tensor.dtype).removeprefix("torch.") for tensor in tensors]
    symbols = {str(n): n for t in tensors for n in t.shape if isinstance(n, torch.SymInt)}
    # One that follows from data, as a count of boxes may, has no example.
    examples = {name: n.node.hint or 2 for name, n in symbols.items()}

    def program_for(lengths: dict[str, int]) -> Any:
        shapes = [tuple(lengths.get(str(n), n) for n in tensor.shape) for tensor in tensors]
        return _describe(recipe, roles, shapes, types)

    program = program_for(examples)
    usual = program.output_shape

    def axes_that_copy(names: list[str]) -> list[int] | None:
        example = examples[names[0]]
        lengths = [example, 2 * example, 7 * example + 12]
        try:
            others = [program_for(examples | dict.fromkeys(names, n)) for n in lengths[1:]]
        except ValueError:
            return None
        columns = list(zip(usual, *(other.output_shape for other in others), strict=True))
        changed = [axis for axis, column in enumerate(columns) if len(set(column)) > 1]
        return changed if all(list(columns[axis]) == lengths for axis in changed) else None

    shape = list(usual)
    for name, symbol in symbols.items():
        names = [name]
        if (axes := axes_that_copy(names)) is None:
            names = [other for other in symbols if examples[other] == examples[name]]
            axes = axes_that_copy(names)
        if axes is None or (
            recipe.has_relative_lengths and _is_spatial(name, recipe, roles, tensors)
        ):
            torch._check(symbol == examples[name])
            continue
        for other in names:
            torch._check(symbols[other] == symbol)
        for axis in axes:
            shape[axis] = symbol
    return tensors[0].new_empty(shape, dtype=getattr(torch, program.output_dtype))


def _is_spatial(name: str, recipe: _Recipe, roles: str, tensors: Sequence[Any]) -> bool:
    """Whether a symbol is any length of a source but that of its batch."""
    for role, tensor in zip(roles.split(), tensors, strict=True):
        layout = recipe.texture.get("layout") or ("nhwc" if tensor.ndim == 4 else "")
        lengths = [str(n) for axis, n in enumerate(tensor.shape) if axis != layout.find("n")]
        if role in ("source", "frames", "planes") and name in lengths:
            return True
    return False


def _refuse_gradients(context: Any, gradient: Any) -> Any:
    raise ValueError(_NO_GRADIENTS)


_operator = torch.library.custom_op(
    "texloom::run",
    _run,
    mutates_args=(),
    schema="(str recipe, str roles, Tensor[] tensors) -> Tensor",
)
_operator.register_fake(_infer)
_operator.register_autograd(_refuse_gradients)
