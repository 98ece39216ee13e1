"""Fit a network, and gather the evidence for and against it."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from estimators.data.checks import check_width
from estimators.data.doubts import Doubt, collecting_doubts
from estimators.data.problem import signal_mask
from estimators.data.records import Data, Place, read_records
from estimators.data.sharing import share
from estimators.data.signals import Signals
from estimators.identify import identify_network
from estimators.models.model import format_links
from estimators.models.network import Network
from estimators.numerics.threads import one_blas_thread

from .doubts import find_doubts
from .findings import MOST_OF_A_KIND, baselines, findings_summary, models_the_log, unheeded
from .halves import Halves, weigh_halves
from .holdout import HeldOut, checked_horizons, hold_out
from .pairs import explained_pairs, pairs_summary
from .readings import Readings
from .residuals import Residuals, examine_residuals
from .second_fit import fit_without_the_end
from .strength import with_strengths
from .wording import listed

MOST_SOURCES, FEWEST_SOURCES, MOST_PATHS = 60, 10, 10_000
MOST_LINES = 200


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    network: Network
    """Fitted to all rows. Every link has a strength."""
    held_out: HeldOut | None
    """Scores of a second fit, on rows that it never saw."""
    residuals: Residuals | None
    reasons: list[Doubt]
    """Not to trust the graph, each with its kind and its signals."""
    readings: Readings
    """The data, and the cycles, trends, hidden drivers and bad cells in them, whatever the estimator."""
    pairs: pd.DataFrame
    """`network.pairs()`, with a `note` on how the model takes each."""
    halves: Halves | None
    """How large and how sure each link is in each half of the data."""

    @cached_property
    def doubts(self) -> list[str]:
        """The reasons in plain words."""
        return [doubt.text for doubt in self.reasons]

    def brief_doubts(self) -> list[str]:
        """`doubts`, with those that are many of one kind, such as constant signals, cut to a few."""
        lines = []
        for kind in dict.fromkeys(doubt.kind for doubt in self.reasons):
            alike = [doubt for doubt in self.reasons if doubt.kind == kind]
            cut = len(alike) > MOST_OF_A_KIND and all(doubt.signals for doubt in alike)
            lines += [doubt.text for doubt in (alike[:2] if cut else alike)]
            if cut:
                names = listed([" and ".join(doubt.signals) for doubt in alike[2:]], 40)
                lines[-1] += f". There are {len(alike) - 2:,} more such cases: {names}"
        return lines

    def edges(self) -> pd.DataFrame:
        """`network.edges()`, and the `halves` of the data that give each, and its `sign`: 1 or -1."""
        return self._edges.copy()

    @cached_property
    def _edges(self) -> pd.DataFrame:
        edges, columns = self.network.edges(), {name: i for i, name in enumerate(self.network.names)}
        links = list(zip(edges.target.map(columns), edges.source.map(columns), strict=True))
        return edges.assign(
            halves=[self.halves.label(*link) if self.halves else "" for link in links],
            sign=[self.network.models[target].sign(Place(source)) for target, source in links],
        )

    @cached_property
    def gains(self) -> pd.DataFrame:
        """`network.gains()`; in a large network, only from the inputs and the sources that drive the most."""
        network = self.network
        if len(network.names) <= MOST_SOURCES:
            return network.gains()
        influence = np.log1p(self._edges.strength.clip(0)).groupby(self._edges.source).sum()
        ranked = influence.sort_values(ascending=False).index
        inputs = ranked[ranked.isin([network.names[column] for column in network.inputs])]
        count = max(FEWEST_SOURCES, len(inputs), MOST_PATHS // len(network.modelled))
        return network.gains([*dict.fromkeys([*inputs, *ranked])][: min(count, MOST_SOURCES)])

    def baselines(self) -> np.ndarray | None:
        """(rows, signals): what the fitted cycles, trends and events alone make of each signal, if any."""
        return baselines(self.readings, self.network.modelled)

    def summary(self) -> str:
        head, edges = self.network.summary().partition("\n")[0], self._edges
        if len(edges) > MOST_LINES:
            head += f". These are the {MOST_LINES // 4} strongest"
            edges = edges.nlargest(MOST_LINES // 4, "strength")
        links = format_links(edges.to_dict("records"), self.network.probabilistic)
        parts = ["\n".join([head, links, *self.network.lag_zero()])]
        if len(self.pairs):
            parts.append(pairs_summary(self.pairs))
        if findings := self.network.findings:
            parts.append(findings_summary(findings))
        if self.held_out:
            parts.append(self.held_out.summary())
        if self.doubts:
            parts.append("\n- ".join(["Reasons for care:", *self.brief_doubts()]))
        return "\n\n".join(parts)

    def __repr__(self) -> str:
        return f"Assessment({self.network!r}, {len(self.doubts)} doubts)"


@one_blas_thread()
def assess(
    data: Data,
    estimator: Any = None,
    *,
    horizons: Sequence[int] = (1, 5, 20),
    held_out: float = 0.25,
    **options: Any,
) -> Assessment:
    """Fit a network, predict held-out rows, test the residuals, and gather the doubts.

    `data`, `estimator` and the `options` go to `identify_network`. `held_out` is the share of the rows, at
    the end, that a second fit predicts without having seen them. `horizons` are how many samples ahead it
    predicts; 1 is always among them.
    """
    if not 0 < held_out < 1:
        raise ValueError(f"the held-out share must lie between 0 and 1, not {held_out}")
    horizons = checked_horizons(horizons)
    for name in options.keys() & {"inputs", "required", "forbidden", "direct"}:
        options[name] = _reusable(options[name])
    fit: Any = partial(identify_network, estimator=estimator, **options)
    records = read_records(data)
    check_width(records[0].values.shape[1])
    with collecting_doubts() as doubts, share():
        signals = Signals.of(records)
        targets = ~(signal_mask(signals, options.get("inputs")) | signals.constant)
        if not targets.any():
            raise ValueError("there is nothing to model: each signal is an input, or is constant")
        network = fit(records)
    network = dataclasses.replace(network, models=[with_strengths(m, signals) for m in network.models])
    models = [model for model in network.models if targets[model.target]]
    findings = network.findings if models_the_log(models) else tuple(unheeded(signals, network.inputs))
    readings = Readings.of(data, signals.records, signals.names, findings)
    heeded = readings if findings == network.findings else dataclasses.replace(readings, findings=())
    try:
        second = fit_without_the_end(records, targets, held_out, fit)
        scores = hold_out(second, heeded, np.flatnonzero(targets).tolist(), horizons)
    except ValueError as error:
        scores = None
        doubts.append(Doubt("unchecked", f"no held-out part could check the model: without it, {error}"))
    halves = weigh_halves(heeded, models)
    if scores and not halves and any(model.links() for model in models):
        doubts.append(Doubt("unchecked", "half of the data has too few whole rows to check the links"))
    residuals, pairs = examine_residuals(readings, models), explained_pairs(network)
    doubts = find_doubts(doubts, signals, readings, models, residuals, scores, pairs)
    doubts += halves.doubts(network) if halves else ()
    return Assessment(network, scores, residuals, doubts, readings, pairs, halves)


def _reusable(choice: Any) -> Any:
    """There are two fits, and the first would use up an iterator."""
    return list(choice) if hasattr(choice, "__next__") else choice
