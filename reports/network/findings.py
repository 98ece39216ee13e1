"""What was found beside the links: as marks on a graph's boxes, and drawn on the signals themselves."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reports.style import BLUE, GREEN, GREY, ORANGE, PURPLE, VERMILION
from reports.text import plot_text

from .canvas import ROW_HEIGHT, WIDTH, Canvas, shortened

BINS = 1000
"""A long signal is drawn as its range in each of this many spans."""
MARK_SIZE, MARK_PITCH, KEY_PITCH = 9.5, 0.14, 0.2


class Mark(NamedTuple):
    letter: str
    colour: str
    words: str


MARKS = {
    "cycle": Mark("C", GREEN, "a cycle"),
    "trend": Mark("T", GREEN, "a trend or drift"),
    "event": Mark("E", GREEN, "an event"),
    "record level": Mark("R", GREEN, "a level for each record"),
    "hidden driver": Mark("H", PURPLE, "a hidden driver"),
    "changing noise": Mark("N", BLUE, "changing noise"),
    "sensor noise": Mark("V", BLUE, "sensor noise"),
    "logarithm": Mark("L", BLUE, "a logarithmic scale"),
    "wild": Mark("W", VERMILION, "wild readings"),
    "held": Mark("S", ORANGE, "stale readings"),
    "interpolated": Mark("I", ORANGE, "interpolated readings"),
    "missing": Mark("M", GREY, "missing readings"),
}


def marks_of(findings: Sequence[Any], name: str) -> list[Mark]:
    kinds = {finding.kind for finding in findings if name in finding.signals}
    return [mark for kind, mark in MARKS.items() if kind in kinds]


def key_of(findings: Sequence[Any], names: Sequence[str]) -> list[Mark]:
    """The marks that these signals carry. One that stands for a single finding is given in its own words."""
    key = []
    for kind, mark in MARKS.items():
        if found := [f for f in findings if f.kind == kind and not set(f.signals).isdisjoint(names)]:
            own = len(found) == 1 and kind in ("cycle", "hidden driver")
            key.append(mark._replace(words=shortened(found[0].description, 60)) if own else mark)
    return key


def draw_marks(axes: Axes, marks: Sequence[Mark], places: np.ndarray) -> None:
    """Lettered discs, in axes whose units are inches."""
    colours = [mark.colour for mark in marks]
    axes.scatter(places[:, 0], places[:, 1], MARK_SIZE**2, colours, linewidths=0, zorder=6)
    for mark, (x, y) in zip(marks, places, strict=True):
        axes.text(
            x, y - 0.006, mark.letter, ha="center", va="center", size=6.5, c="w", weight="bold", zorder=7
        )


def marked_signals(readings: Any, most: int) -> list[str]:
    """At most this many signals, in their own order: first one of each kind, then those with most."""
    counts = Counter(name for kind in MARKS for name in readings.having(kind))
    ranked = sorted((name for name in readings.names if counts[name]), key=lambda name: -counts[name])
    chosen: list[str] = []
    for kind in MARKS:
        if (having := readings.having(kind)) and having.isdisjoint(chosen):
            chosen.append(next(name for name in ranked if name in having))
    kept = list(dict.fromkeys([*chosen, *ranked]))[:most]
    return [name for name in readings.names if name in kept]


def draw_signals(readings: Any, names: Sequence[str], baselines: np.ndarray | None) -> Canvas:
    figure = Canvas(figsize=(WIDTH, ROW_HEIGHT * len(names) + 0.25))
    wild, stale = readings.cells("wild"), readings.cells("held", "interpolated")
    times = readings.axis()
    for row, name in enumerate(names):
        column, marks = readings.names.index(name), marks_of(readings.findings, name)
        words = textwrap.shorten(", ".join(mark.words for mark in marks), 110, placeholder=", ...")
        axes = figure.chart(0, row, WIDTH, plot_text(f"{shortened(name, 40)}: {words}"), "row")
        axes.locator_params("x", nbins=8)
        axes.xaxis.set_major_formatter(lambda row, _: _row_label(times, row))
        axes.set_xlabel("" if isinstance(times, pd.DatetimeIndex) else "row")
        _draw_readings(axes, readings.values[:, column], wild[:, column], stale[:, column])
        if baselines is not None and name in readings.having("cycle", "trend", "event", "record level"):
            path = np.clip(baselines[:, column], *axes.get_ylim())
            line = _thinned(np.arange(len(path)) + 1, path, len(path))
            axes.plot(*line, color=GREEN, lw=1.0, label="fitted cycles, trends and events")
        events = [f.spans for f in readings.findings if f.kind == "event" and name in f.signals]
        _rules(axes, [span[0] + 1 for spans in events for span in spans], "event", color=BLUE, lw=1.0)
        _rules(axes, readings.starts[1:] + 0.5, "new record", color=GREY, lw=0.4)
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    figure.legend(list(entries.values()), list(entries), loc=8, ncols=len(entries) or 1, borderpad=0)
    return figure


def _row_label(times: pd.Index, row: float) -> str:
    """Findings name rows, so a date stands under its row's number."""
    if not isinstance(times, pd.DatetimeIndex):
        return f"{row:,.0f}"
    days = (times[-1] - times[0]).days
    form = "%Y-%m-%d" if days > 30 else "%m-%d %H:%M" if days else "%H:%M:%S"
    place = int(np.clip(row, 1, len(times)))
    return f"row {place:,}\n{times[place - 1].strftime(form)}"


def _draw_readings(axes: Axes, values: np.ndarray, wild: np.ndarray, stale: np.ndarray) -> None:
    rows, good = np.arange(len(values)) + 1, ~(np.isnan(values) | wild | stale)
    low, high = (values[good].min(), values[good].max()) if good.any() else (0.0, 0.0)
    margin = 0.1 * ((high - low) or abs(high) or 1.0)
    axes.set(xlim=(0, len(values) + 1), ylim=(low - 1.6 * margin, high + 1.6 * margin))
    axes.plot(*_thinned(rows[good], values[good], len(values)), color="#555555", lw=0.5, label="readings")
    if len(far := _one_a_bin(rows[wild & ~np.isnan(values)], len(values))):
        shown = values[far - 1].clip(low - margin, high + margin)
        axes.plot(far, shown, "x", color=VERMILION, ms=5, label="wild (at the edge if beyond it)")
    for cells, colour, label in (
        (stale, ORANGE, "held or interpolated"),
        (np.isnan(values), GREY, "missing"),
    ):
        _rules(axes, _one_a_bin(rows[cells], len(values)), label, 0.05, color=colour, lw=0.8)


def _rules(axes: Axes, rows: Any, label: str, height: float = 1.0, **look: Any) -> None:
    if 0 < len(rows) <= (BINS if height < 1 else BINS // 10):
        axes.vlines(rows, 0, height, transform=axes.get_xaxis_transform(), label=label, zorder=1, **look)


def _one_a_bin(rows: np.ndarray, length: int) -> np.ndarray:
    return rows[np.unique((rows - 1) * BINS // length, return_index=True)[1]]


def _thinned(rows: np.ndarray, values: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The line of at most two points a bin that looks as the whole would, broken at long gaps."""
    if len(rows) > 2 * BINS:
        firsts = np.searchsorted(rows, _one_a_bin(rows, length))
        ends = np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)
        rows, values = rows[firsts].repeat(2), np.column_stack(ends).ravel()
    steps = np.diff(rows)
    gaps = 1 + np.flatnonzero(steps > max(length / 200, 3 * np.median(steps) if len(steps) else 0))
    return np.insert(rows, gaps, rows[gaps]), np.insert(values, gaps, np.nan)
