"""From a table to a log: which columns are signals, which tells the time, and which labels the records."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from generators.files.cells import to_number
from generators.files.options import Key, Options
from generators.files.table import Column, Table, counted, listing, quoted
from generators.files.time.clock import Clock, find_clocks, read_clock
from generators.files.time.kinds import TIME_NAME, Kind

RECORD_NAME = re.compile(
    r"(?i)(run|record|experiment|exp|batch|trial|test|subject|episode|series|replicate|rep|segment"
    r"|trajectory|session|simulation)[ _.-]?(id|no|nr|number|#)?|id"
)
SENTINELS = (-999, -999.25, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -32768, 9999, 99999)
SHORTEST_RECORD = 5


@dataclass
class Log:
    """Rows of signals."""

    names: list[str]
    values: np.ndarray
    rows: np.ndarray
    """Each row's number in the file."""
    record: np.ndarray
    """Each row's record."""
    time: np.ndarray | None = None
    clock: Clock | None = None
    sample_time: float | None = None
    notes: list[str] = field(default_factory=list)

    def take(self, places: np.ndarray) -> "Log":
        time = None if self.time is None else self.time[places]
        return replace(
            self, values=self.values[places], rows=self.rows[places], record=self.record[places], time=time
        )


def make_log(table: Table, options: Options) -> Log:
    asked = table.select(options.columns, "--columns")
    excluded = table.select(options.exclude, "--exclude")
    _point_out_transpose(table, options)
    label = _one_column(table, options.record_column, "--record-column")
    clocks = find_clocks(table, [column for column in table.columns if column is not label])
    # Choosing a column overrides a guess that it is time; excluding it does not stop its use as time.
    clocks = [c for c in clocks if c.kind <= Kind.NAMED or c.columns[0] not in asked]
    clock = _choose_clock(table, clocks, options)
    roles = dict.fromkeys(excluded, "excluded")
    roles |= {column: "time or a row counter" for each in [*clocks, clock] if each for column in each.columns}
    label = label or _find_label([c for c in table.columns if c not in roles and c not in asked], clock)
    if label:
        roles[label] = "labels of records"
    signals = _signals(table, asked, roles)
    values = np.empty((len(signals), len(table.rows)))
    for place, column in enumerate(signals):
        values[place] = _numbers(table, column, options)
        column.numbers = values[place]  # frees the parsed copy
    time = clock.stamps.seconds if clock and clock.stamps else None
    record = _records(table, label, options, timed=time is not None)
    if clock and clock.stamps and clock.stamps.note:
        table.notes.append(clock.stamps.note)
    names = [column.name for column in signals]
    return Log(names, values.T, table.rows, record, time, clock, table.sample_time, table.notes)


def _one_column(table: Table, key: Key | None, flag: str) -> Column | None:
    found = table.select([] if key is None else [key], flag)
    if len(found) > 1:
        raise ValueError(f"{flag} takes one column, not '{key}'.")
    return found[0] if found else None


def _point_out_transpose(table: Table, options: Options) -> None:
    rows, columns = len(table.rows), len(table.columns)
    if columns > max(rows, 10) and not options.columns:
        shape = f"has {counted(rows, 'row')} of {columns:,} columns."
        if not table.has_header:
            fix = "Drop --transpose" if options.transpose else "If each row is a signal, pass --transpose"
            raise ValueError(f"{shape} {fix}; to read it this way, pass --columns 1-{columns}.")
        table.notes.append(f"{shape} If each row is a signal, pass --transpose.")


def _choose_clock(table: Table, clocks: list[Clock], options: Options) -> Clock | None:
    if options.ignores_time:
        return None
    if column := _one_column(table, options.time, "--time"):
        clocks = [clock for clock in clocks if column in clock.columns] or [Clock([column], Kind.NAMED)]
    if not clocks:
        for column in table.columns:
            if TIME_NAME.fullmatch(column.header.lower()) and len(column.words):
                table.notes.append(
                    f"{quoted(column.words.iloc[0])} in '{column.name}' does not time the rows, so order "
                    "and gaps were not checked. Times are best saved like 2024-01-31 12:00:00."
                )
        return None
    clock = read_clock(table, clocks[0], options)
    # The same date in every row is a label, and says nothing of the sampling.
    if options.time is None and clock.stamps and np.ptp(clock.stamps.seconds) == 0:
        return _choose_clock(table, clocks[1:], options)
    return clock


def _find_label(columns: list[Column], clock: Clock | None) -> Column | None:
    """A column named like a run, whose labels come in blocks or tell apart rows with the same time."""
    for column in columns:
        if RECORD_NAME.fullmatch(column.header):
            codes = _label_codes(column)
            count = codes.max() + 1
            if not count or len(codes) < SHORTEST_RECORD * count:
                continue
            if np.count_nonzero(np.diff(codes)) == count - 1:
                return column
            if clock and clock.stamps:
                pairs = pd.DataFrame({"time": clock.stamps.seconds, "label": codes}).dropna()
                if pairs["time"].duplicated().mean() > 0.3 and not pairs.duplicated().any():
                    return column
    return None


