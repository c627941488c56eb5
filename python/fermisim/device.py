"""Boards, what-if machines, and occupancy."""

import json
import os
import tomllib
from functools import cache, cached_property
from typing import Any, NamedTuple, cast

from . import _native
from .errors import InputError
from .records import Occupancy, parse

MOST_U32 = 2**32 - 1


def setting(value: object) -> str:
    """A parameter's value as `--set` takes it."""
    return json.dumps(value) if isinstance(value, bool | list | tuple) else str(value)


def count(name: str, value: Any, least: int = 0, most: int = MOST_U32) -> int:
    """`value` as a whole number, which it must be."""
    if not hasattr(value, "__index__") or not least <= value <= most:
        raise InputError(f"`{name}` must be a whole number from {least} to {most}, not {value!r}")
    return int(value)


class Device:
    """A board or a device file, with any parameters changed: `Device("gtx280", sms=8)`.

    Its parameters are its attributes. With no name it is `FERMISIM_DEVICE`, or else `gtx480`.
    """

    def __init__(self, base: "DeviceLike | _native.Device" = None, /, **changes: object) -> None:
        if isinstance(base, Device):
            native = base._native
        elif isinstance(base, _native.Device):
            native = base
        else:
            native = _native.Device(None if base is None else os.fspath(base))
        for key, value in changes.items():
            native = native.changed(key, setting(value))
        self._native: _native.Device
        vars(self)["_native"] = native

    @cached_property
    def parameters(self) -> dict[str, Any]:
        parameters = tomllib.loads(self.to_toml())
        del parameters["format"]
        return parameters

    def to_toml(self) -> str:
        """The text of its device file."""
        return self._native.file()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self.parameters:
            raise AttributeError(f"devices have no parameter `{name}`")
        return self.parameters[name]

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a device does not change: write `Device(device, {name}={value!r})`")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self.to_toml() == other.to_toml()

    def __hash__(self) -> int:
        return hash(self.to_toml())

    def __reduce__(self) -> tuple[object, ...]:
        return _from_parameters, (self.parameters,)

    def __repr__(self) -> str:
        board = next((it.parameters for it in devices() if it.name == self.name), self.parameters)
        changes = (f", {key}={it!r}" for key, it in self.parameters.items() if it != board[key])
        return f"Device({self.name!r}{''.join(changes)})"


DeviceLike = Device | str | os.PathLike[str] | None


def _from_parameters(parameters: dict[str, Any]) -> Device:
    return Device(**{key: json.dumps(it, ensure_ascii=False) for key, it in parameters.items()})


@cache
def _boards() -> tuple[Device, ...]:
    return tuple(Device(board) for board in _native.Device.boards())


def devices() -> list[Device]:
    """The built-in boards."""
    return list(_boards())


class BlockResources(NamedTuple):
    """What a block asks of an SM, in the order that `occupancy` takes it."""

    threads: int
    regs: int
    shared: int = 0


def occupancy(
    device: DeviceLike = None,
    threads: int | None = None,
    regs: int | None = None,
    shared: int = 0,
    *,
    cc: str | float | None = None,
) -> Occupancy:
    """How many such blocks fit on an SM of `device`, or of compute capability `cc`.

    If none does, `blocks_per_sm` is 0 and `reason` says why.
    """
    if cc is not None and device is not None:
        raise InputError("give `device` or `cc`, not both")
    native = Device(device)._native if cc is None else _native.Device.with_capability(str(cc))
    block = count("threads", threads), count("regs", regs), count("shared", shared)
    return cast(Occupancy, parse(native.occupancy(*block)))
