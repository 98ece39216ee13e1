"""Wrong links against the severity of a fault, with a panel for each fault."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from reports.study.figures.canvas import Plot, curve, legend, line_style, panels, side_by_side, wrapped
from reports.study.scores import COD_1, WRONG, Score, estimate
from reports.study.study import Case, Study

SEVERITY = "severity"
_MOST_PANELS = 16
_REFUSED = 0.94
"""The height in a panel of the marks for fits that failed."""


def over_severity(cases: list[Case]) -> bool:
    return SEVERITY in cases[0].setting and any(case.job.config.get("faults") for case in cases)


def robustness_figures(study: Study) -> Iterator[Plot]:
    for experiment, cases in study.experiments.items():
        if not over_severity(cases):
            continue
        by_fault: dict[str, list[Case]] = {}
        for case in cases:
            by_fault.setdefault(_title(study, case), []).append(case)
        titled = list(by_fault.items())
        for score in study.known(study.scores, cases) or study.known([WRONG, COD_1], cases)[:1]:
            for first in range(0, len(titled), _MOST_PANELS):
                yield _figure(
                    study, f"{experiment}_{score.key}", dict(titled[first : first + _MOST_PANELS]), score
                )


def _title(study: Study, case: Case) -> str:
    faults = " + ".join(study.name(name).replace("_", " ") for name in case.job.config.get("faults", {}))
    others = {key: value for key, value in case.setting.items() if key not in (SEVERITY, "faults")}
    return ", ".join(filter(None, [faults or "no fault", study.describe(others)]))


def _figure(study: Study, name: str, by_fault: dict[str, list[Case]], score: Score) -> Plot:
    cases = [case for members in by_fault.values() for case in members]
    levels = sorted({case.setting[SEVERITY] for case in cases})
    rows = study.rows[study.rows.case.isin([case.index for case in cases])]
    rows = rows.assign(x=rows.case.map({c.index: levels.index(c.setting[SEVERITY]) for c in cases}))
    estimators, failures = study.in_order(rows.estimator), bool((rows.status != "ok").any())
    figure, grid = panels(study, len(by_fault), 1.6, 4, min(7, 1.5 + 2 * len(by_fault)))
    for axes, (title, members) in zip(grid, by_fault.items(), strict=True):
        _panel(study, axes, rows[rows.case.isin([case.index for case in members])], score, estimators)
        axes.set(title=wrapped(title, 26), xlim=(-0.4, len(levels) - 0.6))
        axes.set_xticks(range(len(levels)), [f"{level:g}" for level in levels])
        if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_ylabel(wrapped(study.label(score), 22))
        if axes.get_subplotspec().is_last_row():  # type: ignore[union-attr]
            axes.set_xlabel(study.setting_name(SEVERITY))
    _scale(grid, score, score.of(rows[rows.status == "ok"]).max(), failures)
    legend(figure, [(study.name(key), line_style(study.looks[key])) for key in estimators])
    caption = f"{study.label(score)} against the severity of each fault: means over runs. "
    if score is WRONG:
        caption += "The scale is linear up to 1, and logarithmic above. "
    if failures:
        caption += (
            "A mark in the grey band is an estimator that refused the data, or failed, in at least one run; "
            "it has no mean there. "
        )
    return Plot(name, caption + study.constants(cases), figure)


def _panel(study: Study, axes: Axes, rows: pd.DataFrame, score: Score, estimators: list[str]) -> None:
    for key, own in rows.groupby("estimator"):
        style = line_style(study.looks[key]) | {"markersize": 3.5, "linewidth": 0.9}
        refused = own.x[own.status != "ok"].unique()
        # A mean over the runs that it accepted would flatter an estimator that refuses the hard ones.
        means = estimate(score, own[~own.x.isin(refused)], ["x"]).reindex(sorted(own.x.unique()))
        rank = estimators.index(key)
        front = {"zorder": 3 - rank / len(estimators)}
        curve(study, axes, means.index, means.assign(low=float("nan"), high=float("nan")), style | front)
        places = refused + side_by_side(rank, len(estimators), 0.9, 0.2)
        marks: dict[str, Any] = style | {"linestyle": "", "transform": axes.get_xaxis_transform()}
        axes.plot(places, [_REFUSED] * len(refused), **marks)
    axes.grid(True, axis="y")


def _scale(grid: list[Axes], score: Score, most: float, failures: bool) -> None:
    """Counts share one scale, so that faults can be compared. Room is left on top for the failures."""
    for axes in grid:
        if score is WRONG:
            top = max(most, 3) * 1.2
            ticks = [tick for tick in (0, 1, 3, 10, 30, 100, 1000, 10_000) if tick <= top]
            axes.set_yscale("symlog", linthresh=1, linscale=0.4)
            axes.set_yticks(ticks, map(str, ticks))
            axes.set_yticks([], minor=True)
            axes.set_ylim(-0.25, top)
        elif score.average == "geometric":
            axes.set_yscale("log")
        if failures:
            scale = axes.yaxis.get_transform()
            low, high = scale.transform(axes.get_ylim())
            axes.set_ylim(*scale.inverted().transform([low, high + (high - low) * 0.14]))
            axes.fill_between([0, 1], 2 * _REFUSED - 1, 1, color="#ececec", lw=0, transform=axes.transAxes)
