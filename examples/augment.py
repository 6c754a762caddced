"""Augments a training batch and its label masks, with one launch for each.

    python examples/augment.py [DEVICE]

Every sample has its own random crop, flip and colour gains. With tensors of PyTorch on a GPU, those
values may lie there too.
"""

from __future__ import annotations

import sys

import numpy as np
from numpy.typing import NDArray

import texloom as tx

SIDE = 224
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

IMAGES = (
    tx.Pipeline()
    .resize(width=SIDE, height=SIDE, antialias=True)
    .flip(x=tx.Parameter("flips"))
    .map("min(c * gain, 255)", gain=tx.Parameter("gains"))
    .normalize(scale=1 / 255, mean=MEAN, std=STD)
    .layout("chw")
)
# Class numbers are never blended.
MASKS = (
    tx.Pipeline().resize(width=SIDE, height=SIDE, filter="nearest").flip(x=tx.Parameter("flips"))
)


def random_crops(
    rng: np.random.Generator, count: int, width: int, height: int
) -> NDArray[np.float32]:
    """Returns boxes of 8% to 100% of the area, whose sides are within 4:3 of each other."""
    areas = rng.uniform(0.08, 1, count) * width * height
    ratios = np.exp(rng.uniform(np.log(3 / 4), np.log(4 / 3), count))
    sizes = np.minimum(np.sqrt(np.column_stack([areas * ratios, areas / ratios])), (width, height))
    corners = rng.uniform(0, (width, height) - sizes)
    return np.hstack([corners, corners + sizes]).astype(np.float32)


def main() -> None:
    device = sys.argv[1] if len(sys.argv) > 1 else "auto"
    rng = np.random.default_rng(0)
    count, height, width = 8, 360, 480
    # Blocks of two classes, of which class 1 is bright.
    blocks = rng.integers(0, 2, (count, height // 60, width // 60), np.uint8)
    masks = tx.Texture(blocks.repeat(60, axis=1).repeat(60, axis=2), layout="nhw")
    images = np.repeat(200 * masks.array[..., None], 3, axis=-1)

    for step in range(3):
        boxes = random_crops(rng, count, width, height)
        flips = {"flips": rng.random(count) < 0.5}
        values = flips | {"gains": rng.uniform(0.8, 1.2, (count, 3))}
        inputs = IMAGES(images, boxes=boxes, parameters=values, device=device)
        labels = MASKS(masks, boxes=boxes, parameters=flips, device=device)
        agree = np.mean((inputs[:, 0] > -0.4) == labels)
        print(f"step {step}: {inputs.shape} and {labels.shape}, of which {agree:.0%} agree")

    print(IMAGES.compile(images, boxes=boxes, parameters=values, device=device).explain())
    print(MASKS.compile(masks, boxes=boxes, parameters=flips, device=device).explain())


if __name__ == "__main__":
    main()
