"""The files that `texloom export` writes. tests/export runs the kernels in them."""

import json
from pathlib import Path

import numpy as np
import pytest

SHAPE = ["--shape", "48,64,4", "--format", "rgba8unorm"]
ENTRY_MARKS = {"cuda": "__global__", "opencl": "kernel", "metal": "kernel"}


def entries(manifest):
    return [launch["entry"] for launch in json.loads(manifest)["launches"]]


@pytest.mark.parametrize("language", ENTRY_MARKS)
def test_the_manifest_lies_beside_the_source(texloom, language):
    words = ["export", "--language", language, "--name", "twice", *SHAPE, "upsample"]
    printed = texloom(*words).stdout
    assert ENTRY_MARKS[language] in printed
    assert "twice(" in printed
    assert texloom.files() == {}

    assert texloom(*words, "-o", "k.txt").stdout == ""
    files = texloom.files()
    assert sorted(files) == ["k.txt", "k.txt.json"]
    assert files["k.txt"].decode() == printed
    assert entries(files["k.txt.json"]) == ["twice"]


def test_either_part_can_go_to_standard_output(texloom):
    words = ["export", "--language", "metal", "--form", "texture", *SHAPE, "median"]
    source = texloom(*words, "--manifest", "m.json").stdout
    manifest = texloom(*words, "-o", "k.metal", "--manifest", "-").stdout
    assert texloom.files() == {"k.metal": source.encode(), "m.json": manifest.encode()}
    assert "texture2d<" in source
    assert json.loads(manifest)["form"] == "texture"


def test_name_after_undistort_is_the_cameras(texloom, calibration):
    words = ["export", "--language", "cuda", "--name", "straighten", *SHAPE]
    words += ["undistort", "--camera", calibration(), "--name", "0"]
    assert entries(texloom(*words, "-o", "k.cu", "--manifest", "-").stdout) == ["straighten"]


@pytest.mark.parametrize(("step", "dtype"), [("fetch", np.int32), ("sample", np.float32)])
@pytest.mark.parametrize(("layout", "shape"), [("dhw", (4, 5, 6)), ("hw", (5, 6)), ("w", (6,))])
def test_without_points_there_is_one_for_each_texel(texloom, step, dtype, layout, shape):
    np.save("points.npy", np.zeros((*shape, len(shape)), dtype))
    words = ["export", "--language", "metal", "--layout", layout, "--shape", shape, step]
    assert texloom(*words).stdout == texloom(*words, "--points", "points.npy").stdout


@pytest.mark.parametrize("name", ["k.cu", "k.cu.json"])
def test_an_existing_file_needs_overwrite(texloom, name):
    Path(name).write_text("old")
    words = ["export", "--language", "cuda", *SHAPE, "median", "-o", "k.cu"]
    assert f"[{name}] the output exists; add --overwrite\n" in texloom.refuses(2, *words)
    texloom(*words, "--overwrite")
    assert "texloom" in Path(name).read_text()


@pytest.mark.parametrize(
    ("status", "words", "cause"),
    [
        (2, "median", "--language"),
        (2, "--language glsl median", "metal"),
        (2, "--language cuda --form image median", "texture or function"),
        (2, "--language metal --form texture median --size 7", "median"),
        (2, "--language cuda --name 2x median", "'2x'"),
        (2, "--language cuda -o k --manifest ./k median", "both the source and the manifest"),
        (2, "--language cuda -o in.npy --overwrite median", "never overwritten"),
        (2, "--language cuda -o prep --pipeline prep.json --overwrite", "never overwritten"),
        (2, "--language cuda -o . --overwrite median", "a file's name"),
        (2, "--language cuda -o none/ median", "a file's name"),
        (2, "--language cuda -o k.cu --manifest . --overwrite median", "a file's name"),
        (1, "--language cuda -o none/k.cu median", "No such file"),
        (1, "--language cuda -o none/k.cu --manifest m.json median", "No such file"),
    ],
)
def test_refusals(texloom, noise, status, words, cause):
    np.save("in.npy", noise(4, 6))
    Path("prep.json").write_text('{"version": 1, "steps": [{"step": "median"}]}')
    assert cause in texloom.refuses(status, "export", "-i", "in.npy", *words.split())
