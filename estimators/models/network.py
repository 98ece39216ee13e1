"""A model for each signal of a data set."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators.data.records import Data, Signal, column_of, is_several
from estimators.dynamics.equations import findings_in

from .closed_loop import ClosedLoop
from .model import Model, format_links
from .unmeasured import Finding, findings_table

if TYPE_CHECKING:
    import pandas as pd

EDGE_COLUMNS = ["source", "target", "score", "strength", "dead_time"]
MOST_NAMED = 30


@dataclass(frozen=True, eq=False, repr=False)
class Network(ClosedLoop):
    """A graph of links between signals. What it answers with its loops closed is in `ClosedLoop`."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        return findings_in(self.models)

    @property
    def probabilistic(self) -> bool:
        return any(model.probabilistic for model in self.models)

    @property
    def adjacency(self) -> np.ndarray:
        """[target, source]; the diagonal is a signal's own past."""
        return np.array([model.support for model in self.models])

    @property
    def scores(self) -> np.ndarray:
        return np.array([model.scores for model in self.models])

    @property
    def impulse_responses(self) -> np.ndarray:
        """[target, source, lag], padded with zeros to the longest memory."""
        taps = np.zeros((len(self.models), len(self.models), max(model.lags for model in self.models) + 1))
        for model, row in zip(self.models, taps, strict=True):
            row[:, : model.lags + 1] = model.impulse_responses
        return taps

    @property
    def instant(self) -> np.ndarray:
        """[target, source]: the taps at lag 0."""
        return np.array([model.impulse_responses[:, 0].copy() for model in self.models])

    def __getitem__(self, signal: Signal) -> Model:
        return self.models[column_of(signal, self.names)]

    def edges(self) -> "pd.DataFrame":
        """The selected links between different signals, best first."""
        import pandas as pd

        return pd.DataFrame(self._links(), columns=EDGE_COLUMNS)

    def unmeasured(self) -> "pd.DataFrame":
        """The cycles, trends, events, hidden drivers and bad cells that were found, in plain words."""
        return findings_table(self.findings)

    def pairs(self) -> "pd.DataFrame":
        """Signals that are related within one sample, where the data cannot tell the direction."""
        import pandas as pd

        firsts, seconds, sizes = self.noise.pairs(self.instant, ~np.isin(range(len(self.names)), self.inputs))
        names = np.array(self.names, object)
        return pd.DataFrame({"first": names[firsts], "second": names[seconds], "correlation": sizes})

    def predict(self, data: Data, horizon: int | None = 1) -> Any:
        """(time, signals): each model's `predict(data, horizon)`, with the other signals as measured."""
        columns = [model.predict(data, horizon) for model in self.models]
        if is_several(data):
            return [np.column_stack(record) for record in zip(*columns, strict=True)]
        return np.column_stack(columns)

    def summary(self) -> str:
        links = self._links()
        head = f"{self.models[0].method or 'A'} network of {len(self.names)} signals; links: {len(links)}"
        return "\n".join([head, format_links(links, self.probabilistic), *self.lag_zero()])

    def lag_zero(self) -> list[str]:
        """In words: the links that act within a sample, and the inputs that were not allowed to."""
        links = [
            f"{self.names[source]} -> {self.names[model.target]}"
            for model in self.models
            for source in np.flatnonzero(model.impulse_responses[:, 0])
            if model.bands is None or np.sign(model.bands[:, source, 0]).prod() > 0
        ]
        controlled = self.models[0].details.get("controlled_inputs", {})
        more = f" and {len(links) - MOST_NAMED} more" * (len(links) > MOST_NAMED)
        said = [f"Acting at once, at lag 0: {', '.join(links[:MOST_NAMED])}{more}."] if links else []
        return (said or ["No input acts at lag 0."] * bool(self.inputs)) + [
            f"{name} was not allowed lag 0: a controller seems to set it from the same sample of {output}. "
            "If it does act at once, declare it direct."
            for name, output in controlled.items()
        ]

    def save(self, path: str | PathLike[str]) -> None:
        """Write to exactly `path`, for `estimators.load`. An earlier file there is replaced."""
        from .storage import save

        save(self, path)

    def _links(self) -> list[dict[str, Any]]:
        links = [link for model in self.models for link in model.links()]
        return sorted(links, key=lambda link: (-link["score"], -np.nan_to_num(link["strength"])))

    def __repr__(self) -> str:
        edges = [f"{link['source']} -> {link['target']}" for link in self._links()]
        shown = ", ".join(edges[:10]) + (f", and {len(edges) - 10} more" if len(edges) > 10 else "")
        return f"Network({len(self.names)} signals; {shown or 'no links'})"
