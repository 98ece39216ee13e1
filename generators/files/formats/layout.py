"""Where the data lies among a table's titles, header, units and footer."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from estimators.data.tables.cells import decimal_marks, is_missing, is_value, to_number
from estimators.data.tables.table import counted, quoted
from estimators.data.tables.time.dates import is_stamp

from ..options import Options

Row = tuple[int, list[str]]
"""A row's number in the file, and its cells."""

HEAD_ROWS = 1000
FOOTER_ROWS = 50
UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/%°²³].*|[-1]?|deg ?\w*|[kmµμnMGhcd]?(s|m|g|A|V|W|Wh|J|K|N|Nm|Pa|Hz|bar|l|L|mol|Ohm)"
    r"|(?i:units?|secs?|seconds|min|h|hours?|days?|rpm|ppm|psi|rad|volts?|[CF]|yyyy.*|dd.*|hh:.*)"
)
SUMMARY = re.compile(
    r"(?i)(grand )?(totals?|sum|summe|gesamt|mean|average|avg|median|mittelwert|min|max|minimum|maximum"
    r"|std|stdev|std\.? dev\.?|count)[.:]?"
)


@dataclass
class Layout:
    width: int
    value_columns: list[int]
    """Those that mostly hold numbers or dates."""
    sample: list[str]
    """A typical row."""
    counted: bool
    """Whether the first column holds rising whole numbers."""
    first_row: int = 0
    names: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    """Each column's decimal mark."""
    title_keys: list[str] = field(default_factory=list)
    """First cells of LabVIEW's titles, which return above each segment."""
    sample_time: float | None = None
    notes: list[str] = field(default_factory=list)

    def count(self, cells: Sequence[str]) -> tuple[int, int]:
        """How many values, and how many words, stand where values belong."""
        filled = [
            is_value(cells[i]) for i in self.value_columns if i < len(cells) and not is_missing(cells[i])
        ]
        return sum(filled), len(filled) - sum(filled)

    def fits(self, cells: Sequence[str]) -> bool:
        return self.value_columns[-1] < len(cells) and not any(cells[self.width :])

    def find_marks(self, rows: Sequence[Row], stated: str | None, separator: str) -> None:
        columns = list(zip_longest(*(cells for _, cells in rows), fillvalue=""))[: self.width]
        marks = [] if stated else decimal_marks(columns, [number for number, _ in rows], separator)
        self.marks = marks + [stated or max(".,", key=marks.count)] * (self.width - len(marks))
        self.notes += ["commas are decimal marks."] * ("," in self.marks)

    def skip(self, rows: Sequence[Row], where: str) -> None:
        if rows:
            first = f"from row {rows[0][0]}: {quoted(' '.join(rows[0][1]))}"
            self.notes.append(f"skipped {counted(len(rows), 'row')} {where}, {first}.")

    def footer_length(self, tail: Sequence[Row]) -> int:
        """How many of the last rows are totals, remarks, or a final row that was cut short."""
        kept = len(tail) - (len(tail) > 1 and len(tail[-1][1]) <= self.value_columns[-1])
        while kept and self._is_footer(tail[kept - 1][1]):
            kept -= 1
        self.skip([row for row in tail[kept:] if any(row[1])], "below the data")
        return len(tail) - kept

    def _is_footer(self, cells: Sequence[str]) -> bool:
        values, words = self.count(cells)
        pairs = zip(cells, self.sample, strict=False)
        if any(SUMMARY.fullmatch(cell) and not SUMMARY.fullmatch(usual) for cell, usual in pairs):
            return True
        if not self.fits(cells):
            return not any(map(is_value, cells[self.value_columns[0] :][:1]))
        return not any(cells) or (words > 0 and not values and len(self.value_columns) > 1)


def find_layout(head: Sequence[Row], options: Options, separator: str) -> Layout:
    """The layout that the first rows show. Between spaces, the words of a title have become cells."""
    head, spaced, stated = [row for row in head if any(row[1])], separator == " ", options.header_row
    labview = next((n for n, cells in head if cells[0] == "X_Value" and "LabVIEW" in head[0][1][0]), None)
    stated = labview if stated is None else stated
    layout = _profile([row for row in head if row[0] > (stated or 0)])
    if stated is None:
        header, layout.first_row = _find_header(head, layout, spaced)
    else:
        header = next((row for row in head if row[0] == stated), None)
        if stated and not header:
            raise ValueError(f"row {stated} (--header-row) is empty.")
        layout.first_row = next(row for row, cells in head if row > stated and layout.count(cells)[0])
    layout.names = _names(header[1], layout, spaced) if header else []
    if header and len(layout.names) <= layout.value_columns[-1]:
        raise ValueError(
            f"row {header[0]} has {counted(len(layout.names), 'name')}, but the rows below have "
            f"{layout.width} cells. Mend the header, or pass --header-row or --separator."
        )
    layout.width = max(layout.width, len(layout.names))
    layout.names += [""] * (layout.width - len(layout.names))
    titles = [row for row in head if row[0] < layout.first_row and row is not header]
    layout.skip(titles, "above the data")
    if labview:
        settings = {cells[0]: [*cells, ""][1] for _, cells in titles if cells[0]}
        layout.title_keys = list(settings)
        layout.sample_time = to_number(settings.get("Delta_X", "").replace(",", "."), ".")
    return layout


