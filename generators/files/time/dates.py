"""Dates and times of day, as seconds."""

import datetime
import re
import sys
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from generators.files.options import DATE_ORDERS

DAY = 86400.0
MONTH_NAMES = "jan feb mar|mär|mrz apr may|mai jun jul aug sep oct|okt nov dec|dez"
MONTHS = {name: month for month, names in enumerate(MONTH_NAMES.split(), 1) for name in names.split("|")}
MONTH_WORD = rf"(?:{'|'.join(MONTHS)})(?:[a-z]{{0,6}}(?:uary?|ch|il|e|y|i|ust|ber|t))?\.?"
DATE = re.compile(
    r"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?(?:\d{1,4}([-/.]) ?\d\d?\1 ?\d{1,4}|\d{4}[-/m]\d\d?"
    rf"|\d\d?/\d{{4}}|\d{{4}}[- ]?q[1-4]|(?:\d{{1,4}}[-/. ]+)?{MONTH_WORD}[-/ ]+(?:\d\d?[-/, ]+)?\d{{1,4}})"
)
TIME = re.compile(
    r"(?<![\d:])(\d+):([0-5]\d)(?::([0-5]\d|60))?(?:[.,:](\d+))? ?([AaPp][Mm])?"
    r" ?(Z|UTC|GMT|[A-Z]{2,3}[TZ])? ?(?:([+-])(\d\d?):?(\d\d)?)?"
)
DAYS = re.compile(r"(\d+) days?")
ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]00:?00)?|(19|20)\d{6}[T ]\d{6}Z?")


class UnreadableStamp(ValueError):
    def __init__(self, place: int, problem: str) -> None:
        super().__init__(problem)
        self.place = place


@dataclass
class Stamps:
    seconds: np.ndarray
    """Since `origin`, which keeps microseconds exact in a float."""
    origin: float | None = None
    """Seconds from 1970 to a midnight; None for times without a date."""
    utc: bool = False
    note: str = ""


def is_stamp(cell: str) -> bool:
    """Whether a cell is spelt like a date, a time or both."""
    date, seconds, _ = _split(cell.strip())
    timed = seconds is not None and bool(re.fullmatch(r"(\d{8})?", date))
    return timed or bool(DATE.fullmatch(date) or ISO.fullmatch(date))


def parse_stamps(cells: list[str], order: str | None) -> Stamps:
    if ISO.fullmatch(cells[0]) and (stamps := _parse_iso(cells)):
        return stamps
    dates, seconds, offsets = _split_all(cells)
    codes, distinct = pd.factorize(dates)
    if distinct[0] == "":
        if len(distinct) > 1:
            raise UnreadableStamp(int(np.argmax(codes)), "is not a time like those above it")
        return Stamps(_past_midnight(seconds))
    days, note = _choose_order(codes, list(distinct), seconds, order)
    # Local midnights are whole days, whatever their offsets.
    utc = bool(seconds.any() and not np.isnan(offsets).all())
    if utc and np.isnan(offsets).any():
        raise UnreadableStamp(int(np.argmax(np.isnan(offsets))), "has no time zone, though other rows have")
    return Stamps((days[codes] - days[0]) * DAY + seconds - (offsets if utc else 0), days[0] * DAY, utc, note)


def from_datetimes(times: pd.DatetimeIndex) -> Stamps:
    utc = times.tz is not None
    times = times.tz_convert(None) if utc else times
    midnight = times.min().normalize()
    return Stamps(((times - midnight) / pd.Timedelta(seconds=1)).to_numpy(), midnight.timestamp(), utc)


def to_datetimes(seconds: np.ndarray, origin: float) -> pd.DatetimeIndex:
    microseconds = np.round(seconds * 1e6).astype(np.int64) + round(origin) * 1_000_000
    return pd.DatetimeIndex(microseconds.astype("datetime64[us]"))


def localize(stamps: Stamps, zone: str) -> Stamps:
    """Local times as UTC, so that daylight saving leaves neither a gap nor a repeat."""
    if stamps.origin is None or stamps.utc or not (stamps.seconds % DAY).any():
        return stamps
    times = to_datetimes(stamps.seconds, stamps.origin)
    # A time that the clock has already passed lies in the repeat of an hour.
    passed = np.maximum.accumulate(np.r_[-np.inf, stamps.seconds[:-1]])
    summer = stamps.seconds > passed if stamps.seconds[0] <= stamps.seconds[-1] else times.duplicated()
    local = times.tz_localize(zone, ambiguous=summer, nonexistent="NaT")
    if local.hasnans:
        raise UnreadableStamp(int(np.argmax(local.isna())), f"does not exist in {zone} (--time-zone)")
    return from_datetimes(local)


def _parse_iso(cells: list[str]) -> Stamps | None:
    """The commonest spelling, at the speed of compiled code."""
    try:
        times = pd.to_datetime(cells, format="ISO8601")
    except ValueError:
        return None
    return from_datetimes(times) if isinstance(times, pd.DatetimeIndex) else None


