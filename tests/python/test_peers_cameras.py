"""The lens models, on points and on every device's images, beside OpenCV and COLMAP."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import texloom as tx

cv2 = pytest.importorskip("cv2")

K = np.array([[520.0, 0, 325.1], [0, 515, 236.7], [0, 0, 1]])
SIZE = (640, 480)
RADTAN = [-0.25, 0.09, 1e-3, -7e-4, -0.01, 0.05, 0.01, 2e-3, 1e-3, -2e-4, 5e-4, 1e-4, 0.01, -0.02]
FISHEYE = np.array([-0.02, -0.007, 0.002, -0.001])
CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 200, 1e-12)
ZERO = np.zeros(3)


def camera_of(matrix, coefficients, **options):
    (fx, skew, cx), (_, fy, cy), _ = matrix
    return tx.Camera(
        fx=fx, fy=fy, cx=cx, cy=cy, skew=skew, coefficients=coefficients,
        width=SIZE[0], height=SIZE[1], **options,
    )  # fmt: skip


def matrix_of(camera):
    return np.array([[camera.fx, camera.skew, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])


def rotation(*vector):
    return cv2.Rodrigues(np.array(vector, float))[0]


def assert_reads(camera, expected, device, **options):
    """Undistorts an image that holds its own coordinates, which shows where each pixel looked."""
    positions = np.dstack(np.indices(SIZE[::-1], np.float32)[::-1])
    got = tx.undistort(positions, camera, border="clamp", device=device, **options)
    assert_allclose(got, np.clip(expected, 0, np.subtract(SIZE, 1)), atol=0.002, rtol=0)


@pytest.fixture
def rays(rng):
    return np.c_[rng.uniform(-0.6, 0.6, (500, 2)), np.ones(500)] * rng.uniform(0.1, 9, (500, 1))


@pytest.fixture
def pixels(rng):
    return rng.uniform(0, SIZE, (500, 2))


@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_radtan_points_match_opencv(count, rays, pixels):
    d = np.array(RADTAN[:count])
    r = rotation(0.02, -0.03, 0.01)
    p = np.array([[450.0, 0, 300, -40], [0, 450, 250, 0], [0, 0, 1, 0]])
    camera = camera_of(K, d, rectification=r, projection=p)
    expected = cv2.projectPoints(rays, ZERO, ZERO, K, d)[0].reshape(-1, 2)
    assert_allclose(camera.project(rays)[0], expected, atol=1e-9, rtol=0)
    expected = cv2.undistortPoints(pixels[:, None], K, d, R=r, P=p, criteria=CONVERGED)
    assert_allclose(camera.undistort_points(pixels)[0], expected.reshape(-1, 2), atol=1e-5, rtol=0)


def test_equidistant_points_match_opencv(rays, pixels):
    camera = camera_of(K, FISHEYE, model="equidistant")
    expected = cv2.fisheye.undistortPoints(pixels[:, None], K, FISHEYE, P=K, criteria=CONVERGED)
    assert_allclose(camera.undistort_points(pixels)[0], expected.reshape(-1, 2), atol=1e-6, rtol=0)
    skewed = K + np.diag([2, 0], 1)
    expected = cv2.fisheye.projectPoints(rays[:, None], ZERO, ZERO, K, FISHEYE, alpha=2 / K[0, 0])
    got = camera_of(skewed, FISHEYE, model="equidistant").project(rays)[0]
    assert_allclose(got, expected[0].reshape(-1, 2), atol=1e-9, rtol=0)


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [*(("radtan", RADTAN[:count]) for count in (4, 8, 12, 14)), ("equidistant", FISHEYE)],
)
def test_rectified_images_follow_opencvs_maps(model, coefficients, device):
    r = rotation(0.02, -0.03, 0.01)
    p = np.array([[450.0, 0, 300, -40], [0, 450, 250, 0], [0, 0, 1, 0]])
    module = cv2 if model == "radtan" else cv2.fisheye
    maps = module.initUndistortRectifyMap(K, np.array(coefficients), r, p, SIZE, cv2.CV_32FC1)
    camera = camera_of(K, coefficients, model=model, rectification=r, projection=p)
    assert_reads(camera, np.dstack(maps), device)


def test_cubic_undistort_is_opencvs_remap(rng, device):
    d = np.array(RADTAN[:5])
    # OpenCV 4 snaps to 1/32 px, which matters little on a smooth image.
    image = cv2.resize(rng.integers(0, 256, (60, 80, 3), np.uint8), SIZE)
    maps = cv2.initUndistortRectifyMap(K, d, None, K, SIZE, cv2.CV_32FC1)
    got = tx.undistort(image, camera_of(K, d), filter="cubic", cubic_a=-0.75, device=device)
    assert_allclose(got.astype(int), cv2.remap(image, *maps, cv2.INTER_CUBIC), atol=1)


@pytest.mark.parametrize("alpha", [0, 0.3, 1])
@pytest.mark.parametrize("coefficients", [[-0.1, 0.02, 1e-3, 5e-4], [0.08, 0, 0, 0]])
def test_alpha_matches_opencv(alpha, coefficients):
    expected, _ = cv2.getOptimalNewCameraMatrix(K, np.array(coefficients), SIZE, alpha)
    got = camera_of(K, coefficients).undistorted(alpha=alpha)
    # OpenCV stops its inverse after five steps.
    assert_allclose(matrix_of(got), expected, atol=0.01, rtol=0)


@pytest.mark.parametrize("t", [(-0.12, 0.004, -0.002), (0.3, 0.01, 0.02), (0.005, -0.2, 0.01)])
@pytest.mark.parametrize("alpha", [None, 0, 0.4, 1])
def test_stereo_rectify_matches_opencv(t, alpha):
    k2 = np.array([[529, 0, 317.1], [0, 526, 241.7], [0, 0, 1]])
    d1, d2 = np.array([-0.1, 0.02, 1e-3, 0, 0]), np.array([-0.08, 0.01, 0, 1e-3, 0])
    r = rotation(0.02, -0.05, 0.03)
    r1, r2, p1, p2, *_ = cv2.stereoRectify(
        K, d1, k2, d2, SIZE, r, np.array(t)[:, None], alpha=-1 if alpha is None else alpha
    )
    left, right = tx.stereo_rectify(camera_of(K, d1), camera_of(k2, d2), r, t, alpha)
    assert_allclose([left.rectification, right.rectification], [r1, r2], atol=1e-12)
    assert_allclose([left.projection, right.projection], [p1, p2], atol=0.01, rtol=0)


@pytest.fixture(
    ids=lambda model_and_parameters: model_and_parameters[0],
    params=[
        ("SIMPLE_PINHOLE", [500, 320, 240]),
        ("PINHOLE", [500, 510, 320, 240]),
        ("SIMPLE_RADIAL", [500, 320, 240, -0.06]),
        ("RADIAL", [500, 320, 240, -0.2, 0.05]),
        ("OPENCV", [500, 510, 320, 240, *RADTAN[:4]]),
        ("FULL_OPENCV", [500, 510, 320, 240, *RADTAN[:8]]),
        ("SIMPLE_FISHEYE", [500, 320, 240]),
        ("FISHEYE", [500, 510, 320, 240]),
        ("SIMPLE_RADIAL_FISHEYE", [500, 320, 240, 0.03]),
        ("RADIAL_FISHEYE", [500, 320, 240, 0.03, -0.01]),
        ("OPENCV_FISHEYE", [500, 510, 320, 240, *FISHEYE]),
        ("THIN_PRISM_FISHEYE", [500, 510, 320, 240, 0.02, -0.01, 1e-3, -2e-3, 3e-3, 0, 1e-3, 2e-3]),
        ("FOV", [500, 510, 320, 240, 0.9]),
        ("EUCM", [500, 510, 320, 240, 0.6, 1.1]),
    ],
)
def colmap_pair(request, tmp_path):
    """A camera of COLMAP's, and ours from the file that COLMAP writes."""
    pycolmap = pytest.importorskip("pycolmap")
    model, parameters = request.param
    peer = pycolmap.Camera(model=model, width=640, height=480, params=parameters, camera_id=3)
    reconstruction = pycolmap.Reconstruction()
    reconstruction.add_camera(peer)
    reconstruction.write_text(str(tmp_path))
    reconstruction.write_binary(str(tmp_path))
    camera = tx.Camera.load(tmp_path / "cameras.txt")
    assert tx.Camera.load(tmp_path / "cameras.bin", name=3) == camera
    return peer, camera


def test_points_match_colmap(colmap_pair, rays, pixels):
    peer, camera = colmap_pair
    assert_allclose(camera.project(rays)[0] + 0.5, peer.img_from_cam(rays), atol=1e-6, rtol=0)
    got, valid = camera.unproject(pixels)
    assert valid.all()
    assert_allclose(got[:, :2] / got[:, 2:], peer.cam_from_img(pixels + 0.5), atol=1e-6, rtol=0)


def test_images_match_colmap(colmap_pair, device):
    peer, camera = colmap_pair
    target = tx.Camera(fx=100, fy=100, cx=80, cy=60, width=161, height=121)
    y, x = np.mgrid[-60:61, -80:81] / 100
    expected = peer.img_from_cam(np.c_[x.ravel(), y.ravel(), np.ones(x.size)]) - 0.5
    assert_reads(camera, expected.reshape(121, 161, 2), device, target=target)
