"""What a user can tell the reader, as keywords and as command-line flags."""
# ruff: noqa: RUF009

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from estimators.data.tables.options import Key, TableOptions, as_list, option, several

AXES = ["records", "signals", "time"]
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def _switch(text: str) -> Any:
    return field(default=False, metadata={"help": text, "action": "store_true"})


@dataclass
class Options(TableOptions):
    """The keywords of `read_signals`: those for any table, and those for files."""

    sample_time: float | None = option("the time between rows", "STEP", type=float)
    join: bool = _switch("the files hold different signals, to be matched by time")
    allow_overlap: bool = _switch("the files are separate records although their dates overlap")
    transpose: bool = _switch("each row of the file is a signal")
    sheet: Key | None = option("the sheet of a workbook: a name, or a number from 1", "SHEET")
    variable: Sequence[str] = several("the variables of a .mat or .npz file", "NAME")
    axes: Sequence[str] = several("the axes of a 3-D array, such as records,time,signals", "AXIS")
    header_row: int | None = option("the row of column names; 0 for none", "N", type=int)
    separator: str | None = option("one character, 'tab' or 'space'", "CHARACTER")
    decimal: str | None = option("the decimal mark: '.' or ','", "MARK")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.variable, row, step = as_list(self.variable), self.header_row, self.sample_time
        self.axes = [axis for axes in as_list(self.axes) for axis in axes.split(",")]
        self.separator = SEPARATOR_NAMES.get(self.separator or "", self.separator)
        self.require("axes", sorted(self.axes) in ([], AXES), "records, time and signals, in any order")
        self.require("separator", len(self.separator or "") == 1, "one character, 'tab' or 'space'")
        self.require("decimal", self.decimal in (".", ","), "'.' or ','")
        self.require("header_row", isinstance(row, Integral) and row >= 0, "a row number, or 0 for no header")
        self.require("sample_time", isinstance(step, Real) and 0 < step < float("inf"), "a positive number")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Give a command line one flag for each option."""
    group = parser.add_argument_group("reading")
    for each in fields(Options):
        group.add_argument("--" + each.name.replace("_", "-"), **each.metadata)
