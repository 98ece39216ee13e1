"""Reasons not to trust a graph, in plain words. Each needs an effect that is both large and significant."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import fdtrc, ndtri

from estimators.data.checks import COPY_CORRELATION, find_copies
from estimators.data.doubts import Doubt
from estimators.data.signals import Signals
from estimators.models.model import Model

from .holdout import HeldOut
from .residuals import EXACT, LEVEL, Residuals
from .stability import loop_radius, pole_radius

STRONG_CORRELATION = 0.3
NEAR_COPY = 0.98
FEW_MOVES = 5
PREDICTABLE = 1e-4
"""An input excites too little if its own past leaves less than this share of its variance."""
DRIFT_SHARE, RESIDUAL_DRIFT_SHARE = 0.6, 0.03
"""Shares of variance that lie between the means of the four quarters of the data."""
MIN_DRIFT_ROWS = 100
ERROR_GROWTH = 2.0


def find_doubts(
    given: list[Doubt],
    signals: Signals,
    models: Sequence[Model],
    residuals: Residuals | None,
    held_out: HeldOut | None,
) -> list[Doubt]:
    """`given` holds the doubts of the fit itself, which are not said twice."""
    doubts = [*given, *_mixtures(signals), *_instability(models)]
    if residuals is None:
        text = "there are too few rows to test the residuals, and weak links will be missed"
        return [*doubts, Doubt("few_rows", text)]
    doubts += _lookalikes(signals, residuals)
    doubts += _delayed_copies(signals, models, residuals)
    doubts += _weak_excitation(signals, models, residuals, given)
    doubts += _lag_zero(signals, models, residuals)
    doubts += _drift(signals, models, residuals)
    doubts += _misfit(residuals)
    return doubts + (list(_poor_prediction(signals, residuals, held_out)) if held_out else [])


def _listed(items: Sequence[str], most: int = 6) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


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
            f"{_listed(names)} cannot be told apart: one is "
            "nearly a weighted sum of others, so a link from it may belong to those",
            tuple(names),
        )


def _lookalikes(signals: Signals, residuals: Residuals) -> Iterator[Doubt]:
    names, columns = signals.names, _distinct(signals)[0]
    close = np.triu(np.abs(residuals.lag_zero[np.ix_(columns, columns)]) > NEAR_COPY, 1)
    if pairs := [f"{names[i]} with {names[j]}" for i, j in columns[np.argwhere(close)]]:
        yield Doubt(
            "lookalikes",
            f"some signals move so alike that they can hardly be told apart ({_listed(pairs)}), so a link "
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
                f"{signals.names[model.target]} cannot be told apart from the past of {_listed(sources)}, "
                "which gives it without noise, so a link from one may belong to the other",
                _named(signals, np.flatnonzero(group)),
            )


def _weak_excitation(
    signals: Signals, models: Sequence[Model], residuals: Residuals, given: list[Doubt]
) -> Iterator[Doubt]:
    driven = {model.target for model in models if model.links()}
    moves = np.count_nonzero(signals.values[1:] != signals.values[:-1], axis=0)
    for column in np.flatnonzero(~signals.constant):
        name = signals.names[column]
        if column in driven or any(d.kind == "weak_excitation" and name in d.signals for d in given):
            continue
        if moves[column] < FEW_MOVES:
            times = "once" if moves[column] == 1 else f"{moves[column]} times"
            reason = f"it changes only {times}, so its links may be missed, or be coincidence"
        elif residuals.unexplained[column] < PREDICTABLE:
            reason = "it is so smooth that the shape and dead time of its links are uncertain"
        else:
            continue
        yield Doubt("weak_excitation", f"{name} excites too little: {reason}", (name,))


def _lag_zero(signals: Signals, models: Sequence[Model], residuals: Residuals) -> Iterator[Doubt]:
    columns = _distinct(signals)[0]
    modelled = np.isin(columns, [model.target for model in models])
    tested = np.triu(modelled[:, None] | modelled, 1)
    chance = np.tanh(-ndtri(LEVEL / 2 / max(tested.sum(), 1)) / np.sqrt(residuals.rows - 3))  # Fisher's z
    sizes = np.abs(residuals.lag_zero)
    pairs = columns[np.argwhere(tested & (sizes[np.ix_(columns, columns)] > max(STRONG_CORRELATION, chance)))]
    named = [
        f"{signals.names[i]} with {signals.names[j]} ({residuals.lag_zero[i, j]:.2f})"
        for i, j in sorted(pairs, key=lambda pair: -sizes[pair[0], pair[1]])
    ]
    if named:
        yield Doubt(
            "lag_zero",
            f"there is strong correlation at lag 0 that the past does not explain: {_listed(named, 4)}. A "
            "hidden signal may drive both, or one acts within a sample, so their links may be false or point "
            "the wrong way. If an input acts within a sample, declare it direct",
            _named(signals, pairs),
        )


def _drift(signals: Signals, models: Sequence[Model], residuals: Residuals) -> Iterator[Doubt]:
    if residuals.rows < MIN_DRIFT_ROWS:
        return
    drifting = []
    for target in (model.target for model in models):
        share = _share_between_quarters(residuals.innovations[:, target])
        chance = fdtrc(3, residuals.rows - 4, share / 3 * (residuals.rows - 4) / max(1 - share, EXACT))
        shifts = share > RESIDUAL_DRIFT_SHARE and chance < LEVEL / len(models)
        if shifts or _share_between_quarters(signals.values[:, target]) > DRIFT_SHARE:
            drifting.append(signals.names[target])
    if drifting:
        yield Doubt(
            "drift",
            f"there is drift in {_listed(drifting)}: the level moves slowly across the whole record. Signals "
            "that drift can look linked when they are not. Unless an input explains it, remove the trend or "
            "fit differences, and compare the graphs",
            tuple(drifting),
        )


def _share_between_quarters(signal: np.ndarray) -> float:
    variance = signal.var()
    return np.var([part.mean() for part in np.array_split(signal, 4)]) / variance if variance else 0.0


def _instability(models: Sequence[Model]) -> Iterator[Doubt]:
    # An undamped pole is a fair model of a sinusoid or a counter; rounding must not decide on it.
    limit = 1 + 1e-4
    radii = {m.names[m.target]: radius for m in models if (radius := pole_radius(m)) > limit}
    if unstable := [f"{name} ({radius:.5g})" for name, radius in radii.items()]:
        yield Doubt(
            "unstable",
            f"the model is unstable: it has a pole outside the unit circle for {_listed(unstable)}, so step "
            "responses and simulations grow without bound",
            tuple(radii),
        )
    elif (radius := loop_radius(models)) > limit:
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
            f"the residuals of {_listed(coloured)} are not white, so the evidence for links is overstated. "
            "The memory may be too short, or the system not linear",
            tuple(coloured),
        )
    missed = tests[~tests.independent]
    if links := [f"{row.source} -> {row.signal} at lag {row.lag}" for row in missed.itertuples()]:
        text = f"the residuals follow other signals, so a link is missed or misshapen: {_listed(links, 4)}"
        yield Doubt("missed_link", text, tuple(missed.signal))


def _poor_prediction(signals: Signals, residuals: Residuals, held_out: HeldOut) -> Iterator[Doubt]:
    worse = []
    for row in held_out.scores.query("horizon == '1' and rows >= 30").itertuples():
        column = signals.index(row.signal)
        usual = signals.scales[column] * max(residuals.unexplained[column], PREDICTABLE) ** 0.5
        usual = max(usual, 0.1 * row.last_value_rmse)  # twice a tiny error is still a good prediction
        if row.rmse > ERROR_GROWTH * usual or row.rmse > max(1.5 * row.last_value_rmse, usual):
            worse.append(row.signal)
    if worse:
        yield Doubt(
            "poor_prediction",
            f"the held-out part of {_listed(worse)} is predicted far worse than the rest, or than by "
            "repeating the last value. The system may have changed, or the model fits noise",
            tuple(worse),
        )
