"""The cell magic `%%cuda`."""

import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .errors import Error
from .process import simulate, source_file
from .report import Report


def cuda(line: str, cell: str) -> Report:
    """Runs the cell as a CUDA program. The line takes the flags of `fermisim exec`, and after `--`
    the program's arguments: `%%cuda --device gtx280 --check race -- 1024`."""
    words = shlex.split(line)
    end = words.index("--") if "--" in words else len(words)
    with TemporaryDirectory() as name:
        # The magic's own line counts, so that line numbers are the cell's.
        command = ["exec", *source_file(Path(name), "\n" + cell), *words[:end]]
        try:
            report = simulate(command, Path(name), words[end + 1 :])
        except Error as error:
            sys.stdout.write(error.report.stdout if error.report else "")
            raise
    sys.stdout.write(report.stdout)
    sys.stderr.write(report.stderr)
    if report.exit_code != 0:
        print(f"The program's exit code is {report.exit_code}.", file=sys.stderr)
    return report


def load_ipython_extension(shell: Any) -> None:
    """For `%load_ext fermisim`."""
    shell.register_magic_function(cuda, "cell")
