"""From paths to records: each file becomes a table, then a log, then frames on an even grid of time."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from estimators.data.forms import is_frame
from estimators.data.tables.frames import as_pandas, frame_table, time_index
from estimators.data.tables.labels import widen
from estimators.data.tables.log import Log, read_like
from estimators.data.tables.options import Key, as_list
from estimators.data.tables.table import Table, counted, listing, split_keys
from estimators.data.tables.time.grid import SECONDS, Grid, lay_out
from estimators.data.tables.time.order import ordered_log

from .formats.arrays import read_arrays
from .formats.sheets import read_workbook
from .formats.text import read_text
from .join import join_logs
from .options import Options


@dataclass(frozen=True)
class Recording:
    records: list[pd.DataFrame]
    """(time, signals), all with the same columns. NaN marks a gap."""
    sample_time: float | None
    time_unit: str | None
    notes: list[str]
    """What was read, used and left out."""


def read_signals(paths: Any, **keywords: Any) -> Recording:
    """Read text, Excel, NumPy or MATLAB files as records of evenly sampled signals.

    Args:
        paths: A path or a frame (pandas, polars, pyarrow), or a list of them.
        **keywords: The command's reading options, such as `columns`, `time`, `join` or `hold`.

    Raises:
        ValueError: If a file cannot be read for certain.
    """
    options = Options(**keywords)
    sources = _labelled([paths] if is_frame(paths) else as_list(paths))
    logs, notes = _read_logs(sources, options), []
    if options.join and len(logs) > 1:
        notes = [f"{name}: {note}" for name, log in logs.items() for note in log.notes]
        logs = {"The joined files": join_logs(logs)}
    first_name, first = next(iter(logs.items()))
    records, grids = {}, {}
    stated = Grid(float(options.sample_time), None) if options.sample_time else None
    for name, log in logs.items():
        with naming(name):
            grid, parts = lay_out(log)
        if odd := sorted(set(log.names) ^ set(first.names)):
            raise ValueError(
                f"{first_name} and {name} hold different signals: only one has {listing(odd)}. Pass --join "
                "to match them by time, or --columns to read the shared signals as separate records."
            )
        frames = [pd.DataFrame(p.values, time_index(p, p.time), p.names, copy=False) for p, _ in parts]
        records[name] = [frame if log.names == first.names else frame[first.names] for frame in frames]
        timed = grid if log.is_timed else None
        if own := timed or (Grid(log.sample_time, "s") if log.sample_time else None):
            grids[name] = _readable(own)
        for frame in records[name]:
            frame.attrs = {"signals": tuple(first.names)} | _sampling(frame, grid, stated or own, timed)
        notes += [f"{name}: {note}" for note in log.notes]
    if not options.allow_overlap:
        _refuse_overlap(records)
    common = _common_grid(grids)
    common = stated or common
    frames = [frame for each in records.values() for frame in each]
    notes.append(_summary(list(logs.values()), len(frames), common))
    return Recording(frames, common.step if common else None, common.unit if common else None, notes)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Turn any failure to read a file into a `ValueError` that begins with the file's name."""
    try:
        yield
    except OSError as error:
        raise ValueError(f"{name}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise ValueError(f"{name}: is too large for the memory. Save fewer rows or columns.") from error
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def _labelled(sources: list[Any]) -> dict[str, Any]:
    """Files by their names, with their folders where names repeat."""
    if not sources:
        raise ValueError("No file was given.")
    if any(map(is_frame, sources)):
        return {f"table {number}": source for number, source in enumerate(sources, 1)}
    paths = [Path(path).expanduser() for path in sources]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("The same file was given twice.")
    for labels in ([path.name for path in paths], [f"{path.parent.name}/{path.name}" for path in paths]):
        if len(set(labels)) == len(paths) and all(path.is_file() for path in paths):
            return dict(zip(labels, paths, strict=True))
    return {str(path): path for path in paths}


def _read_table(source: Any, options: Options) -> Table:
    """By content, not by suffix: instruments call their text files .xls, and MATLAB calls them .mat."""
    if not isinstance(source, str | os.PathLike):
        return frame_table(as_pandas(source))
    with (path := Path(source)).open("rb") as file:
        start = file.read(64)
    matlab = path.suffix.lower() == ".mat" and (start.startswith(b"MATLAB") or b"\0" in start)
    if matlab or path.suffix.lower() in (".npy", ".npz"):
        return read_arrays(path, options)
    return (read_workbook if start[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") else read_text)(path, options)


def _read_logs(sources: dict[str, Any], options: Options) -> dict[str, Log]:
    tables, logs = {}, dict[str, Log]()
    for name, source in sources.items():
        with naming(name):
            table = _read_table(source, options)
            table.notes.insert(0, f"read {counted(len(table.rows), 'row')}.")
            _point_out_transpose(table, options)
            tables[name] = widen(table, options)
    for name, table in sorted(tables.items(), key=lambda item: -len(item[1].rows)):
        own = options
        if options.join:
            columns, exclude = (_own_keys(keys, table, tables) for keys in (options.columns, options.exclude))
            if options.columns and not columns:
                raise ValueError(f"{name}: has none of the columns that --columns names.")
            own = replace(options, columns=columns, exclude=exclude)
        elif logs:
            own = read_like(next(iter(logs.values())), table, options)
        with naming(name):
            logs[name] = ordered_log(table, own)
    return {name: logs[name] for name in tables}


def _point_out_transpose(table: Table, options: Options) -> None:
    rows, columns = len(table.rows), len(table.columns)
    if columns > max(rows, 10) and not options.columns:
        shape = f"has {counted(rows, 'row')} of {columns:,} columns."
        fix = "Drop --transpose" if options.transpose else "If each row is a signal, pass --transpose"
        if not table.has_header:
            raise ValueError(f"{shape} {fix}; to read it this way, pass --columns 1-{columns}.")
        table.notes.append(f"{shape} {fix}.")


def _own_keys(keys: Sequence[Key], table: Table, tables: dict[str, Table]) -> list[Key]:
    """Among joined files, a column need only be in one. A key that is in none stays, to be reported."""
    keys = split_keys(keys, [column.name for each in tables.values() for column in each.columns])
    return [key for key in keys if table.find(key) or not any(each.find(key) for each in tables.values())]


def _sampling(
    frame: pd.DataFrame, grid: Grid | None, sampled: Grid | None, timed: Grid | None
) -> dict[str, Any]:
    """For `attrs`. A sample time that the index does not show holds at this step of this kind of index."""
    if sampled is None:
        return {}
    attrs = {"sample_time": sampled.sample_time, "time_unit": "s" if sampled.unit else None}
    step = {frame.index.dtype.kind: grid.sample_time if grid else 1}
    return attrs if sampled is timed else attrs | {"index_step": step}


def _refuse_overlap(records: dict[str, list[pd.DataFrame]]) -> None:
    """Files that cover the same dates are far more often different signals than different experiments."""
    dated = {name: each for name, each in records.items() if each[0].index.dtype.kind == "M"}
    ends = {
        name: [f.index[i].tz_localize(None) for f in each for i in (0, -1)] for name, each in dated.items()
    }
    spans = sorted((min(times), max(times), name) for name, times in ends.items())
    for (_, end, earlier), (start, later_end, later) in pairwise(spans):
        if start < end:
            raise ValueError(
                f"The dates of {earlier} and {later} overlap, from {start} to {min(end, later_end)}. If they "
                "hold different signals, pass --join; if they are separate experiments, pass --allow-overlap."
            )


def _readable(grid: Grid) -> Grid:
    """300 s between dates as 5 min."""
    units = ("day", "h", "min") if grid.dated and grid.unit == "s" else ()
    return next((Grid(grid.step / SECONDS[u], u) for u in units if grid.step % SECONDS[u] == 0), grid)


def _common_grid(grids: dict[str, Grid]) -> Grid | None:
    for (name, one), (other_name, other) in pairwise(grids.items()):
        ratio = one.sample_time / other.sample_time if one.unit and other.unit else one.step / other.step
        if abs(ratio - 1) > 0.01:
            raise ValueError(
                f"{name} steps by {one} and {other_name} by {other}. "
                "Records must share one sample time: pass --hold or --resample with the longer one."
            )
    return next(iter(grids.values()), None)


def _summary(logs: list[Log], records: int, grid: Grid | None) -> str:
    rows, names = sum(len(log.rows) for log in logs), logs[0].names
    incomplete = sum(np.isnan(log.values).any(axis=1).sum() for log in logs)
    text = f"Using {counted(len(names), 'signal')} ({listing(names)}): {counted(rows, 'row')}"
    text += f" in {counted(records, 'record')}, "
    text += f"sample time {grid}" if grid else "taken as evenly spaced"
    return text + (f"; missing values in {counted(incomplete, 'row')} are gaps." if incomplete else ".")
