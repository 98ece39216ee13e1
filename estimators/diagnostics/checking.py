"""Hold a fitted network to other data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from estimators.data.doubts import Doubt
from estimators.data.records import Data, Place
from estimators.dynamics.equations import Equations
from estimators.models.matching import without_interpolated
from estimators.models.model import Model
from estimators.models.network import Network
from estimators.numerics.threads import one_blas_thread

from .backtest import backtest
from .departures import departure_doubt, find_departures
from .holdout import HeldOut, checked_horizons, score
from .readings import Readings
from .residuals import MAX_ROWS, Residuals, examine_errors
from .wording import listed

CHANGED = 0.5
"""On new rows every model's errors are a little correlated. Only a correlation above this is a doubt."""
SELDOM = 0.4


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    network: Network
    held_out: HeldOut | None
    """Scores and traces of the forecasts and the simulation; None for too few rows."""
    residuals: Residuals | None
    departures: pd.DataFrame
    """Spells of large errors: signal, first_row and last_row from 1, time, size and evidence."""
    surprises: pd.DataFrame
    """The modelled signals' one-step errors, in the standard deviations that the model expects."""
    reasons: list[Doubt]
    readings: Readings
    set_aside: dict[str, int]
    """By signal, how many cells are no true readings: interpolated, held, or an error code."""

    @property
    def notes(self) -> list[str]:
        cells = listed([f"{count:,} of {name}" for name, count in self.set_aside.items()])
        return [f"Cells taken as unknown, since they are interpolated, held or codes: {cells}."] * bool(cells)

    @property
    def scores(self) -> pd.DataFrame | None:
        return self.held_out and self.held_out.scores

    @cached_property
    def doubts(self) -> list[str]:
        """The reasons in plain words."""
        return [doubt.text for doubt in self.reasons]

    def summary(self) -> str:
        verdict = (
            "\n- ".join(["Reasons for care:", *self.doubts]) if self.doubts else "The data follow the model."
        )
        return "\n\n".join([*self.notes, *([self.held_out.summary()] if self.held_out else []), verdict])

    def __repr__(self) -> str:
        return f"Check({self.network!r}, {len(self.departures)} departures, {len(self.doubts)} doubts)"


@one_blas_thread()
def check(network: Network | Model, data: Data, *, horizons: Sequence[int] = (1, 5, 20)) -> Check:
    """Score a fitted `network`, or one model, on other `data`; and find when and where they leave it.

    `horizons` are how many samples ahead it forecasts; 1 is always among them.
    """
    network, horizons = as_network(network), checked_horizons(horizons)
    records, noise = network.read(data)
    equations, given = Equations.of(network.modelled), sum(np.isnan(r.values).sum(axis=0) for r in records)
    records = without_interpolated(records, network.modelled[0].method)
    records = [
        replace(r, values=np.where(np.isnan(equations.inward(r.values)), np.nan, r.values)) for r in records
    ]
    readings = Readings.of(data, records, network.names, ())
    counts = (np.isnan(readings.values).sum(axis=0) - given).tolist()
    set_aside = {name: count for name, count in zip(network.names, counts, strict=True) if count}
    run, targets = backtest(network, readings, 0, horizons), [model.target for model in network.modelled]
    departures = find_departures(run.surprises, noise.worst_runs, targets, readings)
    doubts = [departure_doubt(departures)] if len(departures) else []
    doubts += [Doubt("reading", text) for text in dict.fromkeys(c for r in records for c in r.cautions)]
    if unseen := [network.names[t] for t in targets if np.isnan(run.errors[:, t]).all()]:
        text = f"there are too few readings to check {listed(unseen)}"
        doubts.append(Doubt("unchecked", text, tuple(unseen)))
    try:
        scores = score(network, readings, run, targets)
    except ValueError as error:
        scores = None
        doubts.append(Doubt("unchecked", f"nothing could be scored: {error}"))
    residuals = examine_errors(run.errors[-MAX_ROWS:], noise.spreads, targets, network.names)
    doubts += _changed(residuals, set(departures.signal), run.errors, network.names) if residuals else ()
    doubts += scores.doubts if scores and network.inputs else ()
    surprises = pd.DataFrame(run.surprises, readings.axis(), network.names).iloc[:, targets]
    return Check(network, scores, residuals, departures, surprises, doubts, readings, set_aside)


def _changed(
    residuals: Residuals, departed: set[str], errors: np.ndarray, names: Sequence[str]
) -> Iterator[Doubt]:
    """A change of gain or level may leave the errors small, and yet no longer noise.

    The error of a signal that is seldom read holds the news of several rows, and is no fair witness.
    """
    seldom, found = (
        {names[int(column)] for column in np.flatnonzero(np.isnan(errors).mean(axis=0) > SELDOM)},
        [],
    )
    for test in residuals.tests.itertuples():
        own = np.abs(residuals.autocorrelations[test.signal]).max() * (not test.white)
        cross = abs(test.cross) * (not test.independent and test.source not in seldom)
        if max(own, cross) > CHANGED and test.signal not in departed:
            found.append(test.signal)
    if found:
        text = f"the errors of {listed(found)} follow a pattern, so the model misses something in these data"
        yield Doubt("changed", text, tuple(found))


def as_network(result: Network | Model) -> Network:
    """One model is a network in which every other signal is an input."""
    if isinstance(result, Network):
        return result
    if not isinstance(result, Model):
        raise ValueError(f"a fitted Network or Model is needed, not {type(result).__name__}")
    shared: dict[str, Any] = {
        "sample_time": result.sample_time,
        "time_unit": result.time_unit,
        "method": result.method,
    }
    inputs = tuple(column for column in range(len(result.names)) if column != result.target)
    nothing = np.zeros((len(result.names), 1))
    models = [Model(nothing, Place(column), result.means, result.names, **shared) for column in inputs]
    return Network([*models[: result.target], result, *models[result.target :]], inputs)
