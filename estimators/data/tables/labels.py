"""Columns of labels. In a panel they tell records apart, and in a long table signals."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from estimators.data.memory import require_memory

from .cells import parse_cells
from .options import TableOptions
from .table import BYTES_PER_NUMBER, Column, Table, check_width
from .time.kinds import Kind, find_clocks

SHORTEST_RECORD = 5
RECORD_NAME = re.compile(
    r"(?i)(run|record|experiment|exp|batch|trial|test|subject|episode|series|replicate|rep|segment"
    r"|trajectory|session|simulation)[ _.-]?(id|no|nr|number|#)?|id"
)
ENTITY_NAME = re.compile(r"(?i)firm|company|country|site|station|unit|device|machine|patient|.*[ _.-](id|no)")
TAG_NAME = re.compile(r"(?i)_?(tag|entity|variable|metric|parameter|field)[ _.-]?(id|name|index)?")
TAG_HINT = re.compile(r"(?i)(sensor|signal|channel|point|item|series|name|key|id)[ _.-]?(id|name|index)?")
VALUE_NAME = re.compile(r"(?i)_?(value|val|state|reading|wert|messwert)")
QUALITY_NAME = re.compile(r"(?i)quality|status|flags?|millitm")


def label_codes(column: Column) -> np.ndarray:
    """A label written only in its record's first row holds for the rows below."""
    return pd.factorize(column.cells().ffill())[0]


def find_label(columns: list[Column], keys: list[Column]) -> Column | None:
    """A column named like a run whose labels come in blocks, or any label that sets apart equal `keys`."""
    for column in columns:
        named = column.role == "index" or RECORD_NAME.fullmatch(column.header)
        if column.role != "signal" and (named or column.is_text or ENTITY_NAME.fullmatch(column.header)):
            codes = label_codes(column)
            few = 0 < SHORTEST_RECORD * (codes.max() + 1) <= len(codes)
            if few and ((named and _in_blocks(codes)) or _sets_apart(column, keys)):
                return column
    return None


def widen(table: Table, options: TableOptions) -> Table:
    """A long table of (time, tag, value) with a column for each tag. Any other table is left as it is."""
    label = table.select_one(options.record_column, "--record-column")
    tag = table.select_one(options.tag_column, "--tag-column")
    free = [column for column in table.columns if column.role != "signal" and column not in (label, tag)]
    if not tag and not any(map(_tag_rank, free)) and not 0 < sum(c.count > 0 for c in free) <= 4:
        return table
    clocks = find_clocks(table, [column for column in free if not _tag_rank(column)])
    time = next((clock.columns for clock in clocks if clock.kind < Kind.COUNTER), [])
    time = [column for column in table.find(options.time or "") if column not in time] or time
    free = [c for c in free if c not in time and not any(c in clock.columns for clock in clocks)]
    numeric = [c for c in free if c.count and not (_tag_rank(c) or QUALITY_NAME.fullmatch(c.header))]
    named = [column for column in numeric if VALUE_NAME.fullmatch(column.header)]
    sole = len([column for column in numeric if not RECORD_NAME.fullmatch(column.header)]) == 1
    # Beside several columns of numbers, or a label like 'run', only a plain name makes a tag.
    tags = [
        c
        for c in free
        if c not in numeric
        and (_tag_rank(c) == 2 or (sole and (named or not RECORD_NAME.fullmatch(c.header))))
    ]
    tags.sort(key=lambda column: (_tag_rank(column), column.is_text), reverse=True)
    if not (tag := tag or next((column for column in tags if _names_signals(column, time)), None)):
        return table
    values = named or [column for column in numeric if not RECORD_NAME.fullmatch(column.header)]
    if len(values) != 1:
        fix = "Name it 'value', or pass --record-column if the labels tell records apart"
        raise ValueError(f"has no one column of values beside the tags in '{tag.name}'. {fix}.")
    label = label or find_label([column for column in free if column not in (tag, *values)], [*time, tag])
    return _pivot(table, [*time, label] if label else time, tag, values[0])


def _tag_rank(column: Column) -> int:
    return 2 if TAG_NAME.fullmatch(column.header) else 1 if TAG_HINT.fullmatch(column.header) else 0


def _names_signals(column: Column, time: list[Column]) -> bool:
    """Tags share their times. Logged on change they do not, but then they take turns."""
    if (
        not (column.is_text or _tag_rank(column))
        or not 0 < (codes := label_codes(column)).max() < len(codes) / 2
    ):
        return False
    plainly = _tag_rank(column) == 2 and (column.is_text or "tag" in column.header.lower())
    takes_turns = _tag_rank(column) and column.is_text and not _in_blocks(codes)
    return bool(takes_turns or plainly or _sets_apart(column, time))


def _pivot(table: Table, keys: list[Column], tag: Column, value: Column) -> Table:
    """A row for each of the `keys`, and a second row where a tag has a second value there."""
    codes, names = pd.factorize(tag.cells().ffill())
    places = pd.DataFrame({i: pd.factorize(key.cells())[0] for i, key in enumerate(keys)}, range(len(codes)))
    places["repeat"] = places.assign(tag=codes).groupby([*places, "tag"]).cumcount()
    place = places.groupby(list(places), sort=False).ngroup().to_numpy()
    first, cells = np.unique(place, return_index=True)[1], value.cells()
    check_width(len(names))
    require_memory(BYTES_PER_NUMBER * len(first) * len(names), f"{len(first):,} times of {len(names):,} tags")
    columns = [
        replace(parse_cells(k.cells()[first].reset_index(drop=True), k.header), role=k.role) for k in keys
    ]
    for code, name in enumerate(names):
        own, rows = np.flatnonzero(codes == code), np.zeros(len(first), int)
        rows[place[own]] = table.rows[own]
        spread = cells.iloc[own].set_axis(place[own]).reindex(range(len(first)))
        column = parse_cells(spread, f"{name:.15g}" if isinstance(name, float) else str(name))
        columns.append(replace(column, rows=rows, role="signal" if column.count else None))
    note = f"a long table: '{tag.name}' names the signals, and '{value.name}' holds their values."
    return Table(columns, table.rows[first], [*table.notes, note], was_long=True)


def _in_blocks(codes: np.ndarray) -> bool:
    return np.count_nonzero(np.diff(codes)) == codes.max()


def _sets_apart(label: Column, keys: list[Column]) -> bool:
    """Whether many rows share their keys, and hardly any their label too."""
    cells = pd.DataFrame({place: key.cells() for place, key in enumerate(keys)})
    shared = cells.duplicated().mean() > 0.3
    return shared and cells.assign(label=label_codes(label)).duplicated().mean() < 0.02
