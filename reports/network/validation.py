"""Held-out predictions and residual correlations, one signal to a row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reports.style import BLUE, GREY, VERMILION
from reports.text import plot_text

from .canvas import ROW_HEIGHT, WIDTH, Canvas, shortened
from .times import label_time

MAX_SIGNALS = 8
BINS = 1000
CLOSE_UP, CROWDED = 120, 1000
"""Beside more than `CROWDED` rows, whose lines run together, the last `CLOSE_UP` are drawn again."""


def time_chart(
    figure: Canvas, row: int, name: str, times: pd.Index, left: float = 0.0, width: float = WIDTH
) -> Axes:
    axes = figure.chart(left, row, width, plot_text(shortened(name, 60)), "")
    if len(times) > 1:
        axes.set_xlim(times[0], times[-1])
    label_time(axes, times, max(3, round(7 * width / WIDTH)))
    return axes


def draw_line(axes: Axes, line: pd.Series, **look: Any) -> None:
    """A long line is drawn as its range in each of `BINS` spans. Only a long gap breaks it."""
    values, places = line.to_numpy(), np.arange(len(line))
    if len(line) > 2 * BINS:
        firsts = np.arange(BINS) * len(line) // BINS
        values = np.column_stack([np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)]).ravel()
        places = firsts.repeat(2)
    values = pd.Series(values).interpolate(limit=max(1, len(values) // 100), limit_area="inside").to_numpy()
    axes.plot(line.index[places], values, **look)


def draw_predictions(held_out: Any, names: Sequence[str]) -> Canvas:
    figure = Canvas(figsize=(WIDTH, ROW_HEIGHT * len(names)))
    for row, name in enumerate(names):
        trace = held_out.traces[name]
        width = WIDTH * (0.66 if len(trace) > CROWDED else 1)
        axes = time_chart(figure, row, name, trace.index, 0, width)
        _draw_trace(axes, trace, held_out.ahead)
        if row == 0:
            axes.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=3)
        if len(trace) > CROWDED:
            last, title = trace.tail(CLOSE_UP), f"the last {CLOSE_UP} rows"
            _draw_trace(
                time_chart(figure, row, title, last.index, width, WIDTH - width), last, held_out.ahead
            )
    return figure


def _draw_trace(axes: Axes, trace: pd.DataFrame, ahead: int) -> None:
    low, high = np.nan_to_num([trace.measured.min(), trace.measured.max()])
    span = (high - low) or abs(high) or 1.0
    shown = trace.clip(low - 10 * span, high + 10 * span)  # a simulation may run away
    draw_line(axes, shown.measured, color=GREY, lw=1.2, label="measured")
    draw_line(axes, shown.ahead, color=BLUE, lw=0.8, label=f"{ahead} ahead")
    draw_line(axes, shown.simulated, color=VERMILION, lw=0.8, alpha=0.85, label="simulation")
    drawn = shown.drop(columns="one_step")
    bottom, top = np.fmax(drawn.min().min(), low - span), np.fmin(drawn.max().max(), high + span)
    axes.set_ylim(bottom - 0.05 * span, top + 0.05 * span)


def draw_autocorrelations(residuals: Any, names: Sequence[str]) -> Canvas:
    figure = Canvas(figsize=(WIDTH, ROW_HEIGHT * -(-len(names) // 4)))
    chance = 1.96 / np.sqrt(residuals.rows)
    for number, name in enumerate(names):
        values = residuals.autocorrelations[name]
        axes = figure.chart(
            number % 4 * WIDTH / 4, number // 4, WIDTH / 4, plot_text(shortened(name, 26)), "lag"
        )
        axes.axhspan(-chance, chance, color=GREY, alpha=0.2, lw=0)
        axes.vlines(np.arange(len(values)) + 1, 0, values, color=BLUE, lw=2)
        limit = 1.15 * max(0.2, chance, np.abs(values).max())
        axes.set(xlim=(0, len(values) + 1), ylim=(-limit, limit))
    return figure
