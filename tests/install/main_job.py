"""Turns a flat frame into a tensor with an installed Texloom, and leaves inputs for its command."""

import numpy as np

import texloom as tx

assert "packages" in tx.__file__
tx.Camera(fx=50, fy=50, cx=31.5, cy=23.5, coefficients=(-0.2, 0, 0, 0), width=64, height=48).save(
    "camera.yaml"
)
frame = np.full((48, 64, 3), (0, 51, 255), np.uint8)
np.save("frame.npy", frame)

prep = (
    tx.Pipeline()
    .undistort(tx.Camera.load("camera.yaml"))
    .letterbox(width=32, height=32)
    .convert("rgb")
    .normalize(scale=1 / 255)
    .convert("float16")
    .layout("chw")
)
tensor = prep(tx.Texture(frame, format="bgr8"))
assert tensor.shape == (3, 32, 32)
assert (tensor[:, 16, 16] == np.float16([1, 0.2, 0])).all()
assert (tensor[:, 0, 0] == np.float16(114 / 255)).all()
