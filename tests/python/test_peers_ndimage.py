"""Neighbourhoods, splines and second images against SciPy and scikit-image."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure, morphology

import texloom as tx

MODES = {
    "constant": "grid-constant",
    "clamp": "nearest",
    "repeat": "grid-wrap",
    "mirror": "reflect",
    "mirror101": "mirror",
}
SHAPES = {"w": (301,), "hw": (45, 150), "dhw": (13, 21, 70)}
TYPES = ["uint8", "int8", "uint16", "int16", "float16", "float32"]
EVERY_TYPE = [*TYPES, "bool", "uint32", "int32", "uint64", "int64", "float64"]


def noise(rng, shape, dtype="float32"):
    if np.dtype(dtype).kind in "iu":
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return (rng.random(shape) * 100 - 30).astype(dtype)


def window(lengths):
    """The options for lengths in the order of an array's axes."""
    return dict(zip(("width", "height", "depth"), lengths[::-1], strict=False))


def assert_rounded_once(found, exact):
    largest = np.abs(exact).max()
    if found.dtype.kind in "iu":
        error = 0.05 if found.itemsize == 1 else largest * 2e-6
        np.testing.assert_allclose(found, exact, atol=0.5 + error, rtol=0)
    else:
        np.testing.assert_allclose(
            found, exact, atol=largest * 2e-6, rtol=np.finfo(found.dtype).eps
        )


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("layout", SHAPES)
@pytest.mark.parametrize("sigma", [0.8, 2, 9])
def test_gaussian_filter(rng, device, layout, border, sigma):
    image = noise(rng, SHAPES[layout])
    found = tx.blur(
        tx.Texture(image, layout=layout), sigma=sigma, border=border, fill=7, device=device
    )
    assert_rounded_once(
        found, ndimage.gaussian_filter(image.astype(float), sigma, mode=MODES[border], cval=7)
    )


@pytest.mark.parametrize("dtype", TYPES)
def test_gaussian_filter_of_every_type_with_a_sigma_for_each_axis(rng, device, dtype):
    volume = noise(rng, SHAPES["dhw"], dtype)
    found = tx.blur(tx.Texture(volume, layout="dhw"), sigma=(1.5, 0, 0.7), device=device)
    assert found.dtype == dtype
    exact = ndimage.gaussian_filter(volume.astype(float), (0.7, 0, 1.5), mode="nearest")
    assert_rounded_once(found, exact)


@pytest.mark.parametrize("size", [3, 5, 15])
def test_gaussian_cut_to_a_window(frame, device, size):
    exact = ndimage.gaussian_filter(
        frame.astype(float), 2.5, radius=size // 2, axes=(0, 1), mode="nearest"
    )
    assert_rounded_once(tx.blur(frame, sigma=2.5, size=size, device=device), exact)


def test_sigma_changes_with_the_call(rng, device):
    batch = noise(rng, (3, 20, 30, 1))
    blur = tx.Pipeline().blur(sigma=tx.Parameter("sigma"))
    for sigmas in ([0.5, 1, 3], [2, 0, 0.1]):
        exact = [
            ndimage.gaussian_filter(image.astype(float), (s, s, 0), mode="nearest")
            for image, s in zip(batch, sigmas, strict=True)
        ]
        assert_rounded_once(
            blur(batch, parameters={"sigma": np.array(sigmas)}, device=device), np.array(exact)
        )


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("lengths", [(40,), (3, 3), (4, 7), (61, 101), (5, 2, 3), (1, 1, 45)])
def test_uniform_filter(rng, device, lengths, border, dtype):
    layout = "dhw"[-len(lengths) :]
    image = noise(rng, SHAPES[layout], dtype)
    found = tx.blur(
        tx.Texture(image, layout=layout), **window(lengths), border=border, fill=7, device=device
    )
    assert_rounded_once(
        found, ndimage.uniform_filter(image.astype(float), lengths, mode=MODES[border], cval=7)
    )


def test_blur_leaves_out_what_it_ignores(rng, device):
    depth = noise(rng, SHAPES["hw"], "uint16")
    depth[rng.random(depth.shape) < 0.3] = 0
    depth[10:30, 10:30] = 0
    sums = ndimage.gaussian_filter(depth.astype(float), 1, mode="nearest")
    weights = ndimage.gaussian_filter((depth != 0).astype(float), 1, mode="nearest")
    exact = np.divide(sums, weights, out=np.zeros_like(sums), where=weights > 0)
    assert_rounded_once(tx.blur(depth, sigma=1, ignore=0, device=device), exact)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("lengths", [(9,), (5, 5), (2, 4), (17, 19), (3, 4, 5)])
