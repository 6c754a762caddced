"""Chunked results against those in memory, on a local cluster of two workers."""

import os
import re
import subprocess
import sys
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
import xarray
import zarr
from dask.distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import texloom as tx
from texloom.dask import apply

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs" / "dask.md").read_text()
P = tx.Pipeline()
BORDERS = ["clamp", "constant", "repeat", "mirror", "mirror101"]
FLAT = tx.Texture(np.arange(20 * 22, dtype=np.uint16).reshape(20, 22))
CLUSTER = {
    "n_workers": 2,
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "dashboard_address": None,
    "set_as_default": False,
}


@pytest.fixture(scope="module")
def client():
    with Client(**CLUSTER) as client:
        yield client


def both(pipeline, array, chunks, scheduler="sync", **meaning):
    """The chunked result and the one in memory."""
    lazy = apply(pipeline, da.from_array(array, chunks), **meaning)
    expected = pipeline(tx.Texture(array, **meaning))
    result = lazy.compute(scheduler=scheduler)
    assert (lazy.shape, lazy.dtype) == (result.shape, result.dtype)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert lazy.npartitions > 1
    return result, expected


@pytest.mark.parametrize(
    "pipeline",
    [
        P.normalize(mean=3, std=2).convert("float16"),
        P.median(size=5).map("c + x + 100 * y + z * gain", gain=0.5),
        P.median(width=4, depth=3, ignore=0).upsample().median(border="mirror101"),
        P.map("c, x, z").median(size=3, border="repeat").layout("cdhw"),
        P.resize(scale=0.5, filter="nearest"),
        P.minimum(size=5, footprint="disk").percentile(30, footprint=np.tri(2, 4)),
        P.keep("raw").minimum(size=4).maximum(size=4, border="repeat").map("raw - c"),
        P.map("c / 4").keep("part").downsample().upsample().keep("up").map("part - up"),
        P.map("c - dark", dark=FLAT).median().map("c * dark", dark=FLAT),
        P.downsample(factors=(4, 3, 5), reduce="mode").upsample(factors=(1, 2, 3)),
        P.median().crop(width=15, height=9, depth=7, z=4).map("x + y + z").crop(width=8, height=8),
        P.crop(width=9, height=12, x=8, anchor="floor").convert(">f8"),
    ],
    ids=repr,
)
def test_the_same_bits_on_a_cluster(client, rng, pipeline):
    volume = rng.integers(0, 65536, (12, 20, 22), np.uint16)
    assert_array_equal(*both(pipeline, volume, (5, 9, 11), client, layout="dhw"))


def test_random_medians(rng):
    for _ in range(12):
        volume = rng.integers(0, 256, rng.integers(9, 14, 3), np.uint8)
        window = dict(
            zip(["width", "height", "depth"], rng.integers(1, 12, 3).tolist(), strict=True)
        )
        border = str(rng.choice(BORDERS))
        pipeline = P.median(**window | {"depth": min(window["depth"], 5)}, border=border)
        assert_array_equal(*both(pipeline, volume, rng.integers(3, 7, 3).tolist(), layout="dhw"))


@pytest.mark.parametrize("border", BORDERS)
def test_sums(rng, border):
    volume = rng.random((9, 30, 33), np.float32)
    pipeline = P.blur(sigma=(2, 0.7, 0), border=border).blur(size=4, border=border)
    pipeline = pipeline.correlate(rng.random((2, 5)), border=border).crop(width=30, height=21)
    assert_allclose(*both(pipeline, volume, (4, 7, 11), layout="dhw"), atol=1e-5)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("filter", ["linear", "cubic", "spline"])
@pytest.mark.parametrize("shape", [(70, 90), (11, 50, 60)])
def test_warps(rng, shape, filter, border):
    rank = len(shape)
    matrix = np.eye(rank + 1) + rng.normal(size=(rank + 1, rank + 1)) * 0.3
    matrix[:, -1], matrix[-1, :-1] = [*rng.normal(size=rank) * 20, 1], rng.random(rank) / 1000
    pipeline = P.warp(matrix, width=100, height=40, filter=filter, border=border, fill=3)
    image = rng.random(shape, np.float32)
    assert_allclose(*both(pipeline, image, 17, layout="dhw"[-rank:]), atol=3e-4)


