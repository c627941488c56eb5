"""A simulated GPU."""

import itertools
import weakref
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from .arrays import DeviceArray
from .device import Device, DeviceLike, count
from .errors import InputError, tell
from .modules import Module
from .report import Report
from .streams import Context, Event, Stream

MOST_U64 = 2**64 - 1
SUFFIXES = (".cu", ".cl", ".hlsl", ".br", ".ptx")


def listed(values: object) -> list[str]:
    """One value or several, each as text."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [str(value) for value in values]
    return [str(values)]


def macros(defines: Mapping[str, object]) -> list[str]:
    """As `-D` takes them. `None` defines a macro with no value of its own."""
    values = {name: int(it) if isinstance(it, bool) else it for name, it in defines.items()}
    return [name if value is None else f"{name}={value}" for name, value in values.items()]


class Gpu:
    """Launches and copies are queued, and run when something waits for them.

    The options are those of the command line. `check` is `"memory"`, `"race"` or both. With
    `record`, the trace is written when the GPU is closed, as at the end of a `with`.
    """

    def __init__(
        self,
        device: DeviceLike = None,
        *,
        check: str | Sequence[str] = (),
        functional: bool = False,
        sample: bool = False,
        kernels: str | int | Sequence[str | int] | None = None,
        max_cycles: int | None = None,
        max_instructions: int | None = None,
        maxrregcount: int | None = None,
        interval: int | None = None,
        jobs: int | None = None,
        record: str | PathLike[str] | None = None,
    ) -> None:
        checkers = {name.strip() for name in ",".join(listed(check)).split(",")} - {""}
        if unknown := checkers - {"memory", "race"}:
            raise InputError(f"there is no checker `{min(unknown)}`, only `memory` and `race`")

        def optional(name: str, value: int | None, least: int, most: int = MOST_U64) -> int | None:
            return None if value is None else count(name, value, least, most)

        settings = {
            "memory": "memory" in checkers,
            "race": "race" in checkers,
            "functional": bool(functional),
            "sample": bool(sample),
            "kernels": None if kernels is None else ",".join(listed(kernels)),
            "max_cycles": optional("max_cycles", max_cycles, 0),
            "max_instructions": optional("max_instructions", max_instructions, 0),
            "maxrregcount": optional("maxrregcount", maxrregcount, 0, 2**32 - 1),
            "interval": optional("interval", interval, 1),
            "jobs": optional("jobs", jobs, 1),
            "record": None if record is None else Path(record).absolute(),
        }
        self.device = Device(device)
        self._context = Context(_native.Gpu(self.device._native, settings))
        self._stream_numbers = itertools.count(1)
        if record is not None:
            # A trace must not be lost for want of a `close`. Kernels may outlive this object.
            weakref.finalize(self._context, self._context.native.close)

    def compile(
        self,
        source: str | PathLike[str],
        language: Literal["cuda", "opencl", "hlsl", "brook", "ptx"] | None = None,
        *,
        defines: Mapping[str, object] | None = None,
        include_dirs: Sequence[str | PathLike[str]] = (),
        fast_math: bool = False,
        clang: str | PathLike[str] | None = None,
        clang_flags: Sequence[str] = (),
    ) -> Module:
        """Compiles and loads CUDA, OpenCL C, HLSL, Brook+ or PTX, as text or from a `Path`."""
        if isinstance(source, str) and "\n" not in source and source.endswith(SUFFIXES):
            source = Path(source)
        settings = {
            "defines": macros(defines or {}),
            "include_dirs": listed(include_dirs),
            "fast_math": bool(fast_math),
            "clang": clang,
            "clang_flags": listed(clang_flags),
        }
        self.synchronize()
        module, diagnostics = self._context.native.compile(source, language, settings)
        tell("", [diagnostics.rstrip()] if diagnostics else [])
        return Module(self._context, module)

    def device_array(
        self, shape: int | Sequence[int], dtype: DTypeLike = np.float64, *, name: str = "array"
    ) -> DeviceArray:
        """An array with no values yet. `name` stands for it in errors."""
        extents = shape if isinstance(shape, Sequence) else [shape]
        checked = tuple(count("shape", extent, 0, MOST_U64) for extent in extents)
        return DeviceArray._allocate(self._context, name, checked, dtype)

    def to_device(
        self, values: ArrayLike, stream: Stream | None = None, *, name: str = "array"
    ) -> DeviceArray:
        """A copy of `values` on the device."""
        array = np.asarray(values)
        on_device = self.device_array(array.shape, array.dtype, name=name)
        on_device.copy_to_device(array, stream)
        return on_device

    def stream(self) -> Stream:
        """A new stream."""
        return Stream(self._context, next(self._stream_numbers))

    def event(self, stream: Stream | None = None) -> Event:
        """Records an event after all that `stream`, or the default one, has been given."""
        return Event(self._context, self._context.number_of(stream))

    def synchronize(self) -> None:
        """Runs all work to its end."""
        self._context.wait(self._context.native.synchronize)

    def report(self) -> Report:
        """Runs all work to its end, and reports on all that this GPU has done."""
        self.synchronize()
        return Report(*self._context.native.results())

    def close(self) -> None:
        """Runs all work to its end, and writes the trace if one is being recorded."""
        self._context.wait(self._context.native.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.close()

    def __repr__(self) -> str:
        return f"<Gpu {self.device.title}>"
