"""The arrays and images of pyopencl, and CuPy's CUDA arrays."""

import subprocess
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest
from numpy.testing import assert_array_equal

import texloom as tx

EXAMPLES = Path(tx.__file__).parents[2] / "examples"
RGBA, R = cl.channel_order.RGBA, cl.channel_order.R
BYTES = cl.channel_type.UNSIGNED_INT8


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


def image_of(queue, texels, order=RGBA, numbers=BYTES, flags=cl.mem_flags.READ_WRITE, **options):
    lengths = texels.shape if order in (R, cl.channel_order.A) else texels.shape[:-1]
    return cl.create_image(
        queue.context,
        flags | cl.mem_flags.COPY_HOST_PTR,
        cl.ImageFormat(order, numbers),
        lengths[::-1],
        hostbuf=texels,
        **options,
    )


def read(queue, image, like):
    texels = np.empty_like(like)
    region = (image.width, image.height, max(image.depth, image.array_size, 1))
    cl.enqueue_copy(queue, texels, image, origin=(0, 0, 0), region=region)
    return texels


@pytest.fixture
def texels(rng):
    return rng.integers(0, 256, (9, 14, 4), np.uint8)


def test_an_image_is_a_source_and_a_target(queue, texels):
    expected = tx.median(texels)
    source, target = image_of(queue, texels), image_of(queue, np.zeros_like(texels))
    assert tx.median(source, out=target, stream=queue) is target
    assert_array_equal(read(queue, target, texels), expected)
    assert_array_equal(tx.median(source, out=np.empty_like(texels), stream=queue), expected)
    tx.flip(texels, y=True, out=target, stream=queue)
    assert_array_equal(read(queue, target, texels), texels[::-1])


def test_an_image_states_its_format(queue, texels):
    bgra = image_of(queue, texels, cl.channel_order.BGRA, cl.channel_type.UNORM_INT8)
    assert repr(tx.Texture(bgra)) == "<Texture bgra8unorm hwc (9, 14, 4)>"
    colours = tx.Texture(bgra, "bgr8")
    out = cl.array.empty(queue, (9, 14, 3), np.uint8)
    assert_array_equal(tx.convert(colours, "rgb", out=out).get(), texels[..., 2::-1])
    with pytest.raises(ValueError, match=r"compiled for rgba8 hwc .* got bgra8unorm"):
        tx.convert(tx.Texture(texels, "bgra8"), "rgba", out=bgra, stream=queue)


@pytest.mark.parametrize(("is_array", "layout"), [(True, "nhw"), (False, "dhw")])
def test_arrays_of_images_and_volumes(queue, rng, is_array, layout):
    texels = rng.random((3, 5, 6), np.float32)
    image = image_of(queue, texels, R, cl.channel_type.FLOAT, is_array=is_array)
    expected = tx.upsample(tx.Texture(texels, layout=layout))
    assert tx.Texture(image).layout == layout
    assert_array_equal(tx.upsample(image, out=np.empty_like(expected), stream=queue), expected)


def test_slices_and_yuv_planes(queue, rng):
    slices = rng.integers(0, 256, (2, 4, 6, 4), np.uint8)
    features = {"layout": "slices4", "channels": 5}
    expected = tx.upsample(tx.Texture(slices, **features))
    target = image_of(queue, np.ones_like(expected), is_array=True)
    source = tx.Texture(image_of(queue, slices, is_array=True), **features)
    tx.upsample(source, out=tx.Texture(target, **features), stream=queue)
    assert_array_equal(read(queue, target, expected), expected)

    planes = tuple(rng.integers(0, 256, shape, np.uint8) for shape in ((4, 6), (2, 3), (2, 3)))
    images = tuple(image_of(queue, plane, R) for plane in planes)
    expected = tx.convert(tx.Texture(planes, "i420", matrix="bt709"), "rgb8")
    frame = tx.Texture(images, "i420", matrix="bt709")
    got = tx.convert(frame, "rgb8", out=np.empty_like(expected), stream=queue)
    assert np.abs(np.int16(got) - expected).max() <= 1


