"""A table in its two forms: numbers for CSV, and formatted cells for the page, LaTeX and the terminal."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from reports.study.scores import EXCESS, EXCESS_FLOOR, Score
from reports.study.study import Case, Study
from reports.text import one_line

UNKNOWN = "\N{EN DASH}"


@dataclass(frozen=True)
class ReportTable:
    name: str
    """The stem of its files."""
    caption: str
    numbers: pd.DataFrame
    header: list[str]
    rows: list[list[str]]
    labels: int = 1
    """How many of the leading columns hold words."""
    grouped: bool = False
    """Whether the first column names blocks of rows. LaTeX prints it above them, if there are several."""
    best: frozenset[tuple[int, int]] = frozenset()
    """The (row, column) of each cell to set in bold."""
    span: int = 1
    """How many columns of numbers belong together."""

    def text(self) -> str:
        """Aligned ASCII columns, without the intervals."""
        rows = [
            [one_line(cell.split("\n")[0]).replace(UNKNOWN, "-") for cell in row]
            for row in [self.header, *self.rows]
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        sides = "<" * self.labels + ">" * (len(widths) - self.labels)
        return "\n".join(
            "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True))
            for row in rows
        )


def best_of(means: Iterable[float], score: Score) -> list[int]:
    """The places of the best values as they are printed. None is best if all are equal."""
    shown = {place: float(number(mean, score)) for place, mean in enumerate(means) if not math.isnan(mean)}
    if not score.ranks or len(set(shown.values())) < 2:
        return []
    best = (max if score.higher_is_better else min)(shown.values())
    return [place for place, value in shown.items() if value == best]


def caption_of(study: Study, subject: str, cases: Sequence[Case], scores: Sequence[Score], bold: bool) -> str:
    """The subject, what the cases have in common, and how to read the numbers."""
    intervals = study.view.intervals and study.ok_in(cases).run.nunique() > 1
    geometric = " and ".join(study.label(score) for score in scores if score.average == "geometric")
    means = "Means over runs" + f" (geometric for {geometric})" * bool(geometric)
    means += ", with 95% intervals" * intervals + "; the best is in bold" * bold
    floor = f"Excess error is the test error over the true predictor's, less 1; at least {EXCESS_FLOOR}."
    return " ".join(
        filter(None, [f"{subject}.", study.constants(cases), f"{means}.", floor * (EXCESS in scores)])
    )


def number(value: float, score: Score | None = None) -> str:
    """Three significant digits; for a score that has an upper limit, a fixed number of decimals."""
    if math.isnan(value):
        return UNKNOWN
    if score and score.out_of:
        return f"{value:.1f}"
    if score and score.limits[1] == 1 and value > -10:
        return f"{value:.3f}"
    if 99.5 <= abs(value) < 1e5 or value == 0:
        return f"{value:.0f}"
    return f"{value:#.3g}"


def _with_interval(mean: float, low: float, high: float, score: Score | None) -> str:
    """A cell of two lines: the mean, and its interval if it has one."""
    if not (math.isfinite(low) and math.isfinite(high)):
        return number(mean, score)
    return f"{number(mean, score)}\n[{number(low, score)}, {number(high, score)}]"


def interval_cells(estimates: pd.DataFrame, score: Score | None = None, intervals: bool = True) -> list[str]:
    bounds = estimates[["mean", "low", "high"]].to_numpy(float)
    return [_with_interval(m, low, high, score) if intervals else number(m, score) for m, low, high in bounds]


def interval_columns(estimates: pd.DataFrame, key: str) -> pd.DataFrame:
    return estimates[["mean", "low", "high"]].set_axis([key, f"{key}_low", f"{key}_high"], axis=1)