def test_correlate(rng, device, lengths, border):
    layout = "dhw"[-len(lengths) :]
    image, weights = noise(rng, SHAPES[layout], "uint8"), rng.normal(size=lengths)
    found = tx.correlate(
        tx.Texture(image, layout=layout), weights, border=border, fill=7, device=device
    )
    assert found.dtype == np.float32
    exact = ndimage.correlate(image.astype(float), weights, mode=MODES[border], cval=7)
    np.testing.assert_allclose(found, exact, atol=255 * np.abs(weights).sum() * 1e-6)


def ranked(image, q, **options):
    """SciPy has no float16."""
    exact = ndimage.percentile_filter(image.astype(float), q, cval=7, **options)
    return exact.astype(image.dtype)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "lengths", [(20,), (3, 3), (2, 5), (15, 15), (31, 40), (3, 3, 3), (6, 1, 9)]
)
def test_minimum_and_maximum_filter(rng, device, lengths, dtype):
    layout = "dhw"[-len(lengths) :]
    image = noise(rng, SHAPES[layout], dtype)
    border = rng.permutation(list(MODES))[len(lengths) + sum(lengths) % 2]
    for ours, theirs in (tx.minimum, ndimage.minimum_filter), (tx.maximum, ndimage.maximum_filter):
        source = tx.Texture(image, layout=layout)
        found = ours(source, **window(lengths), border=border, fill=7, device=device)
        exact = theirs(image.astype(float), lengths, mode=MODES[border], cval=7)
        np.testing.assert_array_equal(found, exact.astype(dtype), strict=True)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("q", [0, 10, 73.5, 100])
@pytest.mark.parametrize("lengths", [(30,), (3, 3), (4, 5), (11, 11), (19, 17), (3, 3, 5)])
def test_percentile_filter(rng, device, lengths, q, dtype):
    layout = "dhw"[-len(lengths) :]
    image = noise(rng, SHAPES[layout], dtype)
    found = tx.percentile(tx.Texture(image, layout=layout), q, **window(lengths), device=device)
    np.testing.assert_array_equal(found, ranked(image, q, size=lengths, mode="nearest"))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("radius", [1, 2, 5, 9])
def test_disks(rng, device, radius, dtype):
    image, disk = noise(rng, SHAPES["hw"], dtype), morphology.disk(radius)
    for step, q in (tx.minimum, 0), (tx.median, 50), (tx.maximum, 100):
        found = step(image, size=2 * radius + 1, footprint="disk", border="mirror", device=device)
        np.testing.assert_array_equal(found, ranked(image, q, footprint=disk, mode="reflect"))


def test_ball(rng, device):
    volume = noise(rng, SHAPES["dhw"], "uint16")
    found = tx.median(tx.Texture(volume, layout="dhw"), size=5, footprint="disk", device=device)
    exact = ndimage.median_filter(volume, footprint=morphology.ball(2), mode="nearest")
    np.testing.assert_array_equal(found, exact)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("lengths", [(7,), (3, 4), (12, 13), (3, 2, 5)])
def test_any_footprint(rng, device, lengths, border):
    layout = "dhw"[-len(lengths) :]
    image, footprint = noise(rng, SHAPES[layout], "int16"), rng.random(lengths) < 0.6
    source = tx.Texture(image, layout=layout)
    for q in 0, 30:
        found = tx.percentile(source, q, footprint=footprint, border=border, fill=7, device=device)
        exact = ranked(image, q, footprint=footprint, mode=MODES[border])
        np.testing.assert_array_equal(found, exact)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("layout", ["hw", "dhw"])
def test_affine_transform_of_order_3(rng, device, layout, border):
    image, rank = noise(rng, SHAPES[layout]), len(layout)
    matrix = np.eye(rank, rank + 1) + rng.normal(size=(rank, rank + 1)) * 0.1
    matrix[:, -1] -= 4
    found = tx.warp(
        tx.Texture(image, layout=layout),
        matrix,
        filter="spline",
        border=border,
        fill=7,
        device=device,
    )
    # SciPy's prefilter is approximate at the ends of short axes, so it gets a continued image.
    pad = {"constant": "constant", "clamp": "edge", "repeat": "wrap", "mirror": "symmetric"}
    fill = {"constant_values": 7} if border == "constant" else {}
    continued = np.pad(image.astype(float), 60, pad.get(border, "reflect"), **fill)
    exact = ndimage.affine_transform(
        continued, matrix[::-1, -2::-1], matrix[::-1, -1] + 60, image.shape
    )
    np.testing.assert_allclose(found, exact, atol=4e-3)


@pytest.mark.parametrize("border", MODES)
def test_map_coordinates_of_order_3(rng, device, border):
    image = noise(rng, SHAPES["hw"])
    points = (rng.random((500, 2)) * (170, 65) - 10).astype(np.float32)
    found = tx.sample(image, points, filter="spline", border=border, fill=7, device=device)
    exact = ndimage.map_coordinates(image.astype(float), points.T[::-1], mode=MODES[border], cval=7)
    np.testing.assert_allclose(np.squeeze(found), exact, atol=1e-3)


