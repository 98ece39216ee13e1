"""Delimited and space-separated text, read in blocks so that only the numbers stay in memory."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from generators.files.cells import MISSING, decimal_marks, is_value, join_parts, parse_cells
from generators.files.layout import (
    FOOTER_ROWS,
    HEAD_ROWS,
    Layout,
    Row,
    find_layout,
    footer_length,
    skipped_note,
    typical_rows,
)
from generators.files.memory import BYTES_PER_NUMBER, BYTES_PER_OBJECT, require_memory
from generators.files.options import Options
from generators.files.sheets import table_from_cells
from generators.files.table import Column, Table, counted

Line = tuple[int, str]

SAMPLE_BYTES = 1 << 20
BLOCK_CELLS = 500_000
OPEN_QUOTE = re.compile(r'(?:^|[,;\t|]) ?"(?:[^"]|"")*$')
COMMENT = re.compile(r"#(?![A-Z/0]{2,}\b)")  # not #N/A or #DIV/0!
SEVERAL_NUMBERS = re.compile(r"[-+.,\deE]*\d(\s+[-+.,\deE]*\d)+")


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
        layout = find_layout(rows, options, spaced=separator == " ")
        return _Body(layout, rows, separator, options).read(chain(head, lines))


def open_text(path: Path) -> io.TextIOWrapper:
    with path.open("rb") as file:
        raw = file.read(SAMPLE_BYTES)
        while raw[-1:] >= b"\x80" and (more := file.read(2)):  # end the sample on a whole character
            raw += more
    match = charset_normalizer.from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise ValueError("is not UTF-8, UTF-16 or Windows-1252 text, nor an Excel, NumPy or MATLAB file.")
    return path.open(encoding=match.encoding, errors="replace")


def numbered_lines(stream: Iterable[str]) -> Iterator[Line]:
    """The lines that are not blank. A line break inside quotes does not end a line."""
    lines = enumerate(stream, 1)
    for number, line in lines:
        line = line.lstrip("\ufeff").replace("\0", " ")  # pandas would end a cell at a NUL
        if '"' in line and line.count('"') % 2 and OPEN_QUOTE.search(line):
            for _, more in islice(lines, HEAD_ROWS):
                line = f"{line.rstrip()} {more}"
                if more.count('"') % 2:
                    break
            else:
                raise ValueError(f"row {number} opens a quotation mark that is never closed.")
        if not line.isspace():
            yield number, line.rstrip("\n")


def split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split() if separator == " " else [cell.strip() for cell in line.split(separator)]
    if separator == " ":
        line = " ".join(line.split())
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise ValueError(f"is not a table: {error}.") from error


def find_separator(lines: list[str]) -> str:
    """The first separator that cuts most lines into values. A comma may be a decimal mark, so it is last."""
    if stated := re.fullmatch(r'"?sep=(.)"?', lines[0]):
        return stated[1]
    sample = [line[:2000] for line in lines[len(lines) // 3 :: 1 + len(lines) // 60]]
    for separator in "\t;|,":
        rows = [split(line, separator) for line in sample]
        cut = [cells for cells in rows if len(cells) > 1 and any(map(is_value, cells))]
        if separator != ";":
            cut = [cells for cells in cut if not any(map(_runs_together, cells))]
        lines_with_values = sum(any(map(is_value, re.split(r'[\s;|,"]+', line))) for line in sample)
        if 2 * len(cut) > lines_with_values and not _misleads(separator, lines, sample):
            return separator
    # One column, whose cells may hold spaces, or several separated by spaces.
    return ";" if all(len(line.split()) == 1 or not is_value(line.split()[-1]) for line in sample) else " "


def _runs_together(cell: str) -> bool:
    return (
        " " in cell
        and bool(SEVERAL_NUMBERS.fullmatch(cell))
        and not re.fullmatch(r"\S+( \d{3})+[.,]\d+", cell)
    )


def _misleads(separator: str, lines: list[str], sample: list[str]) -> bool:
    """Tabs that only line up the columns, or the decimal commas of a single column."""
    if separator == "\t":
        by_tab, by_space = (len(typical_rows([split(line, mark) for line in sample])) for mark in "\t ")
        return by_space > by_tab
    if separator == "," and all(re.fullmatch(r"-?\d+(,\d+)?([eE][-+]?\d+)?", line) for line in sample):
        one_name = len(split(lines[0], ",")) == 1 and not is_value(lines[0])
        return one_name or any(re.search(r",0\d|^-0,|,\d+[eE]", line) for line in sample)
    return False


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
        if (
            self.separator != " "
            and '"' not in line
            and line.count(self.separator) == len(self.layout.sample) - 1
        ):
            return True
        return self.layout.fits(split(line, self.separator))

    def _parse(self, lines: list[str]) -> list[Column]:
        places = range(self.layout.width)
        common = max(".,", key=self.marks.count) if self.separator != "," else "."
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
