"""Several files side by side: different signals, matched by time."""

from collections import Counter
from dataclasses import replace

import numpy as np

from generators.files.log import Log
from generators.files.table import counted, unique_names
from generators.files.time.grid import JITTER, SECONDS


def join_logs(logs: dict[str, Log], stems: list[str]) -> Log:
    """The rows whose time is in every log, on the first log's clock. `stems` name the signals that clash."""
    first = next(iter(logs.values()))
    places = _match_rows(logs) if all(log.time is None for log in logs.values()) else _match_times(logs)
    notes = []
    for (name, log), kept in zip(logs.items(), places, strict=True):
        if lost := len(log.rows) - len(kept):
            notes.append(f"left out {counted(lost, 'row')} of {name} whose time is not in every file.")
    how = "row, as no file has a time column" if first.time is None else "time"
    notes.append(f"matched {counted(len(places[0]), 'row')} by {how}.")
    values = np.hstack([log.values[kept] for log, kept in zip(logs.values(), places, strict=True)])
    # A record ends where it ends in any file.
    ends = sum(np.diff(log.record[kept]) != 0 for log, kept in zip(logs.values(), places, strict=True))
    names = _names(list(logs.values()), stems)
    record = np.r_[0, np.cumsum(np.asarray(ends) > 0)]
    return replace(first.take(places[0]), names=names, values=values, record=record, notes=notes)


def shared_time(log: Log, reference: Log) -> np.ndarray:
    """A log's times on another's clock."""
    assert (
        log.time is not None and log.clock and log.clock.stamps and reference.clock and reference.clock.stamps
    )
    scale = 1.0
    if log.clock.unit in SECONDS and reference.clock.unit in SECONDS:
        scale = SECONDS[log.clock.unit] / SECONDS[reference.clock.unit]
    return log.time * scale + ((log.clock.stamps.origin or 0) - (reference.clock.stamps.origin or 0))


def _match_rows(logs: dict[str, Log]) -> list[np.ndarray]:
    if len({len(log.rows) for log in logs.values()}) > 1:
        sizes = ", ".join(f"{name} has {len(log.rows):,}" for name, log in logs.items())
        raise ValueError(f"--join needs a time column (--time), or the same number of rows: {sizes}.")
    return [np.arange(len(log.rows)) for log in logs.values()]


def _match_times(logs: dict[str, Log]) -> list[np.ndarray]:
    _require_one_kind_of_time(logs)
    first = next(iter(logs.values()))
    times = [shared_time(log, first) for log in logs.values()]
    if all(np.array_equal(time, times[0]) for time in times):
        return [np.arange(len(time)) for time in times]
    steps = [float(np.median(np.abs(np.diff(time)))) if len(time) > 1 else np.inf for time in times]
    if max(steps) > 1.2 * min(steps):
        rates = ", ".join(f"{name} {step:.4g}" for name, step in zip(logs, steps, strict=True))
        raise ValueError(f"The files' time steps differ: {rates}. Pass --resample {max(steps):.4g}.")
    matches = np.array([_nearest(times[0], time, JITTER * steps[0]) for time in times])
    matches = matches[:, (matches >= 0).all(axis=0)]
    if matches.shape[1] < 2:
        raise ValueError(
            "--join found no times that are in every file. If the files follow each other, drop --join; if "
            "their stamps are offset, pass --resample STEP; if time restarts, join one record at a time."
        )
    return list(matches)


def _require_one_kind_of_time(logs: dict[str, Log]) -> None:
    kinds = {name: _kind_of_time(log) for name, log in logs.items()}
    if len(set(kinds.values())) > 1:
        found = ", ".join(f"{name} has {kind}" for name, kind in kinds.items())
        raise ValueError(f"--join cannot match the files' times: {found}. See --time and --time-zone.")


def _kind_of_time(log: Log) -> str:
    if not (log.clock and log.clock.stamps):
        return "no time column"
    if log.clock.stamps.origin is None:
        return "times without dates"
    return "dates with a time zone" if log.clock.stamps.utc else "local dates"


def _nearest(wanted: np.ndarray, times: np.ndarray, tolerance: float) -> np.ndarray:
    """For each wanted time, the place of the one time within the tolerance; -1 if none or several are."""
    order = np.argsort(times, kind="stable")
    low, high = (np.searchsorted(times[order], wanted + shift) for shift in (-tolerance, tolerance))
    return np.where(high - low == 1, order[np.minimum(low, len(order) - 1)], -1)


def _names(logs: list[Log], stems: list[str]) -> list[str]:
    uses = Counter(name for log in logs for name in log.names)
    return unique_names(
        [
            name if uses[name] == 1 else stem if len(log.names) == 1 else f"{stem}.{name}"
            for log, stem in zip(logs, stems, strict=True)
            for name in log.names
        ]
    )
