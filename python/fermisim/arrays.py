"""Arrays in device memory."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .device import count
from .errors import InputError
from .streams import Arrival, Context, Stream, bytes_of


def plain_type(dtype: DTypeLike) -> np.dtype[Any]:
    """Refuses a type whose bytes would mean nothing to a kernel."""
    checked = np.dtype(dtype)
    if checked.hasobject or not checked.isnative:
        raise InputError(f"a kernel cannot read values of type `{checked}`")
    return checked


class Allocation:
    """Device memory, which is freed when the last array that uses it is gone."""

    def __init__(self, context: Context, name: str, size: int) -> None:
        self.address: int | None = None
        self._native = context.native
        self.address = context.wait(context.native.allocate, name, max(size, 1))

    def __del__(self) -> None:
        if self.address is not None:
            self._native.release(self.address)


class DeviceArray:
    """An array on a GPU, in C's order. A slice of its first axis is a view."""

    def __init__(
        self,
        context: Context,
        address: int,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        owner: Allocation | None,
    ) -> None:
        self._context, self._owner = context, owner
        self.address, self.shape, self.dtype = address, shape, dtype
        self.size = math.prod(shape)
        self.nbytes = self.size * dtype.itemsize

    @classmethod
    def _allocate(
        cls, context: Context, name: str, shape: tuple[int, ...], dtype: DTypeLike
    ) -> "DeviceArray":
        dtype = plain_type(dtype)
        size = count("the array's bytes", math.prod(shape) * dtype.itemsize, 0, 2**63)
        owner = Allocation(context, name, size)
        return cls(context, owner.address or 0, shape, dtype, owner)

    def _check_like(self, other: "NDArray[Any] | DeviceArray") -> None:
        if (other.size, other.dtype) != (self.size, self.dtype):
            raise InputError(
                f"the device array has {self.size} values of `{self.dtype}`, "
                f"and the other {other.size} of `{other.dtype}`"
            )

    def _write(self, array: NDArray[Any], stream: int) -> None:
        if self.nbytes > 0:
            native = self._context.native
            self._context.wait(native.wait_for_copy, True, self.address, self.nbytes, stream)
            native.write(self.address, bytes_of(np.ascontiguousarray(array)))

    def _read(self, array: NDArray[Any], stream: int) -> None:
        if not array.flags.c_contiguous:
            whole = np.empty(array.shape, array.dtype)
            self._read(whole, stream)
            array[...] = whole
        elif self.nbytes > 0:
            native = self._context.native
            self._context.wait(native.wait_for_copy, False, self.address, self.nbytes, stream)
            native.read(self.address, bytes_of(array))

    def copy_to_device(
        self, values: "ArrayLike | DeviceArray", stream: Stream | None = None
    ) -> None:
        """Replaces its values. In a stream the copy is from pinned memory, and may overlap."""
        context, number = self._context, self._context.number_of(stream)
        if isinstance(values, DeviceArray):
            self._check_like(values)
            if values._context is not context:
                raise InputError("the array is on another GPU")
            context.wait(context.native.copy, self.address, values.address, self.nbytes, number)
            return
        array = np.asarray(values, None if isinstance(values, np.ndarray) else self.dtype)
        self._check_like(array)
        if number == 0 or self.nbytes == 0:
            return self._write(array, 0)
        pinned = context.native.allocate_pinned(self.nbytes)
        try:
            context.native.write(pinned, bytes_of(np.ascontiguousarray(array)))
            context.wait(context.native.copy, self.address, pinned, self.nbytes, number)
        finally:
            context.native.release(pinned)

    def copy_to_host(
        self, array: NDArray[Any] | None = None, stream: Stream | None = None
    ) -> NDArray[Any]:
        """Its values, in `array` or a new one. In a stream they arrive when that is waited for."""
        context, number = self._context, self._context.number_of(stream)
        array = np.zeros(self.shape, self.dtype) if array is None else array
        self._check_like(array)
        if not array.flags.writeable:
            raise InputError("the array is read-only")
        if number == 0 or self.nbytes == 0:
            self._read(array, 0)
            return array
        if not array.flags.c_contiguous:
            raise InputError("a copy in a stream needs an array that is contiguous")
        pinned = context.native.allocate_pinned(self.nbytes)
        context.wait(context.native.copy, pinned, self.address, self.nbytes, number)
        context.arrivals.append(Arrival(context.native.record_event(number), pinned, array))
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise InputError("a device array can only be copied to the host")
        return np.asarray(self.copy_to_host(), dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> "DeviceArray":
        if not isinstance(rows, slice) or rows.step not in (None, 1) or not self.shape:
            raise InputError("a device array takes only a slice `[a:b]`: see `copy_to_host`")
        chosen, inner = range(len(self))[rows], self.shape[1:]
        address = self.address + chosen.start * math.prod(inner) * self.dtype.itemsize
        return DeviceArray(self._context, address, (len(chosen), *inner), self.dtype, self._owner)

    def __repr__(self) -> str:
        return f"<DeviceArray of shape {self.shape} and type {self.dtype}>"
