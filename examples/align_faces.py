"""Cuts upright faces of one size from a batch of frames, in one launch.

    python examples/align_faces.py [DEVICE]

A detector gives five landmarks for each face. Here the frames are drawn, with a spot on each one.
"""

from __future__ import annotations

import sys

import numpy as np
from numpy.typing import NDArray

import texloom as tx

SIDE = 112
# Where the eyes, the nose and the corners of the mouth belong.
TEMPLATE = np.array([[38, 52], [74, 52], [56, 72], [42, 92], [70, 92]], np.float64)

ALIGN = (
    tx.Pipeline()
    .warp(tx.Parameter("matrices"), width=SIDE, height=SIDE, antialias=True)
    .normalize(mean=127.5, std=127.5)
    .layout("chw")
)


def similarities(landmarks: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns the (n, 2, 3) turns, scales and shifts that best take the template to each face."""
    template, faces = TEMPLATE @ (1, 1j), landmarks @ (1, 1j)
    centred = template - template.mean()
    turn = faces @ centred.conj() / np.vdot(centred, centred)
    shift = faces.mean(axis=1) - turn * template.mean()
    columns = np.stack([turn, 1j * turn, shift], axis=1)
    return np.stack([columns.real, columns.imag], axis=1)


def draw(landmarks: NDArray[np.float64], frame_of_face: list[int]) -> NDArray[np.uint8]:
    frames = np.zeros((max(frame_of_face) + 1, 480, 640, 3), np.uint8)
    y, x = np.mgrid[:480, :640]
    for face, frame in zip(landmarks, frame_of_face, strict=True):
        for spot in face:
            frames[frame, np.hypot(x - spot[0], y - spot[1]) < 5] = 255
    return frames


def main() -> None:
    device = sys.argv[1] if len(sys.argv) > 1 else "auto"
    poses = np.array([[1.8 + 0.5j, 80 + 60j], [0.9 - 0.3j, 420 + 200j], [2.5j, 450 + 90j]])
    places = poses[:, :1] * (TEMPLATE @ (1, 1j)) + poses[:, 1:]
    landmarks, frame_of_face = np.stack([places.real, places.imag], axis=-1), [0, 0, 1]
    frames = draw(landmarks, frame_of_face)

    # The next frames may hold any number of faces.
    values = {"matrices": similarities(landmarks)}
    program = ALIGN.compile(
        frames, parameters=values, layer=frame_of_face, device=device, any_size=True
    )
    faces = program(frames, parameters=values, layer=frame_of_face)

    bound = program.bind(frames, parameters=values, layer=frame_of_face)
    aligned = bound.from_source_points(landmarks, image=np.arange(len(faces)))
    x, y = TEMPLATE.astype(int).T
    print(bound.explain())
    print(f"faces of shape {faces.shape}")
    print(f"the landmarks lie within {np.abs(aligned - TEMPLATE).max():.3f} px of the template")
    print(f"{(faces[:, 0, y, x] > 0.99).sum()} of {landmarks[..., 0].size} spots lie under it")


if __name__ == "__main__":
    main()
