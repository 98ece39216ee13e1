"""Fit a network, and gather the evidence for and against it."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from estimators.data.doubts import Doubt, collecting_doubts
from estimators.data.records import Data, Place
from estimators.data.sharing import share
from estimators.data.signals import Signals
from estimators.identify import identify_network
from estimators.models.model import format_links
from estimators.models.network import Network

from .doubts import find_doubts
from .findings import baselines, findings_summary, models_the_log, unheeded
from .halves import Halves, fit_halves
from .holdout import HeldOut, checked_horizons, hold_out
from .pairs import explained_pairs, pairs_summary
from .readings import Readings
from .residuals import Residuals, examine_residuals
from .strength import with_strengths

MOST_SOURCES = 60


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
    """The links that each half of the data gives alone."""

    @cached_property
    def doubts(self) -> list[str]:
        """The reasons in plain words."""
        return [doubt.text for doubt in self.reasons]

    def edges(self) -> pd.DataFrame:
        """`network.edges()`, and the `halves` of the data that give each, and its `sign`: 1 or -1."""
        edges, columns = self.network.edges(), {name: i for i, name in enumerate(self.network.names)}
        links = list(zip(edges.target.map(columns), edges.source.map(columns), strict=True))
        return edges.assign(
            halves=[self.halves.label(*link) if self.halves else "" for link in links],
            sign=[self.network.models[target].sign(Place(source)) for target, source in links],
        )

    @cached_property
    def gains(self) -> pd.DataFrame:
        """`network.gains()`; in a large network, only from the inputs and the strongest links' sources."""
        network = self.network
        sources = [*(network.names[column] for column in network.inputs), *network.edges().source]
        return network.gains(
            None if len(network.names) <= MOST_SOURCES else [*dict.fromkeys(sources)][:MOST_SOURCES]
        )

    def baselines(self) -> np.ndarray | None:
        """(rows, signals): what the fitted cycles, trends and events alone make of each signal, if any."""
        return baselines(self.readings, self.network.modelled)

    def summary(self) -> str:
        head = self.network.summary().partition("\n")[0]
        parts = [f"{head}\n{format_links(self.edges().to_dict('records'), self.network.probabilistic)}"]
        parts[0] = "\n".join([parts[0], *self.network.lag_zero()])
        if len(self.pairs):
            parts.append(pairs_summary(self.pairs))
        if findings := self.network.findings:
            parts.append(findings_summary(findings))
        if self.held_out:
            parts.append(self.held_out.summary())
        if self.doubts:
            parts.append("\n- ".join(["Reasons for care:", *self.doubts]))
        return "\n\n".join(parts)

    def __repr__(self) -> str:
        return f"Assessment({self.network!r}, {len(self.doubts)} doubts)"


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
    fit = partial(identify_network, estimator=estimator, **options)
    network, signals, doubts = _fit_all_rows(fit, data)
    models = [m for m in network.models if m.target not in network.inputs and not signals.constant[m.target]]
    if not models:
        raise ValueError("there is nothing to model: each signal is an input, or is constant")
    findings = network.findings if models_the_log(models) else tuple(unheeded(signals, network.inputs))
    readings = Readings.of(data, signals.records, signals.names, findings)
    try:
        heeded = dataclasses.replace(readings, findings=network.findings)
        scores = hold_out(heeded, fit, [model.target for model in models], horizons, held_out)
    except ValueError as error:
        scores = None
        doubts.append(Doubt("unchecked", f"no held-out part could check the model: without it, {error}"))
    try:
        halves = fit_halves(readings.records, fit)
    except ValueError as error:
        halves = None
        if scores:
            doubts.append(Doubt("unchecked", f"the links could not be checked on half of the data: {error}"))
    residuals, pairs = examine_residuals(readings, models), explained_pairs(network)
    doubts = find_doubts(doubts, signals, readings, models, residuals, scores, pairs)
    doubts += halves.doubts(network) if halves else ()
    return Assessment(network, scores, residuals, doubts, readings, pairs, halves)


def _reusable(choice: Any) -> Any:
    """There are several fits, and the first would use up an iterator."""
    return list(choice) if hasattr(choice, "__next__") else choice


def _fit_all_rows(fit: Any, data: Data) -> tuple[Network, Signals, list[Doubt]]:
    with collecting_doubts() as doubts, share():
        signals, network = Signals.of(data), fit(data)
    models = [with_strengths(model, signals) for model in network.models]
    return dataclasses.replace(network, models=models), signals, doubts