class Watched:
    """An array of zeros that counts the samples that are read."""

    shape, ndim, dtype, read = (1024, 2048, 2048), 3, np.dtype(np.uint16), 0

    def __getitem__(self, slices):
        part = np.broadcast_to(np.uint16(0), self.shape)[slices]
        Watched.read += part.size
        return part.copy()


def test_a_part_of_a_deskewed_volume_reads_only_the_chunks_under_it():
    Watched.read = 0
    deskew = P.warp([[1, 0, -2, 0], [0, 1, 0, 0], [0, 0, 1, 0]], width=4094)
    pipeline = deskew.crop(x=1400, y=140, z=520, width=8, height=8, depth=8)
    result = apply(pipeline, da.from_array(Watched(), 128, name=False), layout="dhw")
    assert result.compute(scheduler="sync").shape == (8, 8, 8)
    assert Watched.read == 128**3


@pytest.mark.parametrize("halve", [P.downsample(), P.resize(scale=0.5)], ids=repr)
def test_halving_adds_one_task_for_each_chunk(halve):
    volume = da.zeros((64, 64, 64), dtype=np.uint8, chunks=16)
    assert len(apply(halve, volume, layout="dhw").dask) == 2 * len(volume.dask)


def test_the_axes_of_zarr_and_xarray_say_the_layout(rng):
    volume = rng.integers(0, 256, (6, 8, 4), np.uint8)
    expected = P.median()(tx.Texture(volume, layout="dhw"))
    stored = zarr.create_array({}, data=volume, chunks=(3, 4, 4), dimension_names=("z", "y", "x"))
    labelled = xarray.DataArray(volume, dims=("Z", "Y", "X"))
    for array in stored, labelled, labelled.chunk(4):
        assert_array_equal(apply(P.median(), array).compute(scheduler="sync"), expected)
    assert apply(P.median(), stored).chunksize == stored.chunks


@pytest.mark.parametrize("filter", ["nearest", "linear", "cubic", "lanczos3", "area", "spline"])
@pytest.mark.parametrize("align", ["center", "origin", "corners"])
@pytest.mark.parametrize(("height", "width"), [(20, 96), (150, 16), (31, 47)])
def test_resizes(rng, filter, align, height, width):
    image = rng.random((60, 64), np.float32)
    antialias = filter in ("linear", "lanczos3") and align == "center"
    pipeline = P.resize(width=width, height=height, filter=filter, align=align, antialias=antialias)
    with dask.config.set({"array.chunk-size": "4KiB"}):
        assert_allclose(*both(pipeline, image, 24), atol=1e-5)


@pytest.mark.parametrize(
    ("pipeline", "tolerance"),
    [
        (P.resize(scale=0.5, antialias=True), 1),
        (P.resize(scale=0.5, filter="cubic").normalize(), 0.25),
        (P.median().resize(scale=0.7, filter="area").median(), 1),
    ],
    ids=repr,
)
def test_odd_lengths_still_give_small_blocks(client, rng, pipeline, tolerance):
    volume = rng.integers(0, 256, (23, 29, 31), np.uint8)
    with dask.config.set({"array.chunk-size": "16KiB"}):
        result, expected = both(pipeline, volume, 16, client, layout="dhw")
    assert_allclose(np.float64(result), expected, atol=tolerance)
    assert abs(np.mean(np.float64(result) - expected)) < 0.02


@pytest.mark.parametrize(("like", "tolerance"), [("pillow", 0), ("opencv", 1)])
def test_like(rng, like, tolerance):
    image = rng.integers(0, 256, (60, 64, 3), np.uint8)
    pipeline = P.resize(width=32, height=25, like=like).normalize()
    with dask.config.set({"array.chunk-size": "8KiB"}):
        assert_allclose(*both(pipeline, image, (20, 20, 1)), atol=tolerance)


def test_batches_channels_and_formats(rng):
    frames = rng.integers(0, 256, (5, 12, 14, 3), np.uint8)
    pipeline = P.median().convert("gray").layout("hw")
    assert_array_equal(*both(pipeline, frames, (2, 6, 7, 1), format="bgr8"))


