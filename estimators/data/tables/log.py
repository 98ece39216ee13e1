"""From a table to a log: which columns are signals, which tell the time, and which labels the records."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from .cells import to_number
from .labels import SHORTEST_RECORD, find_label, label_codes
from .options import TableOptions
from .table import Caution, Column, Table, counted, listing, quoted
from .time.clock import read_clock
from .time.dates import LONGEST_VALUE, Stamps
from .time.kinds import TIME_NAME, Clock, Kind, find_clocks

SENTINELS = (-999, -999.25, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -32768, 9999, 99999)
MOST_STATUS_WORDS = 20


@dataclass
class Log:
    """Rows of signals."""

    names: list[str]
    values: np.ndarray
    rows: np.ndarray
    """Each row's number in the file or frame."""
    record: np.ndarray
    """Each row's record."""
    stamps: Stamps
    clock: Clock | None
    """Without one, the stamps count the rows."""
    sample_time: float | None = None
    was_long: bool = False
    notes: list[str] = field(default_factory=list)
    counters: tuple[str, ...] = ()
    """The columns that were taken for time or for row counters."""

    @property
    def time(self) -> np.ndarray:
        return self.stamps.values

    @property
    def is_timed(self) -> bool:
        return self.clock is not None and self.clock.kind < Kind.COUNTER

    @property
    def steps(self) -> np.ndarray:
        """From each row to the next; NaN between records."""
        return np.where(np.diff(self.record) == 0, np.diff(self.time), np.nan)

    def take(self, places: np.ndarray | slice, time: np.ndarray | None = None) -> Log:
        stamps = self.stamps._replace(values=self.time[places] if time is None else time)
        return replace(
            self,
            values=self.values[places],
            rows=self.rows[places],
            record=self.record[places],
            stamps=stamps,
        )


def make_log(table: Table, options: TableOptions) -> Log:
    asked = table.select(options.columns, "--columns")
    roles = dict.fromkeys(table.select(options.exclude, "--exclude"), "excluded")
    label = table.select_one(options.record_column, "--record-column")
    # Choosing a column overrides a guess that it is time; excluding it does not stop its use as time.
    clocks = find_clocks(table, [column for column in table.columns if column is not label])
    clocks = [clock for clock in clocks if clock.kind <= Kind.NAMED or clock.columns[0] not in asked]
    clock, stamps = _choose_clock(table, clocks, options)
    time = clock.columns if clock else []
    label = label or find_label([c for c in table.columns if c not in roles and c not in asked + time], time)
    roles |= {column: "time or a row counter" for each in [*clocks, clock] if each for column in each.columns}
    roles |= {label: "labels of records"} if label else {}
    signals = _signals(
        table, asked, roles, doubtful=any(c is not clock or c.kind > Kind.NAMED for c in clocks)
    )
    values = np.empty((len(signals), len(table.rows)))
    for row, column in zip(values, signals, strict=True):
        row[:] = column.numbers
        column.numbers = row  # frees the parsed copy
        _mark_gaps(table, column, options)
    record = _records(table, label, options.record_length, timed=clock is not None)
    names, notes = [column.name for column in signals], table.notes + [stamps.note] * bool(stamps.note)
    log = Log(names, values.T, table.rows, record, stamps, clock, table.sample_time, table.was_long, notes)
    return replace(log, counters=tuple(column.name for each in clocks for column in each.columns))


def read_like[Chosen: TableOptions](longest: Log, table: Table, options: Chosen) -> Chosen:
    """A few rows cannot tell a counter from a signal, so the longest of several tables decides for all.

    Marks the table's signals, and returns the options that leave out its counters.
    """
    counters = []
    for place, column in enumerate(table.columns, 1):
        if not column.role and column.name in longest.names:
            column.role = "signal"
        elif not column.role and column.name in longest.counters:
            counters.append(place)
    return replace(options, exclude=[*options.exclude, *counters])


def _choose_clock(table: Table, clocks: list[Clock], options: TableOptions) -> tuple[Clock | None, Stamps]:
    counts = Stamps(np.arange(len(table.rows), dtype=float), None)
    if options.time is not None and str(options.time).lower() == "none":
        return None, counts
    if column := table.select_one(options.time, "--time"):
        clock = next((clock for clock in clocks if column in clock.columns), Clock([column], Kind.NAMED))
        return clock, read_clock(table, clock, options)
    for clock in clocks:
        # The same date in every row is a label, and says nothing of the sampling.
        if np.ptp((stamps := read_clock(table, clock, options)).values) or len(table.rows) == 1:
            return clock, stamps
    for column in table.columns:
        if column.is_text and TIME_NAME.fullmatch(column.header.lower()):
            cell = f"{quoted(column.words.iloc[0])} in '{column.name}' does not time the rows"
            table.notes.append(
                Caution(f"{cell}, so order and gaps were not checked. Write 2024-01-31 12:00:00.")
            )
    return None, counts


