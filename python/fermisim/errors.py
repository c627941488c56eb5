"""Exceptions and warnings. Their messages are those of the `fermisim` command."""

import inspect
import sys
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .report import Report


class Error(Exception):
    """Anything that goes wrong in fermisim."""

    kind: str = "input"
    """As in the `errors` of a report."""
    file: str | None = None
    line: int | None = None
    report: "Report | None" = None
    """From `run`, `exec` and `replay`: the results until then."""


class InputError(Error, ValueError):
    """Malformed or unsupported input, or a wrong use of the interface."""


class CompileError(InputError):
    """Source code or PTX that does not compile."""


class Refused(Error):
    """The device lacks a feature or a resource."""


class Fault(Error):
    """The simulated program went wrong: a bad address, a deadlock, a wrong result."""


class LimitReached(Fault):
    """`max_cycles` or `max_instructions` has cut the run short. Its report is partial."""


class SimulationWarning(UserWarning):
    """A defect that a checker has found, or a warning of the simulator or the compiler."""


_CLASSES: dict[str, type[Error]] = {
    "input": InputError,
    "compile": CompileError,
    "refused": Refused,
    "max_cycles": LimitReached,
    "max_instructions": LimitReached,
}


def error_of(kind: str, text: str, file: str | None = None, line: int | None = None) -> Error:
    error = _CLASSES.get(kind, Fault)(text)
    error.kind, error.file, error.line = kind, file, line
    return error


def tell(printed: str, messages: Iterable[str]) -> None:
    """Passes on what kernels have printed, and warns at the user's own line."""
    sys.stdout.write(printed)
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, SimulationWarning, stacklevel=level)
