"""A list of true edges: a source and a target in each row, by name or by number."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from estimators.data.tables.cells import to_number
from estimators.data.tables.table import clean_name, listing

from .formats.layout import Row
from .formats.lines import numbered_lines, split

SOURCE_NAMES = {"source", "cause", "from", "regulator", "parent", "input"}
TARGET_NAMES = {"target", "effect", "to", "child", "output"}
LAG_NAMES = {"lag", "delay", "dead_time"}


def read_edges(path: Path, names: Sequence[str], first_number: int | None) -> np.ndarray:
    """The adjacency matrix, [target, source]."""
    rows = [(number, split_edge(line)) for number, line in numbered_lines(path) if not line.startswith("#")]
    rows = [row for row in rows if any(row[1])]
    third_is_lag = None
    header = [cell.lower() for cell in rows[0][1]] if rows else []
    if len(header) > 1 and not set(rows[0][1][:2]) <= set(names):
        backwards = header[0] in TARGET_NAMES and header[1] in SOURCE_NAMES
        if backwards or (header[0] in SOURCE_NAMES and header[1] in TARGET_NAMES):
            rows = [(n, cells[1::-1] + cells[2:] if backwards else cells) for n, cells in rows[1:]]
            third_is_lag = bool(LAG_NAMES & set(header[2:3]))
    return adjacency(rows, names, first_number, third_is_lag)


def split_edge(line: str) -> list[str]:
    line = line.replace("->", "\t")
    return split(line, next((mark for mark in "\t;," if mark in line), " "))


def adjacency(
    rows: Sequence[Row], names: Sequence[str], first_number: int | None, third_is_lag: bool | None = None
) -> np.ndarray:
    """A third cell of 0 means that there is no edge, unless the third cells are lags."""
    for number, cells in rows:
        if len(cells) < 2:
            raise ValueError(f"row {number} needs a source and a target.")
    ends = {clean_name(cell) for _, cells in rows for cell in cells[:2]}
    numbered = all(re.fullmatch(r"\d+", end) for end in ends) and not ends <= set(names)
    keys = _numbers(ends, len(names), first_number) if numbered else list(names)
    places = {key: place for place, key in enumerate(keys)}
    if third_is_lag is None:  # lists by number give lags, unless they go through all pairs
        third_is_lag = numbered and len(rows) < len(names) * (len(names) - 1)
    edges = np.zeros((len(names), len(names)), dtype=bool)
    for number, cells in rows:
        source, target = (clean_name(cell) for cell in cells[:2])
        for end in (source, target):
            if end not in places:
                raise ValueError(f"row {number}: '{end}' is not a signal. The signals: {listing(keys, 30)}.")
        denied = len(cells) > 2 and (to_number(cells[2], ".") == 0 or cells[2].lower() in ("false", "no"))
        edges[places[target], places[source]] |= third_is_lag or not denied
    return edges


def _numbers(ends: set[str], count: int, first: int | None) -> list[str]:
    if first is None:
        if "0" not in ends and str(count) not in ends:
            raise ValueError(
                "the signals may be counted from 0 or from 1. Set edges_count_from to say which."
            )
        first = 0 if "0" in ends else 1
    return [str(first + place) for place in range(count)]
