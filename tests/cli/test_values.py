"""Flips, and the values that `--set` and `--layer` give."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

SHIFTS = np.float64([[[1, 0, 0], [0, 1, 0]], [[1, 0, 2], [0, 1, 1]]])


def test_flip(texloom, noise):
    batch = noise(2, 4, 6, 3)
    assert_array_equal(texloom.apply(batch, "flip", "--x", "--y"), batch[:, ::-1, ::-1])
    assert_array_equal(texloom.apply(batch, "flip", "--x", "convert", "int16"), batch[:, :, ::-1])
    for words in (["--x", "0,1"], ["--x", "@f", "--set", "f=0,1"]):
        assert_array_equal(texloom.apply(batch, "flip", *words), [batch[0], batch[1, :, ::-1]])


def test_a_matrix_for_each_image(texloom, noise, device):
    batch = noise(3, 6, 8, 3)
    np.save("m.npy", SHIFTS)
    words = ["warp", "@m", "--width", 4, "--height", 3, "--set", "m=m.npy", "--layer", "2,1"]
    result = texloom.apply(batch, *words, device=device)
    assert_array_equal(result, [batch[2, :3, :4], batch[1, 1:4, 2:6]])


def test_boxes_of_a_batch(texloom, noise):
    batch = noise(2, 6, 8, 3)
    words = ["--boxes", "0,0,2,2;3,1,5,3", "--layer", "1,0", "resize", "--width", 2, "--height", 2]
    assert_array_equal(texloom.apply(batch, *words), [batch[1, :2, :2], batch[0, 1:3, 3:5]])


def test_the_numbers_of_a_map(texloom, noise):
    batch = noise(2, 4, 6, 3)
    words = ["map", "c * k", "--k", "@gain"]
    assert_array_equal(texloom.apply(batch, *words, "--set", "gain=3"), batch * 3.0)
    assert_array_equal(texloom.apply(batch, *words, "--set", "gain=0,1"), [0 * batch[0], batch[1]])


@pytest.mark.parametrize("name", ["set", "layer"])
def test_an_expression_keeps_its_own_names(texloom, noise, name):
    frame = noise(4, 6)
    assert_array_equal(texloom.apply(frame, "map", f"c * {name}", f"--{name}", 2), frame * 2.0)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("warp @m", "'m'"),
        ("warp @m --set m", "NAME=VALUE"),
        ("warp @m --set n=1", "--set n names no parameter"),
        ("warp @m --set m=1,0;0,1", "(2, 2)"),
        ("warp @m --set m=m.npy --set m=m.npy", "given twice"),
        ("warp @m --set m=m.npy --layer 0,1", "got layer 1"),
        ("warp @m --set m=m.npy --layer 0,0.5", "whole numbers"),
        ("warp @2m", "'2m'"),
    ],
)
def test_refusals(texloom, noise, words, cause):
    np.save("in.npy", noise(4, 6))
    np.save("m.npy", SHIFTS)
    assert cause in texloom.refuses(2, "run", "-i", "in.npy", "-o", "out.npy", *words.split())
