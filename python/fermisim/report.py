"""The results of a run."""

import csv
import html
from os import PathLike
from pathlib import Path
from typing import Any

from .errors import InputError
from .records import KernelReport, Record, flattened, parse

FRAME_PIXELS = 720


class Report:
    """It has the fields of `--json`. It prints as the summary, and shows as the report's page."""

    device: str
    time_us: float
    functional: bool
    kernels: list[KernelReport]
    copies: list[Record]
    findings: list[Record]
    errors: list[Record]
    warnings: list[Record]
    versions: Record
    host: Record
    ranges: list[Record]
    checks: list[Record]
    defects: list[Record]
    partial: bool = False
    sampled: Record | None = None
    bit_flips: Record | None = None

    exit_code: int = 0
    """This and the next two are those of a command, or under `exec` of its program."""
    stdout: str = ""
    stderr: str = ""

    def __init__(self, json: str, summary: str, page: str, counters: str, timeline: str) -> None:
        self._json, self._summary, self._page = json, summary, page
        self._counters, self._timeline = counters, timeline
        self.ranges, self.checks, self.defects = [], [], []
        vars(self).update(parse(json))

    @property
    def cycles(self) -> int:
        """Summed over the kernels."""
        return sum(kernel.cycles for kernel in self.kernels)

    def records(self) -> list[Record]:
        """A flat row for each launch, for `pandas.DataFrame`."""
        lists = ("hot_lines", "waited")
        rows = ({name: it[name] for name in it if name not in lists} for it in self.kernels)
        return [flattened(row) for row in rows]

    def series(self) -> list[Record]:
        """Counters over time: a row for each interval."""
        rows = csv.DictReader(self._counters.splitlines())
        return [Record({name: parse(row[name] or "null") for name in row}) for row in rows]

    def to_dict(self) -> dict[str, Any]:
        """Just what `--json` prints."""
        return dict(parse(self._json))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the page (`.html`), the results (`.json`), the summary (`.txt`), counters over
        time (`.csv`), or a timeline for Perfetto (`.perfetto.json`)."""
        forms = {
            ".html": self._page,
            ".perfetto.json": self._timeline,
            ".json": self._json,
            ".txt": self._summary,
            ".csv": self._counters,
        }
        suffix = next((it for it in forms if Path(path).name.lower().endswith(it)), None)
        if suffix is None:
            raise InputError(f"`{path}` must end in one of {', '.join(forms)}")
        Path(path).write_text(forms[suffix], "utf-8")

    def __repr__(self) -> str:
        return self._summary.rstrip() or f"<Report of a failed run on {self.device}>"

    def _repr_html_(self) -> str:
        # In a frame, the page and the notebook keep their styles and scripts apart.
        return (
            f'<iframe title="fermisim report" sandbox="allow-scripts" height="{FRAME_PIXELS}" '
            f'style="width:100%;border:0" srcdoc="{html.escape(self._page)}"></iframe>'
        )
