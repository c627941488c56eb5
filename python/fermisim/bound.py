"""Compute shaders and kernels of Brook+, whose sources say more about their launches."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from .arrays import DeviceArray
from .errors import InputError
from .kernels import WHOLE_NUMBERS, Copies, Kernel, Parameter, extents


class BoundKernel(Kernel):
    def _given(self, name: str, value: object, copies: Copies) -> dict[str, object]:
        parameter = Parameter(name, None, None)
        if isinstance(value, np.ndarray) and name not in self._native.constant_names():
            value = self._copy_in(parameter, value, copies, 0)
        if isinstance(value, DeviceArray):
            self._native_argument(parameter, value)
            element = f"{value.dtype.kind}{8 * value.dtype.itemsize}"
            return {"array": (value.address, value.nbytes, element, value.shape)}
        if isinstance(value, bytes | np.void):
            return {"bytes": value if isinstance(value, bytes) else value.tobytes()}
        if isinstance(value, Mapping) and value.keys() == {"buffer", "counter"}:
            array, counter = (
                self._given(name, value[key], copies) for key in ("buffer", "counter")
            )
            match array, counter:
                case {"array": described}, {"array": (address, size, _, _)} if size:
                    return {"counted": (described, address)}
        if isinstance(value, Mapping) and value.keys() <= {"filter", "address"}:
            state = {"filter": "point", "address": "clamp", **value}
            return {"sampler": (str(state["filter"]), str(state["address"]))}
        numbers = np.asarray(value, dtype=object).ravel().tolist()
        numbers = [it.item() if isinstance(it, np.generic) else it for it in numbers]
        if all(
            isinstance(it, float) or (isinstance(it, int) and it in WHOLE_NUMBERS) for it in numbers
        ):
            return {"numbers": numbers}
        raise self._wrong(parameter, f"cannot be {value!r}")


class Shader(BoundKernel):
    """Dispatch it as `shader[groups](name=value, ...)`, with its resources and constants."""

    def __getitem__(self, groups: Any) -> Callable[..., None]:
        return partial(self._dispatch, [*extents("grid", groups), 1, 1][:3])

    def __call__(self, /, *args: object, **bound: object) -> None:
        raise InputError(f"a shader needs its grid: write `{self.name}[groups](name=value)`")

    def _dispatch(self, groups: list[int], /, *args: object, **bound: object) -> None:
        if args:
            raise InputError("a shader takes values by name, as in `input=array, count=150`")
        copies: Copies = []
        given = {name: self._given(name, value, copies) for name, value in bound.items()}
        self._context.wait(self._context.native.dispatch, self._native, groups, given)
        self._copy_out(copies, 0)


class StreamKernel(BoundKernel):
    """Call it as a function. It runs once for each element of its output."""

    def __getitem__(self, configuration: Any) -> Callable[..., None]:
        raise InputError(f"a kernel of Brook+ has no grid: write `{self.name}(...)`")

    def __call__(self, *args: object) -> None:
        names = self._native.stream_parameter_names()
        names += [f"argument {number + 1}" for number in range(len(names), len(args))]
        copies: Copies = []
        given = [self._given(name, arg, copies) for name, arg in zip(names, args, strict=False)]
        self._context.wait(self._context.native.call, self._native, given)
        self._copy_out(copies, 0)
