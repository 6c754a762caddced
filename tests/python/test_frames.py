"""Raw frames and YUV results as Python gives and takes them."""

import pickle

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import texloom as tx


def mipi10(counts):
    groups = counts.reshape(len(counts), -1, 4)
    low = ((groups & 3) << [0, 2, 4, 6]).sum(axis=2, keepdims=True)
    return np.uint8(np.concatenate([groups >> 2, low], axis=2)).reshape(len(counts), -1)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("pattern", ["rggb", "grbg", "gbrg", "bggr"])
def test_the_bilinear_demosaic_is_opencvs(pattern, dtype, rng, device):
    raw = rng.integers(0, np.iinfo(dtype).max, (47, 131), dtype)
    ours = tx.convert(tx.Texture(raw, f"{pattern}{8 * raw.itemsize}"), "rgb", device=device)
    # OpenCV repeats the results next to the edge, and rounds ties up.
    mirrored = np.pad(raw, 2, "reflect")
    theirs = cv2.cvtColor(mirrored, getattr(cv2, f"COLOR_Bayer{pattern.upper()}2RGB"))[2:-2, 2:-2]
    assert set(np.unique(theirs.astype(int) - ours)) == {0, 1}


def test_packed_rows_may_be_padded_and_batched(rng, device):
    counts = rng.integers(0, 1024, (6, 8), np.uint16)
    expected = tx.convert(tx.Texture(counts, "bggr16", demosaic="malvar"), "rgb")
    rows = np.pad(mipi10(counts), ((0, 0), (0, 6)))
    frame = tx.Texture(
        np.stack([rows, rows]), "bggr16", packing="mipi10", demosaic="malvar", width=8
    )
    assert (frame.format, frame.shape) == ("bggr16", (2, 6, 8, 3))
    restored = pickle.loads(pickle.dumps(frame))
    assert_array_equal(tx.convert(restored, "rgb", device=device), [expected] * 2)
    assert_array_equal(
        tx.convert(tx.Texture(mipi10(counts), "r16", packing="mipi10"), "uint16"), counts
    )


def test_a_program_takes_bare_arrays_as_raw_frames(rng):
    raw = rng.integers(0, 256, (6, 8), np.uint8)
    program = tx.Pipeline().convert("bgr").compile(tx.Texture(raw, "bayer_grbg8"))
    assert_array_equal(program(raw), program(tx.Texture(raw, "grbg8")))
    with pytest.raises(ValueError, match="another packing or demosaic"):
        program(tx.Texture(raw, "grbg8", demosaic="malvar"))


@pytest.mark.parametrize(
    ("format", "shape", "dtype"),
    [
        ("nv12", (72, 64), np.uint8),
        ("yuv420p", (72, 64), np.uint8),
        ("p010le", (72, 64), np.uint16),
        ("uyvy", (48, 64, 2), np.uint8),
        ("yuv422p10le", (96, 64), np.uint16),
        ("yuvj444p", (144, 64), np.uint8),
    ],
)
def test_a_yuv_result_is_the_array_that_a_texture_takes(format, shape, dtype, frame, device):
    blocks = frame[::2, ::2].repeat(2, 0).repeat(2, 1)
    result = tx.convert(tx.Texture(blocks, "rgb8"), format, matrix="bt709", device=device)
    assert (result.shape, result.dtype) == (shape, dtype)
    back = tx.convert(tx.Texture(result, format, matrix="bt709"), "rgb")
    assert np.abs(back / (np.iinfo(dtype).max // 255) - blocks).max() <= 2


def test_out_may_be_planes_or_a_padded_frame(frame, device):
    encode = tx.Pipeline().convert("nv12", matrix="bt601")
    frame = tx.Texture(frame, "rgb8")
    whole = encode(frame, device=device)
    planes = np.zeros((48, 80), np.uint8)[:, :64], np.zeros((24, 32, 2), np.uint8)
    assert encode(frame, out=planes, device=device) is planes
    assert_array_equal(np.vstack([planes[0], planes[1].reshape(24, 64)]), whole)
    padded = np.zeros((96, 64), np.uint8)
    encode(
        frame,
        out=tx.Texture(padded, "nv12", matrix="bt601", chroma="center", height=48),
        device=device,
    )
    assert_array_equal(padded[np.r_[:48, 64:88]], whole)
    assert not padded[np.r_[48:64, 88:96]].any()


def test_yuv_to_yuv_moves_each_plane_by_itself(camera, rng, device):
    nv12 = rng.integers(0, 256, (72, 64), np.uint8)
    steps = tx.Pipeline.from_json(tx.Pipeline().undistort(camera).convert("nv12").to_json())
    result = steps(tx.Texture(nv12, "nv12", matrix="bt709"), device=device)
    assert_array_equal(result[:48], tx.undistort(nv12[:48], camera, fill=16, device=device))


def zeros(*shape, dtype=np.uint8):
    return np.zeros(shape, dtype)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tx.Texture(zeros(1, 8), "rggb8"), "at least 2x2 pixels, got 8x1"),
        (lambda: tx.Texture(zeros(8, 8, 3), "rggb8"), r"shape \(h, w\)"),
        (lambda: tx.Texture(zeros(4, 8), "rggb16"), "must be uint16"),
        (
            lambda: tx.Texture(zeros(4, 11), "r16", packing="mipi10"),
            "mipi10 does not fit rows of 11",
        ),
        (
            lambda: tx.Texture(zeros(4, 15), "r16", packing="mipi10", width=6),
            "multiple of 4, got 6",
        ),
        (lambda: tx.Texture(zeros(4, 6), "r16", packing="mipi12", width=6), "the 4 pixels"),
        (lambda: tx.Texture(zeros(4, 10), "rggb8", packing="mipi10"), "16 bits"),
        (lambda: tx.Texture(zeros(4, 10), "r16", packing="Packed"), "genicam12p"),
        (lambda: tx.Texture(zeros(4, 10), "r8", demosaic="malvar"), "needs a Bayer format"),
        (lambda: tx.Texture(zeros(4, 10), "r8", width=8), "width needs"),
        (lambda: tx.Texture(zeros(7, 8), "yuv422p", matrix="bt601"), "2h rows"),
        (lambda: tx.Texture(zeros(3, 6, 8), "yuv444p", matrix="bt601"), "one frame .* or a batch"),
        (lambda: tx.Texture(zeros(6, 8), "yuvj420p", matrix="bt601", range="limited"), "full"),
        (
            lambda: tx.convert(zeros(4, 5), "nv12", matrix="bt601"),
            "even width and height, got 5x4",
        ),
        (lambda: tx.convert(zeros(4, 4, 3), "nv12"), "needs a matrix"),
        (lambda: tx.convert(zeros(4, 4, 3, dtype="f4"), "nv12", matrix="bt601"), "what white is"),
        (lambda: tx.Pipeline().convert("nv12").flip(x=True), "put flip before it"),
        (lambda: tx.convert(zeros(4, 4), "nv12", matrix="bt601", out=zeros(4, 4)), r"\(6, 4\)"),
    ],
)
def test_errors_name_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
