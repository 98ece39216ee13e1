"""Fit each half of the data alone. A link that belongs to the system, and not to a spell of it, recurs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from estimators.data.doubts import Doubt, collecting_doubts
from estimators.data.records import Data, Record
from estimators.models.network import Network

from .wording import listed

LABELS = ("neither", "first", "second", "both")
MIN_READINGS = 20
STEADY_SHARE = 0.5
UNMISSABLE = 100.0
"""Twice the log likelihood ratio that a link would have in half of the rows. No estimator overlooks this."""
SLIGHT = 0.05
"""A link weaker than this may come and go without a doubt, however many rows there are."""


@dataclass(frozen=True, eq=False)
class Halves:
    found: np.ndarray
    """[half, target, source]: the links of each half's own fit."""
    readings: np.ndarray
    """[half, signal]: how many readings it has there; 0 if they are all the same."""

    def label(self, target: int, source: int) -> str:
        """In which halves the link was found: both, first, second or neither."""
        return LABELS[self.found[:, target, source] @ [1, 2]]

    def doubts(self, network: Network) -> Iterator[Doubt]:
        each = np.minimum(self.readings[:, :, None], self.readings[:, None])
        # A half says nothing of a link if one of its signals is absent there, or stands still.
        judged = network.adjacency & (each >= MIN_READINGS) & ~np.eye(each.shape[1], dtype=bool)
        rows = (each * (judged & ~self.found)).max(axis=0)
        tested, lost = judged.any(axis=0), rows > 0
        strengths = np.array(
            [np.zeros(len(rows)) if m.strengths is None else m.strengths for m in network.models]
        )
        if lost.sum() > max(1, (1 - STEADY_SHARE) * tested.sum()):
            text = (
                f"the graph is unsteady: of {tested.sum()} links, {tested.sum() - lost.sum()} recur when "
                "each half of the data is fitted alone. The system changes, or the data are too few to "
                "settle it"
            )
        elif (lost := lost & (strengths > SLIGHT) & (rows * np.log1p(strengths.clip(0)) > UNMISSABLE)).any():
            links = [
                f"{network.names[source]} -> {network.names[target]} ({self.label(target, source)})"
                for target, source in sorted(np.argwhere(lost), key=lambda link: -strengths[tuple(link)])
            ]
            text = (
                "the graph is unsteady: a link this strong should be found in both halves of the data, and "
                f"is not: {listed(links, 4)}. The system may have changed, or a few rows make the link"
            )
        else:
            return
        concerned = np.flatnonzero(lost.any(axis=0) | lost.any(axis=1))
        yield Doubt("unsteady", text, tuple(network.names[column] for column in concerned))


def fit_halves(records: Sequence[Record], fit: Callable[[Data], Network]) -> Halves:
    """Raises the estimator's `ValueError` if a half is too little for it."""
    total = sum(len(record.values) for record in records)
    halves = [rows_of(records, 0, total // 2), rows_of(records, total // 2, total)]
    with collecting_doubts():  # and dropping them: the fit to all rows has raised those that matter
        found = np.array([fit(half).adjacency for half in halves])
    values = [np.concatenate([record.values for record in half]) for half in halves]
    readings = [(~np.isnan(v)).sum(axis=0) * (np.fmax.reduce(v) > np.fmin.reduce(v)) for v in values]
    return Halves(found, np.array(readings))


def rows_of(records: Sequence[Record], start: int, stop: int) -> list[Record]:
    """Rows `start` to `stop`, counted through all the records."""
    parts = []
    for record in records:
        first, last = max(start, 0), min(stop, len(record.values))
        if first < last:
            jumps, ticks = record.jumps, record.ticks
            part = replace(
                record,
                values=record.values[first:last],
                jumps=None if jumps is None else jumps[(jumps > first) & (jumps < last)] - first,
                ticks=None if ticks is None else ticks[first:last],
                origin=None,
                times=None,
            )
            parts.append(part)
        start, stop = start - len(record.values), stop - len(record.values)
    return parts
