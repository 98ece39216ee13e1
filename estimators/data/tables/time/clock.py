"""What the columns of a clock say: a time for each row."""

import re

import numpy as np
import pandas as pd

from ..options import TableOptions
from ..table import Column, Table, quoted
from .dates import DAY, Stamps, UnreadableStamp, from_datetimes, localize, parse_stamps, uneven_steps, unwrap
from .kinds import CALENDARS, DOTTED, DOTTED_NAME, Clock, name_and_unit

PACKED_DATES = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
LOGGER_STEPS = np.array([0.1, 0.2, 0.25, 0.5, 1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600])
"""In seconds. Numbers that step by one of these as a share of a day are a spreadsheet's dates."""


def read_clock(table: Table, clock: Clock, options: TableOptions) -> Stamps:
    """NaN for the rows without a time."""
    column, *others = clock.columns
    cells = column.cells().dropna()
    if cells.empty:
        raise ValueError(f"the time column {clock.name} is empty. Pass --time none.")
    try:
        if column.count and len(column.words):
            raise UnreadableStamp(cells.index.isin(column.words.index) != column.is_text, "is not a time")
        if others and column.header.lower() == "year":
            stamps = _from_calendar([part.cells()[cells.index] for part in clock.columns], others[0].header)
        elif others:
            days = (
                cells.map("{:.0f}".format)
                if column.count
                else cells.astype(str).str.removesuffix(" 00:00:00")
            )
            cells = days.str.cat([_time_of_day(other) for other in others], sep=" ").dropna()
            stamps = parse_stamps(cells.tolist(), options.date_order)
        else:
            stamps = _from_column(cells, column.header, options.date_order)
        stamps = localize(stamps, options.time_zone) if options.time_zone else stamps
    except UnreadableStamp as error:
        place, cell = cells.index[error.place], quoted(cells.iloc[error.place])
        raise ValueError(f"{table.cell(place, column)}: {cell} {error}.") from None
    values = np.full(len(table.rows), np.nan)
    values[cells.index] = stamps.values
    return stamps._replace(values=values)


def _from_column(cells: pd.Series, header: str, order: str | None) -> Stamps:
    if cells.dtype.kind == "f":
        return _from_numbers(cells.to_numpy(), header)
    if cells.dtype.kind == "m":
        return Stamps(cells.dt.total_seconds().to_numpy())
    if cells.dtype == object and DOTTED_NAME.search(header) and DOTTED.fullmatch(cells.iloc[0]):
        cells = cells.str.replace(".", ":")
    if cells.dtype == object:
        return parse_stamps(cells.tolist(), order)
    return from_datetimes(pd.DatetimeIndex(cells if cells.dtype.kind == "M" else cells.dt.start_time))


def _time_of_day(column: Column) -> pd.Series:
    """The text that follows a date, from text, hours, HH.MM, HHMM or HHMMSS."""
    numbers = pd.Series(column.numbers).dropna()
    if column.is_text:
        return column.words.astype(str).str.removeprefix("0 days ")
    if numbers.max() > 24:
        width = 4 if numbers.max() <= 2400 else 6
        return numbers.map(lambda number: ":".join(re.findall("..", f"{number:0{width}.0f}")))
    dotted = column.header.lower() == "time" and (numbers % 1 < 0.595).all()
    minutes = (numbers // 1 * 60 + numbers % 1 * (100 if dotted else 60)).round().astype(int)
    return minutes.map(lambda minute: f"{minute // 60}:{minute % 60:02}")


def _from_calendar(parts: list[pd.Series], second_name: str) -> Stamps:
    if parts[1].dtype == object:  # Q1, or Jan
        days = parts[2] if len(parts) > 2 else pd.Series(1, parts[0].index)
        cells = [f"{y:.0f} {m} {d:.0f}" for y, m, d in zip(parts[0], parts[1], days, strict=True)]
        return parse_stamps([re.sub(r"(?i)(q\d) 1$", r"\1", cell) for cell in cells], None)
    fields = {"day": 1} | dict(zip(CALENDARS[0], parts, strict=False))
    fields["month"] = parts[1] if second_name.lower() == "month" else 3 * parts[1] - 2
    times = pd.DatetimeIndex(pd.to_datetime(pd.DataFrame(fields), errors="coerce"))
    if times.hasnans:
        raise UnreadableStamp(times.isna(), "and the cells beside it make no date")
    return from_datetimes(times)


def _from_numbers(numbers: np.ndarray, header: str) -> Stamps:
    """Plain numbers, or the times that they encode: 20240131, spreadsheet days, Unix time, HHMMSS."""
    if np.isinf(numbers).any():
        raise UnreadableStamp(np.isinf(numbers), "is not a time")
    (name, unit), low, high = name_and_unit(header), numbers.min(), numbers.max()
    whole, spelling = not (numbers % 1).any(), PACKED_DATES.get(len(digits := f"{low:.0f}"))
    for epoch_unit, per_second in (("s", 1), ("ms", 1e3), ("us", 1e6), ("ns", 1e9)):
        if unit in (None, epoch_unit) and 9e8 < low / per_second <= high / per_second < 4e9:
            plain = Stamps(numbers / per_second, dated=True, utc=True)
            break
    else:
        plain = Stamps(numbers, unit)
    if unit in (None, "day", "month") and whole and spelling and digits[:2] in ("18", "19", "20"):
        times = pd.to_datetime(numbers.astype(np.int64).astype(str), format=spelling, errors="coerce")
        if not times.hasnans:
            return from_datetimes(times)
    if unit is None and 10_000 < low < high < 80_000:
        steps = np.diff(np.unique(numbers))
        step = steps[steps < 1.5 * np.median(steps)].mean() * DAY
        named = re.search("date|datum" if whole else "date|datum|stamp", name)
        if named or (low > 30_000 and np.isclose(step, LOGGER_STEPS, rtol=0.005).any()):
            return Stamps(np.round((numbers - 25569) * DAY, 3), dated=True)
    if unit is None and whole and 0 <= low < high < 240_000 and (numbers % 100 < 60).all():
        seconds = (numbers // 10_000 * 3600 + numbers // 100 % 100 * 60 + numbers % 100) * (1, 60)[
            int(high < 2400)
        ]
        if uneven_steps(unwrap(seconds, DAY))[0] < uneven_steps(numbers)[0] and re.search(
            "time|zeit|hh", name
        ):
            return Stamps(unwrap(seconds, DAY), note=f"read '{header}' as a time of day, without its colons.")
    return plain