def test_one_corner_of_a_terabyte_reads_only_its_neighbours():
    volume = da.full((2**14, 2**13, 2**13), 7, dtype=np.uint8, chunks=2048)
    result = apply(P.median().resize(scale=0.5), volume, layout="dhw")
    assert result.shape == (2**13, 2**12, 2**12)
    whole, corner = (len(dask.optimize(part)[0].dask) for part in (result, result[:2, :2, :2]))
    assert corner < whole / 4


def test_a_volume_larger_than_the_workers_memory():
    """Each block is flat, but for hot voxels that the median removes."""

    def scan(block_id=None):
        block = np.full((32, 512, 512), block_id[0], np.uint8)
        block[:, ::7, ::5] = 255
        return block

    volume = da.map_blocks(
        scan, chunks=((32,) * 160, (512,), (512,)), meta=np.empty((0,) * 3, "u1")
    )
    result = apply(P.median(border="mirror101"), volume, layout="dhw")
    # A worker over its limit is then killed, where a paused one might wait for ever.
    never_pause = dask.config.set({"distributed.worker.memory.pause": False})
    with never_pause, Client(**CLUSTER, memory_limit=volume.nbytes // 3) as small:
        lowest, highest = dask.compute(result.min((1, 2)), result.max((1, 2)), scheduler=small)
    assert_array_equal([lowest, highest], [np.arange(len(volume)) // 32] * 2)


@pytest.mark.parametrize(
    ("pipeline", "name"),
    [
        (P.letterbox(width=2, height=2), "letterbox"),
        (P.warp([[1, 0, 0], [0, 1, 0]]).resize(scale=2), "composes with a warp"),
        (P.warp([[1, 0, 0], [0, 1, 0], [-0.3, 0, 1]]), "horizon crosses its result"),
        (P.undistort(tx.Camera(fx=9, fy=9, cx=4, cy=4)), "undistort"),
        (P.sample(), "sample"),
        (P.layout("slices4"), "slices4"),
        (P.convert("bfloat16"), "bfloat16"),
    ],
)
def test_what_cannot_be_chunked_is_refused_by_name(pipeline, name):
    with pytest.raises(ValueError, match=rf"\[dask\].*{name} cannot run in chunks"):
        apply(pipeline, da.zeros((8, 8, 4), dtype=np.uint8, chunks=4))


def test_a_long_row_with_no_cells_is_refused():
    row = da.zeros(10**5 + 1, dtype=np.float32, chunks=10**4)
    small = dask.config.set({"array.chunk-size": "64KiB"})
    with small, pytest.raises(ValueError, match="resize needs the whole"):
        apply(P.resize(width=1000), row)


def example(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_volume_example(client, rng, tmp_path):
    volume = rng.integers(0, 256, (24, 16, 20), np.uint8)
    da.to_npy_stack(tmp_path / "scan", da.from_array(volume, 6))
    code = re.sub(r'"(scan|small)"', rf'"{tmp_path}/\1"', example("python"))
    names = {}
    with client.as_current():
        exec(code, names)
    expected = names["clean"](tx.Texture(volume, layout="dhw"))
    assert_allclose(np.float32(da.from_npy_stack(tmp_path / "small")), expected, atol=1)


def test_the_folder_example(client, rng, tmp_path):
    pipeline = P.letterbox(width=8, height=8).normalize(scale=1 / 255).layout("chw")
    (tmp_path / "prep.json").write_text(pipeline.to_json())
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "frames").mkdir()
    frames = rng.integers(0, 256, (6, 10, 12, 3), np.uint8)
    for i, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / "frames" / f"{i}.png")
    (tmp_path / "frames" / "bad.png").write_text("not a PNG")
    settings = {
        "PYTHONPATH": str(Path(tx.__file__).parents[1]),
        "SCHEDULER": client.scheduler.address,
    }
    result = subprocess.run(
        ["sh", "-c", example("sh").replace("python", '"$0"', 1), sys.executable],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (result.returncode, result.stdout) == (1, "6 written, 1 failed\n"), result.stderr
    assert "bad.png" in result.stderr
    for i, frame in enumerate(frames):
        assert_array_equal(np.load(tmp_path / "out" / f"{i}.png.npy"), pipeline(frame))
