"""How each array library shares its memory, allocates results and names its current stream.

No library but NumPy is imported here: an adapter is made when the first of its arrays arrives.
"""

from __future__ import annotations

import functools
import math
import operator
import re
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texloom import _core, _cuda_interface, _opencl, _pillow, _tracing

Allocate = Callable[[], Any]
Shape = tuple[int, ...]

# The DLPack protocol's number for CUDA's default stream, and its device types that use streams.
_DEFAULT_STREAM = 1
_CUDA_DEVICE_TYPES = (2, 13)
# Their arrays never change, though not all of their DLPack capsules say so.
_IMMUTABLE_LIBRARIES = ("jax", "jaxlib", "pyarrow", "tensorflow")


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name.endswith("be"):
        return numpy_dtype(name.removesuffix("be")).newbyteorder(">")
    if name != "bfloat16":
        return np.dtype(name)
    try:
        import ml_dtypes
    except ImportError:
        raise TypeError(
            "[out] a bfloat16 result needs the ml_dtypes package, or out= with an array of uint16"
        ) from None
    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


class Framework:
    """NumPy, and the base of the others. Any buffer counts as NumPy's."""

    #: Turns a finished result into the kind of a given array, where `allocator` cannot make one.
    adopt: Callable[[Any, Any], Any] | None = None

    #: Returns where a dense array starts, where that is quicker than `share`.
    address: Callable[[Any], int] | None = None

    #: Is told of `out` just before it is written, and may refuse it.
    before_write: Callable[[Any], None] | None = None

    #: Returns the stream that an array names, or 0 for none, where there is no current one.
    own_stream: Callable[[Any], int] | None = None

    #: Returns the handle of a call's `stream=` for an array, where that is no CUDA stream.
    stream_handle: Callable[[Any, Any], int] | None = None

    #: Makes an array of some shape and type beside a given one, in place of `allocator`.
    allocate_like: Callable[[Any, Shape, str], Any] | None = None

    #: Whether a call on CUDA has to finish, since the library's later work cannot follow it.
    waits = False

    #: Whether every array of a type has this adapter, if one has.
    serves_type = True

    #: Quick questions for each call. If one is true, a tracer may be at work.
    watchers: tuple[Callable[[], Any], ...] = ()

    def require_eager(self, array: Any) -> None:
        """Raises if a tracer or a transform would get the call wrong."""

    def share(self, array: Any) -> Any:
        """Returns a buffer, a DLPack capsule or a Handle, without copying or waiting.

        The bits of bfloat16 and of big-endian types come in a tuple with the type's name. An
        unusable type gives None.
        """
        try:
            buffer = memoryview(array)
        except ValueError:
            is_bfloat16 = array.dtype.name == "bfloat16"
            return (memoryview(array.view(np.uint16)), "bfloat16") if is_bfloat16 else None
        if buffer.format[0] != ">" or (swapped := np.asarray(buffer)).dtype.kind not in "iuf":
            return buffer
        return swapped.view(swapped.dtype.newbyteorder("=")).data, type_name(swapped.dtype)

    def allocator(self, shape: Shape, dtype: str, index: int | None) -> Allocate:
        """Returns a maker of dense arrays on CUDA device `index`, or for None on the host."""
        return functools.partial(np.empty, shape, numpy_dtype(dtype))

    def current_stream(self, index: int) -> int:
        """Returns the stream on which the arrays of CUDA device `index` are ready."""
        return _DEFAULT_STREAM

    def allocate_on(self, stream: int, index: int, allocate: Allocate) -> Any:
        """Allocates an array for use on a stream that is not the current one."""
        return allocate()

    def scratch(self, size: int, index: int) -> Any:
        """Returns bytes for one run on the current stream, or None if it has no allocator."""
        return None

    def to_numpy(self, array: Any) -> Any:
        """Returns something that NumPy can read, copied from the device if need be."""
        return array


class ArrayInterface(Framework):
    serves_type = False

    def share(self, array: Any) -> Any:
        return super().share(np.asarray(array))


class Pillow(Framework):
    def share(self, array: Any) -> Any:
        return _pillow.stored_numbers(array).data.toreadonly()


