"""Tell a numeric column of time, or a row counter, from a signal: by its name and by its steps."""

import re
from enum import IntEnum

import numpy as np

from generators.files.table import Column

UNIT_SPELLINGS = {
    "s": "s sec secs second seconds sekunden",
    "ms": "ms msec millis milliseconds",
    "us": "us µs μs micros microseconds",
    "ns": "ns nanoseconds",
    "min": "min mins minute minutes",
    "h": "h hr hrs hour hours",
    "day": "d day days",
    "week": "week weeks",
    "month": "month months",
    "year": "yr year years",
}
UNITS = {spelling: unit for unit, spellings in UNIT_SPELLINGS.items() for spelling in spellings.split()}
TIME_NAME = re.compile(r"(date ?)?time( ?stamp)?|date|datum|zeit(stempel)?|tiempo|tijd|fecha")
TIME_HINT = re.compile(
    r".*(time|date|datum|zeit|stamp|elapsed|epoch|clock|unix).*|t|ts|temp[so]|tid|utc|jahr|时间|時間|время"
    r"|sec(ond)?s?|ms|millis|min(ute)?s|minute|h(ou)?rs?|days?|weeks?|months?|years?"
)
TIME_OR_SIGNAL = re.compile(r"Ts?|[Tt](out|\d+)|[Xx]([-_ ]?([Vv]alue|[Aa]xis))?")
SIGNAL_NAME = re.compile(r"[uyrwz] ?\d*|.*(ramp|set ?point|ref|input|temp|flow|level|volt).*|sp")
COUNTER_NAME = re.compile(
    r"(row|sample|scan|record|frame|obs|line)?( ?(id|no|nr|num|number|index|idx|#))?"
    r"|[ikn]|count(er)?|step|seq|tick|iter(ation)?|observation|samples|unnamed \d+"
)


class Kind(IntEnum):
    """In order of trust."""

    DATES = 0
    NAMED = 1
    GUESSED = 2
    COUNTER = 3


def name_and_unit(header: str) -> tuple[str, str | None]:
    """'Time [ms]' as ('time', 'ms')."""
    words = re.findall(r"[^\W_]+|#", header.lower())
    unit = UNITS.get(words[-1]) if words else None
    if len(words) > 1 and (unit or words[-1] in ("utc", "local")):
        return " ".join(words[:-1]), unit
    return " ".join(words), unit


def numeric_kind(column: Column, first: bool, has_header: bool) -> Kind | None:
    """A name alone makes time only if it can mean nothing else. A ramp by another name is a signal."""
    name, _ = name_and_unit(column.header)
    if TIME_NAME.fullmatch(name):
        return Kind.NAMED
    numbers = column.numbers[np.isfinite(column.numbers)]
    if len(numbers) < 3:
        return None
    steps = np.diff(numbers)
    step = np.median(steps[:10_001])
    even = np.abs(steps - step) < 0.1 * abs(step)
    never_falls = steps.min() >= 0 and steps.max() > 0
    advances = never_falls or max(np.mean(steps > 0), np.mean(steps < 0)) >= 0.8
    counts = abs(step) == 1 and np.mean(even) >= 0.8 and not (numbers % 1).any()
    from_zero = np.mean(even) >= 0.8 and numbers.min() <= step
    if TIME_OR_SIGNAL.fullmatch(column.header):
        return Kind.GUESSED if from_zero else None
    if TIME_HINT.fullmatch(name):
        plainly_time = first or name in ("t", "ts") or np.mean(even) >= 0.5
        return Kind.GUESSED if (advances and plainly_time) or _shuffled_ramp(numbers) else None
    if has_header and COUNTER_NAME.fullmatch(name):
        unnamed_index = first and not column.header
        if counts or _shuffled_ramp(numbers) or (unnamed_index and advances):
            return Kind.COUNTER
        return Kind.COUNTER if first and steps.min() > 0 and not (numbers % 1).any() else None
    if has_header:
        if SIGNAL_NAME.fullmatch(name):
            return None
        if counts and (first or (even.all() and numbers.min() in (0, 1))):
            return Kind.COUNTER
        return Kind.GUESSED if first and from_zero and never_falls else None
    if first and (np.mean(even) >= 0.8 or _shuffled_ramp(numbers) or (len(steps) >= 20 and steps.min() > 0)):
        return Kind.COUNTER if counts else Kind.GUESSED
    if np.all(np.abs(steps - step) < 1e-3 * step):
        return Kind.COUNTER if counts else Kind.GUESSED
    return None


def _shuffled_ramp(numbers: np.ndarray) -> bool:
    steps = np.diff(np.sort(numbers))
    return len(steps) >= 10 and steps.min() > 0 and np.mean(steps < 1.01 * steps.min()) >= 0.9
