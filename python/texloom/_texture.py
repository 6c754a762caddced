from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import Any, Literal

from texloom import _core, _pillow
from texloom._checks import optional_integer, optional_text
from texloom._steps import YuvChroma, YuvMatrix, YuvRange

#: A Texture's options, in the order in which the library takes them, and the check of each.
_OPTIONS: dict[str, Callable[[str, str, Any], Any]] = {
    "format": optional_text,
    "layout": optional_text,
    "channels": optional_integer,
    "matrix": optional_text,
    "range": optional_text,
    "chroma": optional_text,
    "height": optional_integer,
    "packing": optional_text,
    "demosaic": optional_text,
    "width": optional_integer,
}


@functools.lru_cache(maxsize=256, typed=True)
def _meaning(*options: Any) -> _core.Meaning:
    checks = zip(_OPTIONS.items(), options, strict=True)
    return _core.make_meaning(*(check("texture", name, value) for (name, check), value in checks))


class Texture:
    """Says what an array's memory means, and copies nothing.

    Args:
        array: A NumPy, PyTorch, CuPy or pyopencl array, a pyopencl image, a CuPy `CUDAarray`, a
            Pillow image, or anything with DLPack, the buffer protocol or
            `__cuda_array_interface__`. A YUV frame may be a tuple of planes.
        format: Such as "bgr8", "rgba8unorm-srgb", "rg16float", "nv12" or "rggb8". By default,
            the array's type with channels of no known order, or what an OpenCL or Pillow image
            says.
        layout: The axes, in the letters n, d, h, w and c, or "slices4". By default "w", "hw",
            "hwc" or "nhwc", by rank.
        channels: How many channels a "slices4" array holds.
        matrix: The colour matrix of a YUV format, which must have one.
        range: The range of a YUV format; "limited" by default, or "full" for a "yuvj" name.
        chroma: How a YUV format's chroma is read; "nearest" by default.
        height: The picture's rows, in a single YUV array that a decoder padded.
        packing: How a sensor's counts of 10 or 12 bits lie in rows of uint8. The format is then
            "r16", or a Bayer one of 16 bits.
        demosaic: For a Bayer format; "bilinear" by default.
        width: The picture's pixels in a row, if a sensor's rows are padded.
    """

    __slots__ = ("_description", "_is_prepared", "_meaning", "_options", "array")

    #: The array, or the planes, as given.
    array: Any

    def __init__(
        self,
        array: Any,
        format: str | None = None,
        layout: str | None = None,
        *,
        channels: int | None = None,
        matrix: YuvMatrix | None = None,
        range: YuvRange | None = None,
        chroma: YuvChroma | None = None,
        height: int | None = None,
        packing: Literal["mipi10", "mipi12", "genicam10p", "genicam12p"] | None = None,
        demosaic: Literal["bilinear", "malvar"] | None = None,
        width: int | None = None,
    ) -> None:
        self.array = array
        self._is_prepared = False
        self._options = (
            format,
            layout,
            channels,
            matrix,
            range,
            chroma,
            height,
            packing,
            demosaic,
            width,
        )
        options = self._options
        if (image := _image_of(self)) is not None:
            options = (_pillow.FORMATS.get(image.mode), *options[1:])
        try:
            self._meaning = _meaning(*options)
        except TypeError:
            # The cache's complaint about an option that it cannot hash does not name the option.
            self._meaning = _meaning.__wrapped__(*options)
        self._description = _core.describe(self)

    @property
    def format(self) -> str:
        """The format's name, or the type's if the channels have no known order."""
        return self._description.format

    @property
    def layout(self) -> str:
        """The axes, outermost first."""
        return self._description.layout

    @property
    def shape(self) -> tuple[int, ...]:
        """The lengths of the axes; for YUV or a raw frame, those of the decoded image."""
        return self._description.shape

    def prepare(self, device: Any = None) -> Texture:
        """Returns a read-only copy on `device`, laid out for being sampled many times.

        Calls on it run on that device, which by default is the array's. Their results are of the
        array's kind, or for a host array of the points' kind. Later writes to the array do not
        reach the copy, which on a GPU may need several times the memory.
        """
        prepared = copy.copy(self)
        prepared._meaning = _core.prepare(self, device)
        prepared._is_prepared = True
        return prepared

    def __repr__(self) -> str:
        return f"<Texture {self._description}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"array": self.array, **dict(zip(_OPTIONS, self._options, strict=True))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Texture.__init__(self, **state)


def _image_of(frame: Any) -> Any:
    """Returns the Pillow image whose mode says what a frame means, or None."""
    if isinstance(frame, Texture):
        if frame._options[0] is not None or frame._options[1] not in (None, "hw", "hwc"):
            return None
        frame = frame.array
    return frame if type(frame) not in ARRAY_TYPES and _pillow.is_image(frame) else None


#: Types of array that calls have met, for which they skip `has_images`.
ARRAY_TYPES: set[type] = set()


def has_images(source: Any) -> bool:
    array = source.array if isinstance(source, Texture) else source
    if type(array) in ARRAY_TYPES:
        return False
    if isinstance(array, (list, tuple)):
        return array is source and any(map(has_images, source))
    if _pillow.is_image(array):
        return _image_of(source) is not None
    ARRAY_TYPES.add(type(array))
    return False


def read_images(
    steps: _core.Steps, source: Any, program: _core.Runner | None = None
) -> tuple[_core.Steps, Any]:
    """Returns the steps and the source that the modes of Pillow images call for.

    Args:
        program: What the source is for, if that is compiled. It gives bare arrays their format.
    """
    is_list = isinstance(source, (list, tuple))
    frames = list(source) if is_list else [source]
    images = [_image_of(frame) for frame in frames]
    colours = _pillow.colour_format(steps, [image for image in images if image is not None])
    modes = {None if image is None else image.mode for image in images}
    # The frames of a list share one format, so a mode counts only if every frame has an order.
    has_order = colours or all(
        isinstance(frame, Texture) and _pillow.order_in(frame.format)
        if image is None
        else image.mode in _pillow.FORMATS
        for frame, image in zip(frames, images, strict=True)
    )

    def read(frame: Any, image: Any) -> Any:
        if isinstance(frame, Texture) and frame._is_prepared:
            if colours:
                _pillow.refuse("convert", image.mode, "prepared as numbers; convert it first")
            return frame
        array = _pillow.colours(image, colours) if colours else _pillow.stored_numbers(image)
        format = (colours or _pillow.FORMATS[image.mode]) if has_order else None
        if program is None:
            return Texture(array, format)
        compiled = program.source_format
        if format and _pillow.order_in(compiled) not in (None, _pillow.order_in(format)):
            _pillow.refuse("texture", image.mode, f"but the Program is compiled for {compiled}")
        return array

    frames = [
        f if image is None else read(f, image) for f, image in zip(frames, images, strict=True)
    ]
    if is_list:
        source = tuple(frames) if isinstance(source, tuple) else frames
    return _pillow.steps_for(steps, modes, bool(colours)), source if is_list else frames[0]
