"""Networks recovered against the sample size: Figures 1a, 1b and 2 of the SPICE paper."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reports.study.figures.canvas import (
    Plot,
    curve,
    estimator_legend,
    legend,
    line_style,
    logarithmic,
    panels,
    side_by_side,
    swept_axis,
    with_intervals,
)
from reports.study.scores import DISTANCE, FPR, NMSE, TPR, Score, estimate
from reports.study.study import SIZE, Case, Study
from reports.text import plot_text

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


def recovery_figures(study: Study) -> Iterator[Plot]:
    for experiment, cases in study.experiments.items():
        if not over_sizes(cases):
            continue
        rows = study.ok_in(cases)
        rows = rows.assign(ratio=rows[SIZE] / cases[0].job.unknowns)
        if rows.true_positives.notna().any():
            yield _rates(study, experiment, rows)
        if rows.nmse.notna().any():
            figure, grid = panels(study, 1, 2.3, width=_COLUMN_WIDTH)
            _against_size(study, grid[0], NMSE, rows)
            logarithmic(grid[0], grid[0].yaxis)
            grid[0].set_ylabel("NMSE")
            estimator_legend(study, figure, rows.estimator.unique())
            caption = f"The normalised squared error of the taps{with_intervals(study)}."
            yield Plot(*titled(experiment, "nmse", caption), figure)


def _rates(study: Study, experiment: str, rows: pd.DataFrame) -> Plot:
    """One estimator's rates share a panel, as in the paper. Several estimators get a panel for each rate."""
    estimators = rows.estimator.unique()
    if len(estimators) == 1:
        figure, grid = panels(study, 1, 2.3, width=_COLUMN_WIDTH)
        for score, dashes in _RATES.items():
            _against_size(study, grid[0], score, rows, dashes)
        grid[0].set(ylim=(-0.03, max(1.03, grid[0].get_ylim()[1])), ylabel="Rate")
        style = {"color": study.looks[estimators[0]].colour}
        legend(figure, [(study.label(s), {**style, "linestyle": dashes}) for s, dashes in _RATES.items()])
    else:
        figure, grid = panels(study, len(_RATES), 2.1, len(_RATES), narrowest=1.58)
        for axes, score in zip(grid, _RATES, strict=True):
            _against_size(study, axes, score, rows)
            axes.set_ylabel(plot_text(study.label(score)))
        estimator_legend(study, figure, estimators)
    caption = (
        f"True and false positive rates of the edges found by {', '.join(map(study.name, estimators))}, and "
        f"their distance from a perfect (1, 0){with_intervals(study)}."
    )
    return Plot(*titled(experiment, "rates", caption), figure)


def _against_size(study: Study, axes: Axes, score: Score, rows: pd.DataFrame, dashes: str = "-") -> None:
    curves = estimate(score, rows, ["estimator", "ratio"]).groupby("estimator")
    for rank, (key, points) in enumerate(curves):
        x, style = points.index.get_level_values("ratio"), line_style(study.looks[key]) | {"ls": dashes}
        curve(study, axes, x, points, style, side_by_side(rank, len(curves), 12, 2.5))
    swept_axis(axes, np.unique(rows.ratio).tolist(), "N / JK")
