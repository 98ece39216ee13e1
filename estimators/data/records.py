"""Turn what users pass as `data` into float records with names."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

Data = Any
"""A DataFrame or (time, signals) array, or a list of them; NaN marks a gap."""
Signal = str | int
"""A name or a column index."""


@dataclass(frozen=True)
class Record:
    values: np.ndarray
    names: tuple[str, ...] | None = None
    sample_time: float | None = None
    jumps: np.ndarray | None = None
    """Rows that do not follow the row above by one sample, going by a time index."""

    def ages(self, complete: np.ndarray) -> np.ndarray:
        """For each complete row, how many complete rows lead up to it without a break."""
        rows = np.arange(len(complete))
        first = np.ones(len(complete), bool)
        first[1:] = ~complete[:-1]
        if self.jumps is not None:
            first[self.jumps] = True
        return (rows - np.maximum.accumulate(np.where(first, rows, 0)))[complete]


def default_names(count: int) -> tuple[str, ...]:
    return tuple(f"x{column + 1}" for column in range(count))


def column_of(signal: Signal, names: Sequence[str]) -> int:
    if isinstance(signal, Integral) and not isinstance(signal, bool) and -len(names) <= signal < len(names):
        return int(signal) % len(names)
    if str(signal) in names:
        return names.index(str(signal))
    shown = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    raise ValueError(f"there is no signal {signal!r}; the signals are {shown}")


def is_several(data: Data) -> bool:
    """Whether `data` is a list of records, and not one record written as nested lists."""
    if not isinstance(data, list | tuple) or not data:
        return False
    return np.ndim(data[0]) >= (2 if isinstance(data[0], list | tuple) else 1)


def read_records(data: Data, names: tuple[str, ...] | None = None) -> list[Record]:
    """Checked records with the same columns. DataFrames are matched by name, to `names` if given."""
    if isinstance(data, list) and data and isinstance(data[0], Record):
        return data
    parts = list(data) if is_several(data) else [data]
    records: list[Record] = []
    for number, part in enumerate(parts, 1):
        first = records[0] if records else None
        try:
            if hasattr(part, "iloc"):
                record = _from_pandas(part, names or (first.names if first else None), names is not None)
            else:
                record = Record(_as_floats(part))
            _check(record, first or record)
        except ValueError as error:
            raise ValueError(f"record {number}: {error}" if len(parts) > 1 else str(error)) from None
        records.append(record)
    return records


def _as_floats(part: Any) -> np.ndarray:
    try:
        if np.asarray(part).dtype.kind in "cmM":
            raise TypeError(f"they are {np.asarray(part).dtype}")
        values: np.ndarray = np.asarray(np.ma.filled(np.ma.asarray(part, float), np.nan))
    except (TypeError, ValueError) as error:
        raise ValueError(f"the data must be a table of real numbers: {error}") from None
    if values.ndim not in (1, 2) or values.size == 0:
        raise ValueError(f"the data have shape {values.shape}; give (time, signals), or a list of those")
    return values.reshape(len(values), -1)


def _from_pandas(part: Any, wanted: tuple[str, ...] | None, allow_extra: bool) -> Record:
    frame = part if part.ndim == 2 else part.to_frame(name="x1" if part.name is None else part.name)
    names = tuple(map(str, frame.columns))
    if len(set(names)) < len(names):
        raise ValueError(f"two columns are named {next(n for n in names if names.count(n) > 1)!r}")
    if wanted is not None and wanted != names:
        if unmatched := (set(wanted) - set(names) if allow_extra else set(wanted) ^ set(names)):
            raise ValueError(f"the columns do not match by name: {', '.join(sorted(unmatched))}")
        frame, names = frame.iloc[:, [names.index(name) for name in wanted]], wanted
    for column, (name, dtype) in enumerate(zip(names, frame.dtypes, strict=True)):
        if dtype.kind not in "biuf" and frame.iloc[:, column].infer_objects().dtype.kind not in "biuf":
            raise ValueError(f"column {name!r} holds {dtype}, not real numbers; drop it or make it the index")
    values = _as_floats(frame.to_numpy(float, na_value=np.nan))
    if "sample_time" in frame.attrs or frame.index.dtype.kind not in "mM" or len(frame) < 3:
        return Record(values, names, frame.attrs.get("sample_time"))
    return Record(values, names, *_sampling(frame.index))


def _sampling(index: Any) -> tuple[float, np.ndarray | None]:
    """The sample time in seconds of a pandas time index, and the rows that come after a gap."""
    steps = (index[1:] - index[:-1]).total_seconds().to_numpy()
    if not (steps > 0).all():
        raise ValueError(
            f"the time index does not rise at {index[1:][~(steps > 0)][0]}; sort it, or split it"
        )
    step = float(np.quantile(steps, 0.5, method="lower"))
    if index.freq is not None or index.inferred_freq is not None:  # months and business days are regular
        return step, None
    irregular = steps < 0.75 * step
    irregular |= (steps > 1.25 * step) & (steps < 1.75 * step)
    if irregular.any():
        raise ValueError(f"the time index is irregular at {index[1:][irregular][0]}; resample it first")
    return step, np.flatnonzero(steps > 1.5 * step) + 1


def _check(record: Record, first: Record) -> None:
    count = record.values.shape[1]
    if count != first.values.shape[1]:
        raise ValueError(f"it has {count} signals, and the first record {first.values.shape[1]}")
    if record.sample_time and first.sample_time and abs(record.sample_time / first.sample_time - 1) > 0.12:
        raise ValueError(f"its sample time is {record.sample_time:g}, and the first's {first.sample_time:g}")
    if np.isinf(record.values).any():
        row, column = np.argwhere(np.isinf(record.values))[0]
        name = (record.names or default_names(count))[column]
        raise ValueError(f"the value at row {row}, column {column} ({name}) is infinite; mark gaps with NaN")
