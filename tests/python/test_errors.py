"""A wrong call raises ValueError or TypeError, saying what was expected and what came."""

import pickle

import numpy as np
import pytest

import texloom as tx

RGB = np.zeros((4, 6, 3), np.uint8)
GREY = np.zeros((4, 6), np.uint8)
READ_ONLY = np.broadcast_to(np.float32(0), (4, 6))
STEPS = tx.Pipeline()
LENS = {"fx": 5, "fy": 5, "cx": 2, "cy": 2}

TYPE_ERRORS = [
    (lambda: tx.normalize("frame.png"), "expected an array, got str"),
    (lambda: tx.normalize(None), "expected an array, got NoneType"),
    (lambda: tx.normalize([1, 2]), "expected an array, got int"),
    (lambda: tx.normalize(GREY, out=5), r"\[out\] expected an array, got int"),
    (lambda: tx.normalize(GREY.astype(complex)), "got complex128"),
    (lambda: tx.normalize(GREY.astype(object)), "got object"),
    (lambda: tx.normalize(GREY.astype("M8[s]")), "got datetime64"),
    (lambda: tx.normalize(GREY, device=0), "expected a name such as"),
    (lambda: tx.normalize(GREY, colour=1), "colour"),
    (lambda: tx.Texture(GREY, format=8), "format must be a string, got int"),
    (lambda: tx.Texture(GREY, layout=["h", "w"]), "layout must be a string, got list"),
    (lambda: STEPS.normalize(mean="1"), "mean must be a number or a flat sequence .*, got str"),
    (lambda: STEPS.crop(width="4", height=2), r"\[crop\] width must be an integer, got str"),
    (lambda: STEPS.crop(width=True, height=2), "width must be an integer, got bool"),
    (lambda: STEPS.crop(4, 2), r"Pipeline\.crop.*positional"),
    (lambda: tx.resize(GREY, (4, 2)), r"by name \(width=, height=.*got tuple"),
    (lambda: tx.median(np.ma.masked_equal(GREY, 0)), r"array\.filled"),
    (lambda: STEPS.convert(3), "to must be a string"),
    (lambda: STEPS.resize(width=2, antialias="no"), "antialias must be True or False, got str"),
    (lambda: STEPS.undistort("left.yaml"), "camera must be a Camera, got str"),
    (lambda: STEPS.warp("identity"), "matrix must be an array of numbers, got str"),
    (
        lambda: STEPS.map("c * k", k="2"),
        "k must be a number, an array, a Texture or a Parameter, got str",
    ),
    (lambda: STEPS.map("c")(GREY, parameters=[1]), "mapping of names to numbers, got list"),
    (lambda: tx.Pipeline.from_json({}), "must be a string, got dict"),
    (lambda: tx.Camera(**LENS | {"fx": "5"}), "fx must be a number, got str"),
    (lambda: tx.set_threads(1.5), "count must be an integer, got float"),
    (lambda: pickle.dumps(STEPS.compile(GREY)), "pickle its Pipeline"),
]

