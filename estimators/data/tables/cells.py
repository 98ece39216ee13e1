"""How numbers and missing values are spelt."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd

from .table import Column
from .time.dates import LONGEST_VALUE, is_stamp

MISSING = {"", "-", "--", "---", "\u2013", "\u2014", ".", "?", "\\n", "#n/a", "#na", "#nv", "<na>", "-nan"}
MISSING |= {"nan", "na", "n/a", "n.a.", "nat", "none", "null", "missing", "1.#qnan", "-1.#ind"}
SWITCH_STATES = {"false": 0.0, "true": 1.0, "off": 0.0, "on": 1.0, "no": 0.0, "yes": 1.0}
NUMBER = {
    mark: re.compile(
        rf"[+-]?(([1-9]\d{{0,2}}([{other} '\u2019]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)([eEdD][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
WITH_UNIT = re.compile(r"([$€£¥]?) ?([-+\u2212]?[\d.,]*\d)( ?[%$€£¥]| ?°[CF]?| [^\W\d][\w/%°]{0,7}|)")


def to_number(cell: str, decimal: str) -> float | None:
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").strip()
    if text[-1:] == "-" or text[:1] + text[-1:] == "()":  # as accountants write a negative number
        text = "-" + text[:-1].removeprefix("(")
    if len(text) > LONGEST_VALUE or not NUMBER[decimal].fullmatch(text):
        return float(text) if re.fullmatch(r"[+-]?inf(inity)?", text.lower()) else None
    return float(re.sub(rf"[^\d{decimal}eEdD+-]", "", text).lower().replace(",", ".").replace("d", "e"))


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_value(cell: str) -> bool:
    """A number in either spelling, a date or a time."""
    return any(to_number(_without_unit(cell), mark) is not None for mark in NUMBER) or is_stamp(cell)


def _without_unit(cell: str) -> str:
    return match[2] if (match := WITH_UNIT.fullmatch(cell.strip())) else cell


def decimal_marks(columns: Sequence[Sequence[str]], rows: Sequence[int], separator: str) -> list[str]:
    """Each column's decimal mark: what its own cells show, or else what the table's other columns show."""
    shown = [_shown_mark(cells) for cells in columns]
    for place, cells in enumerate([] if any(shown) else columns, 1):
        # 1.234 is taken at face value, but not where points commonly group thousands, or beside 987.
        beside_hundreds = separator != "," and any(re.fullmatch(r"-?\d{3}", cell) for cell in cells)
        for row, cell in zip(rows, map(_without_unit, cells), strict=False):
            if re.fullmatch(r"[+-]?\d{1,3}[.,]\d{3}", cell) and (
                "," in cell or separator == ";" or beside_hundreds
            ):
                raise ValueError(
                    f"row {row}, column {place}: '{cell}' may be {to_number(cell, '.'):g} or "
                    f"{to_number(cell, ','):g}, and no other cell settles it. Pass --decimal . or --decimal ,"
                )
    common = max(NUMBER, key=shown.count)
    return [mark or common for mark in shown]


def _shown_mark(cells: Sequence[str]) -> str | None:
    marked = (_without_unit(cell) for cell in cells if "." in cell or "," in cell)
    readings = ([mark for mark in NUMBER if to_number(cell, mark) is not None] for cell in marked)
    votes = list(islice((marks[0] for marks in readings if len(marks) == 1), 25))
    return max(NUMBER, key=votes.count) if votes else None


def parse_cells(cells: pd.Series, header: str, decimal: str = ".", missing: Sequence[object] = ()) -> Column:
    """Sort a column's cells, which may be strings, numbers or dates, into numbers and words."""
    if cells.dtype.kind in "biuf":
        return Column(cells.to_numpy(float, na_value=np.nan), header=header)
    if cells.dtype.kind in "mM" or isinstance(cells.dtype, pd.PeriodDtype):
        return Column(np.full(len(cells), np.nan), cells.dropna(), header)
    objects = cells.to_numpy(object)
    if all(isinstance(cell, str) and ":" in cell for cell in objects):  # times, a shortcut
        return Column(np.full(len(cells), np.nan), pd.Series(map(str.strip, objects), dtype=object), header)
    codes, distinct = pd.factorize(objects)
    swap = str.maketrans(",.", ".?") if decimal == "," else {}
    plain = [c.translate(swap) if isinstance(c, str) else c if np.isscalar(c) else str(c) for c in distinct]
    numbers = np.append(pd.to_numeric(np.array(plain, dtype=object), errors="coerce"), np.nan)
    words, gaps = np.full(len(numbers), None), MISSING | {str(value).lower() for value in missing}
    for code in np.flatnonzero(np.isnan(numbers[:-1])):
        if (cell := str(distinct[code]).strip()).lower() not in gaps:
            number = to_number(cell, decimal)
            numbers[code], words[code] = (np.nan, cell) if number is None else (number, None)
    if np.isnan(numbers).all():
        spelt = _spelt_numbers(words, decimal)
        if np.count_nonzero(~np.isnan(spelt[codes])) >= 0.75 * pd.notna(words)[codes].sum():
            numbers, words = spelt, np.where(np.isnan(spelt), words, np.array(None))
    return Column(numbers[codes], pd.Series(words[codes], dtype=object).dropna(), header)


def _spelt_numbers(words: np.ndarray, decimal: str) -> np.ndarray:
    """Switches (on, off), or numbers with the first one's unit (12 %). NaN for any other word."""
    matches = [WITH_UNIT.fullmatch(word or "") for word in words]
    if not (first := next(filter(None, matches), None)):
        return np.array([SWITCH_STATES.get(str(word).lower()) for word in words], float)
    alike = [match[2] if match and match.group(1, 3) == first.group(1, 3) else "" for match in matches]
    return np.array([to_number(cell, decimal) for cell in alike], float)
