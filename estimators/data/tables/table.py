"""A table's cells, column by column, before anything is known of what they mean."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from .options import Key

BYTES_PER_NUMBER = 32  # as parsed, stacked, put in order, and with its gaps
MOST_COLUMNS = 20_000
NO_WORDS = pd.Series(dtype=object)


class Caution(str):
    """A note that the library passes on as a warning: something was guessed or left out."""


@dataclass(eq=False)
class Column:
    numbers: np.ndarray
    """NaN where the cell is empty or holds words."""
    words: pd.Series = field(default_factory=lambda: NO_WORDS)
    """The cells that are neither numbers nor missing, dates included, by their place in `numbers`."""
    header: str = ""
    name: str = ""
    """The header, made unique; x1, x2, ... without one."""
    role: Literal["signal", "index", None] = None
    """Set where it is not to be guessed. A frame's index tells time or records, and is never a signal."""
    rows: np.ndarray | None = None
    """Each cell's row, where the column has no number: in a frame, or made from a long table."""

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.numbers)))

    @property
    def is_text(self) -> bool:
        return len(self.words) > self.count

    def cells(self) -> pd.Series:
        numbers = pd.Series(self.numbers)
        if not len(self.words):
            return numbers
        return pd.concat([self.words, numbers.dropna()] if self.count else [self.words]).reindex(
            numbers.index
        )


@dataclass
class Table:
    columns: list[Column]
    rows: np.ndarray
    """Each row's number in the file or frame."""
    notes: list[str] = field(default_factory=list)
    breaks: list[int] = field(default_factory=list)
    """Numbers of the rows that interrupt the data: a repeated header, a comment."""
    sample_time: float | None = None
    """In seconds, if the file states it."""
    was_long: bool = False

    def __post_init__(self) -> None:
        if not self.columns or not len(self.rows):
            raise ValueError("holds no rows of numbers.")
        wanted = [c.name or clean_name(c.header) or f"x{i}" for i, c in enumerate(self.columns, 1)]
        for column, first_choice, name in zip(self.columns, wanted, unique_names(wanted), strict=True):
            column.header, column.name = clean_name(column.header), name
            if name != first_choice:
                self.notes.append(f"the name '{first_choice}' is repeated; the repeat is called '{name}'.")
        self.has_header = any(column.header or column.role for column in self.columns)

    def select(self, keys: Iterable[Key], flag: str) -> list[Column]:
        """The columns that the keys name, each once, in the order asked for."""
        chosen, names = [], [column.name for column in self.columns]
        for key in split_keys(keys, names):
            if not (found := self.find(key)):
                raise ValueError(
                    f"has no column '{key}' ({flag}). Its columns, from 1: {listing(names, 30)}."
                )
            chosen += found
        return list(dict.fromkeys(chosen))

    def select_one(self, key: Key | None, flag: str) -> Column | None:
        if len(found := self.select([] if key is None else [key], flag)) > 1:
            raise ValueError(f"{flag} takes one column, not '{key}'.")
        return found[0] if found else None

    def find(self, key: Key) -> list[Column]:
        """The columns that a name, a number or a range means. A name wins over a number."""
        for fold in (str, str.casefold) if isinstance(key, str) else ():
            name = fold(clean_name(str(key)))
            if len(named := [column for column in self.columns if fold(column.name) == name]) == 1:
                return named
        span = re.fullmatch(r"(\d+)(?:-(\d+))?", str(key).strip())
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        return self.columns[first - 1 : last] if 1 <= first <= last <= len(self.columns) else []

    def cell(self, place: int, column: Column) -> str:
        """A cell's address, for a message."""
        if column.rows is not None:
            return f"row {column.rows[place]}, column '{column.name}'"
        return f"row {self.rows[place]}, column {self.columns.index(column) + 1} ('{column.name}')"


def check_width(count: int) -> None:
    if count > MOST_COLUMNS:
        raise ValueError(f"has {count:,} columns; the limit is {MOST_COLUMNS:,}. Is --transpose needed?")


def split_keys(keys: Iterable[Key], names: Sequence[str]) -> list[Key]:
    """Expand 'a,b' into two keys, unless it is a name."""
    return [
        p for key in keys for p in (key.split(",") if isinstance(key, str) and key not in names else [key])
    ]


def clean_name(name: str) -> str:
    """One spelling for accents, and no line breaks or control characters."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ufeff]", " ", unicodedata.normalize("NFC", name)).split())


def unique_names(names: Sequence[str]) -> list[str]:
    """Number the repeats: y, y_2, y_3."""
    taken, seen, unique = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name}_{seen[name]}" in taken:
            seen[name] += 1
        unique.append(f"{name}_{seen[name]}" if seen[name] > 1 else name)
    return unique


def listing(items: Sequence[object], most: int = 12) -> str:
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most} more" if len(items) > most else "")


def counted(count: int | np.integer, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(cell: object) -> str:
    """A cell or a line, short and printable."""
    text = clean_name(str(cell)[:200])
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"
