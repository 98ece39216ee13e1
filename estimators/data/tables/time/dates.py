"""Dates and times of day, as seconds."""

import re
import sys
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..options import DATE_ORDERS

DAY = 86400.0
LONGEST_VALUE = 100  # characters
MONTH_NAMES = "jan feb mar|mär|mrz apr may|mai jun jul aug sep oct|okt nov dec|dez"
MONTHS = {name: month for month, names in enumerate(MONTH_NAMES.split(), 1) for name in names.split("|")}
MONTH_WORD = rf"(?:{'|'.join(MONTHS)})(?:[a-z]{{0,6}}(?:uary?|ch|il|e|y|i|ust|ber|t))?\.?"
DATE = re.compile(
    r"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?(\d{1,4}([-/.]) ?\d\d?\2 ?\d{1,4}|\d{4}[-/m]\d\d?"
    rf"|\d\d?/\d{{4}}|\d{{4}}[- ]?q[1-4]|(?:\d{{1,4}}[-/. ]+)?{MONTH_WORD}[-/ ]+(?:\d\d?[-/, ]+)?\d{{1,4}})"
)
TIME = re.compile(  # points may stand for colons only after a date
    r"(?<![\d:])(\d+)(:|(?<=\d \d\d)\.|(?<=\d \d)\.)([0-5]\d)(?:\2([0-5]\d|60))?(?:[.,:](\d+))?"
    r" ?([AaPp][Mm])? ?(Z|UTC|GMT|[A-Z]{2,3}[TZ])? ?(?:([+-])(\d\d?):?(\d\d)?)?"
)
ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]00:?00)?|(19|20)\d{6}[T ]\d{6}Z?")
# Dates as `_plain` spells them, where "m" marks what can only be a month.
FORMATS = {
    "dmy": ["%d %m %Y", "%d %m %y", "%d m%m %y"],
    "mdy": ["%m %d %Y", "%m %d %y", "%d m%m %y"],
    "ymd": ["%y %m %d", "%y m%m %d"],
    "any": ["%Y %m %d", "%d m%m %Y", "m%m %d %Y", "m%m %d %y", "%Y m%m %d"],
    "months": ["%Y %m", "%m %Y", "%Y m%m", "m%m %Y", "m%m %y"],
}


class UnreadableStamp(ValueError):
    def __init__(self, culprits: Any, problem: str) -> None:
        super().__init__(problem)
        self.place = int(np.argmax(culprits))


class Stamps(NamedTuple):
    values: np.ndarray
    unit: str | None = "s"
    dated: bool = False
    """Whether the values count from 1970. A float holds them to a quarter of a microsecond."""
    utc: bool = False
    note: str = ""


def is_stamp(cell: str) -> bool:
    """Whether a cell is spelt like a date, a time or both."""
    date, seconds, _ = _split(cell.strip()[:LONGEST_VALUE])
    return (seconds is not None and not date) or bool(_plain(date) or ISO.fullmatch(date))


def from_datetimes(times: pd.DatetimeIndex) -> Stamps:
    """Local midnights are whole days, whatever their zone."""
    local = times.tz_localize(None)
    utc = times.tz is not None and not local.is_normalized
    since = (times.tz_convert(None) if utc else local).to_numpy() - np.datetime64(0, "s")
    whole, part = np.divmod(since, np.timedelta64(1, "s"))
    return Stamps(whole + part / np.timedelta64(1, "s"), dated=True, utc=utc)


def to_datetimes(seconds: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.round(seconds * 1e6).astype("datetime64[us]"))


def localize(stamps: Stamps, zone: str) -> Stamps:
    """Local times as UTC, so that daylight saving leaves neither a gap nor a repeat."""
    if not stamps.dated or stamps.utc:
        return stamps
    seconds, times = stamps.values, to_datetimes(stamps.values)
    passed = np.maximum.accumulate(np.r_[-np.inf, seconds[:-1]])  # a time already passed is in winter
    summer = seconds > passed if seconds[0] <= seconds[-1] else times.duplicated()
    local = times if times.is_normalized else times.tz_localize(zone, ambiguous=summer, nonexistent="NaT")
    if local.hasnans:
        raise UnreadableStamp(local.isna(), f"does not exist in {zone} (--time-zone)")
    return from_datetimes(local)


def parse_stamps(cells: list[str], order: str | None) -> Stamps:
    if ISO.fullmatch(cells[0]):
        with suppress(ValueError, TypeError):  # a bad cell is named below
            return from_datetimes(pd.DatetimeIndex(pd.to_datetime(cells, format="ISO8601")))
    dates, seconds, offsets = _split_all(cells)
    codes, distinct = pd.factorize(dates)
    if distinct[0] == "":
        if codes.any():
            raise UnreadableStamp(codes > 0, "is not a time like those above it")
        if cells[0].count(":") == 1 and not DAY <= seconds.max() < 60 * 3600:
            return Stamps(unwrap(seconds, 3600 if re.search("[.,]", cells[0]) else DAY))
        if cells[0].count(":") == 1 and np.diff(seconds).min(initial=0) < -58 * 3600:  # 59:55, then 00:00
            return Stamps(unwrap(seconds / 60, 3600))
        return Stamps(unwrap(seconds, DAY))
    days, note = _choose_order(codes, list(distinct), seconds, order)
    utc = bool(seconds.any() and not np.isnan(offsets).all())
    if utc and np.isnan(offsets).any():
        raise UnreadableStamp(np.isnan(offsets), "has no time zone, though other rows have")
    return Stamps(days[codes] * DAY + seconds - (offsets if utc else 0), "s", True, utc, note)


