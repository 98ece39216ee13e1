"""Several files side by side: different signals, matched by time."""

from collections import Counter
from dataclasses import replace
from os.path import splitext

import numpy as np

from estimators.data.tables.log import Log
from estimators.data.tables.table import counted, unique_names
from estimators.data.tables.time.grid import JITTER, SECONDS


def join_logs(logs: dict[str, Log]) -> Log:
    """The rows whose time is in every log, on the first log's clock. Names that clash take their file's."""
    parts = {name: log.take(kept) for (name, log), kept in zip(logs.items(), _match(logs), strict=True)}
    first, uses = next(iter(parts.values())), Counter(name for log in logs.values() for name in log.names)
    names, notes = [], []
    for file, part in parts.items():
        stem = splitext(file)[0]  # noqa: PTH122
        names += [n if uses[n] == 1 else stem if len(part.names) == 1 else f"{stem}.{n}" for n in part.names]
        if lost := len(logs[file].rows) - len(part.rows):
            notes.append(f"left out {counted(lost, 'row')} of {file} whose time is not in every file.")
    notes.append(f"matched {counted(len(first.rows), 'row')} by {'time' if first.clock else 'their places'}.")
    ends = np.any(
        [np.diff(part.record) for part in parts.values()], axis=0
    )  # where a record ends in any file
    values = np.hstack([part.values for part in parts.values()])
    return replace(
        first, names=unique_names(names), values=values, record=np.r_[0, ends.cumsum()], notes=notes
    )


def _match(logs: dict[str, Log]) -> list[np.ndarray]:
    kinds = {name: _kind_of_time(log) for name, log in logs.items()}
    if len(set(kinds.values())) > 1:
        found = ", ".join(f"{name} has {kind}" for name, kind in kinds.items())
        raise ValueError(f"--join cannot match the files' times: {found}. See --time and --time-zone.")
    units = [SECONDS.get(log.stamps.unit or "") for log in logs.values()]
    times = [
        log.time * (u / units[0] if u and units[0] else 1)
        for log, u in zip(logs.values(), units, strict=True)
    ]
    if all(np.array_equal(time, times[0]) for time in times):
        return [np.arange(len(time)) for time in times]
    steps = [float(np.median(np.abs(np.diff(time)))) if len(time) > 1 else np.inf for time in times]
    if max(steps) > 1.2 * min(steps):
        rates = ", ".join(f"{name} {step:.4g}" for name, step in zip(logs, steps, strict=True))
        raise ValueError(
            f"The files' time steps differ: {rates}. Pass --hold or --resample {max(steps):.6g}."
        )
    matches = np.array([_nearest(times[0], time, JITTER * steps[0]) for time in times])
    if (shared := (matches >= 0).all(axis=0)).sum() < 2:
        raise ValueError(
            "--join found no times that are in every file. If the files follow each other, drop --join; if "
            "their stamps are offset, pass --hold STEP; if time restarts, join one record at a time."
        )
    return list(matches[:, shared])


def _kind_of_time(log: Log) -> str:
    if not log.stamps.dated:
        return "times without dates" if log.clock else f"no time column, and {counted(len(log.rows), 'row')}"
    return "dates with a time zone" if log.stamps.utc else "local dates"


def _nearest(wanted: np.ndarray, times: np.ndarray, tolerance: float) -> np.ndarray:
    """For each wanted time, the place of the one time within the tolerance; -1 if none or several are."""
    order = np.argsort(times, kind="stable")
    low, high = (np.searchsorted(times[order], wanted + shift) for shift in (-tolerance, tolerance))
    return np.where(high - low == 1, order[np.minimum(low, len(order) - 1)], -1)
