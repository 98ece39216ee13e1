"""What a user can tell the reader, as keywords and as command-line flags."""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any
from zoneinfo import available_timezones

Key = str | int
"""A column's name, or its number counted from 1."""

DATE_ORDERS = ("dmy", "mdy", "ymd")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def _option(default: Any, text: str, **flag: Any) -> Any:
    return field(default=default, metadata={"help": text, **flag})


def _switch(text: str) -> Any:
    return _option(False, text, action="store_true")


def _several(text: str, metavar: str) -> Any:
    return _option((), text, nargs="+", action="extend", metavar=metavar)


@dataclass
class Options:
    """The keywords of `read_signals`. `None` leaves the matter to what the file shows."""

    columns: Sequence[Key] = _several("use only these columns: names, numbers from 1, or 2-5", "COLUMN")
    exclude: Sequence[Key] = _several("leave these columns out", "COLUMN")
    time: str | int | None = _option(
        None, "the time column; 'none' takes the rows as they stand", metavar="COLUMN"
    )
    join: bool = _switch("the files hold different signals, to be matched by time")
    allow_overlap: bool = _switch("the files are separate records although their dates overlap")
    transpose: bool = _switch("each row of the file is a signal")
    record_length: int | None = _option(None, "a new record starts every N rows", type=int, metavar="N")
    record_column: str | int | None = _option(
        None, "the column that labels each row's record", metavar="COLUMN"
    )
    sheet: str | int | None = _option(None, "the sheet of a workbook: a name, or a number from 1")
    variable: Sequence[str] = _several("the variables of a .mat or .npz file", "NAME")
    header_row: int | None = _option(None, "the row of column names; 0 for none", type=int, metavar="N")
    separator: str | None = _option(None, "one character, 'tab' or 'space'", metavar="CHARACTER")
    decimal: str | None = _option(None, "the decimal mark: '.' or ','", metavar="MARK")
    date_order: str | None = _option(None, "how to read 01/02/03", choices=DATE_ORDERS)
    time_zone: str | None = _option(None, "the zone of local times, such as Europe/Berlin", metavar="ZONE")
    missing: Sequence[str | float] = _several("further spellings of a missing value", "VALUE")
    resample: str | float | None = _option(
        None, "average over steps such as 10s, 5min or 0.5", metavar="STEP"
    )
    sample_time: float | None = _option(None, "the time between rows", type=float, metavar="STEP")

    def __post_init__(self) -> None:
        for name in ("columns", "exclude", "variable", "missing"):
            setattr(self, name, as_list(getattr(self, name)))
        if self.separator is not None:
            self.separator = SEPARATOR_NAMES.get(self.separator, self.separator)
        self._require("separator", len(self.separator or "") == 1, "one character, 'tab' or 'space'")
        self._require("decimal", self.decimal in (".", ","), "'.' or ','")
        self._require("date_order", self.date_order in DATE_ORDERS, "one of " + ", ".join(DATE_ORDERS))
        self._require("record_length", _whole(self.record_length, 2), "a whole number, at least 2")
        self._require("header_row", _whole(self.header_row, 0), "a row number, or 0 for no header")
        step = self.sample_time
        self._require("sample_time", isinstance(step, Real) and 0 < step < float("inf"), "a positive number")
        if self.time_zone is not None:
            self._require("time_zone", self.time_zone in available_timezones(), "a name like Europe/Berlin")

    def _require(self, name: str, valid: bool, wanted: str) -> None:
        value = getattr(self, name)
        if value is not None and not valid:
            raise ValueError(f"{_flag(name)} must be {wanted}, not {value!r}.")

    @property
    def ignores_time(self) -> bool:
        return str(self.time).lower() == "none" and self.time is not None


def as_list(value: Any) -> list[Any]:
    """Nothing, one item or several, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Give a command line one flag for each option."""
    group = parser.add_argument_group("reading")
    for option in fields(Options):
        group.add_argument(_flag(option.name), **option.metadata)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _whole(value: object, least: int) -> bool:
    return isinstance(value, Integral) and int(value) >= least
