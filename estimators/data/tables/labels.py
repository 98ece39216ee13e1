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
TAG_NAME = re.compile(
    r"(?i)_?(tag|entity|sensor|signal|variable|channel|metric|parameter|point|item|field|series|name|key|id)"
    r"[ _.-]?(id|name|index)?"
)
VALUE_NAME = re.compile(r"(?i)_?(value|val|state|reading|wert|messwert)")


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
    numeric = [column for column in table.columns if column.count]
    if not tag and len(numeric) > 4 and not any(VALUE_NAME.fullmatch(column.header) for column in numeric):
        return table
    clocks = find_clocks(table, [column for column in table.columns if column not in (label, tag)])
    time = next((clock.columns for clock in clocks if clock.kind < Kind.COUNTER), [])
    time = [column for column in table.find(options.time or "") if column not in time] or time
    taken = [
        label,
        *time,
        *(c for clock in clocks for c in clock.columns if not TAG_NAME.fullmatch(c.header)),
    ]
    free = [column for column in table.columns if column not in taken and column.role != "signal"]
    values = [c for c in free if c.count and VALUE_NAME.fullmatch(c.header)]
    named_value = bool(values)
    values = values or [c for c in free if c.count and c is not tag and not TAG_NAME.fullmatch(c.header)]
    if tag and len(values) != 1:
        raise ValueError(f"has no one column of values beside the tags in '{tag.name}'. Name it 'value'.")
    free = [column for column in free if column not in values]
    if len(values) != 1 or not (tag := tag or _find_tag(free, time, named_value)):
        return table
    label = label or find_label([column for column in free if column is not tag], [*time, tag])
    return _pivot(table, [*time, label] if label else time, tag, values[0])


def _find_tag(columns: list[Column], time: list[Column], named_value: bool) -> Column | None:
    found = []
    for column in columns:
        named = bool(TAG_NAME.fullmatch(column.header))
        if (named and named_value) or (column.is_text and not RECORD_NAME.fullmatch(column.header)):
            codes = label_codes(column)
            # Logged on change, tags share no times. Blocks without shared times are phases of one signal.
            mixed = named and (named_value or not _in_blocks(codes))
            if 0 < codes.max() < len(codes) / 2 and (mixed or _sets_apart(column, time)):
                found.append(((named, column.is_text, codes.max()), column))
    return max(found, key=lambda pair: pair[0])[1] if found else None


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
    return (
        cells.duplicated().mean() > 0.3 and cells.assign(label=label_codes(label)).duplicated().mean() < 0.02
    )
