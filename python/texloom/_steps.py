"""The signatures of the steps. The library checks their options and says what they mean."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from numpy.typing import ArrayLike

from texloom._camera import Camera, lens_of
from texloom._core import Parameter
from texloom._frameworks import host_numbers, type_name

if TYPE_CHECKING:
    from texloom._texture import Texture

Self = TypeVar("Self", bound="Steps")

Numbers = float | ArrayLike
Flags = bool | ArrayLike | Parameter
Align = Literal["center", "corners", "origin"]
Anchor = Literal["start", "center"]
CropAnchor = Literal["start", "center", "floor"]
Border = Literal["constant", "clamp", "repeat", "mirror", "mirror101"]
Footprint = Literal["disk"] | ArrayLike
Precision = Literal["exact", "fast"]
Reduce = Literal["mean", "minimum", "maximum", "mode"]
ResizeFilter = Literal["nearest", "linear", "cubic", "lanczos3", "area", "spline"]
ResizeLike = Literal["opencv", "torch", "pillow"]
SamplerFilter = Literal["nearest", "linear", "cubic", "spline"]
SamplerLike = Literal["opencv", "torch"]
Units = Literal["index", "texel", "normalized", "grid", "grid_corners"]
YuvChroma = Literal["nearest", "center", "left", "topleft"]
YuvMatrix = Literal["bt601", "bt709", "bt2020"]
YuvRange = Literal["limited", "full"]


def _layer(step: str, layer: ArrayLike | None) -> ArrayLike | None:
    return None if layer is None else host_numbers(layer, step, "layer")


def _supplied(step: str, name: str, value: Any, kinds: str = "iuf") -> Any:
    """Returns a Parameter as it is, and numbers as the library takes them."""
    return value if type(value) is Parameter else host_numbers(value, step, name, kinds)


def _footprint(step: str, footprint: Footprint | None) -> Any:
    is_named = footprint is None or isinstance(footprint, str)
    return footprint if is_named else host_numbers(footprint, step, "footprint", "biuf")


def _named(name: str, value: Any) -> Any:
    is_array = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
    return _supplied("map", name, value, "biuf") if is_array else value


class Steps:
    """Each method passes its arguments, as `locals()`, to the step of the same name."""

    __slots__ = ()

    def _append(self: Self, step: str, arguments: dict[str, Any], **converted: Any) -> Self:
        raise NotImplementedError

    def convert(
        self: Self,
        to: Any,
        *,
        matrix: YuvMatrix | None = None,
        range: YuvRange | None = None,
        chroma: YuvChroma | None = None,
    ) -> Self:
        """Converts to a type ("float16"), a channel order ("rgb", "gray") or a format ("rgba8").

        The type may also be one of NumPy or PyTorch, in either byte order. A store to integers
        rounds half to even and saturates; a store to floats never clamps.

        A YUV format ("nv12") ends the pipeline. Its `matrix`, `range` and `chroma` default to a YUV
        source's. Otherwise `matrix` is required, and the others are "limited" and "center".
        """
        return self._append("convert", locals(), to=type_name(to))

    def normalize(self: Self, *, mean: Numbers = 0, std: Numbers = 1, scale: Numbers = 1) -> Self:
        """Computes `(x * scale - mean) / std` as float32.

        Each option is one number, or one for each channel in their order at this step.
        """
        return self._append("normalize", locals())

    def map(self: Self, expression: str, **parameters: Numbers | Parameter | Texture) -> Self:
        """Computes an expression for every pixel, as float32.

        It sees `c` (each channel in turn), `c[i]` or `r g b a`, the position `x y z`, the images
        that `keep` has named, and `parameters`, which a call can change without compiling again.
        It has arithmetic, comparisons, `?:`, `nan` and `min max clamp abs floor round sqrt exp log
        log2 log10 pow mix sin cos atan2 isnan`. A comma list makes one channel each.

        A parameter is a number, or has the shape (images,), (images, channels) or (1, channels).
        As a Texture it is an image of the result's size, which the step copies.
        """
        arguments = dict(locals())
        named = {name: _named(name, value) for name, value in parameters.items()}
        return self._append("map", arguments, parameters=named)

    def keep(self: Self, name: str) -> Self:
        """Names the present image, for a later `map` of the same size."""
        return self._append("keep", locals())

    def layout(self: Self, order: str) -> Self:
        """Orders the output's axes: "chw", "hwc", "cdhw", "slices4" and so on.

        It may add or drop a `c` of 1. A batch keeps its `n` in front.
        """
        return self._append("layout", locals())

    def upsample(self: Self, *, factor: int = 2, factors: ArrayLike | None = None) -> Self:
        """Repeats every texel `factor` times along each spatial axis, bit for bit.

        `factors` has one for each axis instead, in the order x, y, z.
        """
        return self._append("upsample", locals())

    def downsample(
        self: Self,
        *,
        factor: int = 2,
        factors: ArrayLike | None = None,
        reduce: Reduce = "mean",
        ignore: float | None = None,
    ) -> Self:
        """Reduces each block of texels to one. A block at the edge counts what it has.

        Args:
            factors: A block's lengths in the order x, y, z, instead of `factor`.
            reduce: "mode" is the commonest value, the least on a tie, and takes every type.
            ignore: A value, such as a depth of 0 or NaN, that is left out.
        """
        return self._append("downsample", locals())

    def resize(
        self: Self,
        *,
        width: int | None = None,
        height: int | None = None,
        depth: int | None = None,
        scale: Numbers | None = None,
        shorter: int | None = None,
        filter: ResizeFilter = "linear",
        antialias: bool | None = None,
        align: Align = "center",
        cubic_a: float | None = None,
        like: ResizeLike | None = None,
        longer: int | None = None,
        multiple: int | None = None,
        ignore: float | None = None,
        premultiply: bool = False,
    ) -> Self:
        """Resizes to given lengths, by a scale, or so that one side has a given length.

        Args:
            width, height, depth: New lengths. An omitted one is kept.
            scale: One factor, or one for each axis in the order x, y, z.
            shorter: The new length of the shorter side, as in torchvision.
            longer: The new length of the longer side; with `shorter`, the most that it may be.
            multiple: Each new length is the nearest multiple of this.
            antialias: Stretches the filter when shrinking. Off unless `like` says otherwise.
            align: Which points of the source and the output coincide.
            cubic_a: The parameter of Keys' cubic; -0.5 unless `like` says otherwise.
            like: A library whose result to reproduce.
            ignore: A value, such as a depth of 0 or NaN, that is never blended with others.
            premultiply: Weights colours by alpha, so that hidden ones do not bleed.
        """
        return self._append("resize", locals())

    def letterbox(
        self: Self,
        *,
        width: int,
        height: int,
        fill: Numbers | None = None,
        filter: ResizeFilter = "linear",
        antialias: bool | None = None,
        align: Align = "center",
        cubic_a: float | None = None,
        like: ResizeLike | None = None,
        anchor: Anchor = "center",
        premultiply: bool = False,
    ) -> Self:
        """Resizes to fit, keeping the aspect ratio, and pads the rest.

        `fill` is 114 by default, or 114 / 255 for the values of a normalised format. The other
        options are those of `resize`.
        """
        return self._append("letterbox", locals())

    def crop(
        self: Self,
        *,
        width: int,
        height: int,
        x: int | None = None,
        y: int | None = None,
        anchor: CropAnchor = "center",
        depth: int | None = None,
        z: int | None = None,
    ) -> Self:
        """Keeps a rectangle whose left and top edges are `x` and `y`.

        In a volume, `depth` and `z` choose the slices too.

        An omitted edge follows from `anchor`. Half the spare length is rounded with ties to even
        for "center", as in torchvision, and down for "floor", as in CLIP.
        """
        return self._append("crop", locals())

    def pad(
        self: Self,
        *,
        width: int | None = None,
        height: int | None = None,
        depth: int | None = None,
        multiple: int | None = None,
        border: Border = "constant",
        fill: Numbers = 0,
        anchor: Anchor = "start",
    ) -> Self:
        """Extends the image to the given lengths.

        An omitted length is kept. With `multiple`, it is the largest in the batch, rounded up.
        """
        return self._append("pad", locals())

    def flip(self: Self, *, x: Flags = False, y: Flags = False, z: Flags = False) -> Self:
        """Reverses axes, bit for bit. Each flag is one for all images, or one for each."""
        arguments = dict(locals())
        arrays = {
            name: _supplied("flip", name, flag, "biuf")
            for name, flag in (("x", x), ("y", y), ("z", z))
            if type(flag) is not bool
        }
        return self._append("flip", arguments, **arrays)

    def warp(
        self: Self,
        matrix: ArrayLike | Parameter,
        *,
        width: int | None = None,
        height: int | None = None,
        depth: int | None = None,
        filter: SamplerFilter = "linear",
        border: Border = "constant",
        fill: Numbers = 0,
        cubic_a: float | None = None,
        ignore: float | None = None,
        precision: Precision = "exact",
        like: SamplerLike | None = None,
        antialias: bool = False,
        premultiply: bool = False,
    ) -> Self:
        """Samples where a 2x3, 3x3, 3x4 or 4x4 matrix sends each output position.

        Positions are in index units. The output has the source's size unless one is given. See
        `sample` for the other options.

        Args:
            matrix: With a leading axis there is one for each image, and one frame gives a batch.
            antialias: Takes the mean of as many samples as the source has texels under a pixel.
        """
        return self._append("warp", locals(), matrix=_supplied("warp", "matrix", matrix))

    def remap(
        self: Self,
        points: ArrayLike | Parameter,
        *,
        filter: SamplerFilter = "linear",
        border: Border = "constant",
        fill: Numbers = 0,
        cubic_a: float | None = None,
        ignore: float | None = None,
        precision: Precision = "exact",
        units: Units = "index",
        like: SamplerLike | None = None,
        premultiply: bool = False,
    ) -> Self:
        """Samples at a fixed map of source positions, such as (height, width, 2) of (x, y).

        The pipeline keeps a copy of the map, unless it is a Parameter. See `sample` for the other
        options.
        """
        return self._append("remap", locals(), points=_supplied("remap", "points", points))

    def sample(
        self: Self,
        *,
        filter: SamplerFilter = "linear",
        border: Border = "constant",
        fill: Numbers = 0,
        cubic_a: float | None = None,
        ignore: float | None = None,
        precision: Precision = "exact",
        units: Units = "index",
        like: SamplerLike | None = None,
        layer: ArrayLike | None = None,
        premultiply: bool = False,
    ) -> Self:
        """Samples at the call's `points`, of shape (..., rank) in the order x, y, z.

        Args:
            border: What a tap outside the texture reads; "constant" reads `fill`.
            cubic_a: The parameter of Keys' cubic; -0.5 unless `like` says otherwise.
            ignore: A value, such as a depth of 0 or NaN, that is never blended with others.
            precision: "fast" allows the GPU's texture unit, whose weights have 8 bits.
            units: Where texel i has its centre: "index" at i, "texel" at i + 0.5, "normalized"
                from 0 to 1, "grid" and "grid_corners" from -1 to 1 as in grid_sample.
            like: A library whose nearest ties and cubic to reproduce.
            layer: The image of a batch that the points read: one index, or one for each point.
            premultiply: Weights colours by alpha, so that hidden ones do not bleed.
        """
        return self._append("sample", locals(), layer=_layer("sample", layer))

    def fetch(
        self: Self,
        *,
        border: Border = "constant",
        fill: Numbers = 0,
        layer: ArrayLike | None = None,
    ) -> Self:
        """Reads the texels at the call's integer `points`, bit for bit. See `sample`."""
        return self._append("fetch", locals(), layer=_layer("fetch", layer))

    def undistort(
        self: Self,
        camera: Camera | Sequence[Camera],
        *,
        target: Camera | None = None,
        alpha: float | None = None,
        filter: SamplerFilter = "linear",
        border: Border = "constant",
        fill: Numbers = 0,
        cubic_a: float | None = None,
        ignore: float | None = None,
        precision: Precision = "exact",
        rotation: ArrayLike | Parameter | None = None,
        premultiply: bool = False,
    ) -> Self:
        """Shows what one camera saw as another would, by default one without distortion.

        Args:
            camera: One Camera, or one for each image of the batch.
            target: The camera of the output, of any model. By default it is the calibration's
                projection, or else its own camera matrix.
            alpha: Chooses the target instead, from 0 (valid pixels only) to 1 (every pixel).
            rotation: A 3x3 matrix that turns the view, or one for each image.

        See `sample` for the other options.
        """
        arguments = dict(locals())
        cameras = camera if isinstance(camera, list | tuple) else [camera]
        return self._append(
            "undistort",
            arguments,
            camera=[lens_of(each, "undistort", "camera") for each in cameras],
            target=None if target is None else [lens_of(target, "undistort", "target")],
            rotation=None if rotation is None else _supplied("undistort", "rotation", rotation),
        )

    def median(
        self: Self,
        *,
        size: int | None = None,
        width: int | None = None,
        height: int | None = None,
        depth: int | None = None,
        border: Border = "clamp",
        fill: Numbers = 0,
        ignore: float | None = None,
        threshold: float | None = None,
        footprint: Footprint | None = None,
    ) -> Self:
        """Takes the exact median of a window, for each channel.

        Args:
            size: The window's length along every spatial axis; 3 by default.
            width, height, depth: Its length along each axis instead. An omitted one is 1.
            ignore: A value, such as a depth of 0 or NaN, that is left out of the window.
            threshold: Replaces only pixels that differ from the median by more than this.
            footprint: Which texels count: "disk" within an odd window, or an array of bools.
        """
        return self._append("median", locals(), footprint=_footprint("median", footprint))

    def minimum(
        self: Self,
        *,
        size: int | None = None,
        width: int | None = None,
        height: int | None = None,
        depth: int | None = None,
        border: Border = "clamp",
        fill: Numbers = 0,
        ignore: float | None = None,
        threshold: float | None = None,
        footprint: Footprint | None = None,
    ) -> Self:
        """Takes the least value of a window: grey erosion. See `median` for the options."""
        return self._append("minimum", locals(), footprint=_footprint("minimum", footprint))

    def maximum(
        self: Self,
        *,
        size: int | None = None,
        width: int | None = None,
        height: int | None = None,
        depth: int | None = None,
        border: Border = "clamp",
        fill: Numbers = 0,
        ignore: float | None = None,
        threshold: float | None = None,
        footprint: Footprint | None = None,
    ) -> Self:
        """Takes the greatest value of a window: grey dilation. See `median` for the options."""
        return self._append("maximum", locals(), footprint=_footprint("maximum", footprint))

    def percentile(
        self: Self,
        q: float,
        *,
        size: int | None = None,
        width: int | None = None,
        height: int | None = None,
        depth: int | None = None,
        border: Border = "clamp",
        fill: Numbers = 0,
        ignore: float | None = None,
        threshold: float | None = None,
        footprint: Footprint | None = None,
    ) -> Self:
        """Takes the sample of rank `floor(N * q / 100)`. See `median` for the options."""
        return self._append("percentile", locals(), footprint=_footprint("percentile", footprint))

    def blur(
        self: Self,
        *,
        sigma: Numbers | Parameter | None = None,
        size: int | None = None,
        width: int | None = None,
        height: int | None = None,
        depth: int | None = None,
        border: Border = "clamp",
        fill: Numbers = 0,
        ignore: float | None = None,
        premultiply: bool = False,
    ) -> Self:
        """Blurs with a Gaussian, or without `sigma` takes the mean of a window.

        Args:
            sigma: In texels: one number, or one for each axis in the order x, y, z, or such a row
                for each image. 0 leaves an axis alone.
            size, width, height, depth: The window, as for `median`. They cut a Gaussian, which
                otherwise has the radius `int(4 * sigma + 0.5)`.
            ignore: A value, such as a depth of 0 or NaN, that is left out of the window.
            premultiply: Weights colours by alpha.
        """
        arguments = dict(locals())
        given = None if sigma is None else _supplied("blur", "sigma", sigma)
        return self._append("blur", arguments, sigma=given)

    def correlate(
        self: Self, weights: ArrayLike, *, border: Border = "clamp", fill: Numbers = 0
    ) -> Self:
        """Sums a window's texels times `weights`, whose axes are the last of z, y, x."""
        arguments = dict(locals())
        numbers = host_numbers(weights, "correlate", "weights", "biuf")
        return self._append("correlate", arguments, weights=numbers)
