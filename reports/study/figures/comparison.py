"""Estimators side by side: their error, wrong links and time, and how well they are calibrated."""

from collections.abc import Iterator

import pandas as pd

from reports.study.figures.canvas import (
    Plot,
    curve,
    estimator_legend,
    line_style,
    logarithmic,
    panels,
    with_intervals,
    wrapped,
)
from reports.study.study import Study
from reports.style import GREY


def ranking_figures(study: Study) -> Iterator[Plot]:
    ranked = {case: study.cells.loc[case.index].query("runs > 0").index for case in study.unswept}
    ranked = {case: estimators for case, estimators in ranked.items() if len(estimators) > 1}
    scores = study.headline(list(ranked))
    if not ranked or not scores:
        return
    across = min(len(scores), 2 if (study.view.width or 7) < 4 else 4)
    rows = [
        (case, scores[start : start + across]) for case in ranked for start in range(0, len(scores), across)
    ]
    height = 0.6 + 0.15 * max(map(len, ranked.values()))
    figure, grid = panels(study, len(rows) * across, height, across, narrowest=1)
    for start, (case, shown) in zip(range(0, len(grid), across), rows, strict=True):
        row, estimators = grid[start : start + across], ranked[case]
        for axes, score in zip(row, shown, strict=False):
            estimates = study.estimates(score).reindex([(case.index, key) for key in estimators])
            for place, key in enumerate(estimators):
                curve(
                    study, axes, [place], estimates.iloc[[place]], line_style(study.looks[key]), upright=False
                )
            if score.average == "geometric":
                logarithmic(axes, axes.xaxis)
            axes.set(xlabel=wrapped(study.label(score), 20), ylim=(len(estimators) - 0.4, -0.6), yticks=[])
            axes.grid(True, axis="x")
        for axes in row[len(shown) :]:
            axes.remove()
        row[0].set_yticks(range(len(estimators)), [wrapped(study.name(key)[:24], 24) for key in estimators])
        if len(ranked) > 1:
            row[0].set_title(wrapped(study.title(case), 24), loc="left")
    caption = f"The estimators' scores{with_intervals(study)}. {study.constants(list(ranked))}"
    yield Plot("ranking", caption, figure)


def reliability_figure(study: Study, bins: pd.DataFrame) -> Plot:
    figure, (axes,) = panels(study, 1, 3.0, width=3.5)
    axes.fill_between([0, 100], [-10, 90], [10, 110], color="#eeeeee", linewidth=0, zorder=0)
    axes.plot([0, 100], [0, 100], color=GREY, linewidth=0.6)
    for key, points in bins.groupby("estimator"):
        curve(study, axes, points.probability, points, line_style(study.looks[key]))
    axes.set(xlim=(-2, 102), ylim=(-2, 102), xlabel="Stated probability, %", ylabel="Links that are true, %")
    estimator_legend(study, figure, bins.index.unique("estimator"))
    caption = (
        f"Reliability of the link probabilities over all experiments{with_intervals(study)}. "
        "Calibrated ones lie on the diagonal; the shaded band is 10 points to each side."
    )
    return Plot("reliability", caption, figure)
