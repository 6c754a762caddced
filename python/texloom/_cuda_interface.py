"""`__cuda_array_interface__`, to and from DLPack."""

from __future__ import annotations

import ctypes
import functools
import sys
from typing import Any

import numpy as np

from texloom import _core

_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9


@functools.cache
def _pointer_attribute() -> Any:
    try:
        function = ctypes.CDLL(_DRIVER).cuPointerGetAttribute
    except OSError as error:
        raise _core.Error(f"[texture] got an array on CUDA, but no driver: {error}") from None
    function.argtypes = (ctypes.POINTER(ctypes.c_int), ctypes.c_int, ctypes.c_uint64)
    return function


def _device_of(address: int) -> int:
    """The interface does not name it. An empty array has no address."""
    index = ctypes.c_int(0)
    if address and (
        code := _pointer_attribute()(index, _POINTER_ATTRIBUTE_DEVICE_ORDINAL, address)
    ):
        raise ValueError(f"[texture] expected CUDA memory at {address:#x}, got CUDA error {code}")
    return index.value


def to_dlpack(array: Any) -> Any:
    """Returns a DLPack array that keeps this one alive."""
    stated = array.__cuda_array_interface__
    dtype, strides, address = np.dtype(stated["typestr"]), stated.get("strides"), stated["data"][0]
    if stated.get("mask") is not None:
        raise TypeError("[texture] expected an array without a mask, got a masked one on CUDA")
    if dtype.kind not in "biuf" or dtype.itemsize > 8 or not dtype.isnative:
        raise TypeError(
            "[texture] expected integers, floats or booleans of 1 to 8 bytes in native byte order, "
            f"got {stated['typestr']}"
        )
    if strides is not None:
        if len(strides) != len(stated["shape"]) or any(step % dtype.itemsize for step in strides):
            raise ValueError(
                f"[texture] expected a stride of whole {dtype.name} samples for each axis of "
                f"{stated['shape']}, got {strides} bytes"
            )
        strides = [step // dtype.itemsize for step in strides]
    index = _device_of(address)
    return _core.wrap_memory(address, stated["shape"], strides, dtype.name, index, array)


class CudaArray:
    """A finished result on CUDA, for any library to take by either protocol."""

    def __init__(self, shape: tuple[int, ...], dtype: str, index: int) -> None:
        self._memory, self.address = _core.make_array(shape, dtype, index)
        self.shape, self.dtype = shape, dtype

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.dtype == "bfloat16":
            raise AttributeError("__cuda_array_interface__ has no bfloat16; use DLPack")
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": np.dtype(self.dtype).str,
            "data": (self.address, False),
            "strides": None,
            "stream": None,
        }

    def __dlpack__(self, **options: Any) -> Any:
        return self._memory.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._memory.__dlpack_device__()
