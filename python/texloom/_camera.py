from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texloom import _checks, _core
from texloom._frameworks import host_numbers, host_rows

Floats = NDArray[np.float64]
Mapped = tuple[Floats, NDArray[np.bool_]]


def _flat(values: ArrayLike, subject: str, name: str, *shapes: tuple[int, ...]) -> list[float]:
    array = host_numbers(values, subject, name)
    if array.shape not in shapes:
        raise ValueError(f"[{subject}] {name} must have the shape {shapes[0]}, got {array.shape}")
    return [float(value) for value in array.flat]


def _matrix(values: list[float] | None) -> Floats | None:
    if values is None:
        return None
    matrix = np.reshape(values, (3, -1))
    matrix.flags.writeable = False
    return matrix


def _map_points(
    function: Callable[[Floats], tuple[Any, ...]], points: ArrayLike, name: str, length: int
) -> Mapped:
    rows, leading = host_rows(points, "camera", name, length)
    values, valid = function(rows)
    return values.reshape(*leading, values.shape[1]), np.frombuffer(valid, bool).reshape(leading)


def lens_of(camera: object, subject: str, name: str) -> _core.Lens:
    if not isinstance(camera, Camera):
        _checks.refuse_type(subject, name, "a Camera", camera)
    return camera._lens


def _target(target: Camera | None, alpha: float | None) -> tuple[_core.Lens | None, float | None]:
    lens = None if target is None else lens_of(target, "camera", "target")
    return lens, _checks.optional_number("camera", "alpha", alpha)


def _ros_field(message: Any, name: str, *default: Any) -> Any:
    """ROS 1 spells the lists in capitals, and rosbridge gives a dictionary."""
    for key in (name, name.upper()):
        value = message.get(key) if isinstance(message, Mapping) else getattr(message, key, None)
        if value is not None:
            return value
    if not default:
        _checks.refuse_type("camera", "message", f"a CameraInfo, with a field {name}", message)
    return default[0]


def camera_of(lens: _core.Lens) -> Camera:
    camera = Camera.__new__(Camera)
    camera._lens = lens
    return camera


