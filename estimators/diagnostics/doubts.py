"""Reasons not to trust a graph, in plain words. Each needs an effect that is both large and significant."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from estimators.data.checks import COPY_CORRELATION, find_copies
from estimators.data.doubts import Doubt
from estimators.data.signals import Signals
from estimators.models.model import Model

from .findings import finding_doubts, models_the_log
from .holdout import HeldOut
from .pairs import pair_doubts
from .readings import BAD_CELLS, LEVELS, Readings
from .residuals import EXACT, LEVEL, Residuals
from .stability import loop_radius, pole_radius
from .wording import listed

NEAR_COPY = 0.98
FEW_MOVES = 5
PREDICTABLE = 1e-4
"""An input excites too little if its own past leaves less than this share of its variance."""
DRIFT_SHARE, RESIDUAL_DRIFT_SHARE = 0.6, 0.03
"""Shares of variance that lie between the means of the four quarters of the data."""
MIN_DRIFT_ROWS = 100
ERROR_GROWTH = 2.0
APART = 0.1
"""Signals can be told apart if no weighted sum of their innovations has less variance than this."""


def find_doubts(
    given: list[Doubt],
    signals: Signals,
    readings: Readings,
    models: Sequence[Model],
    residuals: Residuals | None,
    held_out: HeldOut | None,
    pairs: pd.DataFrame,
) -> list[Doubt]:
    """`given` holds the doubts of the fit itself, which are not said twice."""
    doubts, modelled = [*given, *_mixtures(signals)], models_the_log(models)
    if modelled:
        doubts = [doubt for doubt in doubts if not _answered(doubt, readings, residuals)]
    else:
        doubts += finding_doubts(readings.findings, models[0].method)
    doubts += _instability(models)
    if residuals is None:
        text = "there are too few rows to test the residuals, and weak links will be missed"
        return [*doubts, Doubt("few_rows", text)]
    copies = {doubt.signals[-1] for doubt in doubts if doubt.kind == "copies"}
    doubts += _lookalikes(signals, residuals)
    doubts += _delayed_copies(signals, models, residuals)
    doubts += _weak_excitation(signals, readings, models, residuals, list(doubts))
    doubts += pair_doubts(pairs, copies)
    doubts += _drift(readings, models, residuals, modelled)
    doubts += _misfit(residuals)
    return doubts + (
        [*_poor_prediction(readings, residuals, held_out, modelled), *held_out.doubts] if held_out else []
    )


def _answered(doubt: Doubt, readings: Readings, residuals: Residuals | None) -> bool:
    """A doubt about the raw rows that does not hold for a model of the whole log."""
    if doubt.kind in ("copies", "mixture") and residuals and readings.findings:
        columns = [readings.names.index(name) for name in doubt.signals]
        return bool(np.linalg.eigvalsh(residuals.lag_zero[np.ix_(columns, columns)])[0] > APART)
    return doubt.kind == "weak_excitation" and set(doubt.signals) <= readings.having(*BAD_CELLS)


def _named(signals: Signals, columns: np.ndarray) -> tuple[str, ...]:
    return tuple(signals.names[column] for column in np.unique(columns))


def _distinct(signals: Signals) -> tuple[np.ndarray, np.ndarray]:
    """The columns that are neither constant nor a copy of an earlier one, and their correlations."""

    def compute() -> tuple[np.ndarray, np.ndarray]:
        products = signals.values.T @ signals.values
        norms = np.sqrt(products.diagonal())
        copies = find_copies(products).any(axis=0)
        columns = np.flatnonzero((norms > 0) & ~copies)
        return columns, products[np.ix_(columns, columns)] / np.outer(norms[columns], norms[columns])

    return signals.shared("distinct columns", compute)


def _mixtures(signals: Signals) -> Iterator[Doubt]:
    columns, correlations = _distinct(signals)
    if len(signals.values) < 3 * len(columns):
        return
    spread, directions = np.linalg.eigh(correlations)
    involved = columns[np.linalg.norm(directions[:, spread < 1 - COPY_CORRELATION], axis=1) > 0.05]
    if names := [signals.names[column] for column in involved]:
        yield Doubt(
            "mixture",
            f"{listed(names)} cannot be told apart: one is "
            "nearly a weighted sum of others, so a link from it may belong to those",
            tuple(names),
        )


def _lookalikes(signals: Signals, residuals: Residuals) -> Iterator[Doubt]:
    names, columns = signals.names, _distinct(signals)[0]
    close = np.triu(np.abs(residuals.lag_zero[np.ix_(columns, columns)]) > NEAR_COPY, 1)
    if pairs := [f"{names[i]} with {names[j]}" for i, j in columns[np.argwhere(close)]]:
        yield Doubt(
            "lookalikes",
            f"some signals move so alike that they can hardly be told apart ({listed(pairs)}), so a link "
            "from one may belong to the other",
            _named(signals, columns[np.argwhere(close)]),
        )


def _delayed_copies(signals: Signals, models: Sequence[Model], residuals: Residuals) -> Iterator[Doubt]:
    for model in (model for model in models if residuals.unexplained[model.target] <= EXACT):
        group = (
            np.abs(model.impulse_responses).sum(axis=1) * signals.scales > 0.01 * signals.scales[model.target]
        )
        sources = [signals.names[column] for column in np.flatnonzero(group) if column != model.target]
        group[model.target] = True
        if sources and any((other.support & group).any() for other in models if not group[other.target]):
            yield Doubt(
                "delayed_copy",
                f"{signals.names[model.target]} cannot be told apart from the past of {listed(sources)}, "
                "which gives it without noise, so a link from one may belong to the other",
                _named(signals, np.flatnonzero(group)),
            )


def _weak_excitation(
    signals: Signals, readings: Readings, models: Sequence[Model], residuals: Residuals, given: list[Doubt]
) -> Iterator[Doubt]:
    driven, swamped = {model.target for model in models if model.links()}, readings.having("cycle")
    for column in np.flatnonzero(~signals.constant):
        name, values = signals.names[column], readings.good[:, column]
        if column in driven or any(d.kind == "weak_excitation" and name in d.signals for d in given):
            continue
        if (moves := np.count_nonzero(np.diff(values[~np.isnan(values)]))) < FEW_MOVES:
            times = "once" if moves == 1 else f"{moves} times"
            reason = f"it changes only {times}, so its links may be missed, or be coincidence"
        elif residuals.unexplained[column] < (EXACT if name in swamped else PREDICTABLE):
            reason = "it is so smooth that the shape and dead time of its links are uncertain"
        else:
            continue
        yield Doubt("weak_excitation", f"{name} excites too little: {reason}", (name,))


def _drift(
    readings: Readings, models: Sequence[Model], residuals: Residuals, modelled: bool
) -> Iterator[Doubt]:
    """A model of the whole log has weighed a drift against the links, and is judged by its errors alone."""
    drifting, said = [], set() if modelled else readings.having(*LEVELS)
    for target in (model.target for model in models if readings.names[model.target] not in said):
        errors, values = (
            x[~np.isnan(x)] for x in (residuals.innovations[:, target], readings.good[:, target])
        )
        if len(errors) < MIN_DRIFT_ROWS:
            continue
        share, spare = _share_between_quarters(errors), len(errors) - 4
        chance = fdtrc(3, spare, share / 3 * spare / max(1 - share, EXACT))
        shifts = share > RESIDUAL_DRIFT_SHARE and chance < LEVEL / len(models)
        if shifts or (not modelled and _share_between_quarters(values / np.abs(values).max()) > DRIFT_SHARE):
            drifting.append(readings.names[target])
    if drifting:
        cause = "that the model does not account for" if modelled else "across the whole record"
        advice = "" if modelled else ". Unless an input explains it, compare the graph with that of SSBMA"
        yield Doubt(
            "drift",
            f"there is drift in {listed(drifting)}: a slow move of the level {cause}. Signals that drift can "
            f"look linked when they are not{advice}",
            tuple(drifting),
        )


def _share_between_quarters(signal: np.ndarray) -> float:
    variance = signal.var()
    return np.var([part.mean() for part in np.array_split(signal, 4)]) / variance if variance else 0.0


def _instability(models: Sequence[Model]) -> Iterator[Doubt]:
    # An undamped pole is a fair model of a sinusoid or a counter; rounding must not decide on it.
    limit = 1 + 1e-4
    radii = {m.names[m.target]: radius for m in models if (radius := pole_radius(m)) > limit}
    radius = loop_radius(models)
    if unstable := [f"{name} ({size:.5g})" for name, size in radii.items()]:
        effect = "step responses and simulations grow without bound"
        if radius <= limit:
            effect = "the responses of its single links grow without bound. The network's loops hold it"
        text = f"the model is unstable: it has a pole outside the unit circle for {listed(unstable)}"
        yield Doubt("unstable", f"{text}, so {effect}", tuple(radii))
    elif radius > limit:
        yield Doubt(
            "unstable",
            f"the model is unstable: with its loops closed, the network has a pole of size {radius:.5g}, so "
            "a simulation of the whole network grows without bound",
        )


def _misfit(residuals: Residuals) -> Iterator[Doubt]:
    tests = residuals.tests
    if coloured := list(tests.signal[~tests.white]):
        yield Doubt(
            "coloured_residuals",
            f"the residuals of {listed(coloured)} are not white, so the evidence for links is overstated. "
            "The memory may be too short, or the system not linear",
            tuple(coloured),
        )
    missed = tests[~tests.independent]
    if links := [f"{row.source} -> {row.signal} at lag {row.lag}" for row in missed.itertuples()]:
        text = f"the residuals follow other signals, so a link is missed or misshapen: {listed(links, 4)}"
        yield Doubt("missed_link", text, tuple(missed.signal))


def _poor_prediction(
    readings: Readings, residuals: Residuals, held_out: HeldOut, modelled: bool
) -> Iterator[Doubt]:
    """An event in the held-out rows surprises the second fit, and casts no doubt on a model that has it."""
    late = [
        f
        for f in readings.findings
        if f.kind == "event" and any(b > held_out.fitted_rows for _, b in f.spans)
    ]
    excused = {name for finding in late for name in finding.signals if modelled}
    uneven, worse = readings.having("changing noise", "logarithm"), []
    for row in held_out.scores.query("horizon == '1' and rows >= 30").itertuples():
        column = readings.names.index(row.signal)
        if row.signal in excused or not residuals.unexplained[column] > 0:
            continue
        usual = residuals.deviations[column] * max(1, PREDICTABLE / residuals.unexplained[column]) ** 0.5
        usual = max(usual, 0.1 * row.last_value_rmse)  # twice a tiny error is still a good prediction
        grown = row.rmse > ERROR_GROWTH * usual and row.signal not in uneven
        if grown or row.rmse > max(1.5 * row.last_value_rmse, usual):
            worse.append(row.signal)
    if worse:
        yield Doubt(
            "poor_prediction",
            f"the held-out part of {listed(worse)} is predicted far worse than the rest, or than by "
            "repeating the last value. The system may have changed, or the model fits noise",
            tuple(worse),
        )
