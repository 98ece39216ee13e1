"""The gain, time constant and dead time of each path through a network."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from .bands import check_request, interval, joint_draws
from .equations import ONSET, WASHED_OUT, Equations
from .noise import Noise
from .poles import SLOWEST_LEAK, Fate, fate, loops
from .responses import downstream, moved

RISEN = 1 - np.exp(-1)
LONGEST_RISE = 2**17
STAND_IN_DRAWS = 100


class Paths:
    """What all the sources' paths share. Times are in samples."""

    def __init__(self, models: Sequence[Any], noise: Noise, level: float) -> None:
        check_request(1, level)
        self.taps, self.level = Equations.of(models, hidden=False).taps, level
        self.adjacency, self.rows = self.taps.linked, noise.rows.diagonal()
        self.draws = joint_draws(models)
        self.static_draws = self._static_draws(noise)
        self.fate = cache(self._fate)

    def of(self, source: int) -> Iterator[dict[str, Any]]:
        """A row for each signal that `source` reaches."""
        chosen = np.arange(len(self.taps)) == source
        reached = downstream(self.adjacency, chosen) & ~chosen
        inner = self.adjacency & reached & reached[:, None]
        poles, unstable = np.zeros(len(inner)), np.zeros(len(inner), bool)
        runaway = np.zeros((len(self.static_draws), len(inner)), bool)
        for group in loops(self.adjacency, reached):
            found, after = self.fate(tuple(group)), downstream(inner, np.isin(range(len(inner)), group))
            unstable |= after & (found.kind == "unstable")
            poles[after] = np.maximum(poles[after], found.pole * (found.kind == "integrator"))
            runaway |= np.outer(found.runaway_draws, after)
        if len(steady := np.flatnonzero(reached & ~unstable & (poles == 0))):
            yield from self._steady(source, steady, runaway[:, steady])
        if len(marginal := np.flatnonzero(~unstable & (poles > 0))):
            yield from self._integrating(source, marginal, poles[marginal])
        for target in np.flatnonzero(unstable):
            yield {"target": target, "kind": "unstable"}

    def _steady(self, source: int, targets: np.ndarray, runaway: np.ndarray) -> Iterator[dict[str, Any]]:
        loop = self.taps.among(targets)

        def solved(static: np.ndarray) -> np.ndarray:
            return loop.solve(static, static[:, self.taps.places[targets, source]])

        gains = solved(self.taps.weights.sum(axis=1)[None])[0]
        drawn = (
            np.where(runaway, np.copysign(np.inf, gains), solved(self.static_draws)) if self.draws else None
        )
        steps = 4 * (self.taps.lags + 1) + 100
        while True:
            responses = moved(self.taps, source, steps)[0, targets]
            levels = responses.cumsum(axis=1)
            if (
                steps > LONGEST_RISE
                or (np.abs(levels[:, -1] - gains) <= np.abs(levels).max(axis=1) / 4).all()
            ):
                break
            steps *= 4
        ends = interval(gains, drawn, self.level)
        for target, response, gain, lower, upper in zip(targets, responses, gains, *ends, strict=True):
            yield _settling(target, response, gain, lower, upper)

    def _integrating(self, source: int, targets: np.ndarray, poles: np.ndarray) -> Iterator[dict[str, Any]]:
        """Once the quick modes have died, the impulse response is slope * pole ** t, from its onset."""
        settled = max(4 * SLOWEST_LEAK, 3 * (self.taps.lags + 1))
        best = moved(self.taps, source, 2 * settled + 1)[:, targets]
        onsets = np.array([_onset(response) for response in best[0]])

        def split(responses: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            """The slope, the step response less its ramp, and the pole."""
            with np.errstate(divide="ignore", invalid="ignore"):
                rates = np.log(np.abs(responses[..., -1] / responses[..., settled])) / settled
            rates = np.nan_to_num(rates).clip(-1 / SLOWEST_LEAK, 1 / SLOWEST_LEAK)
            ages = np.arange(settled + 1) - onsets[:, None]
            slopes = responses[..., settled] * np.exp(-rates * ages[:, -1])
            ramps = slopes * (np.exp(rates[..., None] * ages) * (ages >= 0)).sum(axis=-1)
            return slopes, responses[..., : settled + 1].sum(axis=-1) - ramps, rates

        slopes, jumps, rates = (values[0] for values in split(best))
        drawn = split(moved(self.taps, source, 2 * settled + 1, self.draws, targets)) if self.draws else None
        slope_ends = np.transpose(interval(slopes, drawn and drawn[0], self.level))
        jump_ends = np.transpose(interval(jumps, drawn and drawn[1], self.level))
        for i, target in enumerate(targets):
            # Where the target only wanders by itself, the link cancels the pole and the response levels off.
            unsure = (
                abs(slopes[i]) < 3 * drawn[0][:, i].std() if drawn else abs(slopes[i]) * 50 < abs(jumps[i])
            )
            if unsure and abs(slopes[i]) * 10 < abs(jumps[i]):
                yield _settling(target, best[0, i, :settled], jumps[i], *jump_ends[i])
            elif (rates[i] - np.log(poles[i])) * settled > np.log(1.7):  # a second integrator
                yield {"target": target, "kind": "unstable"}
            else:
                row = dict(
                    zip(("slope", "slope_lower", "slope_upper"), (slopes[i], *slope_ends[i]), strict=True)
                )
                yield row | {"target": target, "kind": "integrator", "dead_time": max(onsets[i] - 1, 0)}

    def _fate(self, group: tuple[int, ...]) -> Fate:
        signals = np.array(group)
        return fate(self.taps.among(signals), self.static_draws, self.rows[signals].min())

    def _static_draws(self, noise: Noise) -> np.ndarray:
        """Draws of each link's sum. Without a posterior, their least standard error serves for `fate`."""
        count = max(map(len, self.draws.values()), default=STAND_IN_DRAWS)
        static = np.tile(self.taps.weights.sum(axis=1), (count, 1))
        if not self.draws and self.rows.any():
            spreads = np.where(noise.spreads > 0, noise.spreads, np.inf)
            errors = np.sqrt(noise.covariance.diagonal() / self.rows.clip(1))[:, None] / spreads
            chance = np.random.default_rng(0).standard_normal((count, self.adjacency.sum()))
            static[:, self.taps.places[self.adjacency]] += errors[self.adjacency] * chance
        for target, draws in self.draws.items():
            static[:, self.taps.places[target, self.adjacency[target]]] = draws.sum(axis=2, dtype=float)
        return static


def _onset(response: np.ndarray) -> int:
    return int(np.argmax(np.abs(response) > ONSET * np.abs(response).max()))


def _settling(target: int, response: np.ndarray, gain: float, lower: float, upper: float) -> dict[str, Any]:
    """The time constant runs from the end of the dead time to 63% of the gain."""
    levels, dead_time, time_constant = response.cumsum(), max(_onset(response) - 1, 0), np.nan
    if abs(gain) > WASHED_OUT * np.abs(levels).max() and (risen := levels / gain >= RISEN).any():
        after = int(risen.argmax())
        crossing = after - (levels[after] - RISEN * gain) / response[after] if after else 0.0
        time_constant = max(crossing - dead_time, 0.0)
    times = {"time_constant": time_constant, "dead_time": dead_time}
    return {"target": target, "kind": "steady", "gain": gain, "lower": lower, "upper": upper} | times