class Camera:
    """An immutable calibration, in index units: the first pixel's centre is (0, 0).

    Args:
        fx, fy, cx, cy: The focal lengths and the principal point, in pixels.
        coefficients: The model's terms. A short list reads as padded with zeros.
        model: "radtan", "equidistant", "fov", "omni", "eucm", "double_sphere",
            "thin_prism_fisheye", "equirectangular" or "cylindrical", or ROS's name for one.
        width, height: The size of the calibrated frame. Frames of another size are refused.
        skew: The camera matrix's entry between fx and cx.
        rectification: ROS's R, 3x3.
        projection: ROS's P, 3x4.
    """

    __slots__ = ("_lens",)

    def __init__(
        self,
        *,
        fx: float,
        fy: float,
        cx: float,
        cy: float,
        coefficients: ArrayLike = (),
        model: str = "radtan",
        width: int | None = None,
        height: int | None = None,
        skew: float = 0,
        rectification: ArrayLike | None = None,
        projection: ArrayLike | None = None,
    ) -> None:
        stated = _core.Calibration()
        for name, value in {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "skew": skew}.items():
            setattr(stated, name, _checks.number("camera", name, value))
        terms = host_numbers(coefficients, "camera", "coefficients")
        count = terms.size
        stated.coefficients = _flat(
            terms, "camera", "coefficients", (count,), (1, count), (count, 1), ()
        )
        stated.model = _checks.text("camera", "model", model)
        stated.width = _checks.optional_integer("camera", "width", width)
        stated.height = _checks.optional_integer("camera", "height", height)
        if rectification is not None:
            stated.rectification = _flat(rectification, "camera", "rectification", (3, 3), (9,))
        if projection is not None:
            stated.projection = _flat(projection, "camera", "projection", (3, 4), (12,))
        self._lens = _core.Lens(stated)

    @property
    def fx(self) -> float:
        """The focal length along x, in pixels."""
        return self._lens.calibration.fx

    @property
    def fy(self) -> float:
        """The focal length along y, in pixels."""
        return self._lens.calibration.fy

    @property
    def cx(self) -> float:
        """The principal point's x."""
        return self._lens.calibration.cx

    @property
    def cy(self) -> float:
        """The principal point's y."""
        return self._lens.calibration.cy

    @property
    def coefficients(self) -> tuple[float, ...]:
        """The model's terms."""
        return tuple(self._lens.calibration.coefficients)

    @property
    def model(self) -> str:
        """The lens model, under Texloom's name for it."""
        return self._lens.calibration.model

    @property
    def width(self) -> int | None:
        """The calibrated frame's width, if it is known."""
        return self._lens.calibration.width

    @property
    def height(self) -> int | None:
        """The calibrated frame's height, if it is known."""
        return self._lens.calibration.height

    @property
    def skew(self) -> float:
        """The camera matrix's entry between fx and cx."""
        return self._lens.calibration.skew

    @property
    def rectification(self) -> Floats | None:
        """ROS's R, 3x3."""
        return _matrix(self._lens.calibration.rectification)

    @property
    def projection(self) -> Floats | None:
        """ROS's P, 3x4."""
        return _matrix(self._lens.calibration.projection)

    @staticmethod
    def load(
        path: str | os.PathLike[str], name: str | int | None = None, model: str | None = None
    ) -> Camera:
        """Reads a calibration file of OpenCV, ROS, Kalibr, COLMAP and others, as it is.

        Args:
            name: A camera's name or index. A file with several cameras needs it.
            model: The lens model, for a file that does not state it or leaves it in doubt.
        """
        if name is not None and not isinstance(name, str):
            name = str(_checks.integer("camera", "name", name))
        model = _checks.optional_text("camera", "model", model)
        return camera_of(_core.Lens.load(os.fsencode(path), name, model))

    @staticmethod
    def from_ros(message: Any) -> Camera:
        """Reads a sensor_msgs/CameraInfo of ROS 1 or ROS 2, with its roi and binning."""
        lists = [
            host_numbers(_ros_field(message, name), "camera", name).ravel().tolist()
            for name in "dkrp"
        ]
        roi = _ros_field(message, "roi", {})
        pixels = [
            _checks.integer("camera", name, _ros_field(part, name, 0))
            for part, names in (
                (message, ("width", "height", "binning_x", "binning_y")),
                (roi, ("x_offset", "y_offset", "width", "height")),
            )
            for name in names
        ]
        model = _checks.text("camera", "distortion_model", _ros_field(message, "distortion_model"))
        return camera_of(_core.Lens.from_ros(model, lists, pixels))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes ROS's camera_info YAML where that can hold the model, and Kalibr's otherwise."""
        self._lens.save(os.fsencode(path))

    def scaled(self, *, width: int, height: int) -> Camera:
        """Returns the camera of a scaled copy of the frame."""
        width = _checks.integer("camera", "width", width)
        return camera_of(self._lens.scaled(width, _checks.integer("camera", "height", height)))

    def cropped(self, *, x: int, y: int, width: int, height: int) -> Camera:
        """Returns the camera of a part of the frame, whose left and top edges are `x` and `y`."""
        part = {"x": x, "y": y, "width": width, "height": height}
        return camera_of(
            self._lens.cropped([_checks.integer("camera", *each) for each in part.items()])
        )

    def undistorted(self, target: Camera | None = None, alpha: float | None = None) -> Camera:
        """Returns the camera of the image that `undistort` makes with these options."""
        return camera_of(self._lens.undistorted(*_target(target, alpha)))

    def project(self, rays: ArrayLike) -> Mapped:
        """Maps rays (..., 3) to pixels (..., 2), NaN where invalid, and a validity mask."""
        return _map_points(self._lens.project, rays, "rays", 3)

    def unproject(self, pixels: ArrayLike) -> Mapped:
        """Maps pixels (..., 2) to unit rays (..., 3), NaN where invalid, and a validity mask."""
        return _map_points(self._lens.unproject, pixels, "pixels", 2)

    def undistort_points(
        self, pixels: ArrayLike, target: Camera | None = None, alpha: float | None = None
    ) -> Mapped:
        """Maps raw pixels (..., 2) to undistorted ones, NaN where invalid, and a validity mask."""
        options = _target(target, alpha)
        return _map_points(
            lambda rows: self._lens.undistort_points(rows, *options), pixels, "pixels", 2
        )

    def to_json(self) -> str:
        """Returns the form that pipelines and pickles keep."""
        return self._lens.to_json()

    @staticmethod
    def from_json(text: str | bytes) -> Camera:
        """Reads what `to_json` wrote."""
        return camera_of(_core.Lens.from_json(_checks.json_text("camera", text)))

    def __eq__(self, other: object) -> bool:
        return self._lens.equals(other._lens) if isinstance(other, Camera) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.fx, self.fy, self.cx, self.cy, self.model))

    def __repr__(self) -> str:
        return self._lens.to_string()

    def __getstate__(self) -> str:
        return self.to_json()

    def __setstate__(self, state: str) -> None:
        self._lens = _core.Lens.from_json(state)


def stereo_rectify(
    left: Camera,
    right: Camera,
    rotation: ArrayLike,
    translation: ArrayLike,
    alpha: float | None = None,
) -> tuple[Camera, Camera]:
    """Gives two cameras the rectification and projection that put a scene point on one row.

    A point p in the left camera's frame is `rotation @ p + translation` in the right one's, as
    in OpenCV. `alpha` frames both alike, from 0 (valid pixels only) to 1 (every pixel).
    """
    subject = "stereo_rectify"
    first, second = _core.stereo_rectify(
        lens_of(left, subject, "left"),
        lens_of(right, subject, "right"),
        _flat(rotation, subject, "rotation", (3, 3), (9,)),
        _flat(translation, subject, "translation", (3,), (3, 1), (1, 3)),
        _checks.optional_number(subject, "alpha", alpha),
    )
    return camera_of(first), camera_of(second)
