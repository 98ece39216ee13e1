"""A linear predictor of one signal from the past of all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np

from estimators.data.records import (
    Data,
    Place,
    Signal,
    by_table,
    column_of,
    default_names,
    is_several,
)
from estimators.dynamics.bands import Band
from estimators.dynamics.equations import ONSET, WASHED_OUT

from .compact import compacted, mostly_zero, used_lines
from .matching import matched_records, without_interpolated
from .unmeasured import Finding, Surroundings, findings_table


@mostly_zero("impulse_responses", "bands")
@dataclass(frozen=True, eq=False, repr=False, init=False)
class Model:
    """y(t) - mean_y = sum over j, k of impulse_responses[j, k] * (x_j(t - k) - mean_j) + e(t).

    All arrays are in the user's units, with signals in column order and the target's own past included.
    """

    impulse_responses: np.ndarray
    """(signals, lags + 1)."""
    target: int
    """The modelled column. The constructor also takes a name, or a number from the end."""
    means: np.ndarray
    """(signals,): the operating point; zero by default."""
    names: tuple[str, ...]
    """Of the signals; x1, x2, ... by default."""
    scores: np.ndarray
    """Evidence for each link, larger for more; by default the norm of its response."""
    probabilistic: bool
    """Whether `scores` are probabilities."""
    strengths: np.ndarray | None
    """By what share the one-step mean squared error rises when a link is removed and the rest refitted."""
    dead_times: np.ndarray
    """Samples of delay beyond the first: 0 for a link that acts by lag 1."""
    bands: np.ndarray | None
    """(2, signals, lags + 1): lower and upper ends of each tap's 95% credible interval."""
    draws: np.ndarray | None
    """(draws, selected signals, lags + 1): posterior draws of `impulse_responses[support]`."""
    noise_variance: float | None
    """Of e, if the method estimates it."""
    sample_time: float | None
    """The step of the data's time index, if it had one."""
    time_unit: str | None
    """'s' if `sample_time` is known to be in seconds."""
    method: str
    """The estimator's name, for summaries."""
    details: dict[str, Any] = field(default_factory=dict)
    """What the method chose, such as an order or hyperparameters, as plain JSON values."""
    findings: tuple[Finding, ...] = ()
    """What the method found in the whole log beside the links."""
    surroundings: Surroundings | None = None
    """The cycles, levels, logarithms and hidden drivers of this signal's equation."""

    def __init__(
        self,
        impulse_responses: Any,
        target: Signal = -1,
        means: Any = None,
        names: Sequence[str] | None = None,
        *,
        scores: Any = None,
        probabilistic: bool = False,
        strengths: Any = None,
        dead_times: Any = None,
        bands: Any = None,
        draws: Any = None,
        noise_variance: float | None = None,
        sample_time: float | None = None,
        time_unit: str | None = None,
        method: str = "",
        details: dict[str, Any] | None = None,
        findings: Sequence[Finding] = (),
        surroundings: Surroundings | None = None,
    ) -> None:
        """Each argument sets the attribute of its name. Only `impulse_responses` is needed."""
        responses = np.array(impulse_responses, float)
        if responses.ndim != 2 or responses.size == 0:
            raise ValueError(f"impulse_responses must be (signals, lags + 1), not {responses.shape}")
        count = len(responses)
        names = default_names(count) if names is None else tuple(map(str, names))
        if len(names) != count:
            raise ValueError(f"there are {len(names)} names for {count} impulse responses")
        sizes = np.abs(_checked("impulse_responses", responses, responses.shape))
        if scores is None:
            scores = np.hypot.reduce(sizes, axis=1)
        if dead_times is None:
            dead_times = np.maximum((sizes > ONSET * sizes.max(axis=1, keepdims=True)).argmax(axis=1) - 1, 0)
        self.__dict__.update(
            impulse_responses=compacted(responses),
            target=column_of(Place(target) if isinstance(target, Integral) else target, names),
            means=np.zeros(count) if means is None else _checked("means", means, (count,)),
            names=names,
            scores=_checked("scores", scores, (count,)),
            probabilistic=probabilistic,
            strengths=None if strengths is None else _checked("strengths", strengths, (count,)),
            dead_times=np.asarray(dead_times, int),
            bands=None if bands is None else compacted(_checked("bands", bands, (2, *responses.shape))),
            draws=None if draws is None else np.asarray(draws),
            noise_variance=None if noise_variance is None else float(noise_variance),
            sample_time=sample_time,
            time_unit=time_unit,
            method=method,
            details=details or {},
            findings=tuple(findings),
            surroundings=surroundings,
        )

    @property
    def support(self) -> np.ndarray:
        support = np.zeros(len(self.names), bool)
        support[self.terms()[0]] = True
        return support

    @property
    def lags(self) -> int:
        held = self.__dict__["impulse_responses"]
        return int(getattr(held, "values", held).shape[1]) - 1

    def terms(self, hidden: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The columns in `support`, and their `impulse_responses`; with `hidden`, the hidden ones added."""
        held = self.__dict__["impulse_responses"]
        if hidden and self.surroundings and (more := self.surroundings.hidden_responses) is not None:
            held = np.zeros((len(more), max(self.lags + 1, more.shape[1])))
            held[:, : self.lags + 1] = self.impulse_responses
            held[:, : more.shape[1]] += more
        return used_lines(held)[1:]

    def predict(self, data: Data, horizon: int | None = 1) -> Any:
        """One value a row (for a list of records, a list), from the target's past up to t - horizon.

        The other signals are taken as known. `horizon=None` simulates, and never reads the target. Each
        record, and each stretch after a gap, starts from rest at the means; gaps give NaN. A model with
        `findings` instead estimates missing cells and carries on, as a forecast does.

        `data` is a DataFrame, whose columns are matched by name, or a (time, signals) array, or a list of
        them. `horizon` is in samples.
        """
        predictions = self.predict_horizons(data, [horizon])
        return [record[0] for record in predictions] if is_several(data) else predictions[0]

    def predict_horizons(self, data: Data, horizons: Sequence[int | None]) -> Any:
        """As `predict` on `data`, for all the `horizons` at little more than the cost of one.

        The result for a record is (horizons, time).
        """
        from .prediction import predict_record

        for horizon in horizons:
            if horizon is not None and (not isinstance(horizon, Integral) or horizon < 1):
                raise ValueError(f"horizon must be a whole number of at least 1, or None, not {horizon!r}")
        if self.impulse_responses[self.target, 0]:
            raise ValueError("the model uses its own target at lag 0: column 0 of impulse_responses is lag 0")
        records = matched_records(data, self.names)
        if self.surroundings or self.findings:
            from estimators.forecasting.forecast import predict

            used = np.union1d(self.terms(hidden=True)[0], self.target)
            predictions = predict(self, without_interpolated(records, self.method, used), horizons)
        else:
            taps = self.impulse_responses
            predictions = [predict_record(taps, self.target, self.means, r, horizons) for r in records]
        tables = by_table(records, predictions)
        return tables if is_several(data) else tables[0]

    def response(self, source: Signal, steps: int, kind: str = "step", *, level: float | None = 0.95) -> Band:
        """As `Network.response` to `source`, for `steps`, of this `kind`, with the other signals held still.

        `level` is that of the interval; with None it is not computed.
        """
        from estimators.dynamics.responses import move_responses

        if kind not in ("step", "impulse"):
            raise ValueError(f'kind must be "step" or "impulse", not {kind!r}')
        ends = np.unique([column_of(source, self.names), self.target])
        draws = None
        if level and self.draws is not None and self.draws.size:
            draws = self.draws[:, np.isin(self.terms()[0], ends)]
        pair = Model(self.impulse_responses[ends], Place(ends[0] != self.target), draws=draws)
        # Only the two signals move, so the others are left out.
        cause = pair.target if len(ends) == 1 else 1 - pair.target
        return move_responses([pair], cause, steps, level or 0.95, kind == "step")[pair.target]

    def sign(self, source: Signal) -> int:
        """1 or -1: which way a step of `source` moves the target; at its peak, if the move washes out."""
        from estimators.numerics.polynomials import all_pole

        taps = np.pad(self.impulse_responses[column_of(source, self.names)], (0, 2 * self.lags + 20))
        with np.errstate(over="ignore", invalid="ignore"):
            levels = all_pole(np.r_[1.0, -self.impulse_responses[self.target, 1:]], taps).cumsum()
        levels = levels[np.isfinite(levels)]
        peak = levels[np.abs(levels).argmax()]
        return int(np.sign(levels[-1] if abs(levels[-1]) > WASHED_OUT * abs(peak) else peak))

    def links(self) -> list[dict[str, Any]]:
        """The selected links from other signals, each as a row of `Network.edges()`."""
        return [
            {
                "source": self.names[source],
                "target": self.names[self.target],
                "score": float(self.scores[source]),
                "strength": np.nan if self.strengths is None else float(self.strengths[source]),
                "dead_time": int(self.dead_times[source]),
            }
            for source in np.flatnonzero(self.support)
            if source != self.target
        ]

    def unmeasured(self) -> Any:
        """A DataFrame of the cycles, trends, events, hidden drivers and bad cells that were found."""
        return findings_table(self.findings)

    def summary(self) -> str:
        own = "uses" if self.support[self.target] else "does not use"
        noise = "" if self.noise_variance is None else f"; noise s.d. {self.noise_variance**0.5:.3g}"
        head = (
            f"{self.method or 'A'} model of {self.names[self.target]}: {self.lags} lags, {own} its own past"
        )
        return f"{head}{noise}\n{format_links(self.links(), self.probabilistic)}"

    def to_control(self, order: int | None = None, *, sources: Sequence[str] | None = None) -> Any:
        """A python-control system from every other signal, and last the noise `e_TARGET`, to the target.

        `order` and `sources` are as for `Network.to_control`.
        """
        from .export import state_space

        return state_space([self], np.ones(len(self.names)), order, sources, None)

    def save(self, path: str | PathLike[str]) -> None:
        """Write to exactly `path`, for `estimators.load`. An earlier file there is replaced."""
        from .storage import save

        save(self, path)

    def __repr__(self) -> str:
        sources = [self.names[source] for source in np.flatnonzero(self.support)]
        method = f", method={self.method!r}" if self.method else ""
        return f"Model(target={self.names[self.target]!r}, sources={sources}, lags={self.lags}{method})"


def format_links(links: list[dict[str, Any]], probabilistic: bool) -> str:
    if not links:
        return "no links between signals"
    edges = [f"{link['source']} -> {link['target']}" for link in links]
    width = max(map(len, edges))
    lines = [f"{'link':<{width}}  {'probability' if probabilistic else 'score':>11}  strength  dead time"]
    for edge, link in zip(edges, links, strict=True):
        score = format(link["score"], ".3f" if probabilistic else ".4g")
        strength = "-" if np.isnan(link["strength"]) else f"{link['strength']:.3g}"
        lines.append(f"{edge:<{width}}  {score:>11}  {strength:>8}  {link['dead_time']:>9}")
    if "sign" in links[0]:
        signs = ["sign", *("+" if link["sign"] > 0 else "-" for link in links)]
        lines = [f"{line}  {sign:>4}" for line, sign in zip(lines, signs, strict=True)]
    if links[0].get("halves"):
        halves = ["halves", *(link["halves"] for link in links)]
        lines = [f"{line}  {found}" for line, found in zip(lines, halves, strict=True)]
    return "\n".join(lines)


def _checked(name: str, values: Any, shape: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(values, float)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return array
