"""Records from a frame, by the rules that files are read by."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from estimators.data.forms import Origin, Record, default_names

from .frames import as_pandas, frame_table, numbers_its_rows, own_index
from .labels import widen
from .log import Log, read_like
from .options import TableOptions
from .table import Caution
from .time.grid import Grid, lay_out
from .time.order import ordered_log


def longest_log(frames: Sequence[Any]) -> Log | None:
    try:
        return _read(max(map(as_pandas, frames), key=len), (), False, None)
    except ValueError:
        return None  # it is refused in its turn, under its number


def frame_records(
    data: Any, number: int, names: tuple[str, ...] | None, first: Record | None, longest: Log | None
) -> list[Record]:
    """The records of table `number`: with the signals `names`, or else just those of the `first`."""
    frame = as_pandas(data)
    if names and names == default_names(len(names)) and not set(names) <= set(frame.columns):
        names = (
            tuple(map(str, frame.columns)) if frame.shape[1] == len(names) else None
        )  # an array's, by place
    wanted = names or (first.names if first else None)
    try:
        log = _read(frame, wanted or (), names is not None, longest)
        grid, parts = lay_out(log, like=first.sample_time if first else None)
    except ValueError as error:
        text = re.sub(r"^(?=has |holds )", "the table ", str(error))
        hint = " In Python, options are keywords of generators.files.read_signals(frame)." * ("--" in text)
        raise ValueError(text + hint) from None
    if unmatched := set(wanted or log.names) ^ set(log.names):
        raise ValueError(f"the columns do not match by name: {', '.join(sorted(unmatched))}")
    order = (
        [log.names.index(name) for name in wanted] if wanted and list(wanted) != log.names else slice(None)
    )
    cautions = [str(note) for note in log.notes if isinstance(note, Caution)]
    step, row_jumps = (grid.sample_time if grid else None), None
    if not log.clock and not log.was_long and numbers_its_rows(frame):
        step, row_jumps = _row_steps(frame.index)
    sample_time, unit = _sample_time(frame, grid if log.is_timed else None, step)
    if (stated := frame.attrs.get("sample_time")) and "signals" not in frame.attrs and stated != sample_time:
        cautions.append(
            f"the time steps by {sample_time:g}, so the sample time of {stated:g} in attrs is not used."
        )
    timed, length, start = grid is not None and log.is_timed, sum(len(ticks) for _, ticks in parts), 0
    records: list[Record] = []
    for part, ticks in parts:
        jumps = np.flatnonzero(np.diff(ticks) > 1 if row_jumps is None else row_jumps[part.rows[1:]]) + 1
        origin = Origin(number, len(frame), part.rows)
        if log.was_long:  # its rows are no samples, so results go by time
            origin, start = Origin(number, length, start + np.arange(len(ticks))), start + len(ticks)
        records.append(
            Record(
                part.values[:, order],
                wanted or tuple(log.names),
                sample_time,
                jumps if len(jumps) else None,
                ticks if timed else None,
                unit,
                origin,
                () if records else tuple(cautions),
                partial(_times, part, grid) if grid and timed else None,
            )
        )
    return records


def _read(frame: pd.DataFrame, signals: tuple[str, ...], only: bool, longest: Log | None) -> Log:
    table = widen(frame_table(frame, signals), TableOptions())
    places = {column.name: place for place, column in enumerate(table.columns, 1) if column.role != "index"}
    if absent := set(signals) - set(places):
        raise ValueError(f"the columns do not match by name: {', '.join(sorted(absent))}")
    options = TableOptions(columns=[places[name] for name in signals if only])
    return ordered_log(table, read_like(longest, table, options) if longest else options)


def _row_steps(index: pd.Index) -> tuple[float, np.ndarray | None]:
    """The usual step of pandas' row numbers, and which rows come after another: rows were dropped there."""
    steps = np.diff(index.to_numpy(np.int64))
    usual = np.median(steps) if len(steps) else 0
    if not usual or np.mean(steps == usual) <= 0.5:
        return 1, None
    return abs(usual), np.r_[False, steps != usual]


def _sample_time(
    frame: pd.DataFrame, grid: Grid | None, step: float | None
) -> tuple[float | None, str | None]:
    """The frame's time wins over `attrs`, which pandas carries through slicing and resampling."""
    stated, unit = frame.attrs.get("sample_time"), frame.attrs.get("time_unit")
    step_when_read = frame.attrs.get("index_step", {}).get(frame.index.dtype.kind)
    if stated and step and step_when_read and not (grid and numbers_its_rows(frame)):
        return float(stated * step / step_when_read), unit
    if grid:
        return grid.sample_time, "s" if grid.unit else None
    return (float(stated), unit) if stated else (None, None)


def _times(log: Log, grid: Grid, rows: np.ndarray) -> pd.Index:
    known = np.minimum(rows, len(log.rows) - 1)
    return own_index(log, grid.later(log.time[known], rows - known))
