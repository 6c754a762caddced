"""The benchmark and the examples, run as a user runs them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import texloom as tx

ROOT = Path(__file__).resolve().parents[2]


def run(script, *arguments):
    done = subprocess.run(
        [sys.executable, ROOT / script, *arguments],
        env=os.environ | {"PYTHONPATH": str(Path(tx.__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_benchmark_saves_what_the_report_shows(tmp_path):
    results, chart = tmp_path / "results.json", tmp_path / "chart.png"
    rows = ["undistort_gray8", "median3_uint8", "sweep/shrink/tuned", "sweep/shrink/small"]
    options = ["--devices", "cpu", "--peers", "opencv", "--seconds", "0", "--json", results]
    run("bench/run.py", "--rows", *rows, *options)
    saved = json.loads(results.read_text())["rows"]
    assert [row["row"] for row in saved] == rows
    assert all(row["speedup"] and not row["failed_peers"] for row in saved)

    tables = run("bench/report.py", results, "--chart", chart)
    assert "| `median3_uint8` |" in tables
    assert "| small |" in tables
    assert chart.read_bytes().startswith(b"\x89PNG")


def test_a_pretrained_network_agrees_with_its_own_preprocessing(data):
    pytest.importorskip("timm")
    photos = ["frames/fisheye_colour/front.png", "frames/chessboard/left01.jpg"]
    printed = run("examples/resnet18.py", *(data / name for name in photos))
    assert "Texloom and Pillow agree" in printed


def test_faces_are_aligned_in_one_pass(device):
    printed = run("examples/align_faces.py", device)
    assert re.findall(r"^pass \d+", printed, re.MULTILINE) == ["pass 0"]
    assert "within 0.000 px" in printed
    assert "15 of 15 spots" in printed


def test_images_and_masks_are_augmented_in_one_pass_each(device):
    printed = run("examples/augment.py", device)
    assert re.findall(r"^pass \d+", printed, re.MULTILINE) == ["pass 0"] * 2
    assert printed.count("(8, 3, 224, 224) and (8, 224, 224), of which 100% agree") == 3
