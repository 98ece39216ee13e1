"""Curves with their uncertainty, and the posterior draws that give it."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

LARGEST = 1e300
"""Stands for infinity while quantiles are interpolated."""
MOST_VALUES = 10**8
"""In the paths behind one answer: 0.8 GB."""
MOST_DRAWN_TAPS, FEWEST_DRAWS = 4 * 10**6, 80
"""A large network's intervals rest on fewer of its draws."""


@dataclass(frozen=True, eq=False)
class Band:
    mean: Any
    lower: Any
    upper: Any
    """The interval's ends are NaN where the estimator gave nothing to compute them from."""
    level: float = 0.95

    def __getitem__(self, signal: Any) -> Band:
        """One column: by name if the band holds DataFrames, and else by number."""
        key = (slice(None), signal) if isinstance(self.mean, np.ndarray) else signal
        return Band(self.mean[key], self.lower[key], self.upper[key], self.level)


def check_request(steps: Any, level: Any = 0.95, width: int = 1) -> None:
    """`width` values are held for each step."""
    if not isinstance(steps, Integral) or isinstance(steps, bool) or int(steps) < 1:
        raise ValueError(f"steps must be a whole number of at least 1, not {steps!r}")
    if int(steps) * width > MOST_VALUES:
        raise ValueError(f"{steps:,} steps are too many; this network allows {MOST_VALUES // width:,}")
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}")


def joint_draws(models: Sequence[Any], most: int = 1000) -> dict[int, np.ndarray]:
    """For each target with draws, (draws, its sources, its lags + 1).

    The models' posteriors are independent, though their draws may come from one seed; so each is shuffled.
    """
    drawn = [model for model in models if model.draws is not None and model.draws.size]
    affordable = max(FEWEST_DRAWS, MOST_DRAWN_TAPS // max(sum(model.draws[0].size for model in drawn), 1))
    count = min([most, affordable, *(len(model.draws) for model in drawn)])
    return {
        m.target: m.draws[np.random.default_rng(m.target).permutation(len(m.draws))[:count]] for m in drawn
    }


def interval(best: np.ndarray, draws: np.ndarray | None, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Quantiles over the first axis of `draws`, widened to hold `best`; NaN without draws."""
    if draws is None:
        return np.full(np.shape(best), np.nan), np.full(np.shape(best), np.nan)
    ranked = np.moveaxis(draws, 0, -1).copy()
    ranked.sort()  # several times quicker than the partitions of np.quantile; NaN goes last
    # Weibull's positions leave a new draw outside with the stated chance, however few the draws.
    places = np.clip(np.array([1 - level, 1 + level]) / 2 * (len(draws) + 1) - 1, 0, len(draws) - 1)
    below, above = (
        np.fmin(ranked[..., side(places).astype(int)], LARGEST).clip(-LARGEST) for side in (np.floor, np.ceil)
    )
    ends = np.moveaxis(below + places % 1 * (above - below), -1, 0)
    ends = np.where(np.abs(ends) > LARGEST / 1e10, np.copysign(np.inf, ends), ends)
    return np.minimum(ends[0], best), np.maximum(ends[1], best)
