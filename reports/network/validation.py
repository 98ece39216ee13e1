"""Held-out predictions and residual correlations, one signal to a row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from reports.style import BLACK, BLUE, GREY, VERMILION
from reports.text import plot_text

from .canvas import ROW_HEIGHT, WIDTH, Canvas, shortened


def draw_predictions(held_out: Any, names: Sequence[str]) -> Canvas:
    figure = Canvas(figsize=(WIDTH, ROW_HEIGHT * len(names)))
    for row, name in enumerate(names):
        axes = figure.chart(0, row, WIDTH, plot_text(shortened(name, 60)), "held-out row")
        _draw_trace(axes, held_out.traces[name])
        if row == 0:
            axes.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=3)
    return figure


def _draw_trace(axes: Axes, trace: Any) -> None:
    low, high = trace.measured.min(), trace.measured.max()
    span = (high - low) or abs(high) or 1.0
    shown = trace.clip(low - 10 * span, high + 10 * span)  # a simulation may run away
    axes.plot(shown.measured, color=BLACK, lw=1.3, label="measured")
    axes.plot(shown.one_step, color=BLUE, lw=0.8, label="1 ahead")
    axes.plot(shown.simulated, color=VERMILION, lw=0.9, ls="--", label="simulation")
    bottom, top = max(shown.min().min(), low - span), min(shown.max().max(), high + span)
    axes.set(xlim=(0, len(trace) - 1), ylim=(bottom - 0.05 * span, top + 0.05 * span))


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