def _label_codes(column: Column) -> np.ndarray:
    """A label written only in its record's first row holds for the rows below."""
    codes = pd.Series(pd.factorize(column.cells())[0])
    return codes.where(codes >= 0).ffill().fillna(-1).to_numpy(dtype=int)


def _signals(table: Table, asked: list[Column], roles: dict[Column, str]) -> list[Column]:
    for column in table.columns:
        numbers, words = column.number_count, len(column.words)
        if not numbers and not words:
            if column in asked:
                raise ValueError(f"the column '{column.name}' (--columns) is empty.")
            roles[column] = "empty" if column.header else ""
        elif asked and column not in asked:
            roles.setdefault(column, "not chosen")
        elif not asked and 10 * numbers < words:
            roles.setdefault(column, "text")
    left_out = defaultdict(list)
    for column in table.columns:
        if roles.get(column):
            left_out[roles[column]].append(column.name)
    reasons = "; ".join(f"{listing(names)} ({role})" for role, names in left_out.items())
    signals = [column for column in asked or table.columns if column not in roles]
    if not signals:
        raise ValueError(f"has no signals. Its columns: {reasons}.")
    if reasons:
        table.notes.append(f"not signals: {reasons}.")
    return signals


def _numbers(table: Table, column: Column, options: Options) -> np.ndarray:
    numbers = column.numbers
    if len(column.words):
        raise ValueError(_unreadable(table, column))
    stated = [to_number(str(value), ".") for value in options.missing]
    numbers = np.where(np.isin(numbers, [value for value in stated if value is not None]), np.nan, numbers)
    if np.isinf(numbers).any():
        raise ValueError(
            f"{table.cell(int(np.argmax(np.isinf(numbers))), column)} is infinite. "
            "Correct it, or leave the cell empty to make it a gap."
        )
    if (marked := np.isin(numbers, SENTINELS)).any() and len(rest := numbers[~marked & ~np.isnan(numbers)]):
        spread = np.ptp(rest)
        marked &= (spread > 0) & (np.abs(numbers - np.median(rest)) > 5 * spread)
        if marked.any():
            cells = f"{numbers[marked][0]:g} in {counted(int(marked.sum()), 'cell')} of '{column.name}'"
            table.notes.append(f"took {cells} for a missing value, as it lies far from all others.")
            numbers[marked] = np.nan
    if 2 * (gaps := int(np.isnan(numbers).sum())) > len(numbers):
        table.notes.append(f"'{column.name}' is missing in {counted(gaps, 'row')}; --exclude leaves it out.")
    return numbers


def _unreadable(table: Table, column: Column) -> str:
    place, word = column.words.index[0], column.words.iloc[0]
    others = f" (nor are {len(column.words) - 1:,} more in this column)" if len(column.words) > 1 else ""
    if any(to_number(word, mark) is not None for mark in ".,"):
        fix = "Its decimal mark is not that of the rows above: correct it, or pass --decimal."
    elif place < 5 and not table.has_header:
        fix = f"Correct it, or if this row holds the names, pass --header-row {table.rows[place]}."
    else:
        fix = "Correct it, make it a gap with --missing, or leave the column out with --exclude."
    return f"{table.cell(place, column)}: {quoted(word)} is not a number{others}. {fix}"


def _records(table: Table, label: Column | None, options: Options, timed: bool) -> np.ndarray:
    """Each row's record, as far as anything but time shows it."""
    count = len(table.rows)
    if options.record_length:
        if count % options.record_length:
            raise ValueError(
                f"has {count:,} rows, not a multiple of --record-length {options.record_length}."
            )
        return np.arange(count) // options.record_length
    if label:
        return _label_codes(label)
    if timed:
        return np.zeros(count, dtype=int)
    starts = np.searchsorted(table.rows, table.breaks)
    after_blank = np.flatnonzero(np.diff(table.rows) > 1) + 1
    lengths = np.diff(np.r_[0, after_blank, count])
    # A stray empty line means nothing; several, or one in the very middle, separate records.
    deliberate = np.median(lengths) >= 2 * SHORTEST_RECORD and (len(lengths) > 2 or not np.ptp(lengths))
    missing_value = len(table.columns) == 1 and np.median(lengths) > 1
    if len(after_blank) and (deliberate or missing_value):
        starts = np.union1d(starts, after_blank)
        table.notes.append("empty rows separate records.")
    elif stray := len(np.setdiff1d(after_blank, starts)):
        table.notes.append(f"ignored empty rows in {counted(stray, 'place')}.")
    return np.searchsorted(starts, np.arange(count), side="right")