def _split_all(cells: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`_split` for a column, with NaN for no offset. Times of day recur, so each is worked out once."""
    split_time = lru_cache(maxsize=2**17)(_split)
    dates, seconds, offsets = [], [], []
    for cell in cells:
        date, _, rest = cell.partition(" ")
        more, time, offset = split_time(rest)
        if more or time is None or ":" in date:
            date, time, offset = _split(cell)
        dates.append(sys.intern(date.rstrip(",")))
        seconds.append(time or 0.0)
        offsets.append(offset)
    return np.array(dates, dtype=object), np.array(seconds), np.array(offsets, dtype=float)


def _split(cell: str) -> tuple[str, float | None, float | None]:
    """A stamp's date as text, its seconds since midnight and its offset from UTC."""
    if not (match := TIME.search(cell)):
        return cell, None, None
    hours, minutes, seconds, fraction, half, zone, sign, zone_hours, zone_minutes = match.groups()
    date = f"{cell[: match.start()].rstrip('T_, ')} {cell[match.end() :]}".strip()
    if fraction and seconds is None:  # 12:34.5 is minutes and seconds
        hours, minutes, seconds = 0, hours, minutes
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
    time = 3600.0 * hour + 60 * int(minutes) + float(f"{seconds or 0}.{fraction or 0}")
    if "day" in date and (days := DAYS.fullmatch(date)):
        date, time = "", time + DAY * int(days[1])
    if sign:
        return date, time, int(f"{sign}1") * (3600.0 * int(zone_hours) + 60 * int(zone_minutes or 0))
    return date, time, 0.0 if zone in ("Z", "UTC", "GMT") else None


def _past_midnight(seconds: np.ndarray) -> np.ndarray:
    """Times of day go on through midnight, forwards or backwards."""
    steps = np.diff(seconds, prepend=seconds[0])
    if seconds.max() >= DAY or np.mean(np.abs(steps) > DAY / 2) > 0.2:
        return seconds
    return seconds + DAY * np.cumsum((steps < -DAY / 2).astype(int) - (steps > DAY / 2))


def _choose_order(
    codes: np.ndarray, dates: list[str], seconds: np.ndarray, stated: str | None
) -> tuple[np.ndarray, str]:
    """Days since 1970, in the one order of day, month and year that the dates allow or make regular."""
    short_year = not re.search(r"\d{4}", dates[0])
    orders = [stated] if stated else [order for order in DATE_ORDERS if order != "ymd" or short_year]
    readings = {order: np.array([_days(date, order) for date in dates]) for order in orders}
    valid = {order: days for order, days in readings.items() if not np.isnan(days).any()}
    if not valid:
        nearest = min(readings.values(), key=lambda days: np.isnan(days).sum())
        raise UnreadableStamp(int(np.argmax(np.isnan(nearest)[codes])), "is not a date like the others")
    if len(valid) == 1:
        return valid.popitem()[1], ""
    if re.match(r"\d\d?\.", dates[0]) and "dmy" in valid:  # no country writes month.day.year
        return valid["dmy"], ""
    flaws = {order: _uneven_steps(days[codes] + seconds / DAY) for order, days in valid.items()}
    best, *rivals = sorted(valid, key=flaws.__getitem__)
    rivals = [order for order in rivals if not np.array_equal(valid[order], valid[best])]
    for rival in rivals:
        if flaws[rival] == flaws[best] and not np.array_equal(np.diff(valid[rival]), np.diff(valid[best])):
            place = int(np.argmax((valid[rival] != valid[best])[codes]))
            one, other = (np.datetime64(int(valid[order][codes[place]]), "D") for order in (best, rival))
            raise UnreadableStamp(place, f"may be {one} or {other}. Pass --date-order {best} or {rival}")
    first = np.datetime64(int(valid[best][0]), "D")
    return valid[best], f"read '{dates[0]}' as {first}; --date-order changes that." if rivals else ""


def _uneven_steps(days: np.ndarray) -> tuple[int, bool]:
    """How many steps differ from the usual one; and whether that is a year, which loses a tie."""
    steps = np.diff(np.unique(days))
    if not len(steps):
        return 0, False
    usual = np.median(steps)
    weekend = (usual == 1) & (steps == 3)
    return int(np.count_nonzero((np.abs(steps - usual) > 0.11 * usual) & ~weekend)), bool(usual > 360)


def _days(date: str, order: str) -> float:
    """Days since 1970, or NaN. A four-digit year and a month's name are what they are in any order."""
    if date.isdigit() and len(date) == 8:
        date = f"{date[:4]}-{date[4:6]}-{date[6:]}"
    if not DATE.fullmatch(date):
        return np.nan
    numbers = re.findall(r"\d+", date)
    word = re.search(MONTH_WORD, date.lower())
    parts = {"m": MONTHS[word[0][:3]]} if word else {}
    if len(numbers[0]) == 4:
        order = "ymd"
    if len(numbers) + len(parts) == 2:
        parts["d"] = 1
    elif len(numbers[-1]) == 4 and order == "ymd":
        return np.nan
    parts |= zip((part for part in order if part not in parts), map(int, numbers), strict=True)
    month = 3 * parts["m"] - 2 if "q" in date.lower() else parts["m"]
    year = parts["y"] if parts["y"] > 99 else 1969 + (parts["y"] - 69) % 100
    try:
        return float((datetime.date(year, month, parts["d"]) - datetime.date(1970, 1, 1)).days)
    except ValueError:
        return np.nan
