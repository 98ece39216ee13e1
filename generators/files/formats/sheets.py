"""Workbooks, and any other table that is held in memory cell by cell."""

import datetime
import zipfile
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from generators.files.cells import decimal_marks, is_value, join_parts, parse_cells
from generators.files.formats.layout import FOOTER_ROWS, HEAD_ROWS, Row, find_layout, footer_length
from generators.files.memory import require_memory, unpacked_size
from generators.files.options import Options
from generators.files.table import Table, listing

Cells = tuple[int, Sequence[Any]]

BYTES_PER_STORED_BYTE = 4
LEAST_ROWS = 10  # a sheet with fewer rows of numbers holds settings or a summary


def read_workbook(path: Path, options: Options) -> Table:
    try:
        require_memory(BYTES_PER_STORED_BYTE * unpacked_size(path), "its cells")
        with path.open("rb") as file:
            name, rows = _choose_sheet(CalamineWorkbook.from_filelike(file), options)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"cannot be opened as a workbook: {error}") from error
    table = table_from_cells(rows, options)
    table.notes.insert(0, f"used the sheet '{name}'.")
    return table


def table_from_cells(rows: Sequence[Cells], options: Options, separator: str = "") -> Table:
    notes = []
    if options.transpose:
        rows = _transposed(rows)
        notes.append("transposed; rows and columns are counted after that.")
    layout = find_layout(_as_text(rows[:HEAD_ROWS]), options)
    titles = [cells for number, cells in rows[:HEAD_ROWS] if number < layout.first_row and any(cells)]
    breaks = [number for number, cells in rows if number >= layout.first_row and cells in titles]
    rows = [row for row in rows if row[0] >= layout.first_row and row[1] not in titles]
    rows = rows[: len(rows) - footer_length(_as_text(rows[-FOOTER_ROWS:]), layout)]
    # Only cells stored as text can be in doubt about their decimal mark.
    texts = [(row, [c if isinstance(c, str) else "" for c in cells]) for row, cells in rows[:HEAD_ROWS]]
    marks = (
        [options.decimal] * layout.width if options.decimal else decimal_marks(texts, layout.width, separator)
    )
    missing = [str(value) for value in options.missing]
    columns = []
    for place, (name, mark) in enumerate(zip(layout.names, marks, strict=True)):
        cells = [row[place] if isinstance(row[place], float) else _text(row[place]) for _, row in rows]
        columns.append(join_parts([parse_cells(pd.Series(cells), mark, missing)], name, mark))
    return Table(columns, np.array([number for number, _ in rows]), notes + layout.notes, breaks)


def _choose_sheet(book: CalamineWorkbook, options: Options) -> tuple[str, list[Cells]]:
    names = book.sheet_names
    if options.sheet is not None:
        known = {str(place): name for place, name in enumerate(names, 1)}
        known |= {name: name for name in names if isinstance(options.sheet, str)}
        if str(options.sheet) not in known:
            raise ValueError(f"has no sheet '{options.sheet}' (--sheet). Its sheets: {listing(names)}.")
        names = [known[str(options.sheet)]]
    sheets = {
        name: list(
            enumerate(
                book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False), 1
            )
        )
        for name in names
    }
    sizes = {name: _rows_with_values(rows, options.transpose) for name, rows in sheets.items()}
    full = [name for name in names if sizes[name] >= LEAST_ROWS]
    if len(full) > 1:
        raise ValueError(f"has data on several sheets: {listing(full)}. Choose one with --sheet.")
    name = max(names, key=sizes.__getitem__)
    return name, list(sheets[name])


def _rows_with_values(rows: Sequence[Cells], transpose: bool) -> int:
    head = rows[:HEAD_ROWS]
    return sum(
        any(is_value(_text(cell)) for cell in cells)
        for _, cells in (_transposed(head) if transpose else head)
    )


def _transposed(rows: Sequence[Cells]) -> list[Cells]:
    """Titles are dropped first: they fill few cells, where a signal fills a long row."""
    filled = [sum(cell != "" for cell in cells) for _, cells in rows]
    longest = max(filled, default=0)
    signals = [cells for (_, cells), count in zip(rows, filled, strict=True) if count > min(longest / 2, 10)]
    return list(enumerate(zip_longest(*signals, fillvalue=""), 1))


def _as_text(rows: Sequence[Cells]) -> list[Row]:
    return [(number, [_text(cell) for cell in cells]) for number, cells in rows]


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.timedelta):
        return str(pd.Timedelta(cell))
    return str(cell).strip()
