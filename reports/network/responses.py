"""Responses with their bands: of the whole network with its loops closed, and of single links."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from reports.style import BLUE, GREY
from reports.text import plot_text

from .canvas import ROW_HEIGHT, WIDTH, Canvas, shortened
from .times import unit_for

MAX_STEPS = 4000
SETTLED = 0.015
WIDEST_BAND = 4.0
"""A panel ends early, where its band has grown to this many times the curve's range."""
LARGEST = 1e300


def draw_paths(network: Any, gains: pd.DataFrame) -> Canvas:
    """The step response for each row of `network.gains()`, four to a row."""
    figure = Canvas(figsize=(WIDTH, ROW_HEIGHT * -(-len(gains) // 4)))
    lags, steps = max(model.lags for model in network.models), network.sample_time or 1
    for number, path in enumerate(gains.itertuples()):
        reach = np.nansum([path.dead_time, 8 * path.time_constant]) / steps
        longest = int(min(max(3 * lags, 30, reach), MAX_STEPS))
        shown = max(30, 2 * lags)
        if path.kind == "steady":
            shown = _shown_steps(
                network.response(path.source, path.target, longest, level=None).mean, path.gain
            )
        band = network.response(path.source, path.target, min(shown, longest))
        title = _arrow(path.source, path.target, 17)
        axes = figure.chart(number % 4 * WIDTH / 4, number // 4, WIDTH / 4, title, "")
        _draw_band(axes, network, band, shown, "step" if path.kind == "steady" else f"step ({path.kind})")
    return figure


def draw_responses(links: Sequence[tuple[Any, int]]) -> Canvas:
    """An impulse and a step response for each (model, source column), two such pairs to a row."""
    across = 2 if len(links) > 1 else 1
    figure = Canvas(figsize=(WIDTH / 2 * across, ROW_HEIGHT * max(1, -(-len(links) // 2))))
    if not links:
        figure.text(0.5, 0.5, "no links from other signals", ha="center", color=GREY)
    for number, (model, column) in enumerate(links):
        row, left, source = number // 2, number % 2 * WIDTH / 2, model.names[column]
        levels = model.response(source, MAX_STEPS // 4 + model.lags, level=None).mean
        with np.errstate(invalid="ignore"):
            settles = np.ptp(levels[-len(levels) // 4 :]) < 5 * SETTLED * np.abs(levels).max() < LARGEST
        shown = _shown_steps(levels, levels[-1]) if settles else max(30, 2 * model.lags)
        for place, kind in enumerate(("impulse", "step")):
            title = "" if place else _arrow(source, model.names[model.target], 28)
            axes = figure.chart(left + place * WIDTH / 4, row, WIDTH / 4, title, "")
            _draw_band(axes, model, model.response(source, shown, kind), shown, kind)
    return figure


def _arrow(source: str, target: str, letters: int) -> str:
    return " → ".join(plot_text(shortened(end, letters)) for end in (source, target))


def _shown_steps(levels: np.ndarray, gain: float) -> int:
    moving = np.abs(levels - gain) > SETTLED * np.abs(levels).max()
    return max(12, int(1.3 * np.flatnonzero(moving).max(initial=0)) + 3)


def _draw_band(axes: Axes, result: Any, band: Any, steps: int, cause: str) -> None:
    curve, lower, upper = (end[:steps].clip(-LARGEST, LARGEST) for end in (band.mean, band.lower, band.upper))
    span = np.ptp(np.append(curve[~np.isnan(curve)], 0))
    if (vague := np.flatnonzero(upper - lower > WIDEST_BAND * span)).size:
        curve, lower, upper = (end[: max(vague[0], len(end) // 5, 8)] for end in (curve, lower, upper))
    times = np.arange(len(curve)) * (result.sample_time or 1.0)
    unit, size = unit_for(times[-1], result)
    if not np.isnan(lower).all():
        axes.fill_between(times / size, lower, upper, color=BLUE, alpha=0.22, lw=0)
    axes.axhline(0, color=GREY, lw=0.5)
    axes.plot(times / size, curve, color=BLUE, marker="." if len(curve) <= 40 else "")
    axes.set(xlim=(0, times[-1] / size), xlabel=f"{unit} after a unit {cause}")
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=not result.sample_time))
