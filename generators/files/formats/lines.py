"""From a text file to lines, and from lines to cells."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bs4 import UnicodeDammit

from estimators.data.tables.cells import is_value
from estimators.data.tables.time.dates import is_stamp

from .layout import HEAD_ROWS, typical_rows

Line = tuple[int, str]

SAMPLE_BYTES = 1 << 20
LONGEST_LINE = 500_000  # characters
OPEN_QUOTE = re.compile(r'(?:^|[,;\t|]) ?"(?:[^"]|"")*$')
SEVERAL_NUMBERS = re.compile(r"[-+.,\deE]*\d([ \t]+[-+.,\deE]*\d)+")


def numbered_lines(path: Path, long: bool = False) -> Iterator[Line]:
    """The lines that are not blank. A line break inside quotes does not end a line."""
    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES)
        while sample[-1:] >= b"\x80" and (more := file.read(2)):  # end on a whole character
            sample += more
    encoding = UnicodeDammit(sample or b" ", user_encodings=["utf-8", "windows-1252"]).original_encoding
    with path.open(encoding=encoding, errors="replace") as stream:
        lines = enumerate(stream, 1)
        for number, line in lines:
            if len(line) > LONGEST_LINE and not long:
                limit = f"the limit is {LONGEST_LINE:,}. If each row is a signal, pass --transpose"
                raise ValueError(f"row {number} has {len(line):,} characters; {limit}.")
            line = line.lstrip("\ufeff").replace("\0", " ")  # pandas would end a cell at a NUL
            if '"' in line and line.count('"') % 2 and OPEN_QUOTE.search(line):
                for _, rest in islice(lines, HEAD_ROWS):
                    line = f"{line.rstrip()} {rest}"
                    if rest.count('"') % 2:
                        break
                else:
                    raise ValueError(f"row {number} opens a quotation mark that is never closed.")
            if line and not line.isspace():
                yield number, line.rstrip("\n")


def split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split() if separator == " " else [cell.strip() for cell in line.split(separator)]
    line = " ".join(line.split()) if separator == " " else line
    csv.field_size_limit(max(csv.field_size_limit(), len(line)))
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def find_separator(lines: list[str]) -> str:
    """The first separator that cuts most lines into values. A comma may be a decimal mark, so it is last."""
    if stated := re.fullmatch(r'"?sep=(.)"?', lines[0]):
        return stated[1]
    sample = [line[:2000] for line in lines[len(lines) // 3 :: 1 + len(lines) // 60]]
    for separator in "\t;|,":
        rows = [split(line, separator) for line in sample]
        cut = [cells for cells in rows if len(cells) > 1 and any(map(is_value, cells))]
        if separator != ";":
            cut = [cells for cells in cut if not any(map(_runs_together, cells))]
        lines_with_values = sum(any(map(is_value, re.split(r'[\s;|,"]+', line))) for line in sample)
        if 2 * len(cut) > lines_with_values and not _misleads(separator, lines, sample):
            return separator
    # One column, whose cells may hold spaces, or several separated by spaces.
    return ";" if all(len(line.split()) == 1 or not is_value(line.split()[-1]) for line in sample) else " "


def _runs_together(cell: str) -> bool:
    spaced_thousands = re.fullmatch(r"\S+( \d{3})+[.,]\d+", cell)
    return bool(SEVERAL_NUMBERS.fullmatch(cell)) and not spaced_thousands and not is_stamp(cell)


def _misleads(separator: str, lines: list[str], sample: list[str]) -> bool:
    """Tabs that only line up the columns, or the decimal commas of a single column."""
    if separator == "\t":
        by_tab, by_space = (len(typical_rows([split(line, mark) for line in sample])) for mark in "\t ")
        return by_space > by_tab
    if separator == "," and all(re.fullmatch(r"-?\d+(,\d+)?([eE][-+]?\d+)?", line) for line in sample):
        one_name = len(split(lines[0], ",")) == 1 and not is_value(lines[0])
        fractions = [line.partition(",")[2] for line in sample]
        padded = len(set(map(len, fractions))) > 1 and any(re.fullmatch(r"\d+0", part) for part in fractions)
        return (one_name and not padded) or any(re.search(r",0\d|^-0,|,\d+[eE]", line) for line in sample)
    return False
