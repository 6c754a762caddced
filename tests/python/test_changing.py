"""Matrices, sizes, boxes and other numbers that change from call to call."""

import json
import pickle

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

import texloom as tx

WARP = tx.Pipeline().warp(tx.Parameter("m"), width=20, height=16)
PATCH = tx.Pipeline().resize(width=10, height=12)


def matrices(rng, count):
    return np.eye(2, 3) + rng.uniform(-0.3, 0.3, (count, 2, 3)) * (1, 1, 30)


def boxes(rng, count):
    corners = rng.integers(0, 20, (count, 2))
    return np.float32(np.hstack([corners, corners + rng.integers(3, 28, (count, 2))]))


def assert_within_a_step(actual, expected):
    assert_allclose(np.float32(actual), np.float32(expected), atol=1)


@pytest.fixture
def batch(rng):
    return rng.integers(0, 256, (3, 48, 64, 3), np.uint8)


def test_one_frame_and_many_matrices_give_a_batch(library, frame, rng):
    values = matrices(rng, 5)
    result = WARP(library.make(frame), parameters={"m": library.make(values)})
    for face, matrix in zip(library.read(result), values, strict=True):
        reference.check(tx.Pipeline().warp(matrix, width=20, height=16), frame, face)


def test_a_constant_matrix_may_have_the_axis_too(batch, rng):
    values = matrices(rng, 3)
    given = WARP(batch, parameters={"m": values})
    assert_within_a_step(tx.warp(batch, values, width=20, height=16), given)
    assert WARP(batch[0], parameters={"m": values[0]}).shape == (16, 20, 3)


@pytest.mark.parametrize("as_list", [False, True])
def test_layer_names_the_frame_of_each_box_or_matrix(library, batch, rng, as_list):
    layer, cuts, values = np.int64([2, 0, 2, 1]), boxes(rng, 4), matrices(rng, 4)
    frames = [each[: 48 - 4 * i] for i, each in enumerate(batch)] if as_list else batch
    source = [library.make(each) for each in frames] if as_list else library.make(batch)
    crops = PATCH(source, boxes=library.make(cuts), layer=library.make(layer))
    faces = WARP(source, parameters={"m": library.make(values)}, layer=library.make(layer))
    for i, index in enumerate(layer):
        assert_within_a_step(library.read(crops)[i], PATCH(frames[index], boxes=cuts[[i]])[0])
        alone = WARP(frames[index], parameters={"m": values[i]})
        assert_within_a_step(library.read(faces)[i], alone)


def test_flips_and_gains_for_each_image(library, batch):
    steps = tx.Pipeline().flip(x=tx.Parameter("x"), y=True).map("c * k", k=tx.Parameter("k"))
    flags = np.array([True, False, True])
    flipped = np.where(flags[:, None, None, None], batch[:, :, ::-1], batch)[:, ::-1]
    for gains in (np.float32([1, 2, 3]), np.float32([[1, 2, 4]]), np.eye(3, dtype=np.float32)):
        values = {"x": library.make(flags), "k": library.make(gains)}
        expected = flipped * gains.reshape(len(gains), 1, 1, -1)
        assert_array_equal(library.read(steps(library.make(batch), parameters=values)), expected)
    assert_array_equal(steps(batch, parameters={"x": False, "k": 2}), 2.0 * batch[:, ::-1])


def test_a_rotation_turns_the_view_as_opencv_does(frame, camera):
    cv2 = pytest.importorskip("cv2")
    turn = cv2.Rodrigues(np.array([0.05, -0.1, 0.2]))[0]
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    terms = np.array(camera.coefficients)
    points = cv2.initUndistortRectifyMap(matrix, terms, turn, matrix, (64, 48), cv2.CV_32FC2)[0]
    steady = tx.Pipeline().undistort(camera, rotation=tx.Parameter("r"))
    assert_within_a_step(steady(frame, parameters={"r": turn}), tx.remap(frame, points))


def test_an_antialiased_warp_is_roi_align(torch, frame):
    ops = pytest.importorskip("torchvision.ops")
    x0, y0, x1, y1 = box = (3.3, 2.2, 55.1, 40.6)
    across, down = (x1 - x0) / 12, (y1 - y0) / 16
    matrix = [[across, 0, x0 + across / 2 - 0.5], [0, down, y0 + down / 2 - 0.5]]
    planes = torch.tensor(frame).permute(2, 0, 1)[None].float()
    expected = ops.roi_align(planes, [torch.tensor([box])], (16, 12), aligned=True)
    options = {"width": 12, "height": 16, "border": "clamp", "antialias": True}
    assert_allclose(
        tx.warp(tx.Texture(planes, layout="nchw"), matrix, **options), expected, atol=0.01
    )


def test_one_program_serves_any_size(frame, rng, device):
    steps = tx.Pipeline().letterbox(width=24, height=24)
    program = steps.compile(frame, device=device, any_size=True)
    for height, width in rng.integers(5, 48, (6, 2)):
        reference.check(steps, frame[:height, :width], program(frame[:height, :width]))
    with pytest.raises(ValueError, match="uint16"):
        program(np.uint16(frame))
    with pytest.raises(ValueError, match="was compiled for"):
        steps.compile(frame, device=device)(frame[:9])


