"""Networks recovered against the sample size: Figures 1a, 1b and 2 of the SPICE paper."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reports.study.figures.canvas import (
    Looks,
    Plot,
    curve,
    estimator_legend,
    legend,
    line_style,
    logarithmic,
    panels,
    swept_axis,
)
from reports.study.looks import name_of
from reports.study.scores import DISTANCE, FPR, NMSE, TPR, Score, estimate
from reports.study.study import SIZE, Case, Study

_RATES = {TPR: "-", FPR: "--", DISTANCE: ":"}
_IN_PAPER = {
    ("spice1", "rates"): "1a",
    ("spice1", "nmse"): "1b",
    ("spice1", "taps"): "1c",
    ("spice2", "rates"): "2",
}
_COLUMN_WIDTH = 3.5


def titled(experiment: str, kind: str, caption: str) -> tuple[str, str]:
    """The name and caption of a network's figure, with its number if the paper has it."""
    number = _IN_PAPER.get((experiment, kind))
    if number is None:
        return f"{experiment}_{kind}", f"{experiment}. {caption}"
    source = f"Figure {number} of Venkitaraman, Hjalmarsson and Wahlberg"
    return f"spice_figure_{number}", f"{source} ({experiment}). {caption}"


def over_sizes(cases: list[Case]) -> bool:
    """Whether these cases are one network job over several values of N / JK."""
    return bool(cases[0].job.unknowns) and len(cases) > 1 and all(c.job is cases[0].job for c in cases)


def recovery_figures(study: Study, looks: Looks) -> Iterator[Plot]:
    for experiment, cases in study.experiments.items():
        if not over_sizes(cases):
            continue
        rows = study.ok_in(cases)
        rows = rows.assign(ratio=rows[SIZE] / cases[0].job.unknowns)
        if rows.true_positives.notna().any():
            yield _rates(experiment, rows, looks)
        if rows.nmse.notna().any():
            figure, grid = panels(1, 1, 2.3, _COLUMN_WIDTH)
            _against_size(grid[0, 0], NMSE, rows, looks)
            logarithmic(grid[0, 0], grid[0, 0].yaxis)
            grid[0, 0].set_ylabel("NMSE")
            estimator_legend(figure, rows.estimator.unique(), looks)
            caption = "The normalised squared error of the taps, with 95% intervals over runs."
            yield Plot(*titled(experiment, "nmse", caption), figure)


def _rates(experiment: str, rows: pd.DataFrame, looks: Looks) -> Plot:
    """One estimator's rates share a panel, as in the paper. Several estimators get a panel for each rate."""
    estimators = rows.estimator.unique()
    if len(estimators) == 1:
        figure, grid = panels(1, 1, 2.3, _COLUMN_WIDTH)
        for score, dashes in _RATES.items():
            _against_size(grid[0, 0], score, rows, looks, dashes)
        grid[0, 0].set(ylim=(-0.03, max(1.03, grid[0, 0].get_ylim()[1])), ylabel="Rate")
        style = {"color": looks[estimators[0]].colour}
        legend(figure, {score.label: {**style, "linestyle": dashes} for score, dashes in _RATES.items()})
    else:
        figure, grid = panels(1, len(_RATES), 2.1)
        for axes, score in zip(grid.flat, _RATES, strict=True):
            _against_size(axes, score, rows, looks)
            axes.set_ylabel(score.label)
        estimator_legend(figure, estimators, looks)
    caption = (
        f"True and false positive rates of the edges found by {', '.join(map(name_of, estimators))}, and "
        "their distance from a perfect (1, 0), with 95% intervals over runs."
    )
    return Plot(*titled(experiment, "rates", caption), figure)


def _against_size(axes: Axes, score: Score, rows: pd.DataFrame, looks: Looks, dashes: str = "-") -> None:
    for key, points in estimate(score, rows, ["estimator", "ratio"]).groupby("estimator"):
        curve(axes, points.index.get_level_values("ratio"), points, {**line_style(looks[key]), "ls": dashes})
    swept_axis(axes, np.unique(rows.ratio).tolist(), "N / JK")
