"""What the figures of a study share: a grid of panels, curves with intervals, axes and the legend."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from reports.study.looks import Look, in_order, name_of
from reports.style import PAGE_WIDTH
from reports.text import plot_text

Looks = dict[str, Look]


@dataclass(frozen=True)
class Plot:
    name: str
    """What its files are named after."""
    caption: str
    figure: Figure


def panels(rows: int, columns: int, height: float, width: float = PAGE_WIDTH) -> tuple[Figure, np.ndarray]:
    """A figure with a (rows, columns) array of axes, each row `height` inches high."""
    figure = Figure(
        figsize=(width, rows * height + 0.3), layout=ConstrainedLayoutEngine(w_pad=0.06, h_pad=0.06)
    )
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.locator_params(nbins=6)  # ticks that depend on a panel's size would change after the layout
    return figure, grid


def wrapped(text: object, width: int) -> str:
    """A label in at most three lines, so that a long name cannot squeeze the panels away."""
    return "\n".join(map(plot_text, textwrap.wrap(str(text), width, max_lines=3, placeholder="...")))


def line_style(look: Look) -> dict[str, Any]:
    face = look.colour if look.filled else "none"
    return {"color": look.colour, "marker": look.marker, "markerfacecolor": face, "markeredgewidth": 0.8}


def legend(figure: Figure, entries: dict[str, dict[str, Any]]) -> None:
    """One legend under the panels, from labels and their line styles. The figure grows to hold it."""
    labels = [wrapped(label, 28) for label in entries]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    columns = max(1, int(figure.get_figwidth() / (0.5 + 0.056 * longest)))
    lines = sum(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.17 * -(-lines // columns))
    handles = [Line2D([], [], **style) for style in entries.values()]
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, columnspacing=1.4)


def estimator_legend(figure: Figure, estimators: Iterable[str], looks: Looks) -> None:
    legend(figure, {name_of(key): line_style(looks[key]) for key in in_order(estimators)})


def drawable(values: Any) -> np.ndarray:
    """Scores as floats that an axis can span: NaN for those of a model that diverged."""
    values = np.asarray(values, dtype=float)
    return np.where(np.abs(values) < 1e100, values, np.nan)


def curve(axes: Axes, x: Any, estimates: pd.DataFrame, style: dict[str, Any]) -> None:
    """Means and their intervals. The view follows the means, since a few runs give very wide intervals."""
    mean, low, high = drawable(estimates[["mean", "low", "high"]]).T
    axes.plot(x, mean, **style)
    limits = axes.dataLim.frozen()
    axes.vlines(x, low, high, color=style["color"], linewidth=0.7, alpha=0.7)
    axes.dataLim.set(limits)
    reach = 0.5 * np.abs(mean)
    ends = np.concatenate([np.maximum(low, mean - reach), np.minimum(high, mean + 2 * reach)])
    axes.update_datalim(np.column_stack([np.tile(x, 2), ends]))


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
    axes.grid(True)