class Torch(Framework):
    def __init__(self) -> None:
        self._torch = torch = sys.modules["torch"]
        self.address = torch.Tensor.data_ptr
        # Autograd then knows that what it saved of the tensor, or of its other views, has changed.
        self.before_write = torch.autograd.graph.increment_version
        self.watchers = (
            torch._C._is_tracing,
            torch._C._len_torch_function_stack,
            torch._C._are_functorch_transforms_active,
        )
        self._forward_ad = torch.autograd.forward_ad
        # Tensor.__dlpack__ and torch.cuda.current_stream each take longer than a kernel launch.
        self._to_dlpack = torch.utils.dlpack.to_dlpack
        if torch.backends.cuda.is_built():
            self.current_stream = torch._C._cuda_getCurrentRawStream  # type: ignore[method-assign]

    def require_eager(self, array: Any) -> None:
        _tracing.require_eager(self._torch, array)

    def share(self, array: Any) -> Any:
        if self._forward_ad._current_level >= 0:
            self.require_eager(array)
        if array.requires_grad and self._torch.is_grad_enabled():
            raise ValueError(
                "[texture] Texloom computes no gradients, got a tensor that requires them; "
                "pass tensor.detach()"
            )
        if array.is_neg():
            raise ValueError("[texture] got a lazily negated tensor; pass tensor.resolve_neg()")
        try:
            return self._to_dlpack(array)
        except (BufferError, RuntimeError) as error:
            raise TypeError(
                "[texture] expected a dense tensor of plain numbers on the CPU or CUDA, "
                f"got {array.layout} {array.dtype} on {array.device}"
            ) from error

    def allocator(self, shape: Shape, dtype: str, index: int | None) -> Allocate:
        torch = self._torch
        strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        device = torch.device("cpu") if index is None else torch.device("cuda", index)
        # What torch.compile's own code calls. It skips the dispatcher, and takes no device index.
        direct = getattr(torch._C._dynamo.guards, f"_empty_strided_{device.type}", None)
        if direct and (index is None or torch.cuda.device_count() == 1):
            return functools.partial(direct, shape, strides, getattr(torch, dtype))
        return functools.partial(
            torch.empty_strided, shape, strides, dtype=getattr(torch, dtype), device=device
        )

    def allocate_on(self, stream: int, index: int, allocate: Allocate) -> Any:
        cuda = self._torch.cuda
        target = cuda.ExternalStream(stream, index) if stream else cuda.default_stream(index)
        with cuda.stream(target):
            return allocate()

    def scratch(self, size: int, index: int) -> Any:
        return self._torch.empty_strided((size,), (1,), dtype=self._torch.uint8, device=index)

    def to_numpy(self, array: Any) -> Any:
        self.require_eager(array)
        return array.detach().cpu().double().numpy()


class TorchSubclass(Torch):
    """A tensor that takes over its operations, and may only wrap others."""

    def share(self, array: Any) -> Any:
        self.require_eager(array)
        capsule = super().share(array)
        if array.numel() and array.data_ptr() in (0, array.storage_offset() * array.element_size()):
            raise TypeError(
                f"[texture] expected a dense tensor of plain numbers, got a {type(array).__name__} "
                "with no memory of its own"
            )
        return capsule