@pytest.mark.parametrize("scale", [0.4, 2])
def test_zoom_of_order_3(rng, device, scale):
    image = noise(rng, SHAPES["hw"])
    exact = ndimage.zoom(image.astype(float), scale, mode="nearest", grid_mode=True)
    found = tx.resize(image, scale=scale, filter="spline", device=device)
    np.testing.assert_allclose(found, exact, atol=2e-3)


def test_a_4x4_matrix_divides_by_its_last_row(rng, device):
    volume = noise(rng, SHAPES["dhw"])
    matrix = np.eye(4) + rng.normal(size=(4, 4)) * [[0.05], [0.05], [0.05], [0.002]]
    z, y, x = np.indices(volume.shape)
    *position, w = np.einsum("ij,j...->i...", matrix, [x, y, z, np.ones_like(x)])
    exact = ndimage.map_coordinates(volume, position[::-1] / w, order=1, mode="grid-constant")
    found = tx.warp(tx.Texture(volume, layout="dhw"), matrix, device=device)
    np.testing.assert_allclose(found, exact, atol=4e-3)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("factors", [(7,), (2, 2), (4, 3), (2, 2, 2), (1, 5, 3)])
def test_block_reduce(rng, device, factors, dtype):
    layout = "dhw"[-len(factors) :]
    image = noise(rng, SHAPES[layout], dtype)
    for reduce, function in ("mean", np.nanmean), ("minimum", np.nanmin), ("maximum", np.nanmax):
        source = tx.Texture(image, layout=layout)
        found = tx.downsample(source, factors=factors[::-1], reduce=reduce, device=device)
        exact = measure.block_reduce(image.astype(float), factors, function, cval=np.nan)
        assert found.dtype == dtype
        assert_rounded_once(found, exact)


@pytest.mark.parametrize("dtype", EVERY_TYPE)
def test_the_mode_of_labels(rng, device, dtype):
    labels = rng.choice(noise(rng, 4, dtype), (9, 14))
    found = tx.downsample(labels, factor=3, reduce="mode", device=device)
    for y, x in np.ndindex(3, 5):
        values, counts = np.unique(labels[3 * y : 3 * y + 3, 3 * x : 3 * x + 3], return_counts=True)
        assert found[y, x] == values[counts.argmax()]
    assert found.dtype == dtype


def test_white_tophat_is_one_pipeline(rng, device):
    image = noise(rng, SHAPES["hw"], "uint16")
    opening = tx.Pipeline().keep("raw").minimum(size=9).maximum(size=9)
    found = opening.map("raw - c").convert("uint16")(image, device=device)
    np.testing.assert_array_equal(found, ndimage.white_tophat(image, 9, mode="nearest"))


def test_unsharp_masking_is_one_pipeline(rng, device):
    image = noise(rng, (40, 50, 3))
    sharpen = tx.Pipeline().keep("sharp").blur(sigma=2).map("sharp + k * (sharp - c)", k=1.5)
    blurred = ndimage.gaussian_filter(image.astype(float), (2, 2, 0), mode="nearest")
    assert_rounded_once(sharpen(image, device=device), image + 1.5 * (image - blurred))


def test_flat_field_correction_is_one_pipeline(rng, device):
    stack = noise(rng, SHAPES["dhw"], "uint16")
    dark, flat = noise(rng, stack.shape[1:], "uint8"), noise(rng, stack.shape[1:]) + 500
    correct = tx.Pipeline().map(
        "(c - dark) / (flat - dark)", dark=tx.Texture(dark), flat=tx.Parameter("flat")
    )
    found = correct(
        tx.Texture(stack, layout="dhw"), parameters={"flat": tx.Texture(flat)}, device=device
    )
    assert_rounded_once(found, (stack - dark.astype(float)) / (flat - dark.astype(float)))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("source", EVERY_TYPE)
def test_astype(rng, device, thorough, source, order):
    values = noise(rng, (5, 37), source).astype(np.dtype(source).newbyteorder(order))
    for target in EVERY_TYPE if thorough else ["float32"]:
        if np.dtype(target).kind in "iu":
            limits = np.iinfo(target)
            exact = [min(max(round(v), limits.min), limits.max) for v in values.ravel().tolist()]
        else:
            exact = values
        stored = np.dtype(target).newbyteorder(order)
        with np.errstate(over="ignore"):
            expected = np.array(exact, stored).reshape(values.shape)
        found = tx.convert(values, stored, device=device)
        np.testing.assert_array_equal(found, expected, strict=True)