@pytest.mark.parametrize(
    "options",
    [
        {"order": cl.channel_order.A},
        {"order": R, "flags": cl.mem_flags.WRITE_ONLY},
        {"order": R, "numbers": cl.channel_type.SNORM_INT8},
    ],
)
def test_an_image_that_kernels_cannot_read_exactly(queue, options):
    codes = np.arange(256, dtype=np.uint8).reshape(16, 16)
    source = image_of(queue, codes, **options)
    out = np.empty((16, 16), np.int8 if "numbers" in options else np.uint8)
    assert_array_equal(
        tx.flip(source, x=True, out=out, stream=queue).view(np.uint8), codes[:, ::-1]
    )


def test_an_array_stays_on_its_queue(queue, texels):
    array = cl.array.to_device(queue, texels)
    result = tx.upsample((array + 1)[2:, ::2])
    assert result.queue == queue
    assert_array_equal(result.get(), tx.upsample((texels + 1)[2:, ::2]))

    program = tx.Pipeline().fetch().compile(array, points=[[1, 2]])
    other = cl.CommandQueue(queue.context)
    points = cl.array.to_device(other, np.array([[3, 4]]))
    assert_array_equal(program(array, points=points, stream=other).get(), texels[4:5, 3])
    assert_array_equal(program(tx.Texture(array).prepare(), points=points).get(), texels[4:5, 3])


def test_what_is_refused(queue, texels):
    image, out = image_of(queue, texels), np.empty_like(texels)
    elsewhere = cl.CommandQueue(cl.Context([queue.device]))
    read_only = image_of(queue, texels, flags=cl.mem_flags.READ_ONLY)
    line = cl.create_image(queue.context, 0, cl.ImageFormat(R, BYTES), (8,))
    for words, options in {
        "needs out=": {"stream": queue},
        "needs its queue as stream=": {"out": out},
        "queue of the arrays' context": {"out": out, "stream": elsewhere},
        "one context": {"out": image_of(elsewhere, texels), "stream": elsewhere},
        "CL_MEM_READ_ONLY": {"out": read_only, "stream": queue},
        "a 1D image": {"out": line, "stream": queue},
        "overlaps": {"out": image, "stream": queue},
    }.items():
        with pytest.raises(ValueError, match=words):
            tx.median(image, **options)
    with pytest.raises(TypeError, match=r"pyopencl\.CommandQueue"):
        tx.median(image, out=out, stream=0)
    with pytest.raises(ValueError, match="channels must be"):
        tx.Texture(image, layout="slices4", channels=5)
    with pytest.raises(ValueError, match="names its queue"):
        tx.Texture(image).prepare()


@pytest.fixture
def cupy():
    if "cuda:0" not in tx.devices():
        pytest.skip("there is no CUDA device")
    return pytest.importorskip("cupy")


def cuda_array_of(cupy, texels, flags):
    height, width, _ = texels.shape
    texel = cupy.cuda.texture.ChannelFormatDescriptor(8, 8, 8, 8, 1)
    array = cupy.cuda.texture.CUDAarray(texel, width, height, flags=flags)
    array.copy_from(texels.reshape(height, -1))
    return array


@pytest.mark.parametrize("flags", [0, 2], ids=["plain", "surface"])
def test_a_cuda_array_in_a_graph(cupy, texels, flags):
    source, target = (cuda_array_of(cupy, np.zeros_like(texels), flags) for _ in range(2))
    program = tx.Pipeline().median().compile(source)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        program(source, out=target)
        stream.begin_capture()
        program(source, out=target)
        graph = stream.end_capture()
        stream.synchronize()
        source.copy_from(texels.reshape(9, -1))
        cupy.cuda.runtime.deviceSynchronize()
        graph.launch()
        stream.synchronize()
    got = np.empty_like(texels)
    target.copy_to(got.reshape(9, -1))
    assert_array_equal(got, tx.median(texels))


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("opencl_read_table", "1000000307 1000000999 -1\n1000000321 1000000999 -1\n"),
        ("cuda_median", "before: 0 to 255\nafter: 200 to 200\n"),
        ("cuda_undistort", "spot: 43 35\npinhole: 43 35\n"),
    ],
)
def test_the_recipes(name, printed):
    program = EXAMPLES / f"recipe_{name}"
    if name.startswith("cuda") and not ("cuda:0" in tx.devices() and program.exists()):
        pytest.skip("it needs a CUDA device and toolkit")
    assert subprocess.check_output([program], text=True) == printed
