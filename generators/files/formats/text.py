"""Delimited and space-separated text, read in blocks so that only the numbers stay in memory."""

import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from generators.files.cells import MISSING, decimal_marks, join_parts, parse_cells
from generators.files.formats.layout import (
    FOOTER_ROWS,
    HEAD_ROWS,
    Layout,
    Row,
    find_layout,
    footer_length,
    skipped_note,
    typical_rows,
)
from generators.files.formats.lines import (
    SAMPLE_BYTES,
    Line,
    find_separator,
    numbered_lines,
    open_text,
    split,
)
from generators.files.formats.sheets import table_from_cells
from generators.files.memory import BYTES_PER_NUMBER, BYTES_PER_OBJECT, require_memory
from generators.files.options import Options
from generators.files.table import Column, Table, counted

BLOCK_CELLS = 500_000
COMMENT = re.compile(r"#(?![A-Z/0]{2,}\b)")  # not #N/A or #DIV/0!


def read_text(path: Path, options: Options) -> Table:
    with open_text(path) as stream:
        lines = numbered_lines(stream)
        head = _take_head(lines)
        if not head:
            raise ValueError("is empty.")
        separator = options.separator or find_separator([line for _, line in head])
        rows = [(number, split(line, separator)) for number, line in head]
        _require_memory(path, head, rows, options.transpose)
        if options.transpose:
            rows += [(number, split(line, separator)) for number, line in lines]
            return table_from_cells(rows, options, separator)
        if separator == " ":
            rows = _with_whole_names(head, rows)
        layout = find_layout(rows, options, spaced=separator == " ")
        return _Body(layout, rows, separator, options).read(chain(head, lines))


def _with_whole_names(head: list[Line], rows: list[Row]) -> list[Row]:
    """Names may hold single spaces where wider ones separate them."""
    width = max(map(len, typical_rows([cells for _, cells in rows[:100]])), default=0)
    wide = [re.split(r"\s{2,}|\t", line.strip()) for _, line in head]
    return [
        (number, names if len(cells) > width == len(names) else cells)
        for (number, cells), names in zip(rows, wide, strict=True)
    ]


def _take_head(lines: Iterator[Line]) -> list[Line]:
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line[1])
        if len(head) == HEAD_ROWS or (size > SAMPLE_BYTES and len(head) >= 10):
            break
    return head


def _require_memory(path: Path, head: list[Line], rows: list[Row], transpose: bool) -> None:
    count = path.stat().st_size * len(head) / sum(len(line) + 1 for _, line in head)
    cells = rows[len(rows) // 2][1]
    words = len(cells) if transpose else sum(bool(re.search(r"[^-+.,\deE]|\d-", cell)) for cell in cells)
    needed = count * (len(cells) * BYTES_PER_NUMBER + words * BYTES_PER_OBJECT)
    require_memory(needed, f"its roughly {count:,.0f} rows of {len(cells):,} columns")


class _Body:
    """Hands the rows of data to pandas. It checks their lengths first, as pandas pads short rows silently."""

    def __init__(self, layout: Layout, head: list[Row], separator: str, options: Options) -> None:
        self.layout, self.separator = layout, separator
        data = [row for row in head if row[0] >= layout.first_row]
        self.marks = [options.decimal or "."] * layout.width
        if not options.decimal:
            self.marks = decimal_marks(data, layout.width, separator)
        self.missing = [str(value) for value in options.missing]
        self.interruptions: list[Row] = []

    def read(self, lines: Iterable[Line]) -> Table:
        data = self._checked(self._without_footer(lines))
        parts: list[list[Column]] = [[] for _ in self.marks]
        rows: list[np.ndarray] = []
        while block := list(islice(data, max(100, BLOCK_CELLS // len(parts)))):
            rows.append(np.array([number for number, _ in block]))
            for part, column in zip(parts, self._parse([line for _, line in block]), strict=True):
                part.append(column)
        if not rows:
            raise ValueError("holds no rows of numbers.")
        # Popping frees each column's blocks as soon as they are joined.
        columns = [
            join_parts(parts.pop(0), name, mark)
            for name, mark in zip(self.layout.names, self.marks, strict=True)
        ]
        notes = self.layout.notes
        if self.interruptions:
            notes.append(skipped_note(self.interruptions, "of text within the data"))
        if "," in self.marks:
            notes.append("commas are decimal marks.")
        return Table(columns, np.concatenate(rows), notes, [number for number, _ in self.interruptions])

    def _without_footer(self, lines: Iterable[Line]) -> Iterator[Line]:
        tail: deque[Line] = deque()
        for line in lines:
            tail.append(line)
            if len(tail) > FOOTER_ROWS:
                yield tail.popleft()
        rows = [(number, split(line, self.separator)) for number, line in tail]
        footer = footer_length([row for row in rows if row[0] >= self.layout.first_row], self.layout)
        yield from islice(tail, len(tail) - footer)

    def _checked(self, lines: Iterable[Line]) -> Iterator[Line]:
        layout, titles = self.layout, set()
        usual = len(layout.sample)
        for number, line in lines:
            if number < layout.first_row:
                titles.add(line)
            elif line in titles or COMMENT.match(line):
                self.interruptions.append((number, [line]))
            elif self._fits(line):
                yield number, line
            elif not layout.is_remark(cells := split(line, self.separator)):
                raise ValueError(
                    f"row {number} has {counted(len(cells), 'cell')} where the others have {usual}. "
                    "Mend that row; write NaN for a missing value."
                )
            else:
                self.interruptions.append((number, [line]))

    def _fits(self, line: str) -> bool:
        """Counting separators is a shortcut for the rows that are like most."""
        unquoted = "".join(line.split('"')[::2]) if '"' in line else line
        cells = len(unquoted.split()) if self.separator == " " else unquoted.count(self.separator) + 1
        return cells == len(self.layout.sample) or self.layout.fits(split(line, self.separator))

    def _parse(self, lines: list[str]) -> list[Column]:
        places = range(self.layout.width)
        common = max(".,", key=self.marks.count)
        frame = pd.read_csv(
            io.BytesIO("\n".join([self.separator.join(map(str, places)), *lines]).encode()),
            sep=r"\s+" if self.separator == " " else self.separator,
            usecols=places,
            index_col=False,
            decimal=common,
            dtype={
                i: object for i in places if self.marks[i] != common or i not in self.layout.value_columns
            },
            na_values=[*MISSING, *self.missing],
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
        return [parse_cells(frame.iloc[:, i], self.marks[i], self.missing) for i in places]
