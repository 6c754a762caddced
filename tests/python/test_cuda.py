"""Streams, allocators and graphs, with PyTorch and CuPy on a CUDA device."""

import gc
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import texloom as tx
from texloom import _devices

pytestmark = pytest.mark.skipif("cuda:0" not in tx.devices(), reason="there is no CUDA device")

TO_UNIT = tx.Pipeline().normalize(scale=1 / 255)
TWO_PASSES = tx.Pipeline().median().letterbox(width=96, height=96).normalize()
# About 50 ms of a 2 GHz clock.
LONG_WAIT = 100_000_000


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


def late_buffer(torch, cycles):
    """Returns zeros that become 255 after a wait on the current stream."""
    buffer = torch.zeros((64, 64), dtype=torch.uint8, device="cuda")
    torch.cuda.current_stream().synchronize()
    torch.cuda._sleep(cycles)
    return buffer.fill_(255)


def test_a_run_waits_for_the_stream_that_fills_its_source(torch):
    producer, consumer = torch.cuda.Stream(), torch.cuda.Stream()
    program = TO_UNIT.compile(late_buffer(torch, 0))
    program(late_buffer(torch, 0), stream=consumer)
    torch.cuda.synchronize()
    for _ in range(100):
        with torch.cuda.stream(producer):
            buffer = late_buffer(torch, LONG_WAIT)
            result = program(buffer, stream=consumer)
        assert not producer.query(), "the call blocked"
        with torch.cuda.stream(consumer):
            assert (result == 1).all()


def test_a_run_is_on_the_current_stream_and_waits_for_no_other(torch):
    current, unrelated = torch.cuda.Stream(), torch.cuda.Stream()
    with torch.cuda.stream(current):
        assert (TO_UNIT(late_buffer(torch, 0)) == 1).all()
    with torch.cuda.stream(unrelated):
        torch.cuda._sleep(20 * LONG_WAIT)
    with torch.cuda.stream(current):
        assert (TO_UNIT(late_buffer(torch, LONG_WAIT)) == 1).all()
    assert not unrelated.query()
    unrelated.synchronize()


def test_each_library_has_its_own_current_stream(torch, cupy):
    TO_UNIT(cupy.zeros((64, 64), cupy.uint8))
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        out = cupy.zeros((64, 64), cupy.float32)
        TO_UNIT(late_buffer(torch, LONG_WAIT), out=out)
        assert (out.get() == 1).all()


@pytest.mark.filterwarnings("error")
def test_a_stream_of_any_library_or_its_handle(torch, cupy):
    own = cupy.cuda.Stream(non_blocking=True)
    source = cupy.full((64, 64), 255, cupy.uint8)
    for stream in (own, own.ptr, torch.cuda.ExternalStream(own.ptr)):
        result = TO_UNIT(source, stream=stream)
        assert (result.get(stream=own) == 1).all()
    for default in (0, torch.cuda.default_stream(), cupy.cuda.Stream.null):
        assert (TO_UNIT(source, stream=default).get() == 1).all()
    with pytest.raises(TypeError, match="expected a CUDA stream or its handle, got str"):
        TO_UNIT(source, stream="main")


def test_results_and_scratch_come_from_torch(torch, frame):
    source = torch.tensor(frame, device="cuda")
    gc.collect()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    result = TWO_PASSES(source)
    assert torch.cuda.memory_allocated() == before + result.nbytes
    assert torch.cuda.max_memory_allocated() >= before + result.nbytes + frame.nbytes


def test_results_come_from_cupy(cupy, frame):
    source = cupy.asarray(frame)
    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        result = TWO_PASSES(source)
    assert pool.used_bytes() == result.nbytes


def disturb_memory(make):
    """Drops every cached Program, and overwrites whatever memory that has freed."""
    tx.clear_cache()
    gc.collect()
    return [make(np.full(size, 3, np.uint8)) for size in (512, 9216, 1 << 16, 1 << 22) * 4]


