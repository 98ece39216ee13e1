"""A file's cells, column by column, before anything is known of what they mean."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from generators.files.options import Key


@dataclass(eq=False)
class Column:
    numbers: np.ndarray
    """NaN where the cell is empty or holds words."""
    words: pd.Series = field(default_factory=lambda: pd.Series(dtype=object))
    """The cells that are neither numbers nor missing, indexed by their place in `numbers`."""
    header: str = ""
    name: str = ""
    """The header, made unique; x1, x2, ... without one."""

    @property
    def number_count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.numbers)))

    def cells(self) -> np.ndarray:
        """Numbers and words together."""
        cells = self.numbers.astype(object)
        cells[self.words.index] = self.words.to_numpy()
        return cells


@dataclass
class Table:
    columns: list[Column]
    rows: np.ndarray
    """Each row's number in the file, from 1."""
    notes: list[str] = field(default_factory=list)
    breaks: list[int] = field(default_factory=list)
    """Numbers of the rows that interrupt the data: a repeated header, a comment."""
    sample_time: float | None = None
    """In seconds, if the file states it."""

    def __post_init__(self) -> None:
        if not self.columns or not len(self.rows):
            raise ValueError("holds no rows of numbers.")
        for column in self.columns:
            column.header = clean_name(column.header)
        wanted = [column.header or f"x{place}" for place, column in enumerate(self.columns, 1)]
        for column, name in zip(self.columns, unique_names(wanted), strict=True):
            column.name = name
            if column.header and name != column.header:
                self.notes.append(f"the name '{column.header}' is repeated; the repeat is called '{name}'.")

    @property
    def has_header(self) -> bool:
        return any(column.header for column in self.columns)

    def select(self, keys: Iterable[Key], flag: str) -> list[Column]:
        """The columns that the keys name, each once, in the order asked for."""
        chosen = []
        for key in split_keys(keys, [column.name for column in self.columns]):
            if not (found := self.find(key)):
                names = listing([column.name for column in self.columns], 30)
                raise ValueError(f"has no column '{key}' ({flag}). Its columns, counted from 1: {names}.")
            chosen += found
        return list(dict.fromkeys(chosen))

    def find(self, key: Key) -> list[Column]:
        """The columns that a name, a number or a range means. A name wins over a number."""
        if isinstance(key, str):
            for fold in (str, str.casefold):
                named = [column for column in self.columns if fold(column.name) == fold(clean_name(key))]
                if len(named) == 1:
                    return named
        if span := re.fullmatch(r"(\d+)(?:-(\d+))?", str(key).strip()):
            first, last = int(span[1]), int(span[2] or span[1])
            if 1 <= first <= last <= len(self.columns):
                return self.columns[first - 1 : last]
        return []

    def cell(self, place: int, column: Column) -> str:
        """A cell's address, for a message."""
        return f"row {self.rows[place]}, column {self.columns.index(column) + 1} ('{column.name}')"


def split_keys(keys: Iterable[Key], names: Sequence[str]) -> list[Key]:
    """Expand 'a,b' into two keys, unless it is a name."""
    return [
        part
        for key in keys
        for part in (key.split(",") if isinstance(key, str) and key not in names else [key])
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
    shown = ", ".join(str(item) for item in items[:most])
    return shown + (f" and {len(items) - most} more" if len(items) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: str) -> str:
    """A cell or a line, short and printable."""
    text = clean_name(text)
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"
