"""A table as LaTeX that fits a given width, and needs only the booktabs package.

TeX is not at hand to measure, so the type size is fixed and widths are upper estimates for Computer Modern,
the widest of the usual fonts. Labels are wrapped. Columns that do not fit go into a further `tabular`.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reports.study.tables.escape import ems, latex_text
from reports.study.tables.table import ReportTable

# All in points.
SIZE, LINE, SMALL_SIZE, GAP = 8, 9.5, 6, 6
TALLEST = 420
"""What a float may hold beside its caption."""
WIDEST_COLUMN = 260
"""A wider table spans both columns of a journal's page."""
WIDEST_HEADING, NARROWEST_LABEL = 60, 40
BOLD, SMALL = 1.17, 1.16
"""How much wider than the text's the letters of these fonts are, at the same size."""
FLOATS_AT_ONCE = 15


class Piece(NamedTuple):
    latex: str
    height: float


def latex_files(table: ReportTable, inches: float, notes: Sequence[str]) -> tuple[str, str]:
    """The bare `tabular`s, and the same as floats with a caption, which ends with `notes`, and a label."""
    width = 72.27 * inches
    pieces = list(_pieces(table, width))
    caption = latex_text(" ".join([table.caption, *notes]))
    pages: list[list[Piece]] = [[]]
    for piece in pieces:
        if pages[-1] and sum(each.height for each in pages[-1]) + piece.height > TALLEST:
            pages.append([])
        pages[-1].append(piece)
    kind = "table*" if width > WIDEST_COLUMN else "table"
    floats = []
    for number, page in enumerate(pages, 1):
        heading = rf"\caption{{{caption}}}\label{{tab:{table.name}}}"
        if number > 1:
            heading = r"\addtocounter{table}{-1}\caption{Continued.}"
        floats += [rf"\begin{{{kind}}}[tp]", r"\centering", heading, r"\medskip", _stack(page)]
        floats += [rf"\end{{{kind}}}", *[r"\clearpage"] * (number % FLOATS_AT_ONCE == 0)]
    return f"% {caption}\n{_stack(pieces)}\n", "\n".join([*floats, ""])


def _stack(pieces: list[Piece]) -> str:
    setup = rf"\fontsize{{{SIZE}}}{{{LINE}}}\selectfont\setlength{{\tabcolsep}}{{{GAP / 2:g}pt}}"
    return f"{{{setup}%\n" + "\n\\par\\medskip\n".join(piece.latex for piece in pieces) + "}%"


def _pieces(table: ReportTable, width: float) -> Iterator[Piece]:
    labels, numbers = range(table.grouped, table.labels), range(table.labels, len(table.header))
    widths = {column: _natural_width(table, column) for column in (*labels, *numbers)}
    spare = width + GAP - sum(widths[column] + GAP for column in numbers)
    _squeeze(widths, labels, spare if spare > 0.25 * width else 0.4 * width)
    room = width - sum(widths[column] + GAP for column in labels) + GAP
    sets = [numbers[start : start + table.span] for start in range(0, len(numbers), table.span)]
    for block in _blocks(sets, [sum(widths[column] + GAP for column in each) for each in sets], room):
        yield from _tabulars(table, {column: widths[column] for column in (*labels, *block)}, width)


def _natural_width(table: ReportTable, column: int) -> float:
    """That of its cells. The heading is wrapped to match."""
    needed = [min(SIZE * ems(word), WIDEST_HEADING) for word in table.header[column].split()]
    needed.append(min(SIZE * ems(table.header[column]) * 0.65, WIDEST_HEADING))
    for number, row in enumerate(table.rows):
        top, _, under = row[column].partition("\n")
        needed += [SIZE * ems(top) * (BOLD if (number, column) in table.best else 1)]
        needed += [SMALL_SIZE * SMALL * ems(under)]
    return max(needed)


def _squeeze(widths: dict[int, float], labels: range, room: float) -> None:
    """Narrow labels keep their width, and the others share what is left."""
    for done, column in enumerate(sorted(labels, key=widths.__getitem__)):
        widths[column] = min(widths[column], max(room / (len(labels) - done) - GAP, NARROWEST_LABEL))
        room -= widths[column] + GAP


def _blocks(sets: list[range], widths: list[float], room: float) -> list[list[int]]:
    """The fewest runs of columns that fit, as evenly filled as they can be."""

    def fill(most: int) -> list[list[int]]:
        blocks: list[list[int]] = [[]]
        for index in range(len(sets)):
            last = blocks[-1]
            if last and (len(last) == most or sum(widths[i] for i in last) + widths[index] > room + 1e-6):
                blocks.append([])
            blocks[-1].append(index)
        return blocks

    best = min((fill(most) for most in range(1, len(sets) + 2)), key=len)
    return [[column for index in block for column in sets[index]] for block in best]


def _tabulars(table: ReportTable, widths: dict[int, float], width: float) -> Iterator[Piece]:
    """These columns, in as many `tabular`s as their height needs."""
    sides = {column: "l" if column < table.labels else "r" for column in widths}
    heads = {column: _wrap(table.header[column], widths[column]) for column in widths}
    header = " & ".join(_lines(lines, sides[column], "b") for column, lines in heads.items())
    opening = [rf"\begin{{tabular}}{{@{{}}{''.join(sides.values())}@{{}}}}", r"\toprule", rf"{header} \\"]
    several = table.grouped and len({row[0] for row in table.rows}) > 1
    body: list[str] = []
    height = 0.0
    for number, row in enumerate(table.rows):
        if not body:
            height = LINE * (2 + max(map(len, heads.values())))
        if not body or (several and row[0] != table.rows[number - 1][0]):
            title = _wrap(row[0], width / BOLD) if several else []
            heading = rf"\multicolumn{{{len(widths)}}}{{@{{}}l@{{}}}}{{\itshape {_lines(title, 'l')}}} \\"
            body += [r"\midrule", *[heading] * several]
            height += LINE * (len(title) + 0.5)
        cells = {column: _cell(table, number, column, widths[column]) for column in widths}
        body.append(" & ".join(_lines(lines, sides[column]) for column, lines in cells.items()) + r" \\")
        height += LINE * max(map(len, cells.values()))
        last = number + 1 == len(table.rows)
        if last or height > TALLEST * (0.8 if several and table.rows[number + 1][0] != row[0] else 1.05):
            yield Piece("\n".join([*opening, *body, r"\bottomrule", r"\end{tabular}"]), height)
            body = []


def _cell(table: ReportTable, row: int, column: int, width: float) -> list[str]:
    text = table.rows[row][column]
    if column < table.labels:
        return _wrap(text, width)
    top, _, under = (re.sub(r"(?<![\d-])-(?=[\di])", "$-$", latex_text(t)) for t in text.partition("\n"))
    top = rf"\textbf{{{top}}}" if (row, column) in table.best else top
    return [top, rf"\fontsize{{{SMALL_SIZE}}}{{{LINE}}}\selectfont {under}"] if under else [top]


def _wrap(text: str, width: float) -> list[str]:
    """At most eight lines of LaTeX."""
    lines = [text := unicodedata.normalize("NFC", text)]
    for letters in range(min(len(text), int(width / 2)), 0, -1):
        if all(SIZE * ems(line) <= width + 1e-6 for line in lines):
            break
        lines = textwrap.wrap(text, letters)
    return [latex_text(line) for line in (lines if len(lines) <= 8 else [*lines[:7], "..."])]


def _lines(lines: list[str], side: str, anchor: str = "t") -> str:
    if len(lines) < 2:
        return "".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"
