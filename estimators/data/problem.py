"""One target with its candidate sources: what a method is given, and how it hands back a model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.models.model import Model

from .memory import require_memory
from .records import Signal
from .regression import WIDE, Design, Regression
from .signals import Part, Signals

DESIGN_COPIES = 4
"""A fit holds a few arrays the size of its design at once."""


@dataclass(frozen=True)
class Problem:
    """`sources` are the columns that may drive `target`; `required` and `direct` are masks over them."""

    signals: Signals
    target: int
    sources: np.ndarray
    required: np.ndarray
    direct: np.ndarray

    @classmethod
    def build(
        cls,
        signals: Signals,
        target: Signal,
        required: Iterable[Signal] | Signal | None = None,
        forbidden: Iterable[Signal] | Signal | None = None,
        direct: Iterable[Signal] | Signal | None = None,
    ) -> Problem:
        column = signals.index(target)
        needed, barred, instant = (signal_mask(signals, group) for group in (required, forbidden, direct))
        for clash, reason in (
            (needed & barred, "is both required and forbidden"),
            (needed & (signals.constant | signals.constant[column]), "is required, but one end is constant"),
            (instant & (np.arange(len(signals)) == column), "cannot act at lag 0"),
        ):
            if clash.any():
                raise ValueError(f"{signals.names[clash.argmax()]} -> {signals.names[column]} {reason}")
        sources = np.flatnonzero(~(barred | signals.constant | signals.constant[column]))
        return cls(signals, column, sources, needed[sources], instant[sources])

    def width(self, lags: int) -> int:
        return lags + int(self.direct.any())

    def regression(self, lags: int, part: Part = "all") -> Regression:
        """Groups hold lags 1..lags; beside direct sources (lags 0..lags) the others end in a zero column."""
        full, width, count = self.signals.gram(lags, part), self.width(lags), len(self.sources)
        cross = full[self.sources, :, self.target, 0]
        if count < len(self.signals):
            full = full[self.sources][:, :, self.sources]
        if width == lags:
            gram, cross = full[:, 1:, :, 1:], cross[:, 1:]
        else:
            lag = np.arange(width) + ~self.direct[:, None]
            columns, live = (np.arange(count)[:, None] * width + lag % width).ravel(), (lag <= lags).ravel()
            gram = full.reshape(count * width, -1)[np.ix_(columns, columns)] * np.outer(live, live)
            cross = cross.ravel()[columns] * live
        return Regression(
            np.array(gram).reshape(count * width, count * width),
            cross.ravel(),
            float(self.signals.gram(lags, part)[self.target, 0, self.target, 0]),
            len(self.signals.rows(lags, part)),
            width,
        )

    def design(self, lags: int, part: Part = "all") -> Design:
        """The columns whose products `regression` gives."""
        values, rows, width = self.signals.values, self.signals.rows(lags, part), self.width(lags)
        # All the rows count, so that a fit to a part of them is refused before it starts.
        count, each = len(self.sources), DESIGN_COPIES * 8 * len(self.signals.rows(lags))
        require_memory(
            each * count * width,
            f"{count} signals with {lags} lags",
            lambda free: f"{free // (each * width)} signals would fit, or {free // (each * count)} lags",
        )
        series, times = values.T[self.sources], rows - np.arange(width)[:, None]
        columns = series.take(times - 1, axis=1)
        columns[:, lags:] = 0.0
        columns[self.direct] = series[self.direct].take(times, axis=1)
        return Design(columns, values[rows, self.target])

    def compact(self, lags: int, part: Part = "all") -> Regression | Design:
        """`regression`; or `design`, where the signals are so many that their Gram matrix would dwarf it."""
        if is_wide(self.signals, lags):
            return self.design(lags, part).compact()
        return self.regression(lags, part)

    def responses(self, taps: np.ndarray) -> np.ndarray:
        """(..., sources, width) scaled taps as (..., sources, lags + 1) in the user's units."""
        taps = taps * (self.signals.scales[self.target] / self.signals.scales[self.sources])[:, None]
        delayed = np.concatenate([np.zeros((*taps.shape[:-1], 1)), taps], axis=-1)
        return np.where(self.direct[:, None], taps, delayed[..., :-1]) if self.direct.any() else delayed

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Values along the sources as values along all signals, zero for the others."""
        everywhere = np.zeros((len(self.signals), *values.shape[1:]), values.dtype)
        everywhere[self.sources] = values
        return everywhere

    def model(
        self,
        taps: np.ndarray,
        scores: np.ndarray | None = None,
        noise_variance: float | None = None,
        **extras: Any,
    ) -> Model:
        """`taps`, `scores` and `noise_variance` are on the scaled sources; `extras` go as given."""
        signals = self.signals
        return Model(
            self.spread(self.responses(taps)),
            self.target,
            signals.means,
            signals.names,
            scores=None if scores is None else self.spread(np.asarray(scores, float)),
            noise_variance=None
            if noise_variance is None
            else noise_variance * signals.scales[self.target] ** 2,
            sample_time=signals.sample_time,
            time_unit=signals.time_unit,
            **extras,
        )

    def empty_model(self, lags: int = 1, **extras: Any) -> Model:
        """The target is noise about its mean."""
        variance = float(not self.signals.constant[self.target])
        return self.model(np.zeros((len(self.sources), self.width(lags))), None, variance, **extras)


def is_wide(signals: Signals, lags: int) -> bool:
    return len(signals) * lags > WIDE * len(signals.rows(lags))


def signal_mask(signals: Signals, chosen: Iterable[Signal] | Signal | None) -> np.ndarray:
    mask = np.zeros(len(signals), bool)
    if chosen is not None:
        group: Any = [chosen] if isinstance(chosen, str | int | np.integer) else chosen
        for signal in group:
            mask[signals.index(signal)] = True
    return mask
