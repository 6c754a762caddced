"""Threads, forked workers and the cache of Programs."""

import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import texloom as tx

# Large enough to be shared among the pool's threads.
LARGE = np.random.default_rng(0).integers(0, 256, (600, 800, 3), np.uint8)
TWO_PASSES = tx.Pipeline().median().letterbox(width=320, height=320).normalize()

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture(autouse=True)
def defaults():
    tx.clear_cache()
    yield
    tx.set_threads(0)


def test_many_threads_call_one_program(device, rng):
    frames = rng.integers(0, 256, (24, 60, 80, 3), np.uint8)
    program = TWO_PASSES.compile(frames[0], device=device)
    expected = [program(frame) for frame in frames]
    with ThreadPoolExecutor(6) as pool:
        np.testing.assert_array_equal(list(pool.map(program, frames)), expected)


def test_threads_share_the_cache_while_it_evicts():
    def work(length):
        return tx.normalize(np.ones(length, np.uint8), scale=2).sum()

    lengths = list(range(1, 300)) * 2
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, lengths)) == [2 * length for length in lengths]


def test_other_threads_run_during_a_call():
    program = TWO_PASSES.compile(LARGE)
    out = program(LARGE)
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    # Now only a call that gives up the GIL lets the other thread in.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(program(LARGE, out=out) is out and ran for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_thread_count_changes_no_bit():
    default = tx.threads()
    expected = TWO_PASSES(LARGE)
    tx.set_threads(1)
    assert tx.threads() == 1
    np.testing.assert_array_equal(TWO_PASSES(LARGE), expected)
    tx.set_threads(0)
    assert tx.threads() == default


def test_forked_workers_run_while_the_parent_does():
    expected = TWO_PASSES(LARGE)
    done = threading.Event()

    def keep_busy():
        while not done.is_set():
            TWO_PASSES(LARGE)

    busy = threading.Thread(target=keep_busy)
    busy.start()
    try:
        with multiprocessing.get_context("fork").Pool(3, maxtasksperchild=1) as pool:
            results = pool.map_async(TWO_PASSES, [LARGE] * 6, 1).get(timeout=120)
    finally:
        done.set()
        busy.join()
    np.testing.assert_array_equal(results, [expected] * 6)


def test_data_loader_workers(torch):
    program = TWO_PASSES.compile(LARGE)
    expected = program(torch.from_numpy(LARGE))
    loader = torch.utils.data.DataLoader(
        [torch.from_numpy(LARGE)] * 4,
        batch_size=None,
        collate_fn=program,
        num_workers=2,
        multiprocessing_context="fork",
        timeout=120,
    )
    assert [torch.equal(each, expected) for each in loader] == [True] * 4


def test_a_loop_compiles_once(frame, camera):
    tx.clear_cache()
    before = tx.cache_info().misses
    for top in range(5):
        TWO_PASSES(frame[top : top + 20])
        tx.undistort(frame.copy(), camera)
    assert tx.cache_info().misses == before + 2


def test_the_cache_tells_calls_apart(frame):
    as_rgb, as_bgr = (tx.Texture(frame, format=name) for name in ("rgb8", "bgr8"))
    assert (tx.convert(as_rgb, "rgb") == tx.convert(as_bgr, "rgb")[..., ::-1]).all()
    assert (tx.normalize(frame, mean=1) == tx.normalize(frame, mean=2) + 1).all()
    assert tx.normalize([frame]).shape == (1, *tx.normalize(frame).shape)


def test_one_off_calls_evict_no_program_that_is_in_use(frame):
    tx.clear_cache()
    for _ in range(2):
        tx.median(frame)
    before = tx.cache_info().misses
    for mean in range(200):
        tx.normalize(frame, mean=mean)
    tx.median(frame)
    assert tx.cache_info().programs == 128
    assert tx.cache_info().misses == before + 200
    tx.clear_cache()
    assert tx.cache_info()[:2] == (0, 0)


def test_a_new_loop_finds_room_in_a_full_cache(frame):
    for mean in range(200):
        for _ in range(2):
            tx.normalize(frame, mean=mean)
    before = tx.cache_info().misses
    for std in [2, 3, 4] * 5:
        tx.normalize(frame, std=std)
    assert tx.cache_info().misses == before + 3


def test_the_cache_keeps_a_bounded_number_of_bytes(frame):
    points = np.zeros((1500, 1500, 2))
    for shift in range(9):
        points[0, 0] = shift
        steps = tx.Pipeline().remap(points, filter="nearest")
        assert steps(frame[..., 0])[0, 0] == frame[shift, shift, 0]
    assert points.nbytes <= tx.cache_info().bytes <= 256 << 20
    assert tx.cache_info().programs < 9
