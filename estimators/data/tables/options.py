"""What a user can say of a table. Each field is also a flag, so nothing slow is imported here."""
# ruff: noqa: RUF009

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any
from zoneinfo import available_timezones

Key = str | int
"""A column's name, or its number counted from 1."""

DATE_ORDERS = ("dmy", "mdy", "ymd")


def option(text: str, metavar: str, **flag: Any) -> Any:
    return field(default=None, metadata={"help": text, "metavar": metavar, **flag})


def several(text: str, metavar: str) -> Any:
    return field(default=(), metadata={"help": text, "metavar": metavar, "nargs": "+", "action": "extend"})


@dataclass
class TableOptions:
    """`None` leaves the matter to what the table shows."""

    columns: Sequence[Key] = several("use only these columns: names, numbers from 1, or 2-5", "COLUMN")
    exclude: Sequence[Key] = several("leave these columns out", "COLUMN")
    time: Key | None = option("the time column; 'none' takes the rows as they stand", "COLUMN")
    date_order: str | None = option("how to read 01/02/03: dmy, mdy or ymd", "ORDER")
    time_zone: str | None = option("the zone of local times, such as Europe/Berlin", "ZONE")
    hold: str | float | None = option("take each signal's last value at steps such as 10s or 0.5", "STEP")
    resample: str | float | None = option("average over steps such as 10s, 5min or 0.5", "STEP")
    record_length: int | None = option("a new record starts every N rows", "N", type=int)
    record_column: Key | None = option("the column that labels each row's record", "COLUMN")
    tag_column: Key | None = option("the column that names each row's signal, in a long table", "COLUMN")
    missing: Sequence[str | float] = several("further spellings of a missing value", "VALUE")

    def __post_init__(self) -> None:
        self.columns, self.exclude, self.missing = map(as_list, (self.columns, self.exclude, self.missing))
        length, zone = self.record_length, self.time_zone
        self.require("date_order", self.date_order in DATE_ORDERS, "one of " + ", ".join(DATE_ORDERS))
        self.require("record_length", isinstance(length, Integral) and length > 1, "a whole number from 2")
        self.require("time_zone", not zone or zone in available_timezones(), "a name like Europe/Berlin")
        self.require("hold", self.resample is None, "left out with --resample")

    def require(self, name: str, valid: bool, wanted: str) -> None:
        if (value := getattr(self, name)) is not None and not valid:
            raise ValueError(f"--{name.replace('_', '-')} must be {wanted}, not {value!r}.")


def as_list(value: Any) -> list[Any]:
    """Nothing, one item or several, as a list."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return [] if value is None else [value]
