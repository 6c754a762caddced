"""The median against SciPy and OpenCV, on both sides of every change of method."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

import texloom as tx

SCIPY_MODES = {
    "clamp": "nearest",
    "constant": "constant",
    "repeat": "wrap",
    "mirror": "reflect",
    "mirror101": "mirror",
}
TYPES = ["uint8", "int8", "uint16", "int16", "int32", "float16", "float32"]
LAYOUTS = {1: "w", 2: "hw", 3: "dhw"}


def noise(rng, shape, dtype):
    if np.dtype(dtype).kind == "f":
        return rng.normal(0, 100, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def median_pipeline(window, **options):
    lengths = dict(zip(("width", "height", "depth"), reversed(window), strict=False))
    return tx.Pipeline().median(**lengths, **options)


def median(array, window, device, **options):
    texture = tx.Texture(array, layout=LAYOUTS[array.ndim])
    return median_pipeline(window, **options)(texture, device=device)


def scipy_median(array, window, border, fill=0):
    # SciPy has no float16, and its 1D filter errs under windows longer than the array.
    wide = array.astype(np.float64)[None]
    return ndimage.median_filter(wide, (1, *window), mode=SCIPY_MODES[border], cval=fill)[0]


def expect_scipy(rng, shape, dtype, window, device):
    array = noise(rng, shape, dtype)
    border = str(rng.choice(list(SCIPY_MODES)))
    np.testing.assert_array_equal(
        median(array, window, device, border=border, fill=7),
        scipy_median(array, window, border, 7),
        f"{shape} {dtype} {window} {border}",
    )


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_random_windows_match_scipy(rng, device, rank):
    longest, widest = {1: (3000, 200), 2: (150, 20), 3: (24, 7)}[rank]
    for _ in range(60 if device == "cpu" else 1):
        window = tuple(map(int, rng.integers(1, widest + 1, rank)))
        # SciPy reflects wrongly far outside a tiny array.
        shape = tuple(int(rng.integers(side // 2 + 1, longest)) for side in window)
        expect_scipy(rng, shape, rng.choice(TYPES), window, device)


def sorted_median(image, side, rows=slice(None)):
    padded = np.pad(image, (side // 2, side - 1 - side // 2), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side))[rows]
    return np.sort(windows.reshape(*windows.shape[:2], -1), kind="stable")[..., side * side // 2]


def method_of(dtype, window, device):
    plan = median_pipeline(window).compile(np.zeros((8, 8), dtype), device=device).explain()
    names = ("network", "forgetful", "bisection", "histograms", "bit planes", "ranks")
    (method,) = (name for name in names if name in plan)
    return method


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_every_small_square_matches_scipy_on_the_cpu(rng, dtype):
    for side in range(1, 19):
        expect_scipy(rng, (45, 83), dtype, (side, side), "cpu")
    assert method_of(dtype, (12, 12), "cpu") == "network"
    assert method_of(dtype, (18, 18), "cpu") == ("histograms" if dtype == "uint8" else "ranks")


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_oblong_windows_match_scipy_on_the_cpu(rng, dtype):
    windows = [(4, 5), (7, 8), (8, 10), (11, 13), (3, 65), (65, 3), (3, 66), (66, 3)]
    for window in windows:
        expect_scipy(rng, (70, 135), dtype, window, "cpu")
    methods = {method_of(dtype, window, "cpu") for window in windows}
    last = "histograms" if dtype == "uint8" else "ranks"
    assert {"forgetful", last} <= methods


@pytest.mark.parametrize("side", [65, 66])
@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_ranks_are_exact_with_places_of_either_width(rng, dtype, side):
    image = noise(rng, (130, 131), dtype)
    rows = [0, 63, 64, 127, 129]
    result = tx.median(image, size=side, device="cpu")
    np.testing.assert_array_equal(result[rows], sorted_median(image, side, rows))


@pytest.mark.parametrize("side", [255, 256])
def test_histograms_widen_their_counts(rng, side):
    # Mostly one value, so that one bin holds nearly the whole window.
    image = np.where(rng.random((20, 24)) < 0.6, np.uint8(9), noise(rng, (20, 24), "uint8"))
    image[:, 12:] = noise(rng, (20, 12), "uint8")
    result = tx.median(image, size=side, device="cpu")
    np.testing.assert_array_equal(result, sorted_median(image, side))
    assert method_of("uint8", (side, side), "cpu") == "histograms"


# The last side that a method serves on a GPU, and the method that takes over. At 256, counts widen.
GPU_CROSSOVERS = [
    ("float32", 12, "network", "bit planes"),
    ("uint8", 21, "bit planes", "histograms"),
    ("uint8", 255, "histograms", "histograms"),
    ("uint8", 512, "histograms", "ranks"),
    ("float32", 35, "bit planes", "ranks"),
]


@pytest.mark.parametrize(("dtype", "last", "before", "after"), GPU_CROSSOVERS)
@pytest.mark.parametrize("gpu", [name for name in tx.devices() if name != "cpu"])
def test_both_sides_of_a_crossover_match_on_a_gpu(rng, gpu, dtype, last, before, after):
    image = noise(rng, (40, 70), dtype)
    for side, method in (last, before), (last + 1, after):
        program = tx.Pipeline().median(size=side, border="repeat").compile(image, device=gpu)
        assert method in program.explain()
        if side < 100:
            expected = scipy_median(image, (side, side), "repeat")
        else:  # SciPy's table of offsets would take gigabytes.
            expected = tx.median(image, size=side, border="repeat", device="cpu")
        np.testing.assert_array_equal(program(image), expected)


@pytest.mark.parametrize(
    ("dtype", "channels", "side"),
    [("uint8", 1, 3), ("uint8", 3, 5), ("uint16", 1, 5), ("float32", 1, 3), ("uint8", 4, 21)],
)
def test_matches_opencv(rng, device, dtype, channels, side):
    image = noise(rng, (203, 1210, channels), dtype)
    expected = cv2.medianBlur(image, side).reshape(image.shape)
    np.testing.assert_array_equal(tx.median(image, size=side, device=device), expected)


def test_fills_the_holes_of_a_real_depth_image(device, data):
    depth = cv2.imread(str(data / "frames/depth/depth16.png"), cv2.IMREAD_UNCHANGED)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(depth, 2, "edge"), (5, 5))
    ordered = np.sort(windows.reshape(*depth.shape, 25))
    holes = (ordered == 0).sum(axis=-1, keepdims=True)
    expected = np.take_along_axis(ordered, np.minimum(holes + (25 - holes) // 2, 24), -1)[..., 0]
    result = tx.median(depth, size=5, ignore=0, device=device)
    np.testing.assert_array_equal(result, expected)
    assert (result == 0).sum() < (depth == 0).sum()


def test_a_threshold_replaces_only_hot_pixels(rng, device):
    image = rng.integers(1000, 1100, (60, 80), np.uint16)
    hot = image.copy()
    hot[3::7, 3::7] = 60000
    result = tx.median(hot, threshold=100, device=device)
    np.testing.assert_array_equal(result, np.where(hot == image, image, cv2.medianBlur(hot, 3)))
