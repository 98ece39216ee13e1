"""Estimators side by side: their error, wrong links and time, and how well they are calibrated."""

from collections.abc import Iterator

import pandas as pd

from reports.study.figures.canvas import (
    Looks,
    Plot,
    curve,
    drawable,
    estimator_legend,
    line_style,
    logarithmic,
    panels,
    wrapped,
)
from reports.study.looks import name_of
from reports.study.scores import COD_1, EXCESS, SECONDS, WRONG
from reports.study.study import Study
from reports.style import GREY


def ranking_figures(study: Study, looks: Looks) -> Iterator[Plot]:
    ranked = {case: study.cells.loc[case.index].query("runs > 0").index for case in study.unswept}
    ranked = {case: estimators for case, estimators in ranked.items() if len(estimators) > 1}
    error = EXCESS if len(study.estimates(EXCESS)) else COD_1
    scores = [score for score in (error, WRONG, SECONDS) if len(study.estimates(score))]
    if not ranked or not scores:
        return
    figure, grid = panels(len(ranked), len(scores), 0.55 + 0.15 * max(map(len, ranked.values())))
    for row, (case, estimators) in zip(grid, ranked.items(), strict=True):
        for axes, score in zip(row, scores, strict=True):
            estimates = study.estimates(score).reindex([(case.index, key) for key in estimators])
            bounds = drawable(estimates[["mean", "low", "high"]])
            for place, (key, (mean, low, high)) in enumerate(zip(estimators, bounds, strict=True)):
                axes.plot([low, mean, high], [place] * 3, markevery=[1], **line_style(looks[key]))
            if score.average == "geometric":
                logarithmic(axes, axes.xaxis)
            axes.set(xlabel=score.label, ylim=(len(estimators) - 0.4, -0.6), yticks=[])
            axes.grid(True, axis="x")
        row[0].set_yticks(range(len(estimators)), [wrapped(name_of(key)[:24], 24) for key in estimators])
        row[0].set_title(wrapped(case.label, 40), loc="left")
    yield Plot("ranking", "The estimators, best first, with 95% intervals over runs.", figure)


def reliability_figure(bins: pd.DataFrame, looks: Looks) -> Plot:
    figure, grid = panels(1, 1, 3.0, 3.5)
    axes = grid[0, 0]
    axes.fill_between([0, 100], [-10, 90], [10, 110], color="#eeeeee", linewidth=0, zorder=0)
    axes.plot([0, 100], [0, 100], color=GREY, linewidth=0.6)
    for key, points in bins.groupby("estimator"):
        curve(axes, points.probability, points, line_style(looks[key]))
    axes.set(xlim=(-2, 102), ylim=(-2, 102), xlabel="Stated probability, %", ylabel="Links that are true, %")
    estimator_legend(figure, bins.index.unique("estimator"), looks)
    caption = (
        "Reliability of the link probabilities over all experiments, with 95% intervals over runs. "
        "Calibrated ones lie on the diagonal; the shaded band is 10 points to each side."
    )
    return Plot("reliability", caption, figure)
