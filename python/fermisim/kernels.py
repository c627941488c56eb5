"""Kernels and launches."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from .arrays import DeviceArray
from .device import count
from .errors import InputError
from .streams import Context

Configuration = tuple[Sequence[int], Sequence[int], int, int, int]
# An address is a tuple of one.
NativeArgument = int | float | bytes | tuple[int]
Copies = list[tuple[NDArray[Any], DeviceArray]]
WHOLE_NUMBERS = range(-(2**127), 2**127)


class Parameter(NamedTuple):
    name: str
    is_pointer: bool | None
    """`None` if only the PTX is known."""
    element: np.dtype[Any] | None
    """What it points to, if that is a number of several bytes."""


def extents(name: str, size: Any) -> list[int]:
    given = list(size) if isinstance(size, tuple | list) else [size]
    if not 1 <= len(given) <= 3:
        raise InputError(f"`{name}` has 1 to 3 dimensions, not {len(given)}")
    return [count(name, extent) for extent in given]


class Kernel:
    """Launch it as `kernel[grid, block](...)` or `kernel[grid, block, stream, shared_bytes](...)`.

    NumPy arrays are copied to the device, and back once the kernel has ended. With only device
    arrays and numbers, the launch is queued.
    """

    def __init__(self, context: Context, native: _native.Kernel) -> None:
        self._context, self._native = context, native
        self.name, self.registers, self.shared_bytes, self.local_bytes = native.resources()
        self._parameters = [
            Parameter(name, is_pointer, None if element is None else np.dtype(element))
            for name, is_pointer, element in native.parameters() or []
        ]

    def __getitem__(self, configuration: Any) -> Callable[..., None]:
        if not isinstance(configuration, tuple) or not 2 <= len(configuration) <= 4:
            raise InputError("write `kernel[grid, block]`, or add `stream` and `shared_bytes`")
        grid, block, stream, shared_bytes = (*configuration, 0, 0)[:4]
        grid, block = extents("grid", grid), extents("block", block)
        checked = (
            [*grid, 1, 1][:3],
            [*block, 1, 1][:3],
            max(len(grid), len(block)),
            count("shared_bytes", shared_bytes),
            self._context.number_of(stream),
        )
        return partial(self._launch, checked)

    def __call__(self, *args: object) -> None:
        raise InputError(f"a launch needs its sizes: write `{self.name}[grid, block](...)`")

    def _launch(self, configuration: Configuration, *args: object) -> None:
        parameters, stream = self._parameters, configuration[-1]
        if len(parameters) != len(args):
            parameters = [Parameter(f"argument {n + 1}", None, None) for n in range(len(args))]
        for parameter, arg in zip(parameters, args, strict=True):
            self._check(parameter, arg)
        copies: Copies = []
        native: list[NativeArgument] = []
        for parameter, arg in zip(parameters, args, strict=True):
            if isinstance(arg, np.ndarray):
                arg = self._copy_in(parameter, arg, copies, stream)
            native.append(self._native_argument(parameter, arg))
        self._context.wait(self._context.native.launch, self._native, configuration, native)
        self._copy_out(copies, stream)

    def _copy_out(self, copies: Copies, stream: int) -> None:
        for array, on_device in copies:
            if array.flags.writeable:
                on_device._read(array, stream)

    def _wrong(self, parameter: Parameter, problem: str) -> InputError:
        return InputError(f"`{parameter.name}` of kernel `{self.name}` {problem}")

    def _check(self, parameter: Parameter, arg: object) -> None:
        if not isinstance(arg, np.ndarray | DeviceArray):
            if parameter.is_pointer and isinstance(arg, float | np.floating):
                raise self._wrong(parameter, f"takes an array, not {arg!r}")
            return
        if parameter.is_pointer is False:
            raise self._wrong(parameter, "is not a pointer, and cannot take an array")
        wanted, given = parameter.element, arg.dtype
        # A complex number is two floats, and the members of a structure are the user's affair.
        if wanted is None or given == wanted or given.kind == "V":
            return
        size = given.itemsize // (2 if given.kind == "c" else 1)
        if (size, given.kind in "fc") != (wanted.itemsize, wanted.kind == "f"):
            raise self._wrong(
                parameter,
                f"points to `{wanted}`, and the array holds `{given}`\n"
                f"  help: make it with `dtype=np.{wanted}`, or pass `array.view(np.{wanted})` "
                "to mean its bytes",
            )

    def _copy_in(
        self,
        parameter: Parameter,
        array: NDArray[Any],
        copies: Copies,
        stream: int,
    ) -> DeviceArray:
        for earlier, on_device in copies:
            if earlier is array:
                return on_device
            if np.shares_memory(earlier, array):
                if earlier.__array_interface__ == array.__array_interface__:
                    return on_device
                # One's old values would be copied back over the other's new ones.
                raise self._wrong(
                    parameter,
                    "overlaps another argument\n  help: pass slices of `gpu.to_device(array)`",
                )
        on_device = DeviceArray._allocate(self._context, parameter.name, array.shape, array.dtype)
        on_device._write(array, stream)
        copies.append((array, on_device))
        return on_device

    def _native_argument(self, parameter: Parameter, arg: object) -> NativeArgument:
        if isinstance(arg, DeviceArray):
            if arg._context is not self._context:
                raise self._wrong(parameter, "is an array on another GPU")
            return (arg.address,)
        if isinstance(arg, float | np.floating):
            return float(arg)
        if isinstance(arg, int | np.integer | np.bool_):
            if int(arg) not in WHOLE_NUMBERS:
                raise self._wrong(parameter, "is out of range")
            return int(arg)
        if isinstance(arg, np.void | np.complexfloating):
            return arg.tobytes()
        if isinstance(arg, bytes):
            return arg
        if arg is None and parameter.is_pointer is not False:
            return 0
        raise self._wrong(
            parameter,
            f"cannot be a `{type(arg).__name__}`\n"
            "  help: pass a NumPy array, a device array, a number, or a structure's bytes",
        )

    def __repr__(self) -> str:
        return f"<Kernel {self.name}: {self.registers} registers, {self.shared_bytes} shared bytes>"
