"""Which columns tell the time or count the rows: by their names, their spelling and their steps."""

import re
from enum import IntEnum
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ..table import Column, Table
from .dates import is_stamp

UNIT_SPELLINGS = (
    "s|sec|secs|second|seconds|sekunden ms|msec|millis|milliseconds us|µs|μs|micros|microseconds "
    "ns|nanoseconds min|mins|minute|minutes h|hr|hrs|hour|hours day|d|days week|weeks month|months "
    "year|yr|years"
)
UNITS = {word: words.split("|")[0] for words in UNIT_SPELLINGS.split() for word in words.split("|")}
TIME_NAME = re.compile(r"(date ?)?time( ?stamp)?|date|datum|zeit(stempel)?|tiempo|tijd|fecha")
TIME_HINT = re.compile(
    r".*(time|date|datum|zeit|stamp|elapsed|epoch|clock|unix).*|t|ts|temp[so]|tid|utc|jahr|时间|時間|время"
    r"|sec(ond)?s?|ms|millis|min(ute)?s|minute|h(ou)?rs?|days?|weeks?|months?|years?|hh ?mm( ?ss)?"
)
TIME_OR_SIGNAL = re.compile(r"Ts?|[Tt](out|\d+)|[Xx]([-_ ]?([Vv]alue|[Aa]xis))?")
SIGNAL_NAME = re.compile(r"[uyrwz] ?\d*|.*(ramp|set ?point|ref|input|temp|flow|level|volt).*|sp")
COUNTER_NAME = re.compile(
    r"(row|sample|scan|record|frame|obs|line)?( ?(id|no|nr|num|number|index|idx|#))?"
    r"|[ikn]|count(er)?|step|seq|tick|iter(ation)?|observation|samples|unnamed \d+"
)
DOTTED, DOTTED_NAME = re.compile(r"[012]?\d(\.[0-5]\d){2}"), re.compile("(?i)time|zeit|klo|aika|ora")
CALENDARS = (("year", "month", "day", "hour", "minute", "second"), ("year", "quarter"), ("year", "qtr"))


class Kind(IntEnum):
    """In order of trust."""

    DATES = 0
    NAMED = 1
    GUESSED = 2
    COUNTER = 3


class Clock(NamedTuple):
    columns: list[Column]
    kind: Kind

    @property
    def name(self) -> str:
        return " + ".join(f"'{column.name}'" for column in self.columns)


def name_and_unit(header: str) -> tuple[str, str | None]:
    """'Time [ms]' as ('time', 'ms')."""
    words = re.findall(r"[^\W_]+|#", header.lower()) or [""]
    unit = UNITS.get(words[-1])
    return " ".join(words[:-1] if len(words) > 1 and (unit or words[-1] in ("utc", "local")) else words), unit


def find_clocks(table: Table, candidates: list[Column]) -> list[Clock]:
    """Every column, or group of columns, that is time or a row counter; the most trusted first."""
    candidates = [column for column in candidates if column.role != "signal"]
    named = {column.header.lower(): column for column in candidates}
    calendar = max(([named[part] for part in takewhile(named.get, parts)] for parts in CALENDARS), key=len)
    numeric = len(calendar) > 1 and not calendar[0].is_text
    clocks = _date_clocks(candidates) + [Clock(calendar, Kind.DATES)] * numeric
    used = {column for clock in clocks for column in clock.columns}
    filled = [column for column in table.columns if column.count or len(column.words)]
    for column in candidates:
        if column not in used and column.count > len(column.words):
            kind = _numeric_kind(column, column is filled[0] or column.role == "index", table.has_header)
            if kind is not None and (len(filled) > 1 or kind is Kind.NAMED):
                clocks.append(Clock([column], kind))
    return sorted(clocks, key=_distrust) if len(clocks) > 1 else clocks


def _distrust(clock: Clock) -> tuple[bool, bool, Kind, bool]:
    return clock.kind is Kind.COUNTER, _stalls(clock.columns), clock.kind, clock.columns[0].role != "index"


