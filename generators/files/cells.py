"""How numbers and missing values are spelt."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from generators.files.table import Column
from generators.files.time.dates import is_stamp

MISSING = frozenset(
    ["", "-", "--", "---", "\u2013", "\u2014", ".", "?", "\\n", "#n/a", "#na", "#nv", "<na>", "-nan", "nan"]
) | frozenset(["na", "n/a", "n.a.", "nat", "none", "null", "missing", "1.#qnan", "-1.#ind"])
SWITCH_STATES = {"false": 0.0, "true": 1.0, "off": 0.0, "on": 1.0, "no": 0.0, "yes": 1.0}


def _number_pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other} '\u2019]\d{{3}})+"
    return re.compile(rf"[+-]?(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eEdD][+-]?\d+)?")


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
WITH_UNIT = re.compile(r"([$€£¥]?) ?([-+\u2212]?[\d.,]*\d)( ?[%$€£¥]| ?°[CF]?| [^\W\d][\w/%°]{0,7}|)")


def to_number(cell: str, decimal: str) -> float | None:
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    if not NUMBER[decimal].fullmatch(text):
        return float(text) if re.fullmatch(r"[+-]?inf(inity)?", text.lower()) else None
    return float(re.sub(rf"[^\d{decimal}eEdD+-]", "", text).lower().replace(",", ".").replace("d", "e"))


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_value(cell: str) -> bool:
    """A number in either spelling, a date or a time."""
    return any(to_number(_without_unit(cell), mark) is not None for mark in NUMBER) or is_stamp(cell)


def _without_unit(cell: str) -> str:
    match = WITH_UNIT.fullmatch(cell.strip())
    return match[2] if match else cell


def decimal_marks(rows: Sequence[tuple[int, Sequence[str]]], width: int, separator: str) -> list[str]:
    """Each column's decimal mark: what its own cells show, or else what the file's other columns show."""
    columns = [
        [(row, _without_unit(cells[place])) for row, cells in rows if place < len(cells)]
        for place in range(width)
    ]
    shown = [_shown_mark(cell for _, cell in column) for column in columns]
    if any(shown):
        common = max(NUMBER, key=shown.count)
        return [mark or common for mark in shown]
    for place, column in enumerate(columns, 1):
        # 1.234 is taken at face value, but not where points commonly group thousands, or beside 987.
        doubts_point = separator == ";" or (
            separator != "," and any(re.fullmatch(r"-?\d{3}", cell) for _, cell in column)
        )
        for row, cell in column:
            if re.fullmatch(r"[+-]?\d{1,3}[.,]\d{3}", cell) and ("," in cell or doubts_point):
                raise ValueError(
                    f"row {row}, column {place}: '{cell}' may be {to_number(cell, '.'):g} or "
                    f"{to_number(cell, ','):g}, and no other cell settles it. "
                    "Give the decimal mark: --decimal . or --decimal ,"
                )
    return ["."] * width


def _shown_mark(cells: Iterable[str]) -> str | None:
    votes: list[str] = []
    for cell in cells:
        readings = [mark for mark in NUMBER if to_number(cell, mark) is not None]
        if len(readings) == 1:
            votes += readings
        if len(votes) == 25:
            break
    return max(NUMBER, key=votes.count) if votes else None


def parse_cells(cells: pd.Series, decimal: str, missing: Sequence[str]) -> Column:
    """Sort a column's cells, which may be strings or numbers already, into numbers and words."""
    if cells.dtype.kind in "fiu":
        return Column(cells.to_numpy(dtype=float))
    if all(isinstance(cell, str) and ":" in cell for cell in cells.tolist()):  # times, a shortcut
        return Column(
            np.full(len(cells), np.nan), pd.Series([cell.strip() for cell in cells.tolist()], dtype=object)
        )
    codes, distinct = pd.factorize(cells.to_numpy(dtype=object))
    plain = distinct if decimal == "." else [_swap_marks(cell) for cell in distinct]
    numbers = np.append(pd.to_numeric(np.asarray(plain, dtype=object), errors="coerce"), np.nan)
    words = np.full(len(numbers), None)
    for code in np.flatnonzero(np.isnan(numbers[:-1])):
        cell = str(distinct[code]).strip()
        if is_missing(cell) or cell in missing:
            continue
        if (number := to_number(cell, decimal)) is None:
            words[code] = cell
        else:
            numbers[code] = number
    return Column(numbers[codes], pd.Series(words[codes], dtype=object).dropna())


def _swap_marks(cell: object) -> object:
    return cell.replace(".", "?").replace(",", ".") if isinstance(cell, str) else cell


def join_parts(parts: Sequence[Column], header: str, decimal: str) -> Column:
    """One column from its blocks. Words that all spell numbers in one way (on/off, 12 %) become numbers."""
    starts = np.cumsum([0] + [len(part.numbers) for part in parts])
    words = [
        part.words.set_axis(part.words.index + start) for part, start in zip(parts, starts, strict=False)
    ]
    column = Column(np.concatenate([part.numbers for part in parts]), pd.concat(words), header)
    if len(column.words) and not column.number_count and (spelt := _spelt_numbers(column.words, decimal)):
        numbers = column.words.map(spelt).astype(float)
        if numbers.notna().mean() >= 0.75:
            column.numbers[numbers.index] = numbers
            column.words = column.words[numbers.isna()]
    return column


def _spelt_numbers(words: pd.Series, decimal: str) -> dict[str, float | None]:
    """The words spelt like the first. Any others stay words, to be named as unreadable."""
    if words.iloc[0].lower() in SWITCH_STATES:
        return {word: SWITCH_STATES.get(word.lower()) for word in words.unique()}
    if not (first := WITH_UNIT.fullmatch(words.iloc[0])):
        return {}
    matches = filter(None, map(WITH_UNIT.fullmatch, words.unique()))
    return {
        match[0]: to_number(match[2], decimal) for match in matches if match.group(1, 3) == first.group(1, 3)
    }
