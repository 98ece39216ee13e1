"""Impulse and step responses of links: B(q) / A(q), with the target's own past closed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from reports.style import BLUE, GREY
from reports.text import plot_text

from .canvas import ROW_HEIGHT, WIDTH, Canvas, shortened

MAX_STEPS = 1000
SETTLED = 0.02


def link_response(model: Any, source: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The impulse response until its step response settles, and (draws, steps) of it if there are draws."""
    taps = model.impulse_responses
    response = _divide(taps[[source]], taps[[model.target]], max(MAX_STEPS, taps.shape[1]))[0]
    response = response[: _shown_steps(response, model.lags)]
    if model.draws is None or not len(model.draws):
        return response, None
    position = np.cumsum(model.support) - 1
    numerators = model.draws[:, position[source]]
    own = model.draws[:, position[model.target]] if model.support[model.target] else np.zeros_like(numerators)
    return response, _divide(numerators, own, len(response))


def _divide(numerators: np.ndarray, own_taps: np.ndarray, steps: int) -> np.ndarray:
    """g(t) = b(t) + sum_k a(k) g(t - k), for each row of b and a. Runaway rows are clipped."""
    lags = own_taps.shape[1] - 1
    response = np.zeros((len(numerators), lags + max(steps, lags + 1)))
    response[:, lags : 2 * lags + 1] = numerators
    oldest_first, limit = own_taps[:, :0:-1].astype(float), 1e12 * float(np.abs(numerators).max())
    for step in range(steps):
        value = response[:, lags + step] + np.vecdot(oldest_first, response[:, step : lags + step])
        response[:, lags + step] = np.minimum(np.maximum(value, -limit), limit)
    return response[:, lags : lags + steps]


def _shown_steps(response: np.ndarray, lags: int) -> int:
    sizes, step = np.abs(response), response.cumsum()
    if sizes[-len(sizes) // 4 :].max() > 0.5 * sizes.max():  # it never dies out
        return max(30, 2 * lags)
    moving = (sizes > SETTLED * sizes.max()) | (np.abs(step - step[-1]) > SETTLED * np.abs(step).max())
    return max(12, int(1.3 * np.flatnonzero(moving).max(initial=0)) + 3)


def draw_responses(links: Sequence[tuple[Any, int]]) -> Canvas:
    """A pair of panels for each (model, source column), two pairs to a row."""
    across = 2 if len(links) > 1 else 1
    figure = Canvas(figsize=(WIDTH / 2 * across, ROW_HEIGHT * max(1, -(-len(links) // 2))))
    if not links:
        figure.text(0.5, 0.5, "no links from other signals", ha="center", color=GREY)
    for number, (model, source) in enumerate(links):
        row, left = number // 2, number % 2 * WIDTH / 2
        title = " → ".join(plot_text(shortened(model.names[end], 28)) for end in (source, model.target))
        response, draws = link_response(model, source)
        impulse = figure.chart(left, row, WIDTH / 4, title, "samples after a unit impulse")
        step = figure.chart(left + WIDTH / 4, row, WIDTH / 4, "", "samples after a unit step")
        _draw_curve(impulse, response, draws)
        _draw_curve(step, response.cumsum(), None if draws is None else draws.cumsum(axis=1))
    return figure


def _draw_curve(axes: Axes, curve: np.ndarray, draws: np.ndarray | None) -> None:
    steps, low, high = np.arange(len(curve)), min(curve.min(), 0.0), max(curve.max(), 0.0)
    span = high - low
    if draws is not None:
        lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
        axes.fill_between(steps, lower, upper, color=BLUE, alpha=0.22, lw=0)
        # A few unstable draws must not flatten the curve.
        low, high = np.clip(lower.min(), low - 2 * span, low), np.clip(upper.max(), high, high + 2 * span)
    axes.axhline(0, color=GREY, lw=0.5)
    axes.plot(steps, curve, color=BLUE, marker="." if len(curve) <= 40 else "")
    axes.set(xlim=(0, steps[-1]), ylim=(low - 0.07 * span, high + 0.07 * span))