class CuPy(Framework):
    def __init__(self) -> None:
        self._cupy = cupy = sys.modules["cupy"]
        self.address = operator.attrgetter("data.ptr")
        self._current_device = cupy.cuda.runtime.getDevice
        self._current_stream = cupy.cuda.get_current_stream
        self._captured_scratch: list[Any] = []

    def share(self, array: Any) -> Any:
        if array.dtype.kind == "V":
            is_bfloat16 = array.dtype.name == "bfloat16"
            return (self.share(array.view(np.uint16)), "bfloat16") if is_bfloat16 else None
        return array.__dlpack__(stream=-1)

    def _empty(self, shape: Shape, dtype: np.dtype[Any], index: int) -> Any:
        if self._current_device() == index:
            return self._cupy.ndarray(shape, dtype)
        with self._cupy.cuda.Device(index):
            return self._cupy.ndarray(shape, dtype)

    def allocator(self, shape: Shape, dtype: str, index: int | None) -> Allocate:
        assert index is not None
        if self._cupy.cuda.runtime.getDeviceCount() == 1:
            return functools.partial(self._cupy.ndarray, shape, numpy_dtype(dtype))
        return functools.partial(self._empty, shape, numpy_dtype(dtype), index)

    def current_stream(self, index: int) -> int:
        stream: int = self._current_stream(index).ptr
        return stream

    def allocate_on(self, stream: int, index: int, allocate: Allocate) -> Any:
        cuda = self._cupy.cuda
        if hasattr(cuda.Stream, "from_external"):
            target = cuda.Stream.from_external(SimpleNamespace(__cuda_stream__=lambda: (0, stream)))
        else:  # Before CuPy 14.
            target = cuda.ExternalStream(stream, index)
        with cuda.Device(index), target:
            return allocate()

    def scratch(self, size: int, index: int) -> Any:
        array = self._empty((size,), np.dtype(np.uint8), index)
        # CuPy's pool knows nothing of graphs, and would hand out memory that a replay writes.
        if self._current_stream(index).is_capturing():
            self._captured_scratch.append(array)
        return array

    def to_numpy(self, array: Any) -> Any:
        return array.get()


class CuPyCudaArray(CuPy):
    """A `CUDAarray` does not say which device it lies on, so that is the current one."""

    def share(self, array: Any) -> Any:
        return _core.cuda_array(self._current_device(), array.ptr)


class PyOpenCl(Framework):
    address = staticmethod(_opencl.memory_of)
    allocate_like = staticmethod(_opencl.allocate_like)
    own_stream = staticmethod(_opencl.own_queue)
    stream_handle = staticmethod(_opencl.queue_handle)

    def share(self, array: Any) -> Any:
        return _opencl.share(array)

    def to_numpy(self, array: Any) -> Any:
        return array.get()


def _require_writable(array: Any) -> None:
    """Asks every protocol that the array has, since DLPack had no read-only flag at first."""
    names = ("__cuda_array_interface__", "__array_interface__")
    if (
        any(kind.__module__.split(".")[0] in _IMMUTABLE_LIBRARIES for kind in type(array).__mro__)
        or any(_is_flagged(array, name) for name in names)
        or (_has_buffer(array) and memoryview(array).readonly)
    ):
        raise ValueError(
            "[out] expected a writable array, got an immutable "
            f"{type(array).__module__}.{type(array).__name__}; use the call's result instead"
        )


def _is_flagged(array: Any, interface: str) -> bool:
    data = getattr(array, interface, {}).get("data")
    return isinstance(data, tuple) and bool(data[1])


def _as_it_is(result: Any, model: Any) -> Any:
    return result


def _in_namespace(result: Any, model: Any) -> Any:
    return model.__array_namespace__().from_dlpack(result)


def _own_array(shape: Shape, dtype: str, index: int | None) -> Allocate:
    return lambda: _core.make_array(shape, dtype, index)[0]


class DLPack(Framework):
    """Any other library with DLPack. Its results are complete when the call returns."""

    adopt = staticmethod(_as_it_is)
    before_write = staticmethod(_require_writable)
    waits = True

    def share(self, array: Any) -> Any:
        on_cuda = array.__dlpack_device__()[0] in _CUDA_DEVICE_TYPES
        stream = _DEFAULT_STREAM if on_cuda else None
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            return array.__dlpack__(stream=stream)

    def allocator(self, shape: Shape, dtype: str, index: int | None) -> Allocate:
        return (super().allocator if index is None else _own_array)(shape, dtype, index)

    def to_numpy(self, array: Any) -> Any:
        return array if hasattr(array, "__array__") else np.from_dlpack(array)


class ArrayApi(DLPack):
    """One that takes results by DLPack too. NumPy could not give it bfloat16."""

    adopt = staticmethod(_in_namespace)

    def allocator(self, shape: Shape, dtype: str, index: int | None) -> Allocate:
        return _own_array(shape, dtype, index)


def _stated_stream(array: Any) -> int:
    return array.__cuda_array_interface__.get("stream") or 0