def test_a_bound_program_answers_for_its_values(frame, rng):
    values, others = {"m": matrices(rng, 4)}, {"m": matrices(rng, 2)}
    program = WARP.compile(frame, parameters=others, any_size=True)
    with pytest.raises(ValueError, match="bind"):
        program.to_source_points([[0, 0]])
    bound, kept = program.bind(frame[:30], parameters=values), values["m"].copy()
    values["m"][:] = 0
    assert bound.output_shape == (4, 16, 20, 3)
    assert_array_equal(bound(frame[:30]), program(frame[:30], parameters={"m": kept}))
    assert_allclose(bound.to_source_points(np.zeros((4, 2)), image=[3, 2, 1, 0]), kept[::-1, :, 2])
    fixed = tx.Pipeline().warp(kept[1], width=20, height=16).compile(frame[:30])
    assert_array_equal(bound.valid_mask(1), fixed.valid_mask())


def test_labels_follow_the_pixels(camera):
    steps = tx.Pipeline().undistort(camera).resize(width=60, height=50).flip(x=[True, False])
    y, x = np.mgrid[:48, :64]
    ramps = np.float32(np.stack([x, y], axis=-1))
    cuts = [[10, 8, 50, 40], [20, 10, 44, 38]]
    bound = steps.compile(ramps, boxes=cuts).bind(ramps, boxes=cuts)
    places = np.array([[[5, 7], [40, 30]], [[50, 20], [12, 41]]])
    seen = np.stack(
        [image[at[:, 1], at[:, 0]] for image, at in zip(bound(ramps), places, strict=True)]
    )
    assert_allclose(bound.from_source_points(seen, image=[0, 1]), places, atol=0.01)
    assert_allclose(bound.to_source_points(places, image=[0, 1]), seen, atol=0.01)


def test_boxes_are_carried_forwards(frame):
    program = (
        tx.Pipeline().crop(width=40, height=20, x=4, y=8).upsample().flip(x=True).compile(frame)
    )
    assert_allclose(program.from_source_boxes([[6, 9, 14, 20]]), [[60, 2, 76, 24]])


@pytest.mark.parametrize("changing", ["matrix", "size", "camera", "boxes", "list"])
def test_plain_calls_reuse_their_program(changing, frame, camera, rng, device):
    calls = {
        "matrix": lambda i: tx.warp(frame, matrices(rng, 1)[0], device=device),
        "size": lambda i: tx.resize(frame[: 20 + i], width=50 - i, height=30, device=device),
        "camera": lambda i: tx.undistort(frame, camera, alpha=(i + 1) / 40, device=device),
        "boxes": lambda i: PATCH(frame, boxes=boxes(rng, i + 1), device=device),
        "list": lambda i: PATCH([frame[: 9 + i]] * (i + 1), device=device),
    }
    tx.clear_cache()
    before = tx.cache_info().misses
    for i in range(20):
        calls[changing](i)
    assert tx.cache_info().misses - before <= 2


def test_numbers_that_come_back_get_a_program_of_their_own(frame, camera):
    tx.clear_cache()
    results = [tx.undistort(frame, camera, alpha=i % 3 / 2) for i in range(15)]
    assert tx.cache_info().programs == 4
    assert_within_a_step(results[-1], results[2])


def test_one_off_calls_evict_no_program_in_use(frame):
    tx.clear_cache()
    PATCH(frame), PATCH(frame)
    for i in range(300):
        tx.map(frame[0], f"c + {i}")
    before = tx.cache_info().misses
    PATCH(frame)
    assert tx.cache_info().misses == before


def test_parameters_are_saved_by_name(camera):
    steps = WARP.flip(x=tx.Parameter("f"), y=[True, False]).map(
        "c * k * j", k=tx.Parameter("g"), j=[1, 2]
    )
    steps = tx.Pipeline().undistort(camera, rotation=tx.Parameter("r")) + steps
    assert json.loads(steps.to_json())["steps"][1]["matrix"] == {"parameter": "m"}
    assert tx.Pipeline.from_json(steps.to_json()) == pickle.loads(pickle.dumps(steps)) == steps
    assert eval(repr(WARP), vars(tx)) == WARP
    assert tx.Pipeline().warp(tx.Parameter("n"), width=20, height=16) != WARP


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "'m'"),
        ({"parameters": {"m": np.eye(2)}}, r"\(2, 2\)"),
        ({"parameters": {"m": 1}}, "'m'"),
        ({"parameters": {"m": np.ones((2, 2, 3))}}, "got 2"),
        ({"parameters": {"m": np.eye(3), "n": np.eye(3)}}, "'n'"),
        ({"parameters": {"m": np.ones((2, 2, 3))}, "layer": [0, 3]}, "got layer 3"),
        ({"parameters": {"m": np.ones((2, 2, 3))}, "layer": [0, -1]}, "got layer -1"),
        ({"parameters": {"m": np.ones((2, 2, 3))}, "layer": [0, 1, 2]}, "each of the 2 entries"),
        ({"parameters": {"m": np.ones((2, 2, 3))}, "layer": [0.5, 1]}, "integers"),
    ],
)
def test_wrong_values_are_refused_by_name(batch, options, cause):
    with pytest.raises(ValueError, match=cause):
        WARP(batch, **options)


def test_an_export_takes_the_values_as_a_resource(frame):
    def resources(name):
        steps = tx.Pipeline().warp(tx.Parameter(name))
        program = steps.compile(frame, parameters={name: np.ones((5, 2, 3), np.float32)})
        return {each["name"]: each for each in program.export("opencl").manifest["resources"]}

    values = resources("m")["m"]
    assert (values["role"], values["arrays"][0]["shape"]) == ("input", [5, 2, 3])
    with pytest.raises(ValueError, match="the name of another resource, got 'target'"):
        resources("target")
