"""Turn what users pass as `data` into float records with names."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from .forms import Record, default_names, holds_trials, is_frame, is_several

Data = Any
"""A frame or a (time, signals) array, or a list of them; NaN marks a gap."""
Signal = str | int
"""A name or a column index."""


class Place(int):
    """A column index that is never taken for a label, as 5 is among columns labelled 1 to 6."""


def column_of(signal: Signal, names: Sequence[str]) -> int:
    """A label wins over an index."""
    if not isinstance(signal, Place) and str(signal) in names:
        return names.index(str(signal))
    if isinstance(signal, Integral) and not isinstance(signal, bool) and -len(names) <= signal < len(names):
        return int(signal) % len(names)
    shown = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    raise ValueError(f"there is no signal {signal!r}; the signals are {shown}")


def read_records(data: Data, names: tuple[str, ...] | None = None) -> list[Record]:
    """Checked records with the same columns. Frames are matched by name, to `names` if given.

    A frame is read as a file is, so it may give several records, and rows in another order than its own:
    `by_table` puts results back in the user's order.
    """
    if isinstance(data, list) and data and isinstance(data[0], Record):
        return data
    parts, longest = _tables(data), None
    if frames := list(filter(is_frame, parts)):
        from .tables.to_records import frame_records, longest_log

        longest = longest_log(frames) if len(frames) > 1 and not names else None
    records: list[Record] = []
    for number, part in enumerate(parts):
        try:
            if is_frame(part):
                found = frame_records(part, number, names, records[0] if records else None, longest)
            else:
                found = [Record(_as_floats(part))]
            _check(found[0], (records or found)[0])
        except ValueError as error:
            raise ValueError(f"record {number + 1}: {error}" if len(parts) > 1 else str(error)) from None
        records += found
    return records


def by_table(records: Sequence[Record], results: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Results with a last axis along each record's rows, as one array along the rows of each table given."""
    tables: list[np.ndarray] = []
    for record, result in zip(records, results, strict=True):
        if record.origin is None:
            tables.append(result)
            continue
        table, length, rows = record.origin
        if table == len(tables):
            tables.append(np.full((*result.shape[:-1], length), np.nan))
        tables[-1][..., rows[rows >= 0]] = result[..., rows >= 0]
    return tables


def _tables(data: Data) -> list[Any]:
    if not is_several(data):
        return [data]
    if hasattr(data, "shape") and not holds_trials(data.shape):
        raise ValueError(
            f"the data have shape {data.shape}, and it is unclear which axis is time; put the axes in the "
            "order (records, time, signals), and pass list(data)"
        )
    if len(data) > 1 and all(getattr(part, "ndim", 2) == 1 for part in data):
        raise ValueError(
            f"the data are a list of {len(data)} 1-D arrays, and a list holds records. If they are signals, "
            "pass numpy.column_stack(data); if they are records of one signal, give each the shape (time, 1)"
        )
    return list(data)


def _as_floats(part: Any) -> np.ndarray:
    try:
        if np.asarray(part).dtype.kind in "cmM":
            raise TypeError(f"they are {np.asarray(part).dtype}")
        values: np.ndarray = np.asarray(np.ma.filled(np.ma.asarray(part, float), np.nan))
    except (TypeError, ValueError) as error:
        raise ValueError(f"the data must be a table of real numbers: {error}") from None
    if values.ndim not in (1, 2) or values.size == 0:
        raise ValueError(f"the data have shape {values.shape}; give (time, signals), or a list of those")
    values = values.reshape(len(values), -1)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise ValueError(
            f"row {row}, column {column} ({default_names(column + 1)[-1]}) is infinite; a gap is NaN"
        )
    return values


def _check(record: Record, first: Record) -> None:
    count = record.values.shape[1]
    if count != first.values.shape[1]:
        raise ValueError(f"it has {count} signals, and the first record {first.values.shape[1]}")
    if record.sample_time and first.sample_time and abs(record.sample_time / first.sample_time - 1) > 0.12:
        raise ValueError(f"its sample time is {record.sample_time:g}, and the first's {first.sample_time:g}")
