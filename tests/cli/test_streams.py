"""Raw frames through pipes."""

import shutil
import subprocess
from subprocess import PIPE

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

RAW = ["run", "--raw", "5x4", "--format", "rgb8"]


@pytest.fixture
def ffmpeg():
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is absent")
    return ["ffmpeg", "-v", "error", "-nostdin"]


def output_of(command, **options):
    return subprocess.run(command, stdout=PIPE, check=True, timeout=60, **options).stdout


def test_frames_keep_their_order(texloom, noise, device):
    frames = noise(300, 4, 5, 3)
    steps = ["convert", "bgr", "convert", "float32", "layout", "chw"]
    result = texloom(*RAW, *steps, input=frames.tobytes(), text=False, device=device)
    assert result.stdout == np.float32(frames[..., ::-1]).transpose(0, 3, 1, 2).tobytes()


def test_a_frame_comes_out_before_the_next_goes_in(texloom, noise):
    with subprocess.Popen(texloom.command(*RAW), stdin=PIPE, stdout=PIPE) as process:
        for frame in noise(5, 4, 5, 3):
            process.stdin.write(frame.tobytes())
            process.stdin.flush()
            assert process.stdout.read(frame.size) == frame.tobytes()
    assert process.returncode == 0


def test_an_empty_stream_is_no_error(texloom):
    assert texloom(*RAW, "-i", "-", "-o", "-", input="").stdout == ""


def test_a_partial_frame_is_an_error_after_the_whole_ones(texloom, noise):
    frames = noise(7, 4, 5, 3).tobytes()
    result = texloom.call(*RAW, input=frames + b"extra", text=False)
    assert (result.returncode, result.stdout) == (1, frames)
    assert b"5 bytes into frame 8, and a frame has 60" in result.stderr


def test_a_closed_output_ends_the_run_while_input_waits(texloom):
    with subprocess.Popen(texloom.command(*RAW), stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.close()
        process.stdin.write(bytes(60))
        process.stdin.flush()
        assert process.wait(timeout=60) == 1
        assert b"Broken pipe" in process.stderr.read()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--raw 5x4", "--format"),
        ("--raw 5 --format rgb8", "WIDTHxHEIGHT"),
        ("--raw 6x4 --format nv12", "--matrix"),
        ("--raw 5x4 --format rgb8 -o out.png", "standard output"),
    ],
)
def test_wrong_calls(texloom, words, cause):
    assert cause in texloom.refuses(2, "run", *words.split(), input="")


def test_between_two_ffmpegs(texloom, ffmpeg, device):
    source = [*ffmpeg, "-f", "lavfi", "-i", "testsrc2=size=320x240:rate=25:duration=1"]
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24"]
    steps = "run --raw 320x240 --format rgb24 crop --width 100 --height 50 --x 7 --y 9"
    with (
        subprocess.Popen([*source, *raw, "-"], stdout=PIPE) as decoder,
        subprocess.Popen(
            texloom.command(*steps.split(), device=device), stdin=decoder.stdout, stdout=PIPE
        ) as middle,
    ):
        encoder = [*ffmpeg, *raw, "-s", "100x50", "-i", "-", "-c:v", "png", "out.mkv"]
        output_of(encoder, stdin=middle.stdout)
    assert (decoder.returncode, middle.returncode) == (0, 0)
    expected = output_of([*source, "-vf", "format=rgb24,crop=100:50:7:9", *raw, "-"])
    assert len(expected) == 25 * 100 * 50 * 3
    assert output_of([*ffmpeg, "-i", "out.mkv", *raw, "-"]) == expected


@pytest.mark.parametrize(("width", "height"), [(32, 18), (33, 19)])
@pytest.mark.parametrize(
    ("name", "matrix", "levels"),
    [
        ("nv12", "bt709", "limited"),
        ("nv21", "bt601", "full"),
        ("yuv420p", "bt601", "limited"),
        ("p010le", "bt2020", "limited"),
        ("yuyv422", "bt709", "full"),
        ("uyvy422", "bt601", "limited"),
        ("yuv422p", "bt709", "limited"),
        ("yuvj444p", "bt601", "full"),
        ("yuv420p10le", "bt2020", "limited"),
        ("yuv444p12le", "bt709", "limited"),
    ],
)
def test_yuv_from_ffmpeg(texloom, ffmpeg, device, name, matrix, levels, width, height):
    """Gentle ramps of colour survive halved chroma, and stripes of brightness show any slip."""
    t, y, x = np.indices((4, height, width))
    colour = np.stack([170 - 30 * t - x / 3, 40 + 40 * t + y / 3, 90 + (x + y) / 6], axis=-1)
    frames = np.uint8(colour + 9 * ((x + 2 * y) % 5)[..., None])
    size = f"{width}x{height}"
    encode = [*ffmpeg, "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-i", "-", "-vf"]
    # Without full_chroma_inp, ffmpeg reads past the end of a row of odd width.
    flags = "bilinear+accurate_rnd+full_chroma_inp"
    encode += [f"scale=out_color_matrix={matrix}:out_range={levels}:flags={flags}"]
    yuv = output_of([*encode, "-f", "rawvideo", "-pix_fmt", name, "-"], input=frames.tobytes())

    words = ["run", "--raw", size, "--format", name, "--matrix", matrix, "--range", levels]
    rgb = texloom(*words, input=yuv, text=False, device=device).stdout
    result = (
        np.frombuffer(rgb, np.uint16) / 257 if name.endswith("le") else np.frombuffer(rgb, np.uint8)
    )
    assert_allclose(result.reshape(frames.shape), np.float64(frames), atol=3)