def test_a_torch_graph_outlives_the_program(torch, frame, camera):
    steps = tx.Pipeline().median().undistort(camera).resize(width=20, height=20, antialias=True)
    source = torch.zeros(frame.shape, dtype=torch.uint8, device="cuda")
    steps(source)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = steps(source)
    others = disturb_memory(lambda array: torch.tensor(array, device="cuda"))
    source.copy_(torch.tensor(frame))
    graph.replay()
    assert torch.equal(result, steps(source))
    assert all((other == 3).all() for other in others)


def test_a_cupy_graph_keeps_its_scratch(cupy, frame):
    source = cupy.zeros(frame.shape, cupy.uint8)
    program = TWO_PASSES.compile(source)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        cupy.cuda.Device().synchronize()
        out = program(source)
        stream.begin_capture()
        program(source, out=out)
        graph = stream.end_capture()
        others = disturb_memory(cupy.asarray)
        source.set(frame)
        graph.launch()
        assert (out == program(source)).all()
        assert all((other == 3).all() for other in others)


def test_host_arrays_are_copied_as_needed(torch, frame):
    expected = frame.astype(np.float32)
    on_device = torch.empty(frame.shape, device="cuda")
    tx.normalize(frame, out=on_device)
    np.testing.assert_array_equal(on_device.cpu(), expected)
    on_host = tx.normalize(torch.tensor(frame, device="cuda"), out=np.empty_like(expected))
    np.testing.assert_array_equal(on_host, expected)
    pinned = tx.normalize(torch.tensor(frame).pin_memory(), device=torch.device("cuda"))
    assert pinned.device.type == "cpu"
    np.testing.assert_array_equal(pinned, expected)


def test_device_arrays_are_not_moved_unasked(cupy):
    with pytest.raises(
        ValueError, match="a run on cpu needs arrays on the host, got one on cuda:0"
    ):
        TO_UNIT(cupy.zeros(4, cupy.uint8), device="cpu")
    assert TO_UNIT(b"\xff", device=cupy.cuda.Device()) == 1


def interface_of(array, **changes):
    """The same memory, behind `__cuda_array_interface__` alone."""
    stated = array.__cuda_array_interface__ | {"version": 3} | changes
    return SimpleNamespace(__cuda_array_interface__=stated, owner=array)


def test_an_array_with_only_the_cuda_array_interface(cupy, frame):
    source = interface_of(cupy.asarray(frame)[::-2, 3:9])
    expected = frame[::-2, 3:9] - 1.0
    result = tx.normalize(source, mean=1)
    np.testing.assert_array_equal(cupy.from_dlpack(result).get(), expected)
    np.testing.assert_array_equal(cupy.asarray(interface_of(result)).get(), expected)
    out = cupy.zeros((6, 24, 3), cupy.float32).swapaxes(0, 1)
    tx.normalize(result, scale=2, out=interface_of(out))
    np.testing.assert_array_equal(out.get(), 2 * expected)
    texel = tx.fetch(cupy.asarray(frame), interface_of(cupy.array([[5, 7]], cupy.int32)))
    np.testing.assert_array_equal(texel.get(), frame[7:8, 5])
    empty = interface_of(cupy.zeros((0, 4, 4, 3), cupy.uint8))
    assert TO_UNIT(empty).shape == (0, 4, 4, 3)


def test_the_read_only_flag_of_the_cuda_array_interface(cupy):
    memory = cupy.full(4, 255, cupy.float32)
    frozen = interface_of(memory, data=(memory.data.ptr, True))
    assert (cupy.from_dlpack(TO_UNIT(frozen)) == 1).all()
    with pytest.raises(ValueError, match="expected a writable array"):
        TO_UNIT(memory, out=frozen)
    assert (memory == 255).all()


