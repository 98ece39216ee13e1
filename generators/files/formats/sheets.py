"""Workbooks, and any other table that is held in memory cell by cell."""

import datetime
import re
import zipfile
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import python_calamine as calamine

from estimators.data.memory import require_memory
from estimators.data.tables.cells import is_value, parse_cells
from estimators.data.tables.table import Table, check_width, listing

from ..options import Options
from .layout import FOOTER_ROWS, HEAD_ROWS, Row, find_layout

Cells = tuple[int, Sequence[Any]]

BYTES_PER_OBJECT = 100  # a cell held as a Python string or float
MOST_CELLS = 50_000_000  # up to a sheet's last cell; the empty ones take memory too
STRAY = "Delete the stray cell there."
LEAST_ROWS = 10  # a sheet with fewer rows of numbers holds settings or a summary


def read_workbook(path: Path, options: Options) -> Table:
    try:
        _check_size(path)
        with path.open("rb") as file:
            known = path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".ods")  # then a password is named
            name, rows = _choose_sheet(calamine.load_workbook(path if known else file), options)
    except calamine.PasswordError:
        raise ValueError("is protected by a password. Save a copy without one.") from None
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"cannot be opened as a workbook: {error}") from error
    table = table_from_cells(rows, options)
    table.notes.insert(0, f"used the sheet '{name}'.")
    return table


def table_from_cells(rows: Sequence[Cells], options: Options, separator: str = "") -> Table:
    rows = _transposed(rows) if options.transpose else rows
    check_width(len(rows[0][1]) if rows else 0)
    layout = find_layout(_as_text(rows[:HEAD_ROWS]), options, "")
    layout.notes += ["transposed; rows and columns are counted after that."] * bool(options.transpose)
    titles = [cells for number, cells in rows[:HEAD_ROWS] if number < layout.first_row and any(cells)]
    breaks = [number for number, cells in rows if number >= layout.first_row and cells in titles]
    rows = [row for row in rows if row[0] >= layout.first_row and row[1] not in titles]
    rows = rows[: len(rows) - layout.footer_length(_as_text(rows[-FOOTER_ROWS:]))]
    # Only cells stored as text can be in doubt about their decimal mark.
    texts = [(row, [c if isinstance(c, str) else "" for c in cells]) for row, cells in rows[:HEAD_ROWS]]
    layout.find_marks(texts, options.decimal, separator)
    columns = []
    for place, (name, mark) in enumerate(zip(layout.names, layout.marks, strict=True)):
        cells = [row[place] if isinstance(row[place], float) else _text(row[place]) for _, row in rows]
        columns.append(parse_cells(pd.Series(cells), name, mark, options.missing))
    return Table(columns, np.array([number for number, _ in rows]), layout.notes, breaks)


def _check_size(path: Path) -> None:
    """Before any cell is loaded: a failed allocation in calamine ends the process."""
    if not zipfile.is_zipfile(path):
        return require_memory(4 * path.stat().st_size, "its cells")
    with zipfile.ZipFile(path) as archive:
        require_memory(4 * sum(member.file_size for member in archive.infolist()), "its cells")
        for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
            if end := re.search(rb'<dimension ref="\w+:(([A-Z]+)(\d+))"', archive.open(name).read(4000)):
                cells = int(end[3]) * sum((letter - 64) * 26**i for i, letter in enumerate(end[2][::-1]))
                if cells > MOST_CELLS:
                    raise ValueError(f"has a sheet that reaches to {end[1].decode()}. {STRAY}")
                require_memory(32 * cells, f"its cells up to {end[1].decode()}")


def _choose_sheet(book: calamine.CalamineWorkbook, options: Options) -> tuple[str, list[Cells]]:
    kind, shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == kind and sheet.visible == shown]
    if options.sheet is not None:
        known = {str(place): name for place, name in enumerate(book.sheet_names, 1)}
        known |= {name: name for name in book.sheet_names if isinstance(options.sheet, str)}
        names = [known[key] for key in known if key == str(options.sheet)]
    if not names:
        raise ValueError(
            f"has no sheet '{options.sheet or 1}' (--sheet). Its sheets: {listing(book.sheet_names)}."
        )
    sheets = {name: _rows(book.get_sheet_by_name(name, load_merged_cells=False)) for name in names}
    heads = {n: _transposed(r[:HEAD_ROWS]) if options.transpose else r for n, r in sheets.items()}
    sizes = {
        n: sum(any(map(is_value, c)) for _, c in _as_text(head[:HEAD_ROWS])) for n, head in heads.items()
    }
    if len(full := [name for name in names if sizes[name] >= LEAST_ROWS]) > 1:
        raise ValueError(f"has data on several sheets: {listing(full)}. Choose one with --sheet.")
    return (name := max(names, key=sizes.__getitem__)), sheets[name]


def _rows(sheet: calamine.CalamineSheet) -> list[Cells]:
    """Empty rows are gaps in the data, so they stay. A sheet that is nearly all empty has a stray cell."""
    if sheet.height * sheet.width > MOST_CELLS / 100:
        filled = np.array([len(cells) - cells.count("") for cells in sheet.iter_rows()])
        if np.mean(filled > 0) < 0.25 or filled.max() < sheet.width / 10:
            row, column = np.add(sheet.end or (0, 0), 1)
            raise ValueError(f"'{sheet.name}' is mostly empty up to row {row}, column {column}. {STRAY}")
    return list(enumerate(sheet.to_python(skip_empty_area=False), 1))


def _transposed(rows: Sequence[Cells]) -> list[Cells]:
    """Titles are dropped first: they fill few cells, where a signal fills a long row."""
    filled = [len(cells) - cells.count("") for _, cells in rows]
    least = min(max(filled, default=0) / 2, 10)
    signals = [cells for (_, cells), count in zip(rows, filled, strict=True) if count > least]
    return list(enumerate(zip_longest(*signals, fillvalue=""), 1))


def _as_text(rows: Sequence[Cells]) -> list[Row]:
    return [(number, [_text(cell) for cell in cells]) for number, cells in rows]


def _text(cell: Any) -> str:
    if isinstance(cell, datetime.date) and (cell.year, cell.month) <= (1900, 2):  # a time past 24 hours
        cell = pd.Timestamp(cell) - pd.Timestamp("1899-12-31")
    if isinstance(cell, datetime.timedelta):
        return str(pd.Timedelta(cell))
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
