"""Fit again without the last rows, and score predictions of those."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from estimators.data.doubts import collecting_doubts
from estimators.data.records import Data, signal_frame
from estimators.data.signals import Signals
from estimators.models.model import Model
from estimators.models.network import Network
from estimators.numerics.polynomials import all_pole

from .residuals import prediction_errors

MIN_SCORED = 5
TRACE_ROWS = 400


@dataclass(frozen=True, eq=False)
class HeldOut:
    fitted_rows: int
    held_rows: int
    scores: pd.DataFrame
    """signal, horizon ("1", "5", ..., "simulation"), rows, then `rmse` and `r2` of the model, and
    `last_value_rmse` and `last_value_r2` of repeating the last value that the model was given."""
    traces: dict[str, pd.DataFrame]
    """For each signal, its first held-out rows: measured, one_step and simulated."""

    @property
    def description(self) -> str:
        return (
            f"A second fit to the first {self.fitted_rows:,} rows predicts the last {self.held_rows:,}, "
            "with the other signals as measured."
        )

    def table(self) -> pd.DataFrame:
        """R² as text, signals by horizons, with that of repeating the last value in brackets."""
        cells = [f"{_r2(row.r2)} ({_r2(row.last_value_r2)})" for row in self.scores.itertuples()]
        table = self.scores.assign(cell=cells).pivot(index="signal", columns="horizon", values="cell")
        table = table.reindex(index=self.scores.signal.unique(), columns=self.scores.horizon.unique())
        heads = [f"{horizon} ahead" if horizon.isdigit() else horizon for horizon in table.columns]
        return table.set_axis(heads, axis=1).rename_axis(None).fillna("-")

    def summary(self) -> str:
        head = "R2 by horizon in samples (in brackets: repeating the last value)"
        return f"{self.description}\n{head}\n{self.table().to_string()}"


def _r2(value: float) -> str:
    return "-" if np.isnan(value) else "< -99" if value < -99 else f"{value:.3f}"


def hold_out(
    signals: Signals,
    fit: Callable[[Data], Network],
    targets: Sequence[int],
    horizons: Sequence[int],
    share: float,
) -> HeldOut:
    total = len(signals.values)
    split = int(total * (1 - share))
    with collecting_doubts():  # and dropping them: the fit to all rows has raised them
        network = fit(_first_rows(signals, split))
    start = max(0, split - max(model.lags for model in network.models) - max(horizons))
    tail = _Tail(signals.values[start:] * signals.scales + signals.means, signals.age[start:], split - start)
    rows, traces = [], {}
    for target in targets:
        scores, traces[signals.names[target]] = _score(network.models[target], tail, horizons)
        rows += scores
    if not rows:
        raise ValueError(f"fewer than {MIN_SCORED} of the last {total - split} rows have a whole past")
    return HeldOut(split, total - split, pd.DataFrame(rows), traces)


def _first_rows(signals: Signals, stop: int) -> pd.DataFrame:
    """In the user's units, with a row of NaN at each gap or change of record."""
    values = np.insert(signals.values[:stop], np.flatnonzero(signals.age[1:stop] == 0) + 1, np.nan, axis=0)
    values *= signals.scales
    values += signals.means
    return signal_frame(values, signals.names)


@dataclass(frozen=True)
class _Tail:
    """The held-out rows, from `split` on, after enough earlier ones to start each predictor."""

    values: np.ndarray
    age: np.ndarray
    split: int

    def rows(self, past: int) -> np.ndarray:
        return self.split + np.flatnonzero(self.age[self.split :] >= past)


def _score(model: Model, tail: _Tail, horizons: Sequence[int]) -> tuple[list[dict], pd.DataFrame]:
    measured, past = tail.values[:, model.target], max(model.lags, 1)
    cases = {}
    with np.errstate(over="ignore", invalid="ignore"):  # an unstable model runs away
        errors = prediction_errors(model, tail.values, horizons)
        for horizon, error in zip(horizons, errors, strict=True):
            rows = tail.rows(past + horizon - 1)
            cases[str(horizon)] = (rows, error[rows], rows - horizon)
        rows = tail.rows(past)
        cases["simulation"] = (rows, *_simulation_errors(model, errors[0], rows))
        scores = [
            {"signal": model.names[model.target], "horizon": horizon, "rows": len(at)}
            | _accuracy(error, measured[at])
            | _accuracy(measured[at] - measured[last], measured[at], "last_value_")
            for horizon, (at, error, last) in cases.items()
            if len(at) >= MIN_SCORED
        ]
    trace = pd.DataFrame(
        {"one_step": measured[rows] - errors[0, rows], "simulated": measured[rows] - cases["simulation"][1]},
        index=rows - tail.split,
    )
    first = measured[tail.split :][:TRACE_ROWS]
    return scores, pd.DataFrame({"measured": first}).join(trace.iloc[:TRACE_ROWS])


def _simulation_errors(model: Model, one_step: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The errors at `rows`, and for each the last row at which the target was measured.

    Each run of rows starts from the measured past; its error then obeys A(q) error = one-step error.
    """
    denominator = np.r_[1.0, -model.impulse_responses[model.target, 1:]]
    errors, last = one_step[rows], rows.copy()
    for start, stop in pairwise([*np.flatnonzero(np.diff(rows, prepend=-2) > 1), len(rows)]):
        errors[start:stop], last[start:stop] = all_pole(denominator, errors[start:stop]), rows[start] - 1
    return errors, last


def _accuracy(errors: np.ndarray, measured: np.ndarray, prefix: str = "") -> dict[str, float]:
    rmse = _rms(errors) if np.isfinite(errors).all() else np.inf
    r2 = 1 - (rmse / _rms(measured - measured.mean())) ** 2 if np.ptp(measured) else np.nan
    return {f"{prefix}rmse": float(rmse), f"{prefix}r2": float(r2)}


def _rms(values: np.ndarray) -> np.floating:
    peak = np.abs(values).max()  # squares would overflow or vanish in extreme units
    return peak * np.sqrt(np.mean((values / peak) ** 2)) if peak else peak