def test_the_streams_of_the_cuda_array_interface(torch):
    producer, consumer = torch.cuda.Stream(), torch.cuda.Stream()
    out = torch.zeros((64, 64), device="cuda")
    TO_UNIT(late_buffer(torch, 0), out=out)
    for stream in (None, torch.cuda.Stream()):
        out.zero_()
        torch.cuda.synchronize()
        with torch.cuda.stream(producer):
            buffer = late_buffer(torch, 4 * LONG_WAIT)
        source = interface_of(buffer, stream=producer.cuda_stream)
        TO_UNIT(source, out=interface_of(out, stream=consumer.cuda_stream), stream=stream)
        assert not producer.query(), "the call blocked"
        with torch.cuda.stream(consumer):
            assert (out == 1).all()

    # The source's stream does not write it again before a run on another has read it.
    with torch.cuda.stream(consumer):
        out.zero_()
        torch.cuda._sleep(4 * LONG_WAIT)
        TO_UNIT(source, out=out)
    with torch.cuda.stream(producer):
        buffer.zero_()
    torch.cuda.synchronize()
    assert (out == 1).all()

    with torch.cuda.stream(producer):
        source = interface_of(late_buffer(torch, LONG_WAIT), stream=producer.cuda_stream)
    assert (torch.from_dlpack(TO_UNIT(source)) == 1).all()


def test_a_call_finishes_before_another_library_reads_out(torch):
    class Foreign:
        def __dlpack__(self, **options):
            return out.__dlpack__(**options)

        def __dlpack_device__(self):
            return out.__dlpack_device__()

    out = TO_UNIT(late_buffer(torch, 0)).zero_()
    TO_UNIT(late_buffer(torch, LONG_WAIT), out=Foreign())
    with torch.cuda.stream(torch.cuda.Stream()):
        assert (out == 1).all()


def test_nvrtc_comes_from_the_wheel_of_nvidia(tmp_path):
    folders = _devices.nvrtc_folders()
    if not folders:
        pytest.skip("the extra [cuda] is not installed")
    script = """
import texloom as tx
assert tx.normalize(b"\\x02", scale=3, device="cuda") == 6
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libnvrtc" in line})
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=Path(tx.__file__).parents[1],
        env=os.environ | {"TEXLOOM_CACHE_DIR": str(tmp_path)},
        text=True,
    )
    (used,) = {Path(library).parent for library in printed.split()}
    assert used in [folder.resolve() for folder in folders]


def test_jax_arrays_stay_on_their_device(frame, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    source = pytest.importorskip("jax.numpy").asarray(frame)
    result = tx.normalize(source, mean=1)
    assert (type(result), result.device) == (type(source), source.device)
    np.testing.assert_array_equal(result, frame - 1.0)


@pytest.mark.parametrize("any_size", [False, True])
def test_a_graph_replays_with_new_values(torch, camera, any_size):
    def draw():
        corners, axis = torch.rand((5, 2), device="cuda") * 20, torch.rand((3, 3)).double() / 10
        return {
            "boxes": torch.hstack([corners, corners + 25]),
            "layer": torch.randint(3, (5,), device="cuda"),
            "matrix": torch.eye(2, 3, device="cuda") + torch.rand((5, 2, 3), device="cuda") / 4,
            "turn": torch.linalg.matrix_exp(axis - axis.T).cuda(),
            "flip": torch.rand(5, device="cuda") < 0.5,
            "gain": torch.rand((5, 3), device="cuda"),
        }

    def arguments(values, names):
        lists = {name: values[name] for name in names if name in ("boxes", "layer")}
        return lists | {"parameters": {name: values[name] for name in names if name not in lists}}

    source = torch.randint(256, (3, 48, 64, 3), dtype=torch.uint8, device="cuda")
    last = tx.Pipeline().flip(x=tx.Parameter("flip")).map("c * k", k=tx.Parameter("gain"))
    patch = tx.Pipeline().resize(width=9, height=8, antialias=True)
    for steps, names in [
        (patch + last, ["boxes", "layer", "flip", "gain"]),
        (tx.Pipeline().warp(tx.Parameter("matrix")) + last, ["matrix", "layer", "flip", "gain"]),
        (tx.Pipeline().undistort(camera, rotation=tx.Parameter("turn")), ["turn"]),
    ]:
        values = draw()
        program = steps.compile(source, any_size=any_size, **arguments(values, names))
        out = program(source, **arguments(values, names))
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            program(source, out=out, **arguments(values, names))
        for name, value in draw().items():
            values[name].copy_(value)
        graph.replay()
        on_host = {name: value.cpu() for name, value in values.items()}
        expected = steps(source.cpu(), **arguments(on_host, names))
        np.testing.assert_allclose(out.cpu().float(), expected.float(), atol=1)
