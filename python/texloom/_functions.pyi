from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from texloom._camera import Camera
from texloom._core import Parameter
from texloom._steps import (
    Align,
    Anchor,
    Border,
    CropAnchor,
    Flags,
    Numbers,
    Precision,
    ResizeFilter,
    ResizeLike,
    SamplerFilter,
    SamplerLike,
    Units,
    YuvChroma,
    YuvMatrix,
    YuvRange,
)

def convert(
    source: Any, to: Any, *, matrix: YuvMatrix | None = None, range: YuvRange | None = None, chroma: YuvChroma | None = None, out: Any = None, device: Any = None, stream: Any = None
) -> Any: ...
def crop(
    source: Any,
    *,
    width: int,
    height: int,
    x: int | None = None,
    y: int | None = None,
    anchor: CropAnchor = "center",
    out: Any = None,
    device: Any = None,
    stream: Any = None,
) -> Any: ...
def fetch(
    source: Any,
    points: Any,
    *,
    border: Border = "constant",
    fill: Numbers = 0,
    layer: ArrayLike | None = None,
    out: Any = None,
    device: Any = None,
    stream: Any = None,
) -> Any: ...
def flip(
    source: Any,
    *,
    x: Flags = False,
    y: Flags = False,
    z: Flags = False,
    out: Any = None,
    device: Any = None,
    stream: Any = None,
) -> Any: ...
def layout(
    source: Any, order: str, *, out: Any = None, device: Any = None, stream: Any = None
) -> Any: ...
def letterbox(
    source: Any,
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
    out: Any = None,
    device: Any = None,
    stream: Any = None,
) -> Any: ...
def map(
    source: Any,
    expression: str,
    *,
    out: Any = None,
    device: Any = None,
    stream: Any = None,
    **parameters: Numbers | Parameter,
) -> Any: ...
def median(
    source: Any,
    *,
    size: int | None = None,
    width: int | None = None,
    height: int | None = None,
    depth: int | None = None,
    border: Border = "clamp",
    fill: Numbers = 0,
    ignore: float | None = None,
    threshold: float | None = None,
    out: Any = None,
    device: Any = None,
    stream: Any = None,
) -> Any: ...
def normalize(
    source: Any,
    *,
    mean: Numbers = 0,
    std: Numbers = 1,
    scale: Numbers = 1,
    out: Any = None,
    device: Any = None,
    stream: Any = None,
) -> Any: ...
def pad(
    source: Any,
    *,
    width: int | None = None,
    height: int | None = None,
    depth: int | None = None,
    multiple: int | None = None,
    border: Border = "constant",
    fill: Numbers = 0,
    anchor: Anchor = "start",
    out: Any = None,
    device: Any = None,
    stream: Any = None,
) -> Any: ...
def remap(
    source: Any,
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
    out: Any = None,
    device: Any = None,
    stream: Any = None,
) -> Any: ...
def resize(
    source: Any,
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
    out: Any = None,
    device: Any = None,
    stream: Any = None,
) -> Any: ...
def sample(
    source: Any,
    points: Any,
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
    out: Any = None,
    device: Any = None,
    stream: Any = None,
) -> Any: ...
def undistort(
    source: Any,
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
    out: Any = None,
    device: Any = None,
    stream: Any = None,
) -> Any: ...
def upsample(
    source: Any, *, factor: int = 2, out: Any = None, device: Any = None, stream: Any = None
) -> Any: ...
def warp(
    source: Any,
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
    out: Any = None,
    device: Any = None,
    stream: Any = None,
) -> Any: ...
