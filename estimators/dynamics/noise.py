"""What a network leaves unexplained in the rows that it was fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import ndtri

from estimators.data.gram import lagged_gram
from estimators.data.records import Record
from estimators.numerics.least_squares import EXACT, ridge_cholesky

from .equations import Equations, findings_in
from .stretches import stretches

MOST_ROWS = 20_000
"""The noise is measured on the last rows; this many give a correlation to within 0.01."""
FEWEST_ROWS = 10
INPUT_LAGS = 30
WILD = 6.0
"""An error of this many standard deviations is left out."""
LEAK = 0.2
"""So is one to whose variance unknown cells add this share."""
TOLERATED, MOST_SURPRISE = 2.0, 12.0
"""Errors may grow to `TOLERATED` deviations for good, and none counts for more than `MOST_SURPRISE`."""
BAD_CELLS = ("wild", "held", "interpolated")
"""The kinds of finding whose cells are no true readings."""
PAIR_LEVEL, PAIR_CORRELATION = 0.001, 0.1


@dataclass(frozen=True, eq=False)
class Noise:
    covariance: np.ndarray
    """(signals, signals), of the equations' errors; for an input, of what its own past does not predict."""
    rows: np.ndarray
    """(signals, signals): how many independent rows each correlation is worth; on the diagonal, all rows."""
    spreads: np.ndarray
    """(signals,): the standard deviations of the signals themselves; 0 if unknown."""
    input_taps: np.ndarray
    """(signals, lags + 1): each input's autoregression, which stands in when its future is not given."""
    worst_runs: np.ndarray
    """(signals,): the largest sum of `run_evidence` over any run of rows."""

    @classmethod
    def independent(cls, variances: np.ndarray) -> Noise:
        count = len(variances)
        return cls(
            np.diag(variances),
            np.zeros((count, count)),
            np.zeros(count),
            np.zeros((count, 1)),
            np.zeros(count),
        )

    def pairs(self, instant: np.ndarray, modelled: np.ndarray) -> tuple[np.ndarray, ...]:
        """Signals whose news is correlated, strongest first: the firsts, the seconds and the correlations.

        Links at lag 0, `instant`, do not excuse it.
        """
        through = np.linalg.inv(np.eye(len(instant)) - instant)
        correlations = correlations_of(through @ self.covariance @ through.T)[0]
        tested, sizes = np.triu(modelled[:, None] | modelled, 1), np.abs(correlations)
        clear = sizes * np.sqrt(self.rows) > -ndtri(PAIR_LEVEL / 2 / max(tested.sum(), 1))
        found = np.argwhere(tested & clear & (sizes > PAIR_CORRELATION)).T
        firsts, seconds = found[:, np.argsort(-sizes[tuple(found)], kind="stable")]
        return firsts, seconds, correlations[firsts, seconds]


