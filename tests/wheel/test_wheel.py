"""What an installed wheel must do on every system. It needs only NumPy, Pillow and pytest."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import texloom as tx

PACKAGE = Path(tx.__file__).resolve().parent
# An emulator has to be named for each process.
PYTHON = os.environ.get("TEXLOOM_TEST_PYTHON", "").split() or [sys.executable]
NAME = "größe 日本 🙂"
FRAME = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


def command(*arguments, status=0, given=b""):
    line = [*PYTHON, "-m", "texloom", *map(str, arguments)]
    done = subprocess.run(line, input=given, capture_output=True)
    assert done.returncode == status, done.stderr.decode()
    return done


@pytest.fixture
def folder(tmp_path):
    (tmp_path / NAME).mkdir()
    return tmp_path / NAME


def test_the_main_job(folder, monkeypatch):
    job = Path(__file__).resolve().parents[1] / "install" / "main_job.py"
    monkeypatch.chdir(folder)
    runpy.run_path(str(job))
    command("run", "-i", "frame.npy", "-o", "out.png", "undistort", "--camera", "camera.yaml")
    assert np.asarray(Image.open("out.png"))[24, 32].tolist() == [0, 51, 255]


def test_every_family_of_kernels_is_right_on_the_cpu():
    assert b"\npassed " in command("check", "cpu").stdout


@pytest.mark.parametrize(
    ("extension", "options"),
    [
        ("png", {}),
        ("bmp", {}),
        ("webp", {"lossless": True}),
        ("tif", {}),
        ("tif", {"compression": "tiff_adobe_deflate"}),
        ("tif", {"compression": "tiff_lzw"}),
        ("jpg", {}),
    ],
)
def test_files_with_any_name(folder, extension, options):
    source = folder / f"{NAME}.{extension}"
    Image.fromarray(FRAME).save(source, **options)
    for name in "copy.tif", "copy.png":
        command("run", "-i", source, "-o", folder / f"{NAME} {name}", "convert", "rgb")
        assert np.array_equal(Image.open(folder / f"{NAME} {name}"), Image.open(source))
    assert len(list(folder.iterdir())) == 3


def test_no_file_is_lost(folder):
    source, result = folder / "in.npy", folder / "out.npy"
    np.save(source, FRAME)
    result.write_bytes(b"precious")
    run = ("run", "-i", source, "-o")
    assert NAME in command(*run, result, "median", status=2).stderr.decode()
    assert b"an input" in command(*run, source, "--overwrite", "median", status=2).stderr
    assert result.read_bytes() == b"precious"
    command(*run, result, "--overwrite", "median")
    assert np.array_equal(np.load(result), tx.median(FRAME))


def test_cameras_and_pipelines_with_any_name(folder):
    camera = tx.Camera(fx=50, fy=51, cx=31.5, cy=23.5, coefficients=(-0.2, 0, 0, 0))
    for _ in range(2):
        camera.save(folder / f"{NAME}.yaml")
    assert tx.Camera.load(folder / f"{NAME}.yaml") == camera
    np.savez_compressed(folder / "a.npz", camera_matrix=np.diag([5.0, 5, 1]), dist_coeffs=[0.0] * 5)
    assert tx.Camera.load(folder / "a.npz").fx == 5
    (folder / "steps.json").write_text(tx.Pipeline().median().to_json())
    assert (
        b"median"
        in command("explain", "--shape", "4,4", "--pipeline", folder / "steps.json").stdout
    )


def test_pipes_carry_every_byte():
    frames = bytes(range(256)) * 3 + b"\r\n\x1a\n" * 64
    steps = ("--raw", "16x16", "--format", "gray", "convert", "uint8")
    assert command("run", *steps, given=frames).stdout == frames


def test_threads_and_errors():
    large = np.tile(FRAME, (20, 20, 1))
    tx.set_threads(3)
    shared = tx.blur(large, sigma=2)
    tx.set_threads(1)
    assert np.array_equal(tx.blur(large, sigma=2), shared)
    tx.set_threads(0)
    with pytest.raises(ValueError, match=r"\[crop\]"):
        tx.crop(FRAME, width=99, height=1)
    with pytest.raises(tx.Error, match="cuda"):
        tx.median(FRAME, device="cuda:99")


def test_it_has_the_notices_of_what_it_bundles():
    noted = {file.parent.name for file in PACKAGE.glob("licenses/*/*") if file.stat().st_size}
    assert noted >= {"fmt", "highway", "jpeg", "nanobind", "spng", "tiff", "webp", "zip", "zlib"}
