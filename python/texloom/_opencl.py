"""The arrays, images and queues of pyopencl, which is never imported here."""

from __future__ import annotations

import functools
import sys
from typing import Any

from texloom import _core


def is_array(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("pyopencl.array"), "Array", ()))


def is_image(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("pyopencl"), "Image", ()))


@functools.cache
def _device_in(context: Any, hardware: Any) -> _core.Device:
    """One for all queues of a context, so that they share their Programs."""
    queue = sys.modules["pyopencl"].CommandQueue(context, hardware)
    return _core.opencl_device(queue.int_ptr)


def _hardware_of(array: Any) -> Any:
    queue = getattr(array, "queue", None)
    return array.context.devices[0] if queue is None else queue.device


def memory_of(array: Any) -> int:
    """An empty array has no buffer."""
    handle: int = 0 if array.base_data is None else array.base_data.int_ptr
    return handle


def share(array: Any) -> _core.Handle | None:
    device = _device_in(array.context, _hardware_of(array))
    if is_image(array):
        return _core.opencl_image(device, array.int_ptr)
    if not isinstance(array.base_data, sys.modules["pyopencl"].MemoryObjectHolder | None):
        raise TypeError(
            "[texture] expected a pyopencl array in a buffer, got shared virtual memory"
        )
    dtype = array.dtype
    is_number = dtype.kind in "biuf" or dtype.name == "bfloat16"
    if not is_number or dtype.itemsize > 8 or not dtype.isnative:
        return None
    if any(step % dtype.itemsize for step in array.strides):
        return None
    strides = [step // dtype.itemsize for step in array.strides]
    return _core.opencl_buffer(
        device, memory_of(array), array.offset, dtype.name, array.shape, strides
    )


def own_queue(array: Any) -> int:
    """Returns the queue on which an array is ready, or 0 if it names none."""
    if is_image(array):
        return 0
    if array.queue is None:
        array.finish()
        return 0
    if array.events:
        sys.modules["pyopencl"].enqueue_barrier(array.queue, wait_for=array.events)
    return queue_handle(array.queue, array)


def queue_handle(queue: Any, array: Any) -> int:
    cl = sys.modules["pyopencl"]
    if not isinstance(queue, cl.CommandQueue):
        raise TypeError(f"[stream] expected a pyopencl.CommandQueue, got {type(queue).__name__}")
    if queue.context != array.context or queue.device != _hardware_of(array):
        raise ValueError("[stream] expected a queue of the arrays' context and device, got another")
    if queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE:
        raise ValueError("[stream] expected an in-order queue, got one that runs out of order")
    handle: int = queue.int_ptr
    return handle


def allocate_like(array: Any, shape: tuple[int, ...], dtype: str) -> Any:
    where = array.context if array.queue is None else array.queue
    return sys.modules["pyopencl.array"].Array(where, shape, dtype, allocator=array.allocator)