VALUE_ERRORS = [
    (lambda: tx.normalize(np.zeros((3, 8, 8))), r'got the shape \(3, 8, 8\).*layout="chw"'),
    (lambda: tx.normalize(np.zeros((1, 3, 8, 8))), 'layout="nchw"'),
    (lambda: tx.normalize(np.zeros((1,) * 5)), 'layout="ncdhw"'),
    (lambda: tx.normalize(np.zeros(())), "1 to 5 axes"),
    (lambda: tx.normalize(np.zeros((4, 4))), "float64"),
    (lambda: tx.normalize(GREY.astype(">u2")), r"byte order, got uint16be; put convert"),
    (lambda: tx.normalize([]), "at least one frame"),
    (lambda: tx.convert(RGB, "gray"), r"Texture\("),
    (lambda: tx.Texture(RGB, format="rgb16"), "needs an array of uint16, got uint8"),
    (lambda: tx.Texture(RGB, format="rgba8"), "4 channels, got 3"),
    (lambda: tx.Texture(RGB, layout="hw"), r"needs 2 axes, got the shape \(4, 6, 3\)"),
    (lambda: tx.Texture(GREY, format="nv12"), "needs a matrix"),
    (lambda: tx.Texture(GREY, matrix="bt709"), "need a YUV format"),
    (lambda: tx.Texture(GREY, channels=3), "needs layout slices4"),
    (lambda: tx.normalize(GREY, out=GREY), "expected float32 of shape .*, got uint8"),
    (
        lambda: tx.convert(GREY, "uint8", out=GREY.T.copy()),
        r"\(4, 6\), got uint8 of shape \(6, 4\)",
    ),
    (lambda: tx.normalize(GREY, out=READ_ONLY), "writable"),
    (lambda: tx.median(GREY, out=GREY), "overlap"),
    (lambda: tx.normalize(GREY, device="tpu"), "tpu"),
    (lambda: tx.normalize(GREY, stream=0), "needs a CUDA device or arrays of pyopencl, got cpu"),
    (lambda: STEPS.compile(GREY)(RGB), r"\(4, 6\).*\(4, 6, 3\)"),
    (lambda: STEPS.crop(width=2.5, height=2), "width"),
    (lambda: STEPS.crop(width=None, height=2), "width"),
    (lambda: STEPS.crop(width=10**30, height=2), "width"),
    (lambda: STEPS.letterbox(width=2, height=2, filter="best"), "linear.*got 'best'"),
    (lambda: STEPS.warp([[1, 0, 0], [0, 1]]), "rows of equal length"),
    (lambda: tx.sample(GREY, [[0, 0], [1]]), r"\[points\] expected rows of equal length"),
    (lambda: tx.remap(GREY, np.zeros((2, 2, 2)), border="edge"), r"\[remap\] border"),
    (lambda: STEPS.sample()(GREY), "points"),
    (lambda: STEPS.normalize()(GREY, points=[[0, 0]]), "points"),
    (lambda: tx.sample(GREY, [[0, 0, 0]]), r"points of shape \(\.\.\., 2\), got \(1, 3\)"),
    (lambda: tx.sample(RGB[None], [[0, 0]], layer=np.zeros(2, int)), "one index for each point"),
    (lambda: STEPS(GREY, boxes=[0, 0, 2, 2]), r"shape \(n, 4\), got \(4,\)"),
    (lambda: STEPS(GREY, boxes=[[0, 0, 2, 2]]), "one size whatever the box"),
    (lambda: STEPS.map("c * k", k=1)(GREY, parameters={"q": 1}), "q"),
    (lambda: tx.Pipeline.from_json("{"), "JSON"),
    (lambda: tx.Camera(**LENS, rectification=np.eye(4)), r"shape \(3, 3\), got \(4, 4\)"),
    (lambda: tx.Camera(**LENS).project([1, 2]), r"rays must have the shape \(\.\.\., 3\)"),
    (lambda: tx.set_threads(-1), "-1"),
]


@pytest.mark.parametrize(("call", "message"), TYPE_ERRORS, ids=[each[1] for each in TYPE_ERRORS])
def test_wrong_type(call, message):
    with pytest.raises(TypeError, match=message):
        call()


@pytest.mark.parametrize(("call", "message"), VALUE_ERRORS, ids=[each[1] for each in VALUE_ERRORS])
def test_wrong_value(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_tensors_without_plain_memory(torch):
    for tensor in (torch.eye(2).to_sparse(), torch.eye(2, device="meta")):
        with pytest.raises(TypeError, match="expected a dense tensor"):
            tx.normalize(tensor)


def test_an_absent_device_or_file_is_an_error(tmp_path):
    with pytest.raises(tx.Error, match="cuda"):
        tx.normalize(GREY, device="cuda:99")
    with pytest.raises(tx.Error, match=r"absent\.yaml"):
        tx.Camera.load(tmp_path / "absent.yaml")


def test_a_program_stays_on_its_device(device):
    program = STEPS.normalize().compile(GREY, device=device)
    assert program(GREY, device=device).shape == GREY.shape
    for other in set(tx.devices()) - {device}:
        with pytest.raises(ValueError, match=f"compiled for {device}, got {other}"):
            program(GREY, device=other)
