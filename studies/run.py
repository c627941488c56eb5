#!/usr/bin/env python3
"""Runs the three commands of docs/studies.md, which draw its plots, and writes its tables again.

Usage: studies/run.py [PATH_TO_FERMISIM]
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import harmonic_mean

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "studies.md"
SENSITIVE = ["kmeans", "spmv", "frontier"]

# By workload, and then by the value of the parameter that is swept.
Table = dict[str, dict[str, float]]


def cycles(fermisim: str, command: str, parameter: str) -> Table:
    words = [fermisim, *shlex.split(command.replace("\\\n", ""))[1:], "--json"]
    run = subprocess.run(words, cwd=ROOT, stdout=subprocess.PIPE, check=True)
    table: Table = {}
    for row in map(json.loads, run.stdout.splitlines()):
        table.setdefault(Path(row["subject"]).stem, {})[str(row[parameter])] = row["cycles"]
    return table


def speeds(table: Table, baseline: str) -> Table:
    return {name: {key: row[baseline] / row[key] for key in row} for name, row in table.items()}


def write_table(name: str, table: Table) -> None:
    """Replaces the table that follows the comment with this name."""
    heads = list(next(iter(table.values())))
    lines = ["| | " + " | ".join(heads) + " |", "|---|" + "--:|" * len(heads)]
    for workload, row in table.items():
        lines.append(f"| {workload} | " + " | ".join(f"{row[key]:.2f}" for key in heads) + " |")
    mark = f"<!-- {name} -->\n"
    page, found = re.subn(
        rf"{mark}(\|.*\n)*", mark + "\n".join(lines) + "\n", PAGE.read_text("utf-8")
    )
    if found != 1:
        sys.exit(f"{PAGE} must have the line {mark.strip()} once")
    PAGE.write_text(page, "utf-8")


def main() -> None:
    found = shutil.which(sys.argv[1] if len(sys.argv) > 1 else "fermisim")
    if found is None:
        sys.exit(__doc__)
    fermisim = str(Path(found).resolve())
    commands = re.findall(r"```sh\n(fermisim sweep .*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    schedulers, limits, orders = commands

    by_scheduler = speeds(cycles(fermisim, schedulers, "scheduler"), "greedy-then-oldest")
    by_limit = speeds(cycles(fermisim, limits, "warp_limit"), "48")
    for name, row in by_scheduler.items():
        row["best limit"] = max(by_limit[name].values())
    by_scheduler["mean of the first three"] = {
        key: harmonic_mean([by_scheduler[name][key] for name in SENSITIVE])
        for key in by_scheduler[SENSITIVE[0]]
    }
    write_table("warp-scheduling", by_scheduler)
    write_table("warp-limits", by_limit)
    write_table("dram-scheduling", speeds(cycles(fermisim, orders, "dram_scheduler"), "fr-fcfs"))


if __name__ == "__main__":
    main()
