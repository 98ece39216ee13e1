"""Which columns tell the time or count the rows, and what they say."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from generators.files.options import Options
from generators.files.table import Column, Table, quoted
from generators.files.time.dates import (
    DAY,
    Stamps,
    UnreadableStamp,
    from_datetimes,
    is_stamp,
    localize,
    parse_stamps,
)
from generators.files.time.kinds import Kind, name_and_unit, numeric_kind

PACKED_DATES = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
CALENDAR = ("year", "month", "day", "hour", "minute", "second")


@dataclass
class Clock:
    columns: list[Column]
    kind: Kind
    stamps: Stamps | None = None
    """None until `read_clock`; then NaN for the rows without one."""
    unit: str | None = None

    @property
    def name(self) -> str:
        return " + ".join(f"'{column.name}'" for column in self.columns)


def find_clocks(table: Table, candidates: list[Column]) -> list[Clock]:
    """Every column, or group of columns, that is time or a row counter; the most trusted first."""
    clocks = _date_clocks(table, candidates) + _calendar_clocks(candidates)
    used = {column for clock in clocks for column in clock.columns}
    filled = [column for column in table.columns if column.number_count or len(column.words)]
    for column in candidates:
        if column not in used and column.number_count > len(column.words):
            kind = numeric_kind(column, first=column is filled[0], has_header=table.has_header)
            if kind is not None and (len(filled) > 1 or kind is Kind.NAMED):
                clocks.append(Clock([column], kind))
    return sorted(clocks, key=lambda clock: (clock.kind is Kind.COUNTER, _stalls(clock), clock.kind))


def read_clock(table: Table, clock: Clock, options: Options) -> Clock:
    """The clock with its stamps."""
    column = clock.columns[0]
    unit = None
    if len(column.words) > column.number_count:
        cells = column.words
        for other in clock.columns[1:]:
            hours = pd.Series(other.numbers).dropna().map("{:.0f}:00".format).astype(object)
            cells = (cells.str.removesuffix(" 00:00:00") + " " + pd.concat([other.words, hours])).dropna()
    else:
        cells = pd.Series(column.numbers).drop(column.words.index).dropna()
    if column.number_count and len(column.words):
        stray = column.words.index[0] if cells.dtype == float else int(np.argmax(~np.isnan(column.numbers)))
        raise ValueError(f"{table.cell(stray, column)}: {quoted(str(column.cells()[stray]))} is not a time.")
    if cells.empty:
        raise ValueError(f"the time column {clock.name} is empty. Pass --time none.")
    try:
        if cells.dtype != float:
            stamps = parse_stamps(cells.tolist(), options.date_order)
        elif len(clock.columns) > 1:
            stamps = _from_calendar(clock.columns, cells.index)
        else:
            stamps, unit = _from_numbers(cells.to_numpy(), column.header)
        if options.time_zone:
            stamps = localize(stamps, options.time_zone)
    except UnreadableStamp as error:
        place, cell = cells.index[error.place], quoted(str(cells.iloc[error.place]))
        raise ValueError(f"{table.cell(place, column)}: {cell} {error}.") from error
    seconds = np.full(len(table.rows), np.nan)
    seconds[cells.index] = stamps.seconds
    in_seconds = stamps.origin is not None or cells.dtype != float
    return replace(clock, stamps=replace(stamps, seconds=seconds), unit="s" if in_seconds else unit)


def _date_clocks(table: Table, candidates: list[Column]) -> list[Clock]:
    """Columns of dates or times. A date is put together with a time of day, and that with its AM or PM."""
    dates, times, clocks = [], [], []
    for column in candidates:
        sample = column.words.iloc[:: 1 + len(column.words) // 20]
        if len(column.words) > column.number_count and 2 * sum(map(is_stamp, sample)) > len(sample):
            if sample.str.match(r"\d+:").all():
                halves = [c for c in table.columns if len(c.words) and c.words.iloc[0] in ("AM", "PM")]
                times.append([column, *halves[:1]])
            elif sample.str.removesuffix(" 00:00:00").str.contains(":").any():
                clocks.append(Clock([column], Kind.DATES))
            else:
                dates.append([column])
    if dates and _stalls(Clock(dates[0], Kind.DATES)):
        times += [[c] for c in candidates if c.header.lower() in ("hour", "hr", "stunde") and c.number_count]
    if dates and times:
        clocks.append(Clock(dates.pop(0) + times.pop(0), Kind.DATES))
    return clocks + [Clock(columns, Kind.DATES) for columns in dates + times]


def _calendar_clocks(candidates: list[Column]) -> list[Clock]:
    """Year, month and so on, each in a column of its own."""
    named = {column.header.lower(): column for column in candidates if not len(column.words)}
    parts = []
    for part in CALENDAR:
        if part not in named:
            break
        parts.append(named[part])
    return [Clock(parts, Kind.DATES)] if len(parts) > 1 else []


def _from_calendar(columns: list[Column], places: pd.Index) -> Stamps:
    parts = {"day": 1} | {
        part: column.numbers[places] for part, column in zip(CALENDAR, columns, strict=False)
    }
    times = pd.DatetimeIndex(pd.to_datetime(pd.DataFrame(parts), errors="coerce"))
    if times.hasnans:
        raise UnreadableStamp(int(np.argmax(times.isna())), "and the cells beside it make no date")
    return from_datetimes(times)


def _from_numbers(numbers: np.ndarray, header: str) -> tuple[Stamps, str | None]:
    """Plain numbers, or the dates that they encode: 20240131, spreadsheet days, Unix time."""
    if np.isinf(numbers).any():
        raise UnreadableStamp(int(np.argmax(np.isinf(numbers))), "is not a time")
    name, unit = name_and_unit(header)
    low, high = numbers.min(), numbers.max()
    whole = not (numbers % 1).any()
    spelling = PACKED_DATES.get(len(digits := f"{low:.0f}"))
    if unit in (None, "day", "month") and whole and spelling and digits[:2] in ("18", "19", "20"):
        times = pd.to_datetime(numbers.astype(np.int64).astype(str), format=spelling, errors="coerce")
        if not times.hasnans:
            return from_datetimes(times), None
    named_date = re.search("date|datum" if whole else "date|datum|stamp", name)
    if unit is None and named_date and 10_000 < low <= high < 80_000:
        return Stamps(np.round((numbers - low // 1) * DAY, 3), (low // 1 - 25569) * DAY), None
    for epoch_unit, per_second in (("s", 1), ("ms", 1e3), ("us", 1e6), ("ns", 1e9)):
        if unit in (None, epoch_unit) and 9e8 < low / per_second <= high / per_second < 4e9:
            origin = low / per_second // DAY * DAY
            return Stamps((numbers - origin * per_second) / per_second, origin, utc=True), None
    return Stamps(numbers), unit


def _stalls(clock: Clock) -> bool:
    """Whether it mostly stands still, like the day of an hourly log."""
    heads = [(c.words.to_numpy() if len(c.words) else c.numbers)[:200] for c in clock.columns]
    return all(2 * np.count_nonzero(cells[1:] == cells[:-1]) >= len(cells) - 1 for cells in heads)
