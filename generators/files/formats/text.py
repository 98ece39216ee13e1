"""Delimited and space-separated text, read in blocks so that only the numbers stay in memory."""

import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from estimators.data.memory import require_memory
from estimators.data.tables.cells import MISSING, is_value, parse_cells
from estimators.data.tables.table import BYTES_PER_NUMBER, Table, check_width, counted

from ..options import Options
from .layout import FOOTER_ROWS, HEAD_ROWS, Layout, Row, find_layout, typical_rows
from .lines import SAMPLE_BYTES, Line, find_separator, numbered_lines, split
from .sheets import BYTES_PER_OBJECT, table_from_cells

BLOCK_CELLS = 500_000
COMMENT = re.compile(r"#(?![A-Z/0]{2,}\b)")  # not #N/A or #DIV/0!


def read_text(path: Path, options: Options) -> Table:
    lines, head, size = numbered_lines(path, long=options.transpose), [], 0
    for line in lines:
        head.append(line)
        if len(head) == HEAD_ROWS or ((size := size + len(line[1]) + 1) > SAMPLE_BYTES and len(head) >= 10):
            break
    if not head:
        raise ValueError("is empty.")
    separator = options.separator or find_separator([line for _, line in head])
    rows = [(number, split(line, separator)) for number, line in head]
    count, cells = path.stat().st_size * len(head) / size, rows[len(rows) // 2][1]
    words = len(cells) if options.transpose else sum(bool(re.search(r"[^-+.,\deE]|\d-", c)) for c in cells)
    needed = count * (len(cells) * BYTES_PER_NUMBER + words * BYTES_PER_OBJECT)
    require_memory(needed, f"its roughly {count:,.0f} rows of {len(cells):,} columns")
    if options.transpose:
        return table_from_cells(rows + [(n, split(line, separator)) for n, line in lines], options, separator)
    check_width(len(cells))
    if separator == " ":  # names may hold single spaces where wider ones separate them
        width = max(map(len, typical_rows([cells for _, cells in rows[:100]])), default=0)
        wide = [re.split(r"\s{2,}|\t", line.strip()) for _, line in head]
        rows = [
            (n, w if len(cells) > width == len(w) else cells)
            for (n, cells), w in zip(rows, wide, strict=True)
        ]
    layout, breaks = find_layout(rows, options, separator), list[Row]()
    layout.find_marks([row for row in rows if row[0] >= layout.first_row], options.decimal, separator)
    data = _checked(_without_footer(chain(head, lines), layout, separator), layout, separator, breaks)
    blocks, numbers = [], []
    while block := list(islice(data, max(100, BLOCK_CELLS // layout.width))):
        numbers.append(np.array([number for number, _ in block]))
        blocks.append(_parse([line for _, line in block], layout, separator))
    if not blocks:
        raise ValueError("holds no rows of numbers.")
    columns = [  # popping frees each column's blocks as soon as they are joined
        parse_cells(pd.concat([b.pop(0) for b in blocks], ignore_index=True), name, mark, options.missing)
        for name, mark in zip(layout.names, layout.marks, strict=True)
    ]
    layout.skip(breaks, "of text within the data")
    return Table(columns, np.concatenate(numbers), layout.notes, [n for n, _ in breaks], layout.sample_time)


def _without_footer(lines: Iterable[Line], layout: Layout, separator: str) -> Iterator[Line]:
    tail: deque[Line] = deque()
    for line in lines:
        tail.append(line)
        if len(tail) > FOOTER_ROWS:
            yield tail.popleft()
    rows = [(number, split(line, separator)) for number, line in tail if number >= layout.first_row]
    yield from islice(tail, len(tail) - layout.footer_length(rows))


def _checked(lines: Iterable[Line], layout: Layout, separator: str, breaks: list[Row]) -> Iterator[Line]:
    """The lines of data; the others go to `breaks`. It checks lengths, as pandas pads short rows."""
    titles, usual = set(), len(layout.sample)
    keys = ("#", *(key + separator for key in layout.title_keys))
    for number, line in lines:
        bare = "".join(line.split('"')[::2]) if '"' in line else line
        count = len(bare.split()) if separator == " " else bare.count(separator) + 1
        if number < layout.first_row:
            titles.add(line)
        elif line in titles or (line.startswith(keys) and (line[0] != "#" or COMMENT.match(line))):
            breaks.append((number, [line]))
        elif count == usual or layout.fits(cells := split(line, separator)):
            yield number, line
        elif not any(map(is_value, cells[layout.value_columns[0] :][:1])):
            breaks.append((number, [line]))
        else:
            raise ValueError(
                f"row {number} has {counted(len(cells), 'cell')} where the others have {usual}. "
                "Mend that row; write NaN for a missing value."
            )


def _parse(lines: list[str], layout: Layout, separator: str) -> list[pd.Series]:
    places, common = range(layout.width), max(".,", key=layout.marks.count)
    plain = {place for place in layout.value_columns if layout.marks[place] == common}
    frame = pd.read_csv(
        io.BytesIO("\n".join([separator.join(map(str, places)), *lines]).encode()),
        sep=r"\s+" if separator == " " else separator,
        usecols=places,
        index_col=False,
        decimal=common,
        dtype={place: object for place in places if place not in plain},
        na_values=MISSING,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
    )
    return [cells for _, cells in frame.items()]
