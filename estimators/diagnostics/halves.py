"""Weigh each link in each half of the data. One that belongs to the system, and not to a spell of it, recurs.

A link keeps the shape that all the rows gave it, and each half sets its size anew, together with those of the
target's other links and its own past. That is one small regression, where a fit would be a whole search.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from estimators.data.doubts import Doubt
from estimators.dynamics.equations import Equations
from estimators.dynamics.noise import FittedRows, fitted_errors, largest
from estimators.forecasting.tracking import bridged
from estimators.models.model import Model
from estimators.models.network import Network

from .backtest import last_readings
from .readings import Readings
from .wording import listed

LABELS = ("neither", "first", "second", "both")
MIN_ROWS = 20
"""That a half needs, beyond one for each size that it sets."""
MOST_ROWS, SPELLS = 100_000, 20
"""Of a longer log, this many rows are read, in evenly spaced spells."""
OWN_LAGS = 2
NOISE_SPAN = 100
"""Rows over which the size of the noise is taken to be steady."""
CLEAR, FADED = 20.0, 0.25
"""A half gives a link if its squared size is `CLEAR` variances, and it is `FADED` of the other half's."""
STEADY_SHARE = 0.5
CHANGED = 40.0
"""The squared difference of a link's two sizes, in variances, that chance does not give."""
SLIGHT = 0.05
"""A link weaker than this may come and go without a doubt, however many rows there are."""


class Sizes(NamedTuple):
    """Of one link, in each half."""

    sizes: np.ndarray
    """1 is its size in all the rows."""
    precisions: np.ndarray
    """Their inverse variances; 0 where a half cannot tell, as when the source stands still."""

    @property
    def found(self) -> np.ndarray:
        clear = (self.sizes > 0) & (self.sizes**2 * self.precisions > CLEAR)
        return clear & (self.sizes >= FADED * self.sizes[clear].max(initial=0.0))

    @property
    def lost(self) -> bool:
        """Whether a half could have given the link, and does not."""
        return bool(self.precisions[~self.found].any())

    @property
    def changed(self) -> bool:
        precision = self.precisions.prod() / self.precisions.sum()
        return bool(np.ptp(self.sizes) ** 2 * precision > CHANGED)


@dataclass(frozen=True, eq=False)
class Halves:
    links: dict[tuple[int, int], Sizes]
    """By (target, source), for the targets that have enough rows."""

    def label(self, target: int, source: int) -> str:
        """Which halves give the link: both, first, second or neither; empty if they cannot tell."""
        link = self.links.get((target, source))
        return LABELS[link.found @ [1, 2]] if link else ""

    def doubts(self, network: Network) -> Iterator[Doubt]:
        def strength(ends: tuple[int, int]) -> float:
            strengths = network.models[ends[0]].strengths
            return 0.0 if strengths is None else float(strengths[ends[1]])

        lost, tested = [ends for ends, link in self.links.items() if link.lost], len(self.links)
        # ARX keeps every link, and so claims none.
        if network.models[0].method != "ARX" and len(lost) > max(1, (1 - STEADY_SHARE) * tested):
            text = (
                f"the graph is unsteady: of {tested} links, {tested - len(lost)} recur when each half of the "
                "data is weighed alone. The system changes, or the data are too few to settle it"
            )
        elif lost := [e for e in lost if strength(e) > SLIGHT and self.links[e].changed]:
            links = [
                f"{network.names[source]} -> {network.names[target]} ({self.label(target, source)})"
                for target, source in sorted(lost, key=strength, reverse=True)
            ]
            text = (
                "the graph is unsteady: a link this strong should be found in both halves of the data, and "
                f"is not: {listed(links, 4)}. The system may have changed, or a few rows make the link"
            )
        else:
            return
        yield Doubt("unsteady", text, tuple(network.names[column] for column in np.unique(lost)))


def weigh_halves(readings: Readings, models: Sequence[Model]) -> Halves | None:
    """`readings` hold the findings that the `models` allow for. None if no link has enough rows."""
    equations = Equations.of(models, hidden=False)
    data = _spread_rows(readings, max(equations.lags, OWN_LAGS))
    errors = fitted_errors(models, data)[0]
    z = equations.inward(np.where(np.isnan(data.values), np.nan, readings.good[data.rows]))
    filled, late, links = np.asfortranarray(bridged(z)), data.rows >= len(readings.values) // 2, {}
    for target in (model.target for model in models if model.links()):
        sources, taps = equations.taps.into(target)
        # A line through the target's own gap holds the very reading to predict. The last one stands in.
        past, own_taps = np.nan_to_num(last_readings(z[:, target], 1)), equations.taps[target, target]
        errors[:, target] += np.convolve(filled[:, target] - past, own_taps)[: len(z)]
        causes = [past if source == target else filled[:, source] for source in sources]
        parts = [np.convolve(cause, own)[: len(z)] for cause, own in zip(causes, taps, strict=True)]
        own_past = [np.roll(past, lag) for lag in range(1, OWN_LAGS + 1)]
        columns, read = np.column_stack([*parts, *own_past]), ~np.isnan(errors[:, target])
        halves = np.array(
            [_resized(columns[rows], errors[rows, target]) for rows in (read & ~late, read & late)]
        )
        for place, source in enumerate(sources.tolist()):
            if source != target and halves[:, 1, place].any():
                links[target, source] = Sizes(*halves[:, :, place].T)
    return Halves(links) if links else None


def _resized(columns: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """(2, columns): the factors on them that would leave the least of the `errors`, and their precisions."""
    spare, result = len(errors) - columns.shape[1] - 1, np.zeros((2, columns.shape[1]))
    if spare < MIN_ROWS:
        return result
    unit, scales = largest(errors[:, None]), largest(columns)
    errors, columns = errors / unit, columns / scales
    weights = 1 / (uniform_filter1d(errors**2, NOISE_SPAN).clip(0) + 0.1 * np.median(errors**2) + 1e-12)
    errors, columns = (
        (values - weights @ values / weights.sum()).T * np.sqrt(weights / weights.sum())
        for values in (errors, columns)
    )
    moving = (norms := np.linalg.norm(columns, axis=1)) > 1e-9
    columns = columns[moving] / norms[moving, None]
    inverse = np.linalg.inv(columns @ columns.T + 1e-10 * np.eye(len(columns)))
    changes, units = inverse @ (columns @ errors), (norms * scales / unit)[moving]
    noise = np.sum((errors - changes @ columns) ** 2) / spare
    result[:, moving] = 1 + changes / units, 1 / (noise * inverse.diagonal() / units**2 + 1e-30)
    return result


def _spread_rows(readings: Readings, lags: int) -> FittedRows:
    """All the rows; or spells of them from the first to the last, each behind `lags` unknown rows."""
    data = FittedRows.of(readings.records, lags, np.iinfo(np.int32).max)
    if len(data.rows) <= MOST_ROWS:
        return data
    within = np.arange(MOST_ROWS // SPELLS + lags)
    kept = (np.linspace(0, len(data.rows) - len(within), SPELLS).astype(int)[:, None] + within).ravel()
    values = np.where(np.tile(within < lags, SPELLS)[:, None], np.nan, data.values[kept])
    return FittedRows(values, data.rows[kept], data.ticks[kept], data.records[kept])
