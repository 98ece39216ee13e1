"""A frame of pandas, polars or pyarrow as a table, and a log's times as a pandas index."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable

from .cells import parse_cells
from .log import Log
from .table import Column, Table, check_width
from .time.dates import to_datetimes


def as_pandas(frame: Any) -> pd.DataFrame:
    if isinstance(frame, pd.DataFrame | pd.Series):
        return frame if frame.ndim == 2 else frame.to_frame("x1" if frame.name is None else frame.name)
    import narwhals

    columns = {}
    for series in narwhals.from_native(frame).lazy().collect().iter_columns():
        plain = series.cast(narwhals.Float64) if series.dtype.is_numeric() else series
        cells, zone = pd.Series(plain.to_numpy()), getattr(series.dtype, "time_zone", None)
        columns[series.name] = cells.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else cells
    return pd.DataFrame(columns)


def numbers_its_rows(frame: pd.DataFrame) -> bool:
    """Whether the index is pandas' own. It follows the rows through any sorting, so it is no time."""
    return frame.index.name is None and frame.index.dtype.kind in "iu"


def frame_table(frame: pd.DataFrame, signals: Collection[str] = ()) -> Table:
    """The index, then the columns. `signals`, and those that `read_signals` gave, are not guessed at."""
    names, signals = list(map(str, frame.columns)), {*signals, *frame.attrs.get("signals", ())}
    check_width(len(names))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"two columns are named {repeated[0]!r}")
    if all(dtype == np.float64 for dtype in frame.dtypes):
        columns = [Column(numbers) for numbers in frame.to_numpy().T]
    else:  # a new frame has no attrs, which pandas would copy for each column
        columns = [_column(cells) for _, cells in pd.DataFrame(frame).items()]
    for column, name in zip(columns, names, strict=True):
        column.name, column.header = name, re.sub(r"^Unnamed: \d+$", "", name)
        if name in signals or (column.header and not column.count and not len(column.words)):
            column.role = "signal"
    for level, label in enumerate([] if numbers_its_rows(frame) else frame.index.names):
        columns.insert(level, column := _column(frame.index.get_level_values(level)))
        column.role, column.header = "index", "" if label is None else str(label)
        column.name = f"{column.header} (index)".strip()
    rows = np.arange(len(frame))
    for column in columns:
        column.rows = rows
    return Table(columns, rows)


def _column(cells: pd.Series | pd.Index) -> Column:
    if cells.dtype.kind == "c" or (cells.dtype == object and not all(map(is_hashable, cells))):
        raise ValueError(f"column {cells.name!r} holds {cells.dtype}, not real numbers")
    return parse_cells(pd.Series(cells.array).infer_objects(), "")


def time_index(log: Log, time: np.ndarray) -> pd.Index:
    """Named so that its meaning and unit are found again."""
    if log.stamps.dated:
        return to_datetimes(time).tz_localize("UTC" if log.stamps.utc else None)
    if log.clock is None:
        return pd.RangeIndex(len(time))
    name = f"time [{log.stamps.unit}]" if log.stamps.unit else "time"
    return pd.Index(time, name=name if log.is_timed else "sample")


def own_index(log: Log, time: np.ndarray) -> pd.Index:
    """As `time_index`, but with the name, zone, periods or durations of the log's own time."""
    assert log.clock
    index, column = time_index(log, time), log.clock.columns[0]
    if isinstance(dtype := column.words.dtype, pd.DatetimeTZDtype):
        index = index.tz_convert(dtype.tz) if index.tz else index.tz_localize(dtype.tz, True, "shift_forward")
    elif isinstance(dtype, pd.PeriodDtype):
        index = index.to_period(dtype.freq)
    elif dtype.kind == "m":
        index = pd.to_timedelta(time, unit="s").round("us")
    return index.rename(column.header or None)
