"""Runs the `fermisim` command as a process of its own, so that a crash cannot end a notebook."""

import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from .device import Device, DeviceLike
from .errors import InputError, error_of, tell
from .gpu import listed, macros
from .report import Report

StrPath = str | PathLike[str]
# Options whose flags have other names, and come once for each value.
REPEATED = {
    "include_dirs": "include-path",
    "libraries": "library",
    "library_dirs": "library-path",
    "clang_flags": "clang-flag",
}
# With the flags that write them, in the order that `Report` takes them.
FORMS = ["json-out", "summary", "report", "counters", "timeline"]
# The run goes on after these.
HARMLESS = ("defect", "failed_call")


def flags(options: Mapping[str, object]) -> list[str]:
    """Keyword arguments as the command's flags."""
    words = []
    for name, value in options.items():
        if value is None or value is False:
            continue
        if name == "defines" and isinstance(value, Mapping):
            words += [f"--define-macro={define}" for define in macros(value)]
        elif name in REPEATED:
            words += [f"--{REPEATED[name]}={each}" for each in listed(value)]
        elif name == "flags":
            words += listed(value)
        elif value is True:
            words.append(f"--{name.replace('_', '-')}")
        elif values := listed(value):
            words.append(f"--{name.replace('_', '-')}={','.join(values)}")
    return words


def device_name(device: DeviceLike, folder: Path) -> str:
    """A name that `--device` takes. A `Device` is written to a file in `folder`."""
    if not isinstance(device, Device):
        return str(device)
    path = folder / f"device-{len(list(folder.iterdir()))}.toml"
    path.write_text(device.to_toml(), "utf-8")
    return str(path)


def operand(path: StrPath) -> str:
    """Spelt so that it is not taken for a flag."""
    return f"./{path}" if str(path).startswith("-") else str(path)


def source_file(folder: Path, text: str) -> list[str]:
    """Writes a program's source, and returns what `exec` needs to be told of it."""
    (folder / "program.cu").write_text(text, "utf-8")
    return [str(folder / "program.cu"), "-I."]


def call(
    words: Sequence[str], stdin: str | bytes = b"", cwd: StrPath | None = None
) -> tuple[int, str, str]:
    """The exit code, the standard output and the standard error."""
    # With `-P`, a folder called `fermisim` in the working directory cannot stand in for us.
    command = [sys.executable, "-P", "-m", "fermisim", *words]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd) as process:
        try:
            said = process.communicate(stdin.encode() if isinstance(stdin, str) else stdin)
        except BaseException:
            # It ends its own children, and removes its files.
            process.send_signal(signal.SIGTERM)
            process.communicate()
            raise
    stdout, stderr = (bytes_said.decode(errors="replace") for bytes_said in said)
    return process.returncode, stdout, stderr


def message_of(stderr: str) -> str:
    return stderr.strip().removeprefix("error: ")


def simulate(
    words: Sequence[str],
    folder: Path,
    args: Sequence[str] = (),
    stdin: str | bytes = b"",
    cwd: StrPath | None = None,
) -> Report:
    """Runs a command that writes results, which go to `folder`. Raises what has ended the run."""
    outputs = [f"--{form}={folder / form}" for form in FORMS]
    code, stdout, stderr = call([*words, *outputs, *(["--", *args] if args else [])], stdin, cwd)
    stderr = stderr.replace(f"{folder}/", "")
    if not all((folder / form).exists() for form in FORMS):
        raise InputError(message_of(stderr))
    texts = ((folder / form).read_text("utf-8") for form in FORMS)
    report = Report(*(text.replace(f"{folder}/", "") for text in texts))
    report.exit_code, report.stdout, report.stderr = code, stdout, stderr
    for problem in report.errors:
        if problem.kind not in HARMLESS:
            text = message_of(stderr) or problem.message
            error = error_of(problem.kind, text, problem.get("file"), problem.get("line"))
            error.report = report
            raise error
    return report


def warn_of_problems(report: Report) -> Report:
    """Leaks are left to the report, since most small programs have some."""
    problems = [it for it in report.errors + report.warnings if it.kind != "leak"]
    places = (f"\n  --> {it.file}:{it.line}" if "line" in it else "" for it in problems)
    tell("", [it.message + place for it, place in zip(problems, places, strict=True)])
    return report
