"""The few calls to NVIDIA's driver that PyTorch does not offer."""

import contextlib
import ctypes
import functools
import os
import weakref
from collections.abc import Callable, Iterator
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

PINNED = POSIX_DESCRIPTOR = ON_DEVICE = 1
READ_WRITE = 3
DISABLE_TIMING = 2
NOT_READY = 600


class DriverError(RuntimeError):
    pass


@functools.cache
def _function(name: str) -> Any:
    try:
        return getattr(ctypes.CDLL("libcuda.so.1"), name)
    except (OSError, AttributeError) as error:
        raise DriverError(f"the driver lacks {name}") from error


def _call(name: str, *arguments: Any, allowed: int = 0) -> int:
    status: int = _function(name)(*arguments)
    if status not in (0, allowed):
        raise DriverError(f"{name} failed with error {status}")
    return status


@functools.cache
def _context(device: int) -> c_void_p:
    """The one that PyTorch uses."""
    handle, context = c_int(), c_void_p()
    _call("cuDeviceGet", byref(handle), device)
    _call("cuDevicePrimaryCtxRetain", byref(context), handle)
    return context


@contextlib.contextmanager
def _current(device: int) -> Iterator[None]:
    _call("cuCtxPushCurrent_v2", _context(device))
    try:
        yield
    finally:
        _call("cuCtxPopCurrent_v2", None)


def _release_with(holder: object, device: int, release: Callable[[], object]) -> None:
    owner = os.getpid()

    def finalize() -> None:
        if os.getpid() == owner:  # the driver does not survive a fork
            with contextlib.suppress(DriverError), _current(device):
                release()

    weakref.finalize(holder, finalize).atexit = False  # type: ignore[misc]


class Fence:
    """Passes when the work that is now queued on every stream of the device is done."""

    def __init__(self, device: int) -> None:
        self._event = event = c_void_p()
        with _current(device):
            _call("cuEventCreate", byref(event), DISABLE_TIMING)
            _release_with(self, device, lambda: _call("cuEventDestroy_v2", event))
            _call("cuCtxRecordEvent", _context(device), event)

    def query(self) -> bool:
        return _call("cuEventQuery", self._event, allowed=NOT_READY) == 0


class SharedMemory:
    """GPU memory that another process can write through `file`."""

    def __init__(self, device: int, size: int) -> None:
        Fence(device)  # without fences, which came with CUDA 12.5, it could not be lent safely
        properties = (c_int * 8)(PINNED, POSIX_DESCRIPTOR, ON_DEVICE, device)
        unit, handle, address, descriptor = c_size_t(), c_uint64(), c_uint64(), c_int()
        zero = c_uint64(0)
        with _current(device), contextlib.ExitStack() as undo:
            _call("cuMemGetAllocationGranularity", byref(unit), properties, 0)
            rounded = c_size_t(-(-size // unit.value) * unit.value)
            _call("cuMemCreate", byref(handle), rounded, properties, zero)
            undo.callback(_call, "cuMemRelease", handle)
            _call("cuMemAddressReserve", byref(address), rounded, zero, zero, zero)
            undo.callback(_call, "cuMemAddressFree", address, rounded)
            _call("cuMemMap", address, rounded, zero, handle, zero)
            undo.callback(_call, "cuMemUnmap", address, rounded)
            _call(
                "cuMemSetAccess",
                address,
                rounded,
                (c_int * 3)(ON_DEVICE, device, READ_WRITE),
                c_size_t(1),
            )
            _call("cuMemExportToShareableHandle", byref(descriptor), handle, POSIX_DESCRIPTOR, zero)
            undo.callback(_call, "cuCtxSynchronize")  # queued work may still read it
            _release_with(self, device, undo.pop_all().close)
        self.address, self.size = address.value, rounded.value
        self.file = os.fdopen(descriptor.value, "rb", buffering=0)


class Pin:
    """Lets the GPU copy straight from a NumPy array, which it keeps alive."""

    def __init__(self, device: int, array: Any) -> None:
        with _current(device):
            _call("cuMemHostRegister_v2", c_void_p(array.ctypes.data), c_size_t(array.nbytes), 0)

        def release() -> None:
            _call("cuCtxSynchronize")
            _call("cuMemHostUnregister", c_void_p(array.ctypes.data))

        _release_with(self, device, release)
