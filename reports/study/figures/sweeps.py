"""Each score against each thing that was swept."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from reports.study.figures.canvas import (
    Looks,
    Plot,
    curve,
    estimator_legend,
    line_style,
    logarithmic,
    panels,
    swept_axis,
    wrapped,
)
from reports.study.figures.recovery import over_sizes
from reports.study.scores import (
    AUROC,
    COD_1,
    EXCESS,
    F1,
    LINKS,
    NMSE,
    PRECISION,
    SECONDS,
    WRONG,
    ZEROS,
    estimate,
)
from reports.study.study import Case, Study, describe

_SCORES = (EXCESS, COD_1, NMSE, WRONG, ZEROS, LINKS, F1, AUROC, PRECISION, SECONDS)
_MOST_SLICES = 3


def sweep_figures(study: Study, looks: Looks) -> Iterator[Plot]:
    for experiment, cases in study.experiments.items():
        if over_sizes(cases) and study.ok_in(cases).estimator.nunique() == 1:
            continue  # its recovery figures say it all
        for key in cases[0].setting:
            for condition, members in _slices(cases, key).items():
                rows = study.ok_in(members)
                if rows.empty:
                    continue
                figure = _sweep(rows, {case.index: case.setting[key] for case in members}, key, looks)
                caption = f"{experiment}: each score against {key}{condition}, with 95% intervals over runs."
                yield Plot(f"sweep_{experiment}_{key}", caption, figure)


def _slices(cases: list[Case], key: str) -> dict[str, list[Case]]:
    """The cases at each setting of the other swept values, or all together if there are many settings."""
    slices: dict[str, list[Case]] = {}
    for case in cases:
        others = describe({name: value for name, value in case.setting.items() if name != key})
        slices.setdefault(others and f" at {others}", []).append(case)
    if len(slices) <= _MOST_SLICES and all(len(members) > 1 for members in slices.values()):
        return slices
    return {f", averaged over {', '.join(name for name in cases[0].setting if name != key)}": cases}


def _sweep(rows: pd.DataFrame, values: dict[int, float | str], key: str, looks: Looks) -> Figure:
    levels = list(dict.fromkeys(values.values()))
    numeric = not any(isinstance(level, str) or abs(level) == float("inf") for level in levels)
    rows = rows.assign(x=rows.case.map({c: v if numeric else levels.index(v) for c, v in values.items()}))
    known = {score: estimate(score, rows, ["estimator", "x"]) for score in _SCORES}
    known = {score: estimates for score, estimates in known.items() if len(estimates)}
    figure, grid = panels(-(-len(known) // 3), 3, 1.8)
    for axes, (score, estimates) in zip(grid.flat, known.items(), strict=False):
        for rank, (estimator, points) in enumerate(estimates.groupby("estimator")):
            x, style = points.index.get_level_values("x"), line_style(looks[estimator])
            if numeric:
                curve(axes, x, points, style)
            else:  # categories have nothing between them, so points stand side by side
                shift = 0.6 * ((rank + 0.5) / len(estimates.index.unique("estimator")) - 0.5)
                curve(axes, x + shift, points, {**style, "linestyle": ""})
        if numeric:
            swept_axis(axes, sorted(rows.x.unique()), key)
        else:
            axes.set_xticks(
                range(len(levels)), [wrapped(v, max(5, 28 // len(levels))) for v in levels], size=8
            )
            axes.set(xlabel=wrapped(key, 32), xlim=(-0.5, len(levels) - 0.5))
            axes.grid(True, axis="y")
        if score.average == "geometric" or score is NMSE:
            logarithmic(axes, axes.yaxis)
        axes.set_ylabel(score.label)
    for axes in grid.flat[len(known) :]:
        axes.remove()
    estimator_legend(figure, rows.estimator.unique(), looks)
    return figure
