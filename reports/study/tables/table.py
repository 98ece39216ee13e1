"""A table in its two forms: numbers for CSV, and formatted cells for the page, LaTeX and the terminal."""

import math
from dataclasses import dataclass

import pandas as pd

from reports.study.scores import Score
from reports.text import latex_text, one_line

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

    def latex(self) -> str:
        """A `tabular` for the booktabs package, in which an interval stands under its mean."""
        columns = "l" * self.labels + "r" * (len(self.header) - self.labels)
        header, *rows = (" & ".join(map(_latex_cell, row)) + r" \\" for row in [self.header, *self.rows])
        opening = [f"% {one_line(self.caption)}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
        return "\n".join([*opening, header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])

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


def _latex_cell(cell: str) -> str:
    top, _, under = map(latex_text, cell.partition("\n"))
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{top}\\\scriptsize {under}\end{{tabular}}" if under else top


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


def interval_cells(estimates: pd.DataFrame, score: Score | None = None) -> list[str]:
    bounds = estimates[["mean", "low", "high"]].to_numpy()
    return [_with_interval(mean, low, high, score) for mean, low, high in bounds]


def interval_columns(estimates: pd.DataFrame, key: str) -> pd.DataFrame:
    return estimates[["mean", "low", "high"]].set_axis([key, f"{key}_low", f"{key}_high"], axis=1)
