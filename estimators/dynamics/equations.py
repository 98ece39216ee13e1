"""The models of a network as one set of equations, and the way into and out of their units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .taps import Taps

ONSET = 0.1
"""Where a method gives no dead time, a response starts at its first tap above this share of its peak."""
WASHED_OUT = 0.1
"""A step response that ends below this share of its peak has no time constant."""


def findings_in(models: Sequence[Any]) -> tuple[Any, ...]:
    """Each once. The models of one fit share a single tuple of them, which is read only once."""
    distinct = {id(model.findings): model.findings for model in models}
    return tuple(dict.fromkeys(finding for findings in distinct.values() for finding in findings))


@dataclass(frozen=True, eq=False)
class Equations:
    """z(t) = sum over k of taps[:, :, k] z(t - k) + constants + each signal's surroundings + e(t).

    z is a signal, or its logarithm as `Surroundings` defines it, less its `centre`.
    """

    names: tuple[str, ...]
    taps: Taps
    centre: np.ndarray
    constants: np.ndarray
    """What is left because each model has an operating point of its own."""
    surroundings: Sequence[Any]
    """For each signal, its `Surroundings` or None."""
    modelled: np.ndarray
    held: np.ndarray
    """The modelled signals in which the fit took a repeated value for no reading."""

    @classmethod
    def of(cls, models: Sequence[Any], hidden: bool = True) -> Equations:
        """The signals that have no `Model` here are taken as given. `hidden=False` keeps the links alone."""
        count = len(models[0].names)
        taps = Taps.of(count, {model.target: model.terms(hidden) for model in models})
        centre, constants, surroundings = models[0].means.copy(), np.zeros(count), [None] * count
        targets = [model.target for model in models]
        centre[targets] = [model.means[model.target] for model in models]
        for model in models:
            sources, weights = taps.into(model.target)
            constants[model.target] = weights.sum(axis=1) @ (centre - model.means)[sources]
            surroundings[model.target] = model.surroundings
        names, modelled = models[0].names, np.isin(range(count), targets)
        stale = {name for f in findings_in(models) if f.kind == "held" and f.spans for name in f.signals}
        held = modelled & [name in stale for name in names]
        return cls(names, taps, centre, constants, surroundings, modelled, held)

    def with_inputs(self, input_taps: np.ndarray) -> Equations:
        """Each signal without a model follows its own past, by these (signals, lags + 1) taps."""
        rows = {i: (np.array([i]), input_taps[[i]]) for i in np.flatnonzero(~self.modelled).tolist()}
        return replace(self, taps=self.taps.with_rows(rows))

    def among(self, signals: np.ndarray) -> Equations:
        """The equations of these columns alone, to be run on z. Units go in and out through the whole."""
        return Equations(
            tuple(self.names[signal] for signal in signals),
            self.taps.among(signals),
            self.centre[signals],
            self.constants[signals],
            [self.surroundings[signal] for signal in signals],
            self.modelled[signals],
            self.held[signals],
        )

    @property
    def lags(self) -> int:
        return self.taps.lags

    @cached_property
    def log_centres(self) -> np.ndarray:
        centres = [around.log_centres for around in self.surroundings if around]
        return np.max([np.zeros(len(self.names)), *centres], axis=0)

    def inward(self, values: np.ndarray) -> np.ndarray:
        """(time, signals) readings as z. A code, a held value or one without a logarithm becomes NaN."""
        values, logged = np.array(values, float), self.log_centres > 0
        values[1:][(values[1:] == values[:-1]) & self.held] = np.nan
        tables = {around.codes.tobytes(): around.codes for around in self.surroundings if around}
        for column, code in {tuple(row) for codes in tables.values() for row in codes}:
            values[values[:, int(column)] == code, int(column)] = np.nan
        centres, readings = self.log_centres[logged], values[:, logged]
        values[:, logged] = centres * (1 + np.log(np.where(readings > 0, readings, np.nan) / centres))
        return values - self.centre

    def outward(self, z: np.ndarray, columns: Any = slice(None)) -> np.ndarray:
        """(..., columns) values of z in the user's units."""
        values, centres = z + self.centre[columns], self.log_centres[columns]
        logged = centres > 0
        with np.errstate(over="ignore"):
            values[..., logged] = centres[logged] * np.exp(values[..., logged] / centres[logged] - 1)
        return values
