"""Results as dictionaries whose fields are attributes too. The names are those of the JSON."""

import json
from collections.abc import Iterable, Mapping
from typing import Any


class Record(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no field `{name}`, only {', '.join(self)}") from None

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self]


class Occupancy(Record):
    blocks_per_sm: int
    warps_per_sm: int
    occupancy: float
    limited_by: list[str]
    registers_per_block: int
    shared_bytes_per_block: int


class KernelReport(Record):
    name: str
    display_name: str
    stream: int
    start_us: float
    end_us: float
    cycles: int
    warp_instructions: int
    thread_instructions: int
    grid: list[int]
    block: list[int]
    registers: int
    shared_bytes: int
    local_bytes: int
    occupancy: Occupancy
    stalls: Record
    counters: Record
    hot_lines: list[Record]
    waited: Record | None


def parse(text: str) -> Any:
    return json.loads(text, object_hook=Record)


def flattened(record: Mapping[str, Any], prefix: str = "") -> Record:
    """With each inner record's fields as its own, such as `stalls.barrier`."""
    flat = Record()
    for name, value in record.items():
        if isinstance(value, Mapping):
            flat.update(flattened(value, f"{prefix}{name}."))
        else:
            flat[prefix + name] = value
    return flat
