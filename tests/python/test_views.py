"""Any lens as any view, beside OpenCV and ffmpeg's v360."""

import shutil
import subprocess
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import texloom as tx

RADTAN = [-0.25, 0.09, 1e-3, -7e-4, -0.01]
FISHEYE = [-0.02, -0.007, 0.002, -0.001]


def centred(width, height, focal, model="radtan", coefficients=(), fy=None):
    return tx.Camera(
        fx=focal, fy=fy or focal, cx=(width - 1) / 2, cy=(height - 1) / 2,
        width=width, height=height, model=model, coefficients=coefficients,
    )  # fmt: skip


def pixels_of(camera):
    return np.dstack(np.indices((camera.height, camera.width), np.float32)[::-1])


def matrix_of(camera):
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])


def positions_read(camera, target, device):
    """Where each pixel of the view looks in the frame, and whether that is inside it."""
    read = tx.undistort(pixels_of(camera), camera, target=target, fill=np.nan, device=device)
    return read, ~np.isnan(read[..., 0])


@pytest.mark.parametrize(("model", "terms"), [("radtan", RADTAN), ("equidistant", FISHEYE)])
def test_distorting_a_full_frame_is_opencvs_undistort_points(model, terms, device):
    pinhole, lens = centred(1920, 1080, 700), centred(1920, 1080, 1200, model, terms)
    read, inside = positions_read(pinhole, lens, device)
    some = np.s_[::7, ::7]
    theirs = (cv2 if model == "radtan" else cv2.fisheye).undistortPoints(
        np.float64(pixels_of(lens)[some]).reshape(-1, 1, 2),
        matrix_of(lens),
        np.array(terms),
        P=matrix_of(pinhole),
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 200, 1e-12),
    )
    assert inside.mean() > 0.95
    assert_allclose(read[some][inside[some]], theirs[inside[some].ravel(), 0], atol=0.002, rtol=0)


PANORAMA = centred(512, 256, 512 / (2 * np.pi), "equirectangular")
#: Each view, and what v360 calls it, with its fields of view in degrees.
VIEWS = {
    "panorama": (PANORAMA, "e", None),
    "fisheye": (centred(256, 256, 256 / np.pi, "equidistant"), "fisheye", (180, 180)),
    "perspective": (centred(200, 200, 100), "flat", (90, 90)),
    "cylinder": (centred(300, 150, 300 / np.pi, "cylindrical", fy=75), "cylindrical", (180, 90)),
}


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is absent")
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("fisheye", "panorama"),
        ("fisheye", "cylinder"),
        ("panorama", "perspective"),
        ("panorama", "fisheye"),
    ],
)
def test_views_look_where_v360_does(source, target, device):
    (camera, theirs_in, seen), (view, theirs_out, shown) = VIEWS[source], VIEWS[target]
    options = f"v360={theirs_in}:{theirs_out}:w={view.width}:h={view.height}"
    options += ":ih_fov={}:iv_fov={}".format(*seen) if seen else ""
    options += ":h_fov={}:v_fov={}".format(*shown) if shown else ""
    raw = ["-f", "rawvideo", "-pix_fmt", "gray16le"]
    command = ["ffmpeg", "-v", "error", *raw, "-s", f"{camera.width}x{camera.height}", "-i", "-"]
    ramps = np.uint16(100 * pixels_of(camera).transpose(2, 0, 1))
    stream = subprocess.run(
        [*command, "-vf", options, *raw, "-"],
        input=ramps.tobytes(),
        capture_output=True,
        check=True,
    ).stdout
    theirs = np.frombuffer(stream, np.uint16).reshape(2, view.height, view.width) / 100
    read, inside = positions_read(camera, view, device)
    inside &= view.unproject(pixels_of(view))[0][..., 2] > 0.2
    assert inside.mean() > 0.25
    # Releases of v360 place their first pixel up to half a pixel apart.
    assert_allclose(read[inside], theirs.transpose(1, 2, 0)[inside], atol=0.6, rtol=0)


def test_a_panorama_has_no_seam(device):
    behind = tx.Camera(
        fx=PANORAMA.fx, fy=PANORAMA.fy, cx=PANORAMA.cx, cy=PANORAMA.cy, width=512, height=256,
        model="equirectangular", rectification=np.diag([-1.0, 1, -1]),
    )  # fmt: skip
    white = np.full((256, 512), 255, np.uint8)
    assert (tx.undistort(white, behind, target=centred(64, 48, 400), device=device) == 255).all()


@pytest.mark.parametrize("target", VIEWS)
def test_points_and_boxes_map_both_ways(target):
    camera, view = centred(256, 256, 80, "equidistant", FISHEYE), VIEWS[target][0]
    program = tx.Pipeline().undistort(camera, target=view).compile(pixels_of(camera))
    read, inside = positions_read(camera, view, "cpu")
    assert_allclose(program.to_source_points(pixels_of(view))[inside], read[inside], atol=0.002)
    # The lens stops growing at a radius of 118.
    inside &= np.hypot(*(read - 127.5).transpose(2, 0, 1)) < 110
    assert_allclose(program.from_source_points(read[inside]), pixels_of(view)[inside], atol=0.002)
    box = np.array([[100.0, 110, 150, 140]])
    back = program.to_source_boxes(program.from_source_boxes(box))
    assert_allclose(back, box, atol=3)
    assert (back[:, :2] <= box[:, :2] + 1e-3).all()
    assert (back[:, 2:] >= box[:, 2:] - 1e-3).all()


@pytest.mark.parametrize("focal", [100, 170])
def test_alpha_0_shows_the_most_of_a_fisheye_that_needs_no_fill(focal, device):
    camera = centred(640, 480, focal, "equidistant")
    white = np.full((480, 640), 255, np.uint8)
    assert (tx.undistort(white, camera, alpha=0, device=device) == 255).all()
    view = camera.undistorted(alpha=0)
    angles = np.degrees(np.arctan([view.cx / view.fx, view.cy / view.fy]))
    assert_allclose(angles, [75, min(75, np.degrees(239.5 / focal))], atol=0.01)


def test_a_cropped_camera_is_that_of_the_cropped_frame(camera, rng):
    part = camera.cropped(x=5, y=7, width=40, height=30)
    rays = np.c_[rng.uniform(-0.3, 0.3, (9, 2)), np.ones(9)]
    assert (part.width, part.height) == (40, 30)
    assert_allclose(part.project(rays)[0], camera.project(rays)[0] - (5, 7))
    with pytest.raises(ValueError, match="64x48"):
        camera.cropped(x=30, y=0, width=40, height=30)


@pytest.mark.parametrize("case", [str.lower, str.upper], ids=["ros2", "ros1"])
def test_a_ros_message_is_the_camera_of_its_file(case, camera):
    matrices = {"d": camera.coefficients, "k": matrix_of(camera).ravel(), "r": np.eye(3).ravel()}
    matrices["p"] = np.c_[matrix_of(camera), np.zeros(3)].ravel()
    message = SimpleNamespace(
        width=64, height=48, distortion_model="plumb_bob", binning_x=0, binning_y=0,
        roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
        **{case(name): values for name, values in matrices.items()},
    )  # fmt: skip
    image = pixels_of(camera)
    assert_array_equal(
        tx.undistort(image, tx.Camera.from_ros(message)), tx.undistort(image, camera)
    )
    message.binning_x = message.binning_y = 2
    message.roi = SimpleNamespace(x_offset=8, y_offset=4, width=40, height=32)
    binned = tx.Camera.from_ros(message)
    assert (binned.width, binned.height, binned.fx, binned.cx) == (20, 16, 25, 11.75)
