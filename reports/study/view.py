"""What a reader chose to see of a study: scores, estimators, their names, and the width on paper."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

WIDTHS = {"column": 3.15, "text": 4.75, "page": 6.45}
"""Inches that fit in LaTeX's `article`: one of two columns, its single column, and both columns."""
_UNITS = {"in": 1.0, "cm": 1 / 2.54, "mm": 1 / 25.4, "pt": 1 / 72.27}
_NARROWEST, _WIDEST = 2.5, 12.0


@dataclass(frozen=True)
class View:
    scores: Sequence[str] = ()
    """The keys of the scores to show, in order. By default each figure and table has its own."""
    estimators: Sequence[str] = ()
    """The keys of the estimators to show, in order. By default all, best first."""
    names: Mapping[str, str] = field(default_factory=dict)
    """What to call an estimator, a score, an experiment, a swept key or one of its values."""
    width: float | None = None
    """The most inches that a figure or table may take."""
    intervals: bool = True


def inches(width: str) -> float:
    """One of `WIDTHS`, or a length such as 8.4cm."""
    if length := re.fullmatch(r"(\d+(?:[.,]\d+)?) *(in|cm|mm|pt)", width.strip()):
        value = float(length[1].replace(",", ".")) * _UNITS[length[2]]
    else:
        value = WIDTHS.get(width, 0)
    if not _NARROWEST <= value <= _WIDEST:
        lengths = f"from {_NARROWEST:g}in to {_WIDEST:g}in, such as 8.4cm or 252pt"
        raise ValueError(f"the width must be {', '.join(WIDTHS)} or a length {lengths}; not {width!r}")
    return value