def typical_rows(rows: Sequence[list[str]]) -> list[list[str]]:
    """Rows of the commonest length among those with values, away from the titles at the top."""
    rows = [cells for cells in rows if any(map(is_value, cells))]
    rows = rows[len(rows) // 3 :]
    lengths = Counter(map(len, rows))
    width = max(lengths, key=lambda length: (lengths[length], length), default=0)
    return [cells for cells in rows if len(cells) == width]


def _profile(head: Sequence[Row]) -> Layout:
    rows = typical_rows([cells for _, cells in head])
    rows = rows[:: 1 + len(rows) // 50]
    values = []
    for place, cells in enumerate(zip(*rows, strict=True)):
        filled = [cell for cell in cells if not is_missing(cell)]
        if filled and 2 * sum(map(is_value, filled)) >= len(filled):
            values.append(place)
    if not values:
        raise ValueError("holds no rows of numbers.")
    counter = [int(cells[0]) for cells in rows if cells[0].isdecimal()]
    return Layout(len(rows[0]), values, rows[0], len(counter) == len(rows) and counter == sorted(counter))


def _find_header(head: Sequence[Row], layout: Layout, spaced: bool) -> tuple[Row | None, int]:
    """The row of names, if there is one, and the number of the first row of data."""
    valued = (i for i, (_, cells) in enumerate(head) if layout.fits(cells) and layout.count(cells)[0])
    first = next(valued)
    start = next((i for i in chain([first], valued) if not layout.count(head[i][1])[1]), first)
    if _numbers_the_columns(head[start:], layout):
        return head[start], head[start][0] + 1
    labels = [i for i in range(start) if _is_labels(head[i][1], layout, spaced)]
    # A row with a bad cell, or with none filled, is still data.
    while start > (labels[-1] + 1 if labels else 0) and _is_flawed_data(head[start - 1][1], layout):
        start -= 1
    block = labels[-1:]
    while block and block[0] - 1 in labels and head[block[0] - 1][0] == head[block[0]][0] - 1:
        block.insert(0, block[0] - 1)
    rows = [head[i] for i in reversed(block)]
    header = max(rows, key=lambda row: _likeness_to_names(row[1]), default=None)
    if header and all(_is_units(cells) for _, cells in rows):
        header = rows[-1]
    return header, head[start][0]


def _likeness_to_names(cells: list[str]) -> tuple[bool, bool, int]:
    """Names are not units, seldom numbers, and differ more from each other than the titles of groups do."""
    return not _is_units(cells), not any(map(is_value, cells)), len(set(cells) - {""})


def _is_flawed_data(cells: list[str], layout: Layout) -> bool:
    values, words = layout.count(cells)
    if set("".join(cells)) == {"-"}:  # a rule, or no units
        return False
    if not layout.fits(cells):
        return values > 1 and not words and len(cells) > layout.width / 2
    return (values > 0 or not words) and not cells[0].endswith((":", "=")) and not cells[0].startswith("# ")


def _is_labels(cells: list[str], layout: Layout, spaced: bool) -> bool:
    """Whether a row could name the columns."""
    names = _names(cells, layout, spaced)
    if spaced and len(names) != layout.width:
        return False
    if layout.width > 1 and (not any(names[1:]) or names[0].endswith(":")):
        return False
    values, words = layout.count(names)
    if not values:
        filled = sum(map(bool, names))
        return (words > 0 or filled > len(layout.value_columns)) and 2 * filled >= len(layout.value_columns)
    # Some names may be whole numbers (time, 101, 102), where the cells below are not.
    numbered = [i for i in layout.value_columns if i < len(names) and is_value(names[i])]
    whole = all(names[i].isdigit() and not layout.sample[i].lstrip("-").isdigit() for i in numbered)
    return whole and words > 0 and not is_value(names[0]) and len(names) > layout.value_columns[-1]


def _numbers_the_columns(rows: Sequence[Row], layout: Layout) -> bool:
    """Whether the first row is 0, 1, 2, ..., as pandas writes it, above numbers that are not whole."""
    cells = rows[0][1]
    places = [i for i, cell in enumerate(cells) if cell]
    counts = [[str(first + i) for i in range(len(places))] for first in (0, 1)]
    if [cells[i] for i in places] not in counts or len(rows) < 5:
        return False
    return not any(row[i].lstrip("-").isdigit() for _, row in rows[1:] for i in places if i < len(row))


def _is_units(cells: list[str]) -> bool:
    return sum(bool(UNIT.fullmatch(cell)) for cell in cells) >= 0.5 * len(cells)


def _names(cells: list[str], layout: Layout, spaced: bool) -> list[str]:
    """A header's cells, lined up with the columns below."""
    names = list(cells)
    if len(names) > layout.width and names[0] in ("#", "%"):
        del names[0]
    elif names[0] != "#":
        names[0] = re.sub(r"^(#|% )\s*", "", names[0])
    if spaced:
        for place in range(len(names) - 1, 0, -1):
            if len(names) > layout.width and names[place].startswith(("(", "[")):
                names[place - 1 : place + 1] = [" ".join(names[place - 1 : place + 1])]
    if 0 < layout.width - len(names) <= 2 and len(names) <= layout.value_columns[-1]:
        first, second = layout.sample[:2]
        if is_stamp(first) and is_stamp(second):  # one name, or none, for a date and its time
            named = len(names) == layout.width - 1
            names[:named] = [names[0] if named else "", ""]
        elif len(names) == layout.width - 1 and (layout.counted or is_stamp(first) or not is_value(first)):
            names.insert(0, "")  # row names, as R writes them
    return names
