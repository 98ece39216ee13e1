"""From paths to records: each file becomes a table, then a log, then frames on an even grid of time."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from generators.files.formats.arrays import read_arrays
from generators.files.formats.sheets import read_workbook
from generators.files.formats.text import read_text
from generators.files.join import join_logs
from generators.files.log import Log, make_log
from generators.files.options import Key, Options, as_list
from generators.files.table import Table, counted, listing, split_keys
from generators.files.time.grid import SECONDS, Grid, find_grid, resample, to_frames
from generators.files.time.order import put_in_order

PathLike = str | os.PathLike[str]

WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Recording:
    records: list[pd.DataFrame]
    """(time, signals), all with the same columns. NaN marks a gap."""
    sample_time: float | None
    time_unit: str | None
    notes: list[str]
    """What was read, used and left out."""


def read_signals(paths: PathLike | Sequence[PathLike], **keywords: Any) -> Recording:
    """Read text, Excel, NumPy or MATLAB files as records of evenly sampled signals.

    The keywords are the fields of `generators.files.options.Options`: `columns`, `exclude`, `time`, `join`,
    `transpose`, `record_length` and so on. A file that cannot be read for certain raises `ValueError`.
    """
    options = Options(**keywords)
    files = _labelled([Path(path).expanduser() for path in as_list(paths)])
    logs = _read_logs(files, options)
    notes = []
    if options.join and len(logs) > 1:
        notes = [f"{name}: {note}" for name, log in logs.items() for note in log.notes]
        stems = [name.removesuffix(path.suffix) for name, path in files.items()]
        logs = {"The joined files": join_logs(logs, stems)}
    records, grids = {}, {}
    for name, log in logs.items():
        with naming(name):
            grids[name] = find_grid(log)
            records[name] = to_frames(log, grids[name])
            _require_complete_rows(log)
        notes += [f"{name}: {note}" for note in log.notes]
    names = _common_signals(logs)
    if not options.allow_overlap:
        _refuse_overlap(records)
    step, unit = _common_step(grids)
    if options.sample_time:
        step, unit = float(options.sample_time), None
    frames = [f if list(f) == names else f[names] for each in records.values() for f in each]
    if step:
        for frame in frames:
            frame.attrs["sample_time"] = step
    return Recording(frames, step, unit, [*notes, _summary(list(logs.values()), len(frames), step, unit)])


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


def _labelled(paths: list[Path]) -> dict[str, Path]:
    """Files by their names, with their folders where names repeat."""
    if not paths:
        raise ValueError("No file was given.")
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("The same file was given twice.")
    for labels in ([path.name for path in paths], [f"{path.parent.name}/{path.name}" for path in paths]):
        if len(set(labels)) == len(paths) and all(path.is_file() for path in paths):
            return dict(zip(labels, paths, strict=True))
    return {str(path): path for path in paths}


def _read_table(path: Path, options: Options) -> Table:
    with path.open("rb") as file:
        signature = file.read(4)
    if path.suffix.lower() in (".npy", ".npz", ".mat"):
        return read_arrays(path, options)
    # Not by its suffix: instruments often call their text files .xls.
    return read_workbook(path, options) if signature in WORKBOOK_SIGNATURES else read_text(path, options)


def _read_logs(files: dict[str, Path], options: Options) -> dict[str, Log]:
    tables = {}
    for name, path in files.items():
        with naming(name):
            tables[name] = _read_table(path, options)
    logs = {}
    for name, table in tables.items():
        own = options
        if options.join:
            columns, exclude = (_own_keys(keys, table, tables) for keys in (options.columns, options.exclude))
            if options.columns and not columns:
                raise ValueError(f"{name}: has none of the columns that --columns names.")
            own = replace(options, columns=columns, exclude=exclude)
        with naming(name):
            table.notes.insert(0, f"read {counted(len(table.rows), 'row')}.")
            log = put_in_order(make_log(table, own), allow_repeats=options.resample is not None)
            if log.clock:
                log.notes.append(f"the rows are timed by {log.clock.name}.")
            logs[name] = log if options.resample is None else resample(log, options.resample)
    return logs


def _own_keys(keys: Sequence[Key], table: Table, tables: dict[str, Table]) -> list[Key]:
    """Among joined files, a column need only be in one. A key that is in none stays, to be reported."""
    keys = split_keys(keys, [column.name for each in tables.values() for column in each.columns])
    return [key for key in keys if table.find(key) or not any(each.find(key) for each in tables.values())]


def _require_complete_rows(log: Log) -> None:
    missing = np.isnan(log.values)
    if missing.any(axis=1).all():
        worst = log.names[int(np.argmax(missing.sum(axis=0)))]
        raise ValueError(
            f"no row has a value for every signal; '{worst}' is missing most often. Leave it out with "
            "--exclude, or pass --resample STEP if the signals are logged at different times."
        )


def _common_signals(logs: dict[str, Log]) -> list[str]:
    (first, reference), *others = logs.items()
    for name, log in others:
        if odd := sorted(set(log.names) ^ set(reference.names)):
            raise ValueError(
                f"{first} and {name} hold different signals: only one has {listing(odd)}. Pass --join to "
                "match them by time, or --columns to read the shared signals as separate records."
            )
    return reference.names


def _refuse_overlap(records: dict[str, list[pd.DataFrame]]) -> None:
    """Files that cover the same dates are far more often different signals than different experiments."""
    spans = []
    for name, frames in records.items():
        if isinstance(frames[0].index, pd.DatetimeIndex):
            times = [frame.index.tz_localize(None) for frame in frames]
            spans.append((min(time[0] for time in times), max(time[-1] for time in times), name))
    for (_, end, earlier), (start, later_end, later) in pairwise(sorted(spans)):
        if start < end:
            raise ValueError(
                f"The dates of {earlier} and {later} overlap, from {start} to {min(end, later_end)}. If they "
                "hold different signals, pass --join to match them by time; if they are separate "
                "experiments, pass --allow-overlap."
            )


def _common_step(grids: dict[str, Grid]) -> tuple[float | None, str | None]:
    known = [(name, grid.step, grid.unit) for name, grid in grids.items() if grid.step]
    if not known:
        return None, None
    first, step, unit = known[0]
    for name, other, other_unit in known[1:]:
        scale = SECONDS[other_unit] / SECONDS[unit] if unit in SECONDS and other_unit in SECONDS else 1
        clash = unit and other_unit and unit != other_unit and scale == 1
        if clash or not math.isclose(other * scale, step, rel_tol=0.01):
            raise ValueError(
                f"{first} steps by {_duration(step, unit)} and {name} by {_duration(other, other_unit)}. "
                "Records must share one sample time: pass --resample with the longer one."
            )
    return step, unit


def _summary(logs: list[Log], records: int, step: float | None, unit: str | None) -> str:
    rows = sum(len(log.rows) for log in logs)
    incomplete = sum(int(np.isnan(log.values).any(axis=1).sum()) for log in logs)
    text = f"Using {counted(len(logs[0].names), 'signal')} ({listing(logs[0].names)}): {counted(rows, 'row')}"
    text += f" in {counted(records, 'record')}"
    text += f", sample time {_duration(step, unit)}" if step else ", taken as evenly spaced"
    return text + (f"; missing values in {counted(incomplete, 'row')} are gaps." if incomplete else ".")


def _duration(step: float, unit: str | None) -> str:
    return f"{step:g} {unit}" if unit else f"{step:g}"