def unwrap(seconds: np.ndarray, period: float) -> np.ndarray:
    """A clock's times go on through midnight, or the full hour, unless they are shuffled."""
    shuffled = np.count_nonzero(np.abs(np.diff(seconds)) > period / 2) > 0.2 * len(seconds)
    return seconds if shuffled or seconds.max() >= period else np.unwrap(seconds, period=period)


def _split_all(cells: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`_split` for a column, with NaN for no offset. Times of day recur, so each is worked out once."""
    split_time = lru_cache(maxsize=2**17)(_split)
    dates, seconds, offsets = [], [], []
    for cell in cells:
        date, _, rest = cell.partition(" ")
        more, time, offset = split_time(rest)
        if more or time is None or ":" in date or date.isdigit():
            date, time, offset = _split(cell)
        dates.append(sys.intern(date.rstrip(",")))
        seconds.append(time or 0.0)
        offsets.append(offset)
    return np.array(dates, dtype=object), np.array(seconds), np.array(offsets, dtype=float)


def _split(cell: str) -> tuple[str, float | None, float | None]:
    """A stamp's date as text, its seconds since midnight and its offset from UTC."""
    if not (match := TIME.search(cell)):
        return cell, None, None
    hours, _, minutes, seconds, fraction, half, zone, sign, zone_hours, zone_minutes = match.groups()
    date = f"{cell[: match.start()].rstrip('T_, ')} {cell[match.end() :]}".strip()
    if fraction and seconds is None:  # 12:34.5 is minutes and seconds
        hours, minutes, seconds = 0, hours, minutes
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
    time = 3600.0 * hour + 60 * int(minutes) + float(f"{seconds or 0}.{fraction or 0}")
    if "day" in date and (days := re.fullmatch(r"(\d+) days?", date)):
        date, time = "", time + DAY * int(days[1])
    date = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", date) if len(date) == 8 else date
    if sign:
        return date, time, int(f"{sign}1") * (3600.0 * int(zone_hours) + 60 * int(zone_minutes or 0))
    return date, time, 0.0 if zone in ("Z", "UTC", "GMT") else None


def _plain(date: str) -> str:
    """'31-Mär-24' as '31 m3 24', and '2024Q2' as '2024 m4'. Empty for what is no date."""
    if not (match := DATE.fullmatch(date)):
        return ""
    text = re.sub(MONTH_WORD, lambda word: f"m{MONTHS[word[0][:3]]}", match[1].lower())
    return " ".join(re.findall(r"m?\d+", re.sub(r"q(\d)", lambda q: f"m{3 * int(q[1]) - 2}", text)))


def _days(dates: np.ndarray, order: str) -> np.ndarray:
    """Days since 1970, or NaN."""
    days = np.full(len(dates), np.nan)
    for spelling in FORMATS["any"] + FORMATS[order] + FORMATS["months"]:
        if (unread := np.isnan(days)).any():
            times = pd.to_datetime(dates[unread], format=spelling, errors="coerce").to_numpy()
            days[unread] = (times - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    return days


def _choose_order(codes: np.ndarray, dates: list[str], seconds: np.ndarray, stated: str | None) -> Any:
    """Each date's day, in the one order of day, month and year that is valid or most regular; and a note."""
    plain = np.array([_plain(date) for date in dates], dtype=object)
    orders = [stated] if stated else ["ymd"] if re.match(r"\d{4}", plain[0]) else DATE_ORDERS
    readings = {order: _days(plain, order) for order in orders}
    valid = {order: days for order, days in readings.items() if not np.isnan(days).any()}
    if not valid:
        nearest = min(map(np.isnan, readings.values()), key=np.sum)
        raise UnreadableStamp(nearest[codes], "is not a date like the others")
    if len(valid) == 1 or (re.match(r"\d\d?\.", dates[0]) and "dmy" in valid):  # nobody writes month.day.year
        return next(iter(valid.values())), ""
    flaws = {order: uneven_steps(np.unique(days[codes] + seconds / DAY)) for order, days in valid.items()}
    best, *others = sorted(valid, key=flaws.__getitem__)
    rivals = [order for order in others if not np.array_equal(valid[order], valid[best])]
    for rival in rivals:
        if flaws[rival] == flaws[best] and np.ptp(valid[rival] - valid[best]):
            differ = (valid[rival] != valid[best])[codes]
            one, other = (np.datetime64(int(valid[order][codes][differ][0]), "D") for order in (best, rival))
            raise UnreadableStamp(differ, f"may be {one} or {other}. Pass --date-order {best} or {rival}")
    first = np.datetime64(int(valid[best][0]), "D")
    return valid[best], f"read '{dates[0]}' as {first}; --date-order changes that." if rivals else ""


def uneven_steps(days: np.ndarray) -> tuple[int, bool]:
    """How many steps differ from the usual one; and whether that is a year, which loses a tie."""
    steps = np.diff(days)
    usual = np.median(steps) if len(steps) else 0
    weekend = (usual == 1) & (steps == 3)
    return int(np.count_nonzero((np.abs(steps - usual) > 0.11 * abs(usual)) & ~weekend)), bool(usual > 360)
