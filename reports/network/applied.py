"""The page that `python -m bench.apply` writes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from reports.page import render
from reports.style import BLACK, BLUE, GREY, VERMILION

from .canvas import ROW_HEIGHT, WIDTH, Canvas, picture
from .overview import scores_overview
from .tables import departures_table, scores_table
from .validation import MAX_SIGNALS, draw_line, draw_predictions, time_chart

MOST_SPELLS = 100


def render_check(checked: Any, forecast: Any, title: str, notes: Sequence[str] = ()) -> str:
    """The page for what `estimators.check` returned, with a `forecast` band of DataFrames, or None."""
    network, held_out, surprises = checked.network, checked.held_out, checked.surprises
    evidence = checked.departures.groupby("signal").evidence.sum().sort_values(ascending=False)
    largest = (surprises**2).mean().sort_values(ascending=False, kind="stable")
    drawn = list(dict.fromkeys([*evidence.index, *largest.index]))[:MAX_SIGNALS]
    if len(surprises.columns) <= MAX_SIGNALS and evidence.empty:
        drawn = list(surprises.columns)
    return render(
        "applied.html",
        title=title,
        notes=[*notes, *checked.notes],
        network=network,
        doubts=checked.doubts,
        departures=departures_table(checked.departures),
        surprises=picture(draw_surprises, checked, drawn),
        drawn=drawn,
        modelled=len(surprises.columns),
        forecast=forecast and picture(draw_forecast, checked.readings, forecast, drawn),
        held_out=held_out,
        scores=held_out and scores_table(network, held_out, "scores"),
        overview=held_out and scores_overview(held_out),
        predictions=held_out and picture(draw_predictions, held_out, drawn),
    )


def draw_surprises(checked: Any, names: Sequence[str]) -> Canvas:
    figure, times = Canvas(figsize=(WIDTH, ROW_HEIGHT * len(names))), checked.surprises.index
    for row, name in enumerate(names):
        axes = time_chart(figure, row, name, times)
        axes.axhspan(-3, 3, color=GREY, alpha=0.2, lw=0)
        draw_line(axes, checked.surprises[name].clip(-1e6, 1e6), color=BLUE, lw=0.6)
        spells = checked.departures[checked.departures.signal == name]
        for spell in spells.nlargest(MOST_SPELLS, "evidence").itertuples():
            axes.axvspan(
                times[spell.first_row - 1], times[spell.last_row - 1], color=VERMILION, alpha=0.25, lw=1.5
            )
    return figure


def draw_forecast(readings: Any, band: Any, names: Sequence[str]) -> Canvas:
    figure, last = Canvas(figsize=(WIDTH, ROW_HEIGHT * len(names))), readings.records[-1]
    count, ahead = min(len(last.values), max(3 * len(band.mean), 50)), band.mean.index
    behind = readings.axis()[-count:]
    if isinstance(behind, pd.DatetimeIndex):
        ahead = ahead.tz_localize(None)
    else:
        step = 1 if behind.name == "row" else last.sample_time or 1
        ahead = pd.Index(behind[-1] + step * np.arange(1, len(ahead) + 1), name=behind.name)
    for row, name in enumerate(names):
        axes = time_chart(figure, row, name, behind.append(ahead))
        draw_line(
            axes, pd.Series(last.values[-count:, readings.names.index(name)], behind), color=BLACK, lw=1.0
        )
        mean, lower, upper = (
            end[name].to_numpy().clip(-1e100, 1e100) for end in (band.mean, band.lower, band.upper)
        )
        axes.fill_between(ahead, lower, upper, color=BLUE, alpha=0.22, lw=1.0 if len(ahead) == 1 else 0)
        axes.plot(ahead, mean, color=BLUE, marker="." if len(ahead) <= 20 else "")
    return figure
