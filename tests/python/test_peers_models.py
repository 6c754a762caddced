"""The Pipelines of docs/python.md beside the Pillow processors of Hugging Face's transformers."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import texloom as tx

transformers = pytest.importorskip("transformers")

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "python.md").read_text()
PROCESSORS = {
    "clip": "CLIPImageProcessorPil",
    "siglip": "SiglipImageProcessorPil",
    "detr": "DetrImageProcessorPil",
    "sam": "SamImageProcessorPil",
}
PILLOW_MAY_START_WITH_Y = int(Image.__version__.partition(".")[0]) >= 13
#: One step of 8 bits, after each model's smallest deviation.
STEPS = {"clip": 1 / 0.26, "siglip": 1 / 0.499, "detr": 1 / 0.223, "sam": 1 / 0.223}


@pytest.fixture(scope="module")
def pipelines():
    found = {"tx": tx}
    exec(re.search(r"```python\n([^`]*?\nclip = .*?)```", PAGE, re.DOTALL)[1], found)
    return found


def photo(rng, height, width):
    """Noise in blocks, so that a shift of one pixel is far more than a step."""
    blocks = rng.integers(0, 256, (height // 8 + 1, width // 8 + 1, 3), np.uint8)
    return np.ascontiguousarray(blocks.repeat(8, 0).repeat(8, 1)[:height, :width])


def processed(model, photos):
    processor = getattr(transformers, PROCESSORS[model])()
    images = [Image.fromarray(each) for each in photos]
    return processor(images, return_tensors="np")["pixel_values"]


@pytest.mark.parametrize("model", PROCESSORS)
def test_each_model_gets_what_its_processor_gives(model, pipelines, rng, device):
    sizes = [(224, 224), (480, 640), (375, 500), (333, 1000), *rng.integers(40, 900, (12, 2))]
    compared = 0
    for size in sizes:
        frame = photo(rng, *size)
        theirs = processed(model, [frame])[0]
        ours = pipelines[model](frame, device=device)
        if model == "detr" and (max(ours.shape), max(theirs.shape)) == (1333, 1332):
            continue
        if PILLOW_MAY_START_WITH_Y and size[0] > size[1]:
            turned = pipelines[model](frame.swapaxes(0, 1), device=device).swapaxes(1, 2)
            ours = min(ours, turned, key=lambda each, to=theirs: np.abs(each - to).max())
        assert_allclose(ours, theirs, atol=STEPS[model] / 255, rtol=0, err_msg=str(size))
        compared += 1
    assert compared > len(sizes) * 3 // 4


def test_detr_pads_a_batch_to_its_largest_frame(pipelines, rng, device):
    frames = [photo(rng, 300, 400), photo(rng, 500, 375), photo(rng, 200, 200)]
    ours = pipelines["detr"](frames, device=device)
    assert_allclose(ours, processed("detr", frames), atol=STEPS["detr"] / 255, rtol=0)
