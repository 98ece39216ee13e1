"""The main scores, or the chosen ones, against each thing that was swept."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from reports.study.figures.canvas import (
    Plot,
    curve,
    estimator_legend,
    line_style,
    logarithmic,
    panels,
    side_by_side,
    swept_axis,
    with_intervals,
    wrapped,
)
from reports.study.figures.recovery import over_sizes
from reports.study.figures.robustness import over_severity
from reports.study.scores import NMSE, Score, estimate
from reports.study.study import Case, Study

_MOST_SLICES = 3


def sweep_figures(study: Study) -> Iterator[Plot]:
    for experiment, cases in study.experiments.items():
        if over_sizes(cases) and study.ok_in(cases).estimator.nunique() == 1:
            continue  # its recovery figures say it all
        if over_severity(cases) and "faults" in cases[0].setting:
            continue  # it has a panel for each fault, and an average over them would hide the refusals
        for key in cases[0].setting:
            for condition, members in _slices(study, cases, key).items():
                if scores := study.headline(members):
                    subject = f"Scores against {study.setting_name(key, capital=False)}{condition}"
                    caption = f"{subject}{with_intervals(study)}. {study.constants(members)}"
                    yield Plot(f"sweep_{experiment}_{key}", caption, _sweep(study, members, key, scores))


def _slices(study: Study, cases: list[Case], key: str) -> dict[str, list[Case]]:
    """The cases at each setting of the other swept values, or all together if there are many settings."""
    slices: dict[str, list[Case]] = {}
    for case in cases:
        others = study.describe({name: value for name, value in case.setting.items() if name != key})
        slices.setdefault(others and f" at {others}", []).append(case)
    if len(slices) <= _MOST_SLICES and all(len(members) > 1 for members in slices.values()):
        return slices
    names = [study.setting_name(name, capital=False) for name in cases[0].setting if name != key]
    return {f", averaged over {', '.join(names)}": cases}


def _sweep(study: Study, cases: list[Case], key: str, scores: list[Score]) -> Figure:
    values = {case.index: case.setting[key] for case in cases}
    levels = list(dict.fromkeys(values.values()))
    numeric = all(not isinstance(level, str) and np.isfinite(level) for level in levels)
    rows = study.ok_in(cases)
    rows = rows.assign(x=rows.case.map({c: v if numeric else levels.index(v) for c, v in values.items()}))
    estimators = study.in_order(rows.estimator)
    found = {score: estimate(score, rows, ["estimator", "x"]) for score in scores}
    if numeric:
        figure = _curves(study, found, estimators, sorted(rows.x.unique()), study.setting_name(key))
    else:
        figure = _dots(study, found, estimators, [study.name(level) for level in levels])
    estimator_legend(study, figure, estimators, **({} if numeric else {"linestyle": ""}))
    return figure


def _curves(
    study: Study, found: dict[Score, pd.DataFrame], estimators: list[str], values: list[float], label: str
) -> Figure:
    columns = 2 if len(found) == 4 else min(len(found), 3)
    figure, grid = panels(study, len(found), 1.6, columns, min(7, 3.5 * columns), narrowest=1.58)
    for axes, (score, estimates) in zip(grid, found.items(), strict=True):
        for key, points in estimates.groupby("estimator"):
            shift = side_by_side(estimators.index(key), len(estimators), min(15, 70 / len(values)), 3.5)
            curve(
                study, axes, points.index.get_level_values("x"), points, line_style(study.looks[key]), shift
            )
        stacked = axes is not grid[-1] and axes.get_subplotspec().get_geometry()[1] == 1  # type: ignore[union-attr]
        swept_axis(axes, values, "" if stacked else label)
        if score.average == "geometric" or score is NMSE:
            logarithmic(axes, axes.yaxis)
        axes.set_ylabel(wrapped(study.label(score), 22))
    figure.align_ylabels()
    return figure


def _dots(study: Study, found: dict[Score, pd.DataFrame], estimators: list[str], names: list[str]) -> Figure:
    """Categories have nothing between them, and long names: each gets a band, with its estimators stacked."""
    height = min(0.4 + len(names) * max(0.2, 0.08 + 0.075 * len(estimators)), 8 + len(names) / 20)
    figure, grid = panels(study, len(found), height, min(len(found), 4), min(7, 1.5 + 2 * len(found)), 1.2)
    for axes, (score, estimates) in zip(grid, found.items(), strict=True):
        for key, points in estimates.groupby("estimator"):
            y = points.index.get_level_values("x") + side_by_side(
                estimators.index(key), len(estimators), 0.85, 0.3
            )
            curve(study, axes, y, points, line_style(study.looks[key]) | {"linestyle": ""}, upright=False)
        for band in range(0, len(names), 2):
            axes.axhspan(band - 0.5, band + 0.5, color="#f3f3f3", linewidth=0, zorder=0)
        if score.average == "geometric" or score is NMSE:
            logarithmic(axes, axes.xaxis)
        axes.set(xlabel=wrapped(study.label(score), 20), ylim=(len(names) - 0.5, -0.5), yticks=[])
        if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_yticks(range(len(names)), [wrapped(name[:36], 18) for name in names], size=8)
        axes.tick_params(axis="y", length=0)
        axes.grid(True, axis="x")
    return figure
