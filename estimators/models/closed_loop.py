"""The models of all signals as one system, and the questions that it answers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from estimators.data.records import Data, Record, Signal, by_table, column_of, is_several, read_records
from estimators.dynamics.bands import Band, check_request
from estimators.dynamics.noise import Noise, noise_from

from .matching import check_sample_time, future_inputs, matched_records, without_interpolated
from .model import Model

if TYPE_CHECKING:
    import pandas as pd

GAIN_COLUMNS = ["source", "target", "gain", "lower", "upper", "time_constant", "dead_time"]
SLOPE_COLUMNS = ["slope", "slope_lower", "slope_upper"]
FREQUENCIES = 256
Order = Sequence[Signal] | Literal["free"] | None


@dataclass(frozen=True, eq=False, repr=False)
class ClosedLoop:
    """The maths is imported on first use, as it loads numba."""

    models: list[Model]
    """One for each signal, in column order."""
    inputs: tuple[int, ...] = ()
    """Columns that were not modelled. Their models have no links."""
    known_noise: Noise | Callable[[], Noise] | None = None
    """The noise, or how to measure it when it is first needed. Without it, noises count as independent."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy holds the measured noise, and none of the rows that it is measured from."""
        return type(self), (self.models, self.inputs, self.known_noise and self.noise)

    @property
    def names(self) -> tuple[str, ...]:
        return self.models[0].names

    @property
    def sample_time(self) -> float | None:
        return self.models[0].sample_time

    @property
    def time_unit(self) -> str | None:
        return self.models[0].time_unit

    @property
    def modelled(self) -> list[Model]:
        """The models of the signals that are not inputs."""
        inputs = set(self.inputs)
        if not (models := [model for model in self.models if model.target not in inputs]):
            raise ValueError("every signal is an input, so the network has no output")
        return models

    @cached_property
    def noise(self) -> Noise:
        if self.known_noise is None:
            return Noise.independent(np.array([model.noise_variance or 0.0 for model in self.models]))
        return self.known_noise() if callable(self.known_noise) else self.known_noise

    @property
    def noise_covariance(self) -> np.ndarray:
        """(signals, signals), of the one-step errors; for an input, of what its own past does not predict."""
        return self.noise.covariance

    def read(self, data: Data) -> tuple[list[Record], Noise]:
        """`data` with this network's signals; and its noise, for which the data stand in if it has none."""
        records = matched_records(data, self.names)
        check_sample_time(records[0], self.sample_time, self.time_unit)
        return records, self.noise if self.known_noise else noise_from(self.modelled, records)

    def forecast(self, data: Data, steps: int, inputs: Any = None, level: float = 0.95) -> Band:
        """What follows the last row of `data`: `mean`, `lower` and `upper`, each (steps, signals).

        They are DataFrames with the future times if `data` has times. `inputs` are the declared inputs'
        future values: a frame or a dict by name, or a (steps, inputs) array. An input that is not given is
        forecast from its own past. `level` is the chance that the interval holds the value.
        """
        from estimators.forecasting.forecast import forecast

        check_request(steps, level, len(self.names))
        records, noise = self.read(data)
        future = future_inputs(inputs, self.names, self.inputs, steps)
        (past,) = without_interpolated(records[-1:], self.modelled[0].method)
        band = forecast(self.modelled, noise, past, steps, future, level)
        if (times := records[-1].next_times(steps)) is None:
            return band
        import pandas as pd

        mean, lower, upper = (
            pd.DataFrame(end, times, self.names) for end in (band.mean, band.lower, band.upper)
        )
        return Band(mean, lower, upper, level)

    def simulate(self, data: Data, start: int = 0) -> Any:
        """(time, signals), or a list for several records, from the declared inputs alone.

        The rows before row `start` give the state, and come back as measured. From there on only the
        inputs' columns of `data` are read. With `start=0` the network starts at rest, and needs no others.
        """
        from estimators.forecasting.forecast import simulate

        if not isinstance(start, Integral) or start < 0:
            raise ValueError(f"start must be the number of a row, from 0, not {start!r}")
        records, noise = self.read(data if start else self._inputs_alone(data))
        if start > (rows := max(r.origin.length if r.origin else len(r.values) for r in records)):
            raise ValueError(f"start is {start}, and the data have {rows} rows")
        results = simulate(self.modelled, noise, records, [_place(record, start) for record in records])
        tables = [table.T for table in by_table(records, [result.T for result in results])]
        return tables if is_several(data) else tables[0]

    def response(
        self,
        source: Signal,
        target: Signal,
        steps: int,
        kind: Literal["step", "impulse", "shock"] = "step",
        *,
        level: float | None = 0.95,
        order: Order = None,
    ) -> Band:
        """How `target` answers `source` at lags 0 to `steps` - 1: `mean`, `lower` and `upper`, each (steps,).

        A `kind` of "step" or "impulse" sets the source itself to a move of one unit, with all other loops
        closed. A "shock" is one standard deviation of the source's noise, after which the source moves on
        freely; `order` is as for `variance_shares`. `level` is that of the interval; with None, a step or
        an impulse has none, and is much quicker.
        """
        from estimators.dynamics.responses import move_responses

        cause, effect = column_of(source, self.names), column_of(target, self.names)
        if kind in ("step", "impulse"):
            return move_responses(self.modelled, cause, steps, level, kind == "step", [effect])[0]
        return self.responses(source, steps, kind, level=0.95 if level is None else level, order=order)[
            effect
        ]

    def responses(
        self, source: Signal, steps: int, kind: str = "step", *, level: float = 0.95, order: Order = None
    ) -> Band:
        """As `response(source, target, steps, kind, level=level, order=order)` for all: (steps, signals)."""
        from estimators.dynamics.responses import move_responses, shock_responses

        column = column_of(source, self.names)
        if kind == "shock":
            return shock_responses(
                self.modelled, self._shocking(), column, steps, level, self._ordered(order)
            )
        if kind not in ("step", "impulse"):
            raise ValueError(f'kind must be "step", "impulse" or "shock", not {kind!r}')
        return move_responses(self.modelled, column, steps, level, step=kind == "step")

    def gains(self, sources: Iterable[Signal] | None = None, level: float = 0.95) -> "pd.DataFrame":
        """What a step of one unit does in the end, for each pair of signals that a path joins.

        `time_constant` and `dead_time` are in the unit of `sample_time`, or else in samples. `kind` is
        "steady"; "integrator", with a `slope` for each unit of time in place of the gain; or "unstable".
        `sources` are all signals by default, and `level` is that of the intervals.
        """
        import pandas as pd

        from estimators.dynamics.gains import Paths

        paths = Paths(self.modelled, self.noise, level)
        chosen = self._ordered(None) if sources is None else self._columns(sources)
        rows = [
            row | {"source": self.names[source], "target": self.names[row["target"]]}
            for source in chosen or ()
            for row in sorted(paths.of(source), key=lambda row: row["target"])
        ]
        table = pd.DataFrame(rows, columns=[*GAIN_COLUMNS, "kind", *SLOPE_COLUMNS])
        table = table.astype(dict.fromkeys(GAIN_COLUMNS[2:] + SLOPE_COLUMNS, float))
        table[["time_constant", "dead_time"]] *= self.sample_time or 1
        table[SLOPE_COLUMNS] /= self.sample_time or 1
        return table

    def variance_shares(self, steps: int, order: Order = None) -> np.ndarray:
        """[target, source]: the share of the error of a forecast `steps` ahead that is due to each shock.

        What shocks share goes to the earliest in `order`. Signals that it leaves out follow: first the
        inputs, then the others in column order. With "free", no shock comes first.
        """
        from estimators.dynamics.responses import variance_shares

        return variance_shares(self.modelled, self._shocking(), steps, self._ordered(order))

    def influence(self, source: Signal, target: Signal, frequencies: Any = None) -> "pd.DataFrame":
        """By `frequency`: the `share` of the target's spectrum that is due to the source's own shocks.

        `gain` and `phase`, in degrees, are those of the path from `source` to `target`. `frequencies` are in
        cycles for each unit of `sample_time`; by default they are spread evenly up to half a cycle a sample.
        """
        import pandas as pd

        from estimators.dynamics.responses import influence

        step, ends = self.sample_time or 1, self._columns([source]) + self._columns([target])
        if frequencies is None:
            frequencies = (np.arange(FREQUENCIES) + 0.5) / (2 * FREQUENCIES * step)
        frequencies = np.ravel(frequencies).astype(float)
        shares, gains = influence(self.modelled, self._shocking(), ends[0], ends[1], frequencies * step)
        phases = np.degrees(np.unwrap(np.angle(gains)))
        return pd.DataFrame(
            {"frequency": frequencies, "share": shares, "gain": np.abs(gains), "phase": phases}
        )

    def to_control(
        self,
        order: int | None = None,
        *,
        sources: Sequence[str] | None = None,
        targets: Sequence[str] | None = None,
    ) -> Any:
        """A python-control system from the inputs, then a noise `e_NAME` for each other signal, to those.

        `sources` and `targets` keep only the inputs and outputs that they name. With an `order` the system
        has at most that many states; its `reduction_error` is the largest error over the largest gain.
        """
        from .export import state_space

        sizes = np.sqrt(self.noise_covariance.diagonal()) if order else np.ones(len(self.names))
        if order:
            sizes[list(self.inputs)] = self.noise.spreads[list(self.inputs)]
        return state_space(self.modelled, sizes, order, sources, targets)

    def _shocking(self) -> Noise:
        if self.known_noise is None and any(model.noise_variance is None for model in self.modelled):
            raise ValueError(
                "shocks need the noise: fit with identify_network, or give each Model a noise_variance"
            )
        return self.noise

    def _columns(self, signals: Iterable[Signal] | Signal) -> list[int]:
        group: Any = [signals] if isinstance(signals, str | Integral) else signals
        return list(dict.fromkeys(column_of(signal, self.names) for signal in group))

    def _ordered(self, order: Order) -> list[int] | None:
        if isinstance(order, str) and order == "free":
            return None
        first = [] if order is None else self._columns(order)
        return list(dict.fromkeys([*first, *self.inputs, *range(len(self.names))]))

    def _inputs_alone(self, data: Data) -> Data:
        """`data` as it is, unless it holds no more than the inputs: then as records with the rest unknown."""
        first = data[0] if is_several(data) else data
        names, labels = tuple(self.names[column] for column in self.inputs), getattr(first, "columns", None)
        if labels is None:
            alone = np.size(first) == len(first) * len(names)
        else:
            alone = set(names) <= set(map(str, labels)) and not set(self.names) <= set(map(str, labels))
        if not (names and alone):
            return data
        records = []
        for record in read_records(data, names):
            values = np.full((len(record.values), len(self.names)), np.nan)
            values[:, self.inputs] = record.values
            records.append(replace(record, values=values, names=self.names))
        return records


def _place(record: Record, row: int) -> int:
    """Where the user's `row` stands in `record`, which may have rows put in for gaps."""
    if record.origin is None:
        return row
    return int(np.flatnonzero(record.origin.rows >= row).min(initial=len(record.values)))
