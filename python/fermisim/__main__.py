"""The `fermisim` command."""

import signal
import sys
from pathlib import Path

from . import _native


def script() -> Path:
    """The installed command, which some commands start again."""
    if __name__ != "__main__":
        return Path(sys.argv[0]).absolute()
    from importlib.metadata import files

    installed = (Path(file.locate()) for file in files("fermisim") or [])
    return next((it for it in installed if it.name == "fermisim"), Path("fermisim"))


def main() -> None:
    # The command deals with signals itself, unless its parent has had them ignored.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    sys.exit(_native.main(script(), ["fermisim", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