def correlations_of(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The correlations and the standard deviations. A signal without noise is correlated with no other."""
    deviations = np.sqrt(covariance.diagonal().clip(0))
    safe = np.where(deviations > 0, deviations, np.inf)
    correlations = (covariance / safe / safe[:, None]).clip(-1, 1)
    np.fill_diagonal(correlations, 1.0)
    return correlations, deviations


@dataclass(frozen=True, eq=False)
class FittedRows:
    """The last rows of a fit's data, with `lags` unknown rows before each stretch."""

    values: np.ndarray
    rows: np.ndarray
    """Their numbers through all the records; -1 for a row that was put in."""
    ticks: np.ndarray
    records: np.ndarray

    @classmethod
    def of(cls, records: Sequence[Record], lags: int, most: int = MOST_ROWS) -> FittedRows:
        parts = []
        for stretch in stretches(records, lags):
            values = np.vstack([np.full((lags, stretch.values.shape[1]), np.nan), stretch.values[-most:]])
            rows = np.full(lags + len(stretch.values), -1)
            rows[lags + stretch.places] = stretch.rows
            ticks = (stretch.first_tick or 0) + np.arange(-lags, len(stretch.values))
            kept = slice(-len(values), None)
            parts.append((values, rows[kept], ticks[kept], np.full(len(values), stretch.record)))
        ends = np.cumsum([len(part[0]) for part in parts])
        first = int(np.searchsorted(ends, ends[-1] - most))
        return cls(*map(np.concatenate, zip(*parts[first:], strict=True)))


def measure_noise(models: Sequence[Any], data: FittedRows, among: np.ndarray | None = None) -> Noise:
    """From the `models` of the signals that are not inputs.

    `among` keeps only those rising columns, which must hold the models' targets and sources.
    """
    errors, guessed, spreads, input_taps = fitted_errors(models, data, among)
    scales = largest(errors)
    untrimmed, errors = errors, errors / scales
    trimmed = np.zeros(len(scales), bool)
    for model in models:  # an input's rare, large moves are its very noise
        column = errors[:, _place(model, among)]
        wild = np.abs(column) > WILD * _deviation(column)
        column[wild], trimmed[_place(model, among)] = np.nan, wild.any()
    present, errors = (~np.isnan(errors)).astype(float), np.nan_to_num(errors)
    squares, tiny = errors**2, np.finfo(float).tiny
    energies = (squares.T @ present) * (present.T @ squares) + tiny
    enough = (present.T @ present >= FEWEST_ROWS) & (np.outer(~guessed, ~guessed) | np.diag(guessed))
    spread, directions = np.linalg.eigh(enough * (errors.T @ errors) / np.sqrt(energies))
    correlations = correlations_of((directions * spread.clip(0)) @ directions.T)[0]
    deviations = scales * np.sqrt(squares.sum(axis=0) / present.sum(axis=0).clip(1))
    for model in models:  # the estimator's own figure allows for the parameters that it fitted
        if model.noise_variance and not trimmed[place := _place(model, among)]:
            deviations[place] = max(deviations[place], model.noise_variance**0.5)
    # Noise that swells in two signals at once makes their correlation less certain.
    rows = enough * np.minimum(energies / (squares.T @ squares + tiny), present.T @ present)
    np.fill_diagonal(rows, present.sum(axis=0))
    sums = run_evidence(untrimmed / np.where(deviations > 0, deviations, np.inf)).cumsum(axis=0)
    worst = (sums - np.minimum.accumulate(sums).clip(max=0)).max(axis=0)
    with np.errstate(over="ignore"):
        return Noise(correlations * deviations * deviations[:, None], rows, spreads, input_taps, worst)


def _place(model: Any, among: np.ndarray | None) -> int:
    return int(model.target if among is None else among.searchsorted(model.target))


def run_evidence(surprises: np.ndarray) -> np.ndarray:
    """What each error, in standard deviations, adds to the case that the data have left the model."""
    return np.nan_to_num(surprises.clip(-MOST_SURPRISE, MOST_SURPRISE) ** 2 - TOLERATED**2)


def noise_from(models: Sequence[Any], records: Sequence[Record], among: np.ndarray | None = None) -> Noise:
    """For models that carry no `Noise`: their own variances, and the rest as measured on the data at hand."""
    noise = measure_noise(models, FittedRows.of(records, max(model.lags for model in models)), among)
    for model in (model for model in models if model.noise_variance is not None):
        place = _place(model, among)
        noise.covariance[place] = noise.covariance[:, place] = 0.0
        noise.covariance[place, place] = model.noise_variance
    return replace(noise, rows=np.zeros_like(noise.rows))


def fitted_errors(
    models: Sequence[Any], data: FittedRows, among: np.ndarray | None = None
) -> tuple[np.ndarray, ...]:
    """One-step errors at the rows of `data`, NaN where unknown cells spoil them; `guessed`; `spreads`; taps.

    Where nearly all of a signal's errors are spoilt they are kept, as a guide to its size: it is `guessed`.
    """
    equations = Equations.of(models)
    z = equations.inward(data.values)
    for finding in (finding for finding in findings_in(models) if finding.kind in BAD_CELLS):
        starts, stops = np.sort(np.reshape(finding.spans, (-1, 2)), axis=0).T
        inside = np.searchsorted(starts, data.rows, "right") > np.searchsorted(stops, data.rows, "right")
        for name in finding.signals:
            z[inside, equations.names.index(name)] = np.nan
    if among is not None:
        equations, z = equations.among(among), z[:, among]
    scales = largest(z)
    z /= scales
    for column in np.flatnonzero(~equations.modelled):
        _drop_far_readings(z[:, column])
    filled, doubt = interpolated(z)
    errors, input_taps = np.empty(z.shape), np.zeros((len(scales), INPUT_LAGS + 1))
    guessed = np.zeros(len(scales), bool)
    for target, around in enumerate(equations.surroundings):
        sources, taps = equations.taps.into(target)
        taps = taps * (scales[sources] / scales[target])[:, None]
        if not equations.modelled[target]:
            input_taps[target] = _autoregression(filled[:, target], doubt[:, target] == 0)
            sources, taps = np.array([target]), input_taps[[target]]
        known = equations.constants[target]
        if around:
            ticks = data.ticks if around.timed else data.rows
            known = known + around.cycles(ticks) + around.level(ticks)
        error, leak = z[:, target] - known / scales[target], np.zeros(len(z))
        for source, response in zip(sources, taps, strict=True):
            error -= np.convolve(filled[:, source], response)[: len(z)]
            leak += np.convolve(doubt[:, source], response**2)[: len(z)]
        if around and around.record_spread:
            read = ~np.isnan(error)
            sums = np.bincount(data.records, np.where(read, error, 0))
            error -= (sums / np.bincount(data.records, read).clip(1))[data.records]
        clean = np.where(leak <= LEAK * _deviation(error) ** 2 + EXACT**2, error, np.nan)
        guessed[target] = np.count_nonzero(~np.isnan(clean)) < FEWEST_ROWS
        errors[:, target] = error if guessed[target] else clean
    order = np.flatnonzero(input_taps.any(axis=0)).max(initial=0)
    return errors * scales, guessed, filled.std(axis=0) * scales, input_taps[:, : order + 1]


def largest(values: np.ndarray) -> np.ndarray:
    """Dividing each column by this keeps its squares finite, whatever the units."""
    sizes = np.fmax.reduce(np.abs(values), initial=0.0)
    return np.where(sizes > 0, sizes, 1.0)


def _deviation(errors: np.ndarray) -> float:
    """A standard deviation that up to a tenth of wild values leave alone."""
    sizes = np.abs(errors[~np.isnan(errors)])
    return float(np.quantile(sizes, 0.9) / ndtri(0.95)) if len(sizes) else 0.0


def _drop_far_readings(signal: np.ndarray) -> None:
    """Steps stay within a signal's usual range, and rare doses have no such range."""
    if len(read := signal[~np.isnan(signal)]):
        low, high = np.quantile(read, [0.02, 0.98])
        if high > low:
            signal[np.abs(signal - (low + high) / 2) > WILD / 3 * (high - low)] = np.nan


def interpolated(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Straight lines through the gaps, and about what variance each such guess has."""
    filled, doubt, places = np.zeros(z.shape, order="F"), np.zeros(z.shape, order="F"), np.arange(len(z))
    for column, signal in enumerate(z.T):
        if len(read := np.flatnonzero(~np.isnan(signal))) > 1:
            filled[:, column] = np.interp(places, read, signal[read])
            distances = np.abs(places - read[np.rint(np.interp(places, read, range(len(read)))).astype(int)])
            wander = np.mean(np.diff(signal[read]) ** 2 / np.diff(read))
            doubt[:, column] = np.minimum(distances * wander, 2 * signal[read].var())
    return filled, doubt


def _autoregression(signal: np.ndarray, read: np.ndarray) -> np.ndarray:
    """Least squares, with the order chosen by BIC: each order is a leading block of one Cholesky factor."""
    taps, most = np.zeros(INPUT_LAGS + 1), min(INPUT_LAGS, int(read.sum()) // 10)
    rows = most + np.flatnonzero(read[most:])
    if not most or not signal.any():
        return taps
    gram = lagged_gram(signal[:, None], rows, most)[0, :, 0]
    factor = ridge_cholesky(gram[1:, 1:])
    projections = solve_triangular(factor, gram[1:, 0], lower=True)
    left = np.maximum(gram[0, 0] - np.r_[0, np.cumsum(projections**2)], EXACT * len(rows))
    if order := int(np.argmin(len(rows) * np.log(left) + np.log(len(rows)) * np.arange(most + 1))):
        taps[1 : order + 1] = solve_triangular(factor[:order, :order].T, projections[:order])
    return taps
