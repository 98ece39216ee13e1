"""Users' text, made to stay text in a plot and in a spreadsheet. Jinja escapes it in pages."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 5000
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def one_line(text: object) -> str:
    """The text with a space for each line break or control character."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))


def plot_text(text: object) -> str:
    """A label that matplotlib draws as it is written."""
    label = one_line(text).replace("$", r"\$")
    # A legend drops labels that start with an underscore.
    return "\N{ZERO WIDTH SPACE}" + label if label.startswith("_") else label


def spreadsheet_text(cell: object) -> object:
    """The cell, behind an apostrophe if a spreadsheet would run it as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a table, without its index, in which no header or cell is a formula."""
    safe = frame.copy(deep=False)
    for column in frame.select_dtypes(exclude=["number", "bool"]):
        safe[column] = frame[column].map(spreadsheet_text)
    safe = safe.rename(columns=spreadsheet_text)
    with path.open("w", encoding="utf-8", newline="") as file:
        for start in range(0, max(len(safe), 1), _ROWS_AT_ONCE):
            # Python prints its own floats a third faster than NumPy does.
            safe.iloc[start : start + _ROWS_AT_ONCE].astype(object).to_csv(
                file, index=False, header=not start
            )