def _signals(table: Table, asked: list[Column], roles: dict[Column, str], doubtful: bool) -> list[Column]:
    left_out: dict[str, list[str]] = {}
    for column in table.columns:
        if column.role == "index":
            roles[column] = ""
        elif not (column.count or len(column.words) or column.role):
            if column in asked:
                raise ValueError(f"the column '{column.name}' (--columns) is empty.")
            roles[column] = "empty" if column.header else ""
        elif asked and column not in asked:
            roles.setdefault(column, "not chosen")
        elif not (asked or column.role) and 10 * column.count < len(column.words):
            roles.setdefault(column, "text")
        if roles.get(column):
            left_out.setdefault(roles[column], []).append(column.name)
    reasons = "; ".join(f"{listing(names)} ({role})" for role, names in left_out.items())
    if not (signals := [column for column in asked or table.columns if column not in roles]):
        raise ValueError(f"has no signals. Its columns: {reasons}.")
    if reasons:
        table.notes.append((Caution if doubtful or "text" in left_out else str)(f"not signals: {reasons}."))
    return signals


def _mark_gaps(table: Table, column: Column, options: TableOptions) -> None:
    """Status words, declared values and markers far from all other values become NaN, in place."""
    numbers, name = column.numbers, column.name
    if len(column.words):
        _refuse_unreadable(table, column)
        words = listing([quoted(word) for word in column.words.unique()], 5)
        where = f"{counted(len(column.words), 'cell')} from {table.cell(column.words.index[0], column)}"
        table.notes.append(Caution(f"took {words} for missing values: {where}."))
    for value in options.missing:
        numbers[numbers == to_number(str(value), ".")] = np.nan
    if not np.fmax.reduce(np.abs(numbers)) < 999:
        if np.isinf(numbers).any():
            cell = table.cell(int(np.argmax(np.isinf(numbers))), column)
            raise ValueError(f"{cell} is infinite. Correct it, or leave the cell empty to make it a gap.")
        if (marked := np.isin(numbers, SENTINELS)).any() and len(
            rest := numbers[~marked & ~np.isnan(numbers)]
        ):
            marked &= (np.ptp(rest) > 0) & (np.abs(numbers - np.median(rest)) > 5 * np.ptp(rest))
        if marked.any() and len(rest):
            cells = f"{numbers[marked][0]:g} in {counted(marked.sum(), 'cell')} of '{name}'"
            table.notes.append(Caution(f"took {cells} for a missing value, as it lies far from all others."))
            numbers[marked] = np.nan
    if 2 * (gaps := np.isnan(numbers).sum()) > len(numbers):
        table.notes.append(
            f"'{name}' is missing in {counted(gaps, 'row')}. If it was logged on change, pass --hold."
        )


def _refuse_unreadable(table: Table, column: Column) -> None:
    """A few words among numbers tell an instrument's status. What begins like a number is a damaged one."""
    words = column.words.drop_duplicates()
    if not column.is_text and len(words) <= MOST_STATUS_WORDS and (table.has_header or words.index[0]):
        words = words[
            [len(word) > LONGEST_VALUE or bool(re.match(r"[-+(.,$€£\s]*\d", word)) for word in words]
        ]
    for place, word in words.items():
        fix = "Correct it, make it a gap with --missing, or leave the column out with --exclude."
        if any(to_number(str(word), mark) is not None for mark in ".,"):
            fix = "Its decimal mark is not that of the rows above: correct it, or pass --decimal."
        elif place < 5 and not table.has_header:
            fix = f"Correct it, or if this row holds the names, pass --header-row {table.rows[place]}."
        raise ValueError(f"{table.cell(place, column)}: {quoted(word)} is not a number. {fix}")


def _records(table: Table, label: Column | None, length: int | None, timed: bool) -> np.ndarray:
    """Each row's record, as far as anything but time shows it."""
    count = len(table.rows)
    if length and count % length:
        raise ValueError(f"has {count:,} rows, not a multiple of --record-length {length}.")
    if length or label or timed or table.was_long:
        return label_codes(label) if label and not length else np.arange(count) // (length or count)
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