class CudaInterface(Framework):
    """An array with `__cuda_array_interface__` alone. New results are complete on return."""

    address = operator.attrgetter("address")
    adopt = staticmethod(_as_it_is)
    before_write = staticmethod(_require_writable)
    own_stream = staticmethod(_stated_stream)
    serves_type = False

    def share(self, array: Any) -> Any:
        return _cuda_interface.to_dlpack(array)

    def allocator(self, shape: Shape, dtype: str, index: int | None) -> Allocate:
        assert index is not None
        return functools.partial(_cuda_interface.CudaArray, shape, dtype, index)

    def to_numpy(self, array: Any) -> Any:
        raise TypeError("[texture] numbers that the host reads cannot be a bare array on CUDA")


def _has_buffer(value: Any) -> bool:
    try:
        memoryview(value)
    except (TypeError, BufferError):
        return False
    return True


@functools.cache
def _adapter(kind: type[Framework]) -> Framework:
    return kind()


def find_framework(value: Any) -> Framework | None:
    """Returns an array's adapter, or None if it is no array."""
    if isinstance(value, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise TypeError(
            "[texture] expected an array without a mask, got a masked one; "
            "pass array.filled(value), and ignore=value to the steps that take it"
        )
    if isinstance(value, np.ndarray):
        return _adapter(Framework)
    tensor: Any = getattr(sys.modules.get("torch"), "Tensor", ())
    if isinstance(value, tensor):
        own, plain = (kind.__torch_dispatch__ for kind in (type(value), tensor))
        return _adapter(Torch if own is plain else TorchSubclass)
    if isinstance(value, getattr(sys.modules.get("cupy"), "ndarray", ())):
        return _adapter(CuPy)
    if isinstance(value, getattr(sys.modules.get("cupy.cuda.texture"), "CUDAarray", ())):
        return _adapter(CuPyCudaArray)
    if _opencl.is_array(value) or _opencl.is_image(value):
        return _adapter(PyOpenCl)
    if _pillow.is_image(value):
        return _adapter(Pillow)
    _tracing.require_no_stand_in(value)
    if hasattr(value, "__dlpack__"):
        return _adapter(ArrayApi if hasattr(value, "__array_namespace__") else DLPack)
    if _has_buffer(value):
        return _adapter(Framework)
    if hasattr(value, "__array_interface__"):
        return _adapter(ArrayInterface)
    if hasattr(value, "__cuda_array_interface__"):
        return _adapter(CudaInterface)
    return None


def type_name(value: Any) -> Any:
    """Returns the name of a type of NumPy or PyTorch, and any other value as it is."""
    if isinstance(value, getattr(sys.modules.get("torch"), "dtype", ())):
        return str(value).removeprefix("torch.")
    is_scalar_type = isinstance(value, type) and issubclass(value, np.generic | float | int)
    is_code = isinstance(value, str) and re.fullmatch(r"[<>=][iuf][1248]", value)
    if not (is_scalar_type or is_code or isinstance(value, np.dtype)):
        return value
    dtype = np.dtype(value)
    return dtype.name + ("be" if dtype.byteorder == ">" else "")


def host_numbers(values: Any, subject: str, name: str, kinds: str = "iuf") -> NDArray[np.float64]:
    """Returns nested sequences, or any library's array, as dense float64 on the host."""
    if type(values) is np.ndarray and values.dtype.kind in kinds:
        return np.asarray(values, np.float64, "C")
    framework = find_framework(values)
    on_host = values if framework is None else framework.to_numpy(values)
    try:
        array = np.asarray(on_host)
    except ValueError:
        raise ValueError(f"[{subject}] {name} must have rows of equal length") from None
    if array.dtype.kind not in kinds and array.dtype.name != "bfloat16":
        came = array.dtype if isinstance(values, np.ndarray) else type(values).__name__
        raise TypeError(f"[{subject}] {name} must be an array of numbers, got {came}")
    return np.asarray(array, np.float64, order="C")


def host_rows(
    values: Any, subject: str, name: str, length: int
) -> tuple[NDArray[np.float64], Shape]:
    """Returns numbers of shape (..., length) as rows, and the shape before the last axis."""
    array = host_numbers(values, subject, name)
    if array.shape == (0,):
        array = array.reshape(0, length)
    if array.shape[-1:] != (length,):
        raise ValueError(
            f"[{subject}] {name} must have the shape (..., {length}), got {array.shape}"
        )
    return array.reshape(-1, length), array.shape[:-1]