def test_chroma_can_be_interpolated(texloom):
    frame = bytes([128] * 8 + [128, 128, 128, 228])
    words = ["run", "--raw", "4x2", "--format", "nv12", "--matrix", "bt601", "--range", "full"]
    rgb = texloom(*words, "--chroma", "left", input=frame, text=False).stdout
    assert_array_equal(np.frombuffer(rgb, np.uint8)[:12:3], [128, 198, 255, 255])


@pytest.mark.parametrize(
    ("name", "levels", "padding"),
    [
        *((name, "limited", 0) for name in ("nv12", "nv21", "yuv420p", "yuyv422", "uyvy422")),
        *((name, "limited", 0) for name in ("yuv422p", "yuv422p10le", "yuv444p12le")),
        ("yuvj444p", "full", 0),
        ("p010le", "limited", 6),
    ],
)
def test_yuv_to_ffmpeg(texloom, ffmpeg, noise, device, name, levels, padding):
    frames = noise(3, 18, 32, 3).tobytes()
    flags = "area+accurate_rnd+full_chroma_inp"
    scale = f"scale=out_color_matrix=bt709:out_range={levels}:flags={flags}"
    encode = [
        *ffmpeg,
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        "-s",
        "32x18",
        "-i",
        "-",
        "-vf",
        scale,
    ]
    theirs = output_of([*encode, "-f", "rawvideo", "-pix_fmt", name, "-"], input=frames)
    words = f"run --raw 32x18 --format rgb24 convert {name} --matrix bt709"
    ours = texloom(*words.split(), input=frames, text=False, device=device).stdout
    dtype = np.uint16 if name.endswith("le") else np.uint8
    ours, theirs = (np.frombuffer(each, dtype).astype(int) >> padding for each in (ours, theirs))
    assert_allclose(ours, theirs, atol=1, rtol=0)


def test_yuv_options_after_another_convert_are_the_inputs(texloom, noise):
    frame = noise(6, 4).tobytes()
    words = "run --raw 4x4 --format nv12 {} convert bgr {}"
    early, late = (
        texloom(*words.format(*places).split(), input=frame, text=False).stdout
        for places in (("--matrix bt709", ""), ("", "--matrix bt709"))
    )
    assert (len(late), late) == (48, early)


def test_raw_frames_come_through_pipes_and_files(texloom, ffmpeg, noise, device):
    raw = np.tile(np.uint8([[50, 10], [200, 50]]), (6, 10))
    decode = [*ffmpeg, "-f", "rawvideo", "-pix_fmt", "bayer_grbg8", "-s", "20x12", "-i", "-"]
    theirs = output_of([*decode, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"], input=raw.tobytes())
    ours = texloom.apply(raw, "--format", "bayer_grbg8", device=device)
    assert ours.tobytes() == theirs == bytes([10, 50, 200] * raw.size)

    raw = noise(12, 20)
    packed = ["--format", "rggb16", "--packing", "mipi10", "--demosaic", "malvar"]
    piped = texloom(
        "run", "--raw", "16x12", *packed, input=raw.tobytes(), text=False, device=device
    )
    padded = np.pad(raw, ((0, 0), (0, 12)))
    assert piped.stdout == texloom.apply(padded, *packed, "--frame-width", 16).tobytes()
    assert "multiple of 4" in texloom.refuses(2, "run", "--raw", "18x12", *packed, input="")


def test_a_yuv_result_is_no_picture(texloom, noise):
    steps = ["--format", "rgb8", "convert", "nv12", "--matrix", "bt601"]
    assert texloom.apply(noise(4, 6, 3), *steps).shape == (6, 6)
    assert ".npy" in texloom.refuses(2, "run", "-i", "source.npy", "-o", "out.png", *steps)
