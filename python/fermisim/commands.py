"""Whole runs and sweeps, as the commands of the same names do them."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypedDict, Unpack, cast

from .device import DeviceLike, setting
from .errors import InputError, tell
from .gpu import listed
from .process import (
    StrPath,
    call,
    device_name,
    flags,
    message_of,
    operand,
    simulate,
    source_file,
    warn_of_problems,
)
from .records import Record, flattened, parse
from .report import Report


class EngineOptions(TypedDict, total=False):
    sample: bool
    kernels: str | int | Sequence[str | int]
    max_cycles: int
    max_instructions: int
    maxrregcount: int
    jobs: int
    flags: Sequence[str]
    """Any other flags of the command."""


class CompileOptions(EngineOptions, total=False):
    include_dirs: Sequence[StrPath]
    fast_math: bool
    clang: StrPath
    clang_flags: Sequence[str]
    libraries: Sequence[str]
    library_dirs: Sequence[StrPath]


class RunOptions(CompileOptions, total=False):
    defines: Mapping[str, object]
    check: str | Sequence[str]
    functional: bool
    record: StrPath
    interval: int


class SweepOptions(CompileOptions, total=False):
    by: Literal["run", "kernel"]
    shard: str
    plot: StrPath
    x: str
    y: str
    speedup_over: str


def _words(device: DeviceLike, folder: Path, options: Mapping[str, object]) -> list[str]:
    return flags({"device": device and device_name(device, folder), **options})


def run(workload: StrPath, device: DeviceLike = None, **options: Unpack[RunOptions]) -> Report:
    """Runs a workload file, or the built-in example of that name."""
    with TemporaryDirectory() as name:
        words = ["run", operand(workload), *_words(device, Path(name), options)]
        return warn_of_problems(simulate(words, Path(name)))


def replay(trace: StrPath, device: DeviceLike = None, **options: Unpack[EngineOptions]) -> Report:
    """Times a trace on any device that has its features."""
    with TemporaryDirectory() as name:
        words = ["replay", operand(trace), *_words(device, Path(name), options)]
        return warn_of_problems(simulate(words, Path(name)))


def exec(
    program: StrPath | Sequence[StrPath] = (),
    args: Sequence[object] = (),
    device: DeviceLike = None,
    *,
    source: str | None = None,
    stdin: str | bytes = b"",
    cwd: StrPath | None = None,
    **options: Unpack[RunOptions],
) -> Report:
    """Compiles and runs a CUDA program: its files, or the text of its `source`, or both.

    The report has the program's `stdout`, `stderr` and `exit_code`. Only a failure to build, a
    fault on the device, a limit or a signal is raised.
    """
    with TemporaryDirectory() as name:
        folder, files = Path(name), [operand(file) for file in listed(program)]
        if source is not None:
            files += source_file(folder, source)
        words = ["exec", *files, *_words(device, folder, options)]
        return warn_of_problems(simulate(words, folder, listed(args), stdin, cwd))


def sweep(
    subjects: StrPath | Sequence[StrPath],
    devices: DeviceLike | Sequence[DeviceLike] = None,
    *,
    set: Mapping[str, object] | None = None,
    defines: Mapping[str, object] | None = None,
    args: Sequence[object] = (),
    output: StrPath | None = None,
    **options: Unpack[SweepOptions],
) -> list[Record]:
    """Runs every combination of subjects, devices, parameters and macros, and gives flat rows.

    Each of `set` and `defines` has one value or several. A point that fails is a row with that
    `status`. With `output`, a sweep that was interrupted does only the rest.
    """
    axes = [f"--set={key}={_axis(values)}" for key, values in (set or {}).items()]
    axes += [f"--define-macro={key}={_axis(values)}" for key, values in (defines or {}).items()]
    with TemporaryDirectory() as name:
        is_one = isinstance(devices, str) or not isinstance(devices, Sequence)
        several = cast(Sequence[DeviceLike], [devices] if is_one else devices)
        names = [device_name(device, Path(name)) for device in several if device is not None]
        path = Path(output or Path(name) / "rows.jsonl")
        words = flags({"device": names, "output": path, **options})
        subjects = [operand(subject) for subject in listed(subjects)]
        code, _, stderr = call(["sweep", *subjects, *axes, *words, "--", *listed(args)])
        if code not in (0, 1):
            raise InputError(message_of(stderr))
        tell("", [message_of(stderr)] if stderr else [])
        return _rows(path.read_text("utf-8").splitlines())


def _axis(values: object) -> str:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return ",".join(map(setting, values))
    return setting(values)


def _rows(lines: list[str]) -> list[Record]:
    if not lines or lines[0].startswith("{"):
        return [flattened(parse(line)) for line in lines]

    def value(name: str, cell: str) -> object:
        if name in ("subject", "device", "kernel", "error") or name.startswith("versions."):
            return cell
        try:
            return parse(cell or "null")
        except ValueError:
            return cell

    return [Record({it: value(it, row[it]) for it in row}) for row in csv.DictReader(lines)]
