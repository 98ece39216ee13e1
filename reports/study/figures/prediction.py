"""Prediction on the test record, and the priors: Figures 2 and 4 to 7 of Chiuso and Pillonetto."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reports.study.figures.canvas import Plot, estimator_legend, letters, line_style, panels, wrapped
from reports.study.study import Study
from reports.style import PALETTE

_PAPER = {
    "mc1": "Experiment 1: white inputs",
    "mc2": "Experiment 2: band-limited inputs",
    "mc3": "Experiment 3: correlated inputs",
}
_TOLD_THE_ZEROS = {"pem_bic_or2", "pem_val_or2"}
_PLAIN_PEM = {"pem_bic", "pem_val"}
_PRIORS = {"cubic": "Cubic spline", "stable": "Stable spline", "enriched": "Enriched stable spline"}
_LOWEST_COD = -1.0
_BOXES = (
    "The coefficient of determination of one-step prediction, over runs. Boxes span the quartiles; "
    '"Plus n" counts the runs that lie below the plot.'
)
_CURVES = "The coefficient of determination of k-step prediction, as a mean over runs."

Panels = dict[str, pd.DataFrame]


def prediction_figures(study: Study) -> Iterator[Plot]:
    rows = {case.experiment: study.ok_in([case]).dropna(subset="cod_1") for case in study.unswept}
    paper = {title: rows.pop(name) for name, title in _PAPER.items() if name in rows}
    present = {key for panel in paper.values() for key in panel.estimator.unique()}
    main = present - _TOLD_THE_ZEROS
    told = present & {"pem_oracle", "sseh", *_TOLD_THE_ZEROS} if present & _TOLD_THE_ZEROS else set()
    for number, draw, caption, estimators in [
        (4, _boxplots, _BOXES, main),
        (5, _boxplots, _BOXES, told),
        (6, _curves, _CURVES, main - _PLAIN_PEM or main),
        (7, _curves, _CURVES, told),
    ]:
        if chosen := _choose(paper, estimators, "cod_2" if draw is _curves else "cod_1"):
            title = f"Figure {number} of Chiuso and Pillonetto"
            if number == 6 and estimators != main:
                caption += " As in the paper, PEM + BIC and PEM + VAL are left out."
            yield Plot(f"chiuso_figure_{number}", f"{title}. {caption}", draw(study, chosen))
    if others := _choose(rows, set(study.estimators), "cod_1"):
        yield Plot("cod_1", _BOXES, _boxplots(study, others))
    if others := _choose(rows, set(study.estimators), "cod_2"):
        yield Plot("cod_k", _CURVES, _curves(study, others))


def _choose(rows: Panels, estimators: set[str], score: str) -> Panels:
    chosen = {title: panel[panel.estimator.isin(estimators)] for title, panel in rows.items()}
    return {title: panel for title, panel in chosen.items() if score in panel and panel[score].notna().any()}


def _boxplots(study: Study, rows: Panels) -> Figure:
    figure, grid = panels(study, len(rows), 2.3)
    for axes, (title, panel) in zip(grid, rows.items(), strict=True):
        scores = {key: group.to_numpy().clip(-1e100) for key, group in panel.groupby("estimator").cod_1}
        _boxes(study, axes, {key: scores[key] for key in study.in_order(scores)}, letters(figure))
        axes.set(title=wrapped(study.name(title), letters(figure)), ylabel="COD at one step")
    return figure


def _boxes(study: Study, axes: Axes, scores: dict[str, np.ndarray], room: int) -> None:
    boxes = boxplot_stats(list(scores.values()))
    bottom = max(min(box["whislo"] for box in boxes), _LOWEST_COD)
    top = max(max(values.max() for values in scores.values()), bottom + 1e-3)
    span = top - bottom
    bottom -= 0.1 * span
    for position, (box, (key, values)) in enumerate(zip(boxes, scores.items(), strict=True)):
        line = {"color": study.looks[key].colour, "linewidth": 0.9}
        axes.bxp(
            [box],
            [position],
            widths=min(0.5, 0.12 * len(boxes)),
            manage_ticks=False,
            showfliers=False,
            boxprops=line,
            whiskerprops=line,
            capprops=line,
            medianprops={**line, "linewidth": 1.8, "solid_capstyle": "butt"},
        )
        outliers = box["fliers"][box["fliers"] >= bottom]
        axes.plot(np.full(len(outliers), position), outliers, ls="", ms=3, **line_style(study.looks[key]))
        if left_out := int((values < bottom).sum()):
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
            size = 8 if room > 6 * len(boxes) else 6
            place = (position, bottom - 0.06 * span)
            axes.text(*place, f"Plus {left_out}", ha="center", va="center", size=size, bbox=backing, zorder=5)
    if (each := int(1.25 * room - 14) // len(boxes)) >= 9:
        axes.set_xticks(range(len(boxes)), [wrapped(study.name(key), each) for key in scores])
    else:
        labels = [wrapped(study.name(key)[:24], 24) for key in scores]
        axes.set_xticks(range(len(boxes)), labels, size=8, rotation=45, ha="right", rotation_mode="anchor")
    axes.set(xlim=(-0.5, len(boxes) - 0.5), ylim=(bottom - 0.13 * span, top + 0.04 * span))
    axes.grid(True, axis="y")


def _curves(study: Study, rows: Panels) -> Figure:
    figure, grid = panels(study, len(rows), 2.2)
    for axes, (title, panel) in zip(grid, rows.items(), strict=True):
        means = panel.filter(regex=r"^cod_\d+$").groupby(panel.estimator).mean().dropna(axis=1, how="all")
        means = means.rename(columns=lambda name: int(name.removeprefix("cod_"))).sort_index(axis=1)
        means = means.clip(lower=-1e6)
        for key, mean in means.iterrows():
            axes.plot(mean.index, mean.to_numpy(), **line_style(study.looks[key]))
        # One unstable model can take a mean to minus millions, and flatten every other curve.
        below = means < _LOWEST_COD
        if below.any(axis=None):
            sinking = below.any(axis=1)
            sound = means.where(~below) if sinking.all() else means[~sinking]
            lowest, highest = sound.min(axis=None), means.max(axis=None)
            lowest, highest = (_LOWEST_COD, 1.0) if np.isnan(lowest) else (lowest, highest)
            margin = max(highest - lowest, 0.01)
            axes.set_ylim(lowest - 0.18 * margin, highest + 0.05 * margin)
            names = ", ".join(map(study.name, study.in_order(means.index[sinking])))
            note = wrapped(f"Below the plot at some k: {names}", letters(figure))
            axes.text(0.99, 0.03, note, ha="right", transform=axes.transAxes, size=8, in_layout=False)
        axes.set(title=wrapped(study.name(title), letters(figure)), ylabel="Mean COD at k steps")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.grid(True)
    grid[-1].set_xlabel("Prediction horizon k")
    estimator_legend(study, figure, {key for panel in rows.values() for key in panel.estimator.unique()})
    return figure


def prior_figures(study: Study) -> Iterator[Plot]:
    arrays = next((job.arrays for job in study.jobs if "prior/stable" in job.arrays), None)
    if arrays is None:
        return
    figure, grid = panels(study, len(_PRIORS), 1.9, len(_PRIORS), narrowest=1.58)
    for axes, (key, title) in zip(grid, _PRIORS.items(), strict=True):
        draws = arrays[f"prior/{key}"]
        lines = [np.column_stack([np.arange(len(draw)), draw]) for draw in draws]
        axes.add_collection(LineCollection(lines, colors=PALETTE[:-1], linewidths=0.4, alpha=0.7))
        axes.autoscale_view()
        axes.set(title=title, xlabel="Time, in grid steps", xlim=(0, draws.shape[1] - 1))
    grid[0].set_ylabel("Impulse response")
    caption = "Figure 2 of Chiuso and Pillonetto. Impulse responses drawn from each of the three priors."
    yield Plot("chiuso_figure_2", caption, figure)
