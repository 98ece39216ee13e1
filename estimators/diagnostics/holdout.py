"""Score a network's forecasts and its simulation on rows that it was not fitted to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
import pandas as pd

from estimators.data.doubts import Doubt
from estimators.dynamics.responses import downstream
from estimators.models.network import Network

from .backtest import SIMULATION, Backtest, backtest, last_readings, season_of
from .readings import Readings
from .second_fit import SecondFit
from .wording import listed

MAX_HORIZON = 1_000_000
MIN_SCORED = 5
MOST_LINES = 60
ENOUGH_TO_JUDGE = 30
POOR_R2, USELESS_R2, SURPRISING = 0.5, -0.25, 1.6
"""A simulation is bad below `USELESS_R2`; or below `POOR_R2`, with `SURPRISING` times the error expected."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    fitted_rows: int
    """The leading rows that the network was fitted to; 0 if it was fitted to other data."""
    held_rows: int
    scores: pd.DataFrame
    """signal, horizon ("1", "5", ..., "simulation"), rows, then `rmse` and `r2` of the model. Those after
    `last_value_` and `last_season_` are of repeating the last value, and the last season."""
    traces: dict[str, pd.DataFrame]
    """For each signal, by time or by row from 1: measured, one_step, ahead and simulated."""
    ahead: int
    """The horizon of the traces' `ahead`: the longest that was scored."""
    season: int | None
    """In samples."""
    inputs: tuple[str, ...]
    doubts: tuple[Doubt, ...]
    unused_rows: int = 0
    """The first of the `fitted_rows` of a very long log, which the fit did without."""

    @property
    def description(self) -> str:
        rows = f"The network forecasts the {self.held_rows:,} rows"
        if self.fitted_rows:
            fitted = f"the first {self.fitted_rows:,} rows"
            if self.unused_rows:
                fitted = f"rows {self.unused_rows + 1:,} to {self.fitted_rows:,}"
            rows = f"A second fit to {fitted} forecasts the last {self.held_rows:,}"
        return (
            f"{rows}, with all loops closed"
            + f" and {listed(self.inputs)} as measured" * bool(self.inputs)
            + "."
        )

    @property
    def baselines(self) -> str:
        return "repeating the last value" + f"; the last season of {self.season} samples" * bool(self.season)

    def table(self) -> pd.DataFrame:
        """R² as text, signals by horizons, with that of the `baselines` in brackets."""
        cells = [
            f"{_r2(row.r2)} ({_r2(row.last_value_r2)}"
            + f"; {_r2(row.last_season_r2)}" * bool(self.season)
            + ")"
            for row in self.scores.itertuples()
        ]
        table = self.scores.assign(cell=cells).pivot(index="signal", columns="horizon", values="cell")
        table = table.reindex(index=self.scores.signal.unique(), columns=self.scores.horizon.unique())
        heads = [f"{horizon} ahead" if horizon.isdigit() else horizon for horizon in table.columns]
        return table.set_axis(heads, axis=1).rename_axis(None).fillna("-")

    def summary(self) -> str:
        head, table = f"R2 by horizon in samples (in brackets: {self.baselines})", self.table()
        if len(table) > MOST_LINES:
            head += f". These are the {MOST_LINES // 2} best and worst of {len(table):,} signals, 1 ahead"
            ranked = self.scores[self.scores.horizon == "1"].sort_values("r2", ascending=False).signal
            table = table[table.index.isin([*ranked[: MOST_LINES // 4], *ranked[-MOST_LINES // 4 :]])]
        return f"{self.description}\n{head}\n{table.to_string()}"


def _r2(value: float) -> str:
    return "-" if np.isnan(value) else "< -99" if value < -99 else f"{round(value, 3) + 0.0:.3f}"


def checked_horizons(horizons: Sequence[int]) -> list[int]:
    if not all(isinstance(horizon, Integral) and 1 <= horizon <= MAX_HORIZON for horizon in horizons):
        raise ValueError(f"horizons must be whole numbers from 1 to {MAX_HORIZON:,}, not {list(horizons)}")
    return sorted({1, *horizons})


def hold_out(
    second: SecondFit, readings: Readings, targets: Sequence[int], horizons: Sequence[int]
) -> HeldOut:
    run = backtest(second.network, readings, second.rows.stop, horizons)
    return replace(score(second.network, readings, run, targets), unused_rows=second.rows.start)


def score(network: Network, readings: Readings, run: Backtest, targets: Sequence[int]) -> HeldOut:
    season, rows, traces = season_of(network, readings), [], {}
    places, times = np.arange(run.split, len(readings.good)), readings.axis()[run.split :]
    for target in targets:
        name, values, paths = readings.names[target], readings.good[:, target].copy(), {}
        last_value, last_season = last_readings(values, 1), last_readings(values, season or 1)
        for horizon, predicted in run.predictions.items():
            paths[horizon] = np.full(len(places), np.nan)
            paths[horizon][predicted.rows] = path = predicted.values[:, run.columns[target]]
            scored = ~np.isnan(values[run.split + predicted.rows])
            if scored.sum() < MIN_SCORED:
                continue
            at, known = run.split + predicted.rows[scored], predicted.known[scored]
            earlier = at - -(-(at - known) // (season or 1)) * (season or 1)
            seasonal = np.where(earlier >= 0, last_season[earlier.clip(0)], np.nan) if season else np.nan
            rows.append(
                {"signal": name, "horizon": horizon, "rows": len(at)}
                | _accuracy(np.nan_to_num(path[scored], nan=np.inf, posinf=np.inf), values[at])
                | _accuracy(last_value[known], values[at], "last_value_")
                | _accuracy(seasonal, values[at], "last_season_")
            )
        ahead = [path for horizon, path in paths.items() if horizon != SIMULATION][-1]
        columns = {"measured": values[places], "one_step": paths["1"], "ahead": ahead}
        traces[name] = pd.DataFrame(columns | {"simulated": paths[SIMULATION]}, times)
    if not rows:
        raise ValueError(f"fewer than {MIN_SCORED} of the last {len(places)} rows have a whole past")
    scores, inputs = pd.DataFrame(rows), tuple(network.names[column] for column in network.inputs)
    doubts = tuple(_bad_simulation(network, scores, run))
    return HeldOut(run.split, len(places), scores, traces, run.longest, season, inputs, doubts)


def _bad_simulation(network: Network, scores: pd.DataFrame, run: Backtest) -> Iterator[Doubt]:
    """A signal that no input reaches has nothing to be simulated from, and must only stay finite."""
    driven = downstream(network.adjacency, np.isin(range(len(network.names)), network.inputs))
    bad = {}
    for row in scores[(scores.horizon == SIMULATION) & (scores.rows >= ENOUGH_TO_JUDGE)].itertuples():
        column = network.names.index(row.signal)
        limit = POOR_R2 if row.rmse > SURPRISING * run.expected[column] else USELESS_R2
        if row.r2 < (limit if driven[column] else -99):
            bad[row.signal] = f"{row.signal} (R2 {_r2(row.r2)})"
    if bad:
        text = (
            f"the simulation from the inputs alone follows {listed(list(bad.values()))} badly, so gains and "
            "slow responses may be wrong. Something unmeasured may move them, or the system may not be linear"
        )
        yield Doubt("poor_simulation", text, tuple(bad))


def _accuracy(predicted: np.ndarray | float, measured: np.ndarray, prefix: str = "") -> dict[str, float]:
    """Over the rows that have a prediction."""
    errors = (measured - predicted)[~np.isnan(measured - predicted)]
    with np.errstate(over="ignore"):
        rmse = np.nan if not len(errors) else _rms(errors) if np.isfinite(errors).all() else np.inf
        r2 = 1 - (rmse / _rms(measured - measured.mean())) ** 2 if np.ptp(measured) else np.nan
    return {f"{prefix}rmse": float(rmse), f"{prefix}r2": float(r2)}


def _rms(values: np.ndarray) -> np.floating:
    peak = np.abs(values).max()  # squares would overflow or vanish in extreme units
    return peak * np.sqrt(np.mean((values / peak) ** 2)) if peak else peak