def _date_clocks(candidates: list[Column]) -> list[Clock]:
    """Columns of dates or times. A date is put together with a time of day, and that with its AM or PM."""
    dates, times, whole = [], [], list[list[Column]]()
    for column in candidates:
        if not column.is_text:
            if column.count and column.header.lower() in ("date", "datum") and _stalls([column]):
                dates.append([column])  # 20240131
            continue
        sample = [
            str(cell).removesuffix(" 00:00:00") for cell in column.words.iloc[:: 1 + len(column.words) // 20]
        ]
        dotted = DOTTED_NAME.search(column.header) and all(map(DOTTED.fullmatch, sample))
        if dotted or all(re.match(r"(0 days )?\d+:", cell) and is_stamp(cell) for cell in sample):
            times.append(
                [column, *[c for c in candidates if c.is_text and c.words.iloc[0] in ("AM", "PM")][:1]]
            )
        elif column.words.dtype != object or 2 * sum(map(is_stamp, sample)) > len(sample):
            (whole if ":" in "".join(sample) else dates).append([column])
    if dates and any(column.count for column in candidates) and _stalls(dates[0]):
        times += [
            [c] for c in candidates if c.count and re.fullmatch("(?i)hour|hr|stunde|time|hhmm(ss)?", c.header)
        ]
    if dates and times:
        whole.append(dates.pop(0) + times.pop(0))
    return [Clock(columns, Kind.DATES) for columns in whole + dates + times]


def _numeric_kind(column: Column, first: bool, has_header: bool) -> Kind | None:
    """A name alone makes time only if it can mean nothing else. A ramp by another name is a signal."""
    name, _ = name_and_unit(column.header)
    if TIME_NAME.fullmatch(name):
        return Kind.NAMED
    head = column.numbers[:100]
    hinted = TIME_HINT.fullmatch(name) or (has_header and COUNTER_NAME.fullmatch(name))
    if not (first or hinted) and min((head[1:] > head[:-1]).sum(), (head[1:] < head[:-1]).sum()) > 30:
        return None  # a shortcut for plain signals, which rise and fall
    numbers = column.numbers[np.isfinite(column.numbers)]
    if len(numbers) < 3:
        return None
    steps, whole = np.diff(numbers), not (numbers != np.floor(numbers)).any()
    step = np.median(steps[:1001])
    even = np.mean(np.abs(steps - step) < 0.1 * abs(step))
    never_falls = steps.min() >= 0 and steps.max() > 0
    advances = never_falls or max(np.mean(steps > 0), np.mean(steps < 0)) >= 0.8
    counts = abs(step) == 1 and even >= 0.8 and whole
    from_zero = even >= 0.8 and numbers.min() <= step
    if TIME_OR_SIGNAL.fullmatch(column.header) and not column.role:
        return Kind.GUESSED if from_zero else None
    if TIME_HINT.fullmatch(name):
        plainly_time = first or name in ("t", "ts", "year") or even >= 0.5
        return Kind.GUESSED if (advances and plainly_time) or _shuffled_ramp(numbers) else None
    if has_header and COUNTER_NAME.fullmatch(name) and (whole or not column.role):
        rises = first and ((advances and not name) or (whole and steps.min() > 0))
        return Kind.COUNTER if counts or rises or _shuffled_ramp(numbers) else None
    if column.role or (first and not has_header):
        moves = (steps.min() > 0 or steps.max() < 0) and (bool(column.role) or len(steps) >= 20)
        ramp = even >= 0.8 or moves or _shuffled_ramp(numbers)
    elif has_header:
        counts = counts and (first or (even == 1 and numbers.min() in (0, 1)))
        ramp = (counts or (first and from_zero and never_falls)) and not SIGNAL_NAME.fullmatch(name)
    else:
        ramp = np.all(np.abs(steps - step) < 1e-3 * step)
    return None if not ramp else Kind.COUNTER if counts else Kind.GUESSED


def _shuffled_ramp(numbers: np.ndarray) -> bool:
    steps = np.diff(np.sort(numbers))
    return len(steps) >= 10 and steps.min() > 0 and np.mean(steps < 1.01 * steps.min()) >= 0.9


def _stalls(columns: list[Column]) -> bool:
    """Whether they mostly stand still, like the day of an hourly log."""
    heads = [c.words.iloc[:200].to_numpy() if c.is_text else c.numbers[:200] for c in columns]
    return all(2 * np.count_nonzero(cells[1:] == cells[:-1]) >= len(cells) - 1 for cells in heads)
