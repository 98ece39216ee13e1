"""What the figures of a study share: a grid of panels, curves with intervals, axes and the legend."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation

from reports.study.looks import Look
from reports.study.study import Study
from reports.style import PAGE_WIDTH
from reports.text import plot_text


@dataclass(frozen=True)
class Plot:
    name: str
    """What its files are named after."""
    caption: str
    figure: Figure


def panels(
    study: Study,
    count: int,
    height: float,
    columns: int = 1,
    width: float = PAGE_WIDTH,
    narrowest: float = 1.55,
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` axes, each `height` inches high, in fewer `columns` if the view is narrow."""
    width = min(width, study.view.width or width)
    columns = max(1, min(columns, int(width / narrowest)))
    rows = -(-count // columns)
    figure = Figure(
        figsize=(width, rows * height + 0.3), layout=ConstrainedLayoutEngine(w_pad=0.06, h_pad=0.06)
    )
    grid = figure.add_gridspec(rows, -(-count // rows))
    made = [figure.add_subplot(grid[place]) for place in range(count)]
    for axes in made:  # ticks that depend on a panel's size would change after the layout
        axes.locator_params(nbins=6)
        axes.locator_params("x", nbins=6 if width / columns > 2 else 3, steps=[1, 2, 5, 10])
    return figure, made


def letters(figure: Figure) -> int:
    """About how many fit across it."""
    return int(13 * figure.get_figwidth())


def wrapped(text: object, width: int) -> str:
    """A label in at most three lines, so that a long name cannot squeeze the panels away."""
    return "\n".join(map(plot_text, textwrap.wrap(str(text), width, max_lines=3, placeholder="...")))


def line_style(look: Look) -> dict[str, Any]:
    face = look.colour if look.filled else "none"
    return {"color": look.colour, "marker": look.marker, "markerfacecolor": face, "markeredgewidth": 0.8}


def legend(figure: Figure, entries: Sequence[tuple[str, dict[str, Any]]]) -> None:
    """One legend under the panels, from labels and their line styles. The figure grows to hold it."""
    labels = [wrapped(label, 28) for label, _ in entries]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    columns = max(1, int(figure.get_figwidth() / (0.5 + 0.062 * longest)))
    columns = -(-len(labels) // -(-len(labels) // columns))  # rows of equal length
    lines = sum(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.17 * -(-lines // columns))
    handles = [Line2D([], [], **style) for _, style in entries]
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, columnspacing=1.4)


def estimator_legend(study: Study, figure: Figure, estimators: Iterable[str], **style: Any) -> None:
    keys = study.in_order(estimators)
    legend(figure, [(study.name(key), line_style(study.looks[key]) | style) for key in keys])


def drawable(values: Any) -> np.ndarray:
    """Scores as floats that an axis can span: NaN for those of a model that diverged."""
    values = np.asarray(values, dtype=float)
    return np.where(np.abs(values) < 1e100, values, np.nan)


def curve(
    study: Study,
    axes: Axes,
    places: Any,
    estimates: pd.DataFrame,
    style: dict[str, Any],
    shift: float = 0,
    upright: bool = True,
) -> None:
    """Means and their intervals, `shift` points aside of their places so that they hide no others.

    The view follows the means, since a few runs give very wide intervals.
    """
    mean, low, high = drawable(estimates[["mean", "low", "high"]]).T
    step = 1 if upright else -1
    (line,) = axes.plot(*(places, mean)[::step], **style)
    aside = ScaledTranslation(shift / 72, 0, axes.figure.dpi_scale_trans)
    line.set_transform(axes.transData + aside)
    if not study.view.intervals:
        return
    bars = np.stack([np.column_stack((places, end))[:, ::step] for end in (low, high)], axis=1)
    look: dict[str, Any] = {"color": style["color"], "linewidth": 0.7, "transform": line.get_transform()}
    axes.add_collection(LineCollection(list(bars), **look), autolim=False)
    reach = 0.75 * np.abs(mean)
    ends = np.concatenate([np.maximum(low, mean - reach), np.minimum(high, mean + 4 * reach)])
    axes.update_datalim(np.column_stack((np.tile(places, 2), ends))[:, ::step])


def side_by_side(rank: int, count: int, span: float, most: float) -> float:
    """The offset of one of `count` things that stand at most `most` apart, and within `span`."""
    return (rank - (count - 1) / 2) * min(most, span / count)


def with_intervals(study: Study) -> str:
    return ", with 95% intervals over runs" if study.view.intervals else ""


def logarithmic(axes: Axes, axis: Axis) -> None:
    """A log scale with plain numbers for the data drawn so far, unless it spans less than a factor of 4."""
    low, high = axis.get_data_interval()
    if not 0 < 4 * low < high < np.inf:
        return
    axes.set(**{"xscale" if axis is axes.xaxis else "yscale": "log"})
    axis.set_major_locator(
        LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5) if high < 12 * low else (1, 3))
    )
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def swept_axis(axes: Axes, values: Sequence[float], label: str) -> None:
    """The x axis over sorted values: logarithmic if that spaces them more evenly, with a tick at each."""
    if len(values) > 2 and values[0] > 0:
        gaps, ratios = np.diff(values), np.diff(np.log(values))
        if ratios.max() / ratios.min() < gaps.max() / gaps.min():
            logarithmic(axes, axes.xaxis)
    if len(values) <= 7:
        axes.set_xticks(values, [f"{value:g}" for value in values])
    elif axes.get_xscale() == "linear":
        axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set_xlabel(wrapped(label, 32))
    axes.set_xmargin(0.08)
    axes.grid(True)
