"""One small table, saved in the many ways that people save it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from estimators.data import memory
from generators.files import read_signals
from generators.files.formats import lines, text

U = [1234.5, -2.25, 3.125, 4.0, 0.5, -7.75]
Y = [0.25, 1.5, 0.75, -0.125, 2.5, 1.25]
NAN = np.nan


def rows(template="{u},{y}", mark=".", end="\n"):
    spelt = ((str(u).replace(".", mark), str(y).replace(".", mark)) for u, y in zip(U, Y, strict=True))
    return "".join(template.format(i=i, j=i + 1, u=u, y=y) + end for i, (u, y) in enumerate(spelt))


PLAIN = "u,y\n" + rows()
SPELLINGS = {
    "plain": PLAIN,
    "tabs, trailing": "u\ty\t\n" + rows("{u}\t{y}\t"),
    "trailing separator below the header only": "u,y\n" + rows("{u},{y},"),
    "aligned by tabs": "u\ty\n" + rows("{u}\t{y}").replace("4.0\t", "4.0\t\t"),
    "spaces": "  u   y\n" + rows("  {u}   {y} "),
    "pipes": "u | y\n" + rows("{u} | {y}"),
    "decimal commas": "u;y\n" + rows("{u};{y}", ","),
    "decimal commas and spaces": "u y\n" + rows("{u} {y}", ","),
    "quoted decimal commas": "u,y\n" + rows('"{u}","{y}"', ","),
    "thousands points": ("u;y\n" + rows("{u};{y}", ",")).replace("1234", "1.234"),
    "thousands spaces": ("u\ty\n" + rows("{u}\t{y}", ",")).replace("1234", "1\u00a0234"),
    "thousands commas": PLAIN.replace("1234.5", '"1,234.5"'),
    "other minus signs": "\ufeff" + PLAIN.replace("-2.25", "\u22122.25").replace("-7.75", "(7.75)"),
    "Fortran exponent": PLAIN.replace("1234.5", "1.2345D+03"),
    "units in the cells": "u,y\n" + rows("{u} kg,{y}%"),
    "bare CR": PLAIN.replace("\n", "\r"),
    "doubled line ends": PLAIN.replace("\n", "\r\r\n"),
    "sep line": "sep=;\nu;y\n" + rows("{u};{y}"),
    "titles": "Plant log, line 2\nRate:,10\n\n" + PLAIN,
    "padded title": "Plant log,\n,\n" + PLAIN,
    "numbers in the titles": "Channels,2\nOperator,Ann\n" + PLAIN,
    "units row": "u,y\nkg/h,degC\n" + rows(),
    "dashes for units": "u,y\n-,-\n" + rows(),
    "ruled header": "u  y\n---  ---\n" + rows("{u}  {y}"),
    "logger header": "TOA5,CR1000,123\nstamp,u,y\nTS,m/s,degC\n" + rows("2024-01-01 00:0{i},{u},{y}"),
    "group row": "Pump,Pump\n" + PLAIN,
    "numpy header": "# made today\n# u y\n" + rows("{u} {y}"),
    "pandas index": ",u,y\n" + rows("{i},{u},{y}"),
    "R row names": '"u" "y"\n' + rows('"{j}" {u} {y}'),
    "one name for date and time": "stamp u y\n" + rows("2024-01-01 00:0{i} {u} {y}"),
    "no name for date and time": "u y\n" + rows("2024-01-01 00:0{i} {u} {y}"),
    "units in spaced names": "time (s) u y\n" + rows("{i} {u} {y}"),
    "text column": "u,note,y\n" + rows('{u},"a, b\nc; 5"" pipe",{y}'),
    "remarks on some rows": "u,y,note\n" + rows().replace("1.5\n", "1.5,valve opened\n"),
    "empty row": PLAIN.replace("4.0", "\n  \n4.0"),
    "footer": PLAIN + ",\nTotal,6.125\nExported by PlantSoft, version 2, 2024\n,\n",
    "last row cut short": PLAIN + "3.1",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_signals(read, spelling):
    (record,) = read(SPELLINGS[spelling]).records
    assert record.to_dict("list") == {"u": U, "y": Y}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(write, encoding):
    path = write("Höhe;Temperatur °C\n" + rows("{u};{y}"), encoding=encoding)
    assert read_signals(path).records[0].to_dict("list") == {"Höhe": U, "Temperatur °C": Y}


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (rows(), ["x1", "x2"]),
        ("Title\n" + rows("{i} {u} {y}"), ["x2", "x3"]),
        ("y,y\n" + rows(), ["y", "y_2"]),
        ("u,,y\n" + rows("{u},{y},{y}"), ["u", "x2", "y"]),
        ("time,101,102\n" + rows("{i},{u},{y}"), ["101", "102"]),
        ("0,1\n" + rows(), ["0", "1"]),
        ("Flow rate   Outlet temp\n" + rows("{u}   {y}"), ["Flow rate", "Outlet temp"]),
        ("NA,K\n" + rows(), ["NA", "K"]),
    ],
)
def test_names(read, content, names):
    (record,) = read(content).records
    assert list(record) == names
    assert record.iloc[:, 0].tolist() == U


def test_a_header_of_numbers_can_be_declared(read):
    assert read("400.5,410.5\n" + rows(), header_row=1).records[0].to_dict("list") == {"400.5": U, "410.5": Y}


@pytest.mark.parametrize("content", ["y\n" + rows("{y}", ","), "y\n" + rows("{y}"), rows("{y}")])
def test_one_column(read, content):
    assert read(content).records[0].to_numpy().tolist() == [[y] for y in Y]


@pytest.mark.parametrize("spelling", ["", "NA", "n/a", "NaN", "#N/A", " - ", "NULL", "?", "-99999"])
def test_missing_values_are_gaps(read, spelling):
    result = read(PLAIN.replace("0.75", spelling))
    np.testing.assert_array_equal(result.records[0]["y"], [0.25, 1.5, NAN, -0.125, 2.5, 1.25])
    assert "missing values in 1 row" in result.notes[-1]


def test_declared_missing_values(read):
    result = read(PLAIN.replace("0.75", "Bad"), missing=["Bad", "4"])
    assert np.argwhere(result.records[0].isna()).tolist() == [[2, 1], [3, 0]]


def test_a_marker_among_ordinary_values_is_a_value(read):
    assert read(PLAIN.replace("-2.25", "-999")).records[0]["u"].iloc[1] == -999


def test_switches_are_signals(read):
    record = read("pump,valve,y\nTrue,on,1.5\nFalse,,2.5\nTrue,OFF,0.5\n").records[0]
    np.testing.assert_array_equal(record, [[1, 1, 1.5], [0, NAN, 2.5], [1, 0, 0.5]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.replace("0.75", "0.7S"), r"row 4, column 2 \('y'\): '0.7S' is not a number"),
        ("Title\n\n" + PLAIN.replace("1234.5", "12e"), r"row 4, column 1 \('u'\): '12e'"),
        (PLAIN.replace("0.75", "0.\x0075"), r"row 4, column 2"),
        (PLAIN.replace("0.75", "-inf"), r"row 4, column 2 \('y'\) is infinite"),
        ("u,y\n" + rows("{u} kg,{y}").replace("4.0 kg", "4.0 g"), r"row 5, column 1 \('u'\): '4.0 g'"),
        ("y\n1.5\n1.oops\n2.5\n3.5\n1.5\n", "row 3, column 1"),
        (PLAIN.replace("0.75", "0,75"), "row 4 has 3 cells where the others have 2"),
        (PLAIN + "1.5,2.5,3.5\n", "row 8 has 3 cells"),
        ("a b c\n" + rows("{u} {y} {y}").replace("4.0 ", ""), "row 5 has 2 cells"),
        ("u,y\n" + rows(mark=","), "row 1 has 2 names, but the rows below have 4 cells"),
        (PLAIN.replace("4.0", '"4.0'), "row 5 opens a quotation mark"),
        ("", "is empty"),
        ("u,y\n", "no rows of numbers"),
        ("time,note\n1,a\n2,b\n", "has no signals"),
    ],
)
def test_bad_files_are_named_with_row_and_column(read, content, message):
    with pytest.raises(ValueError, match=f"^log1.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_thousands_or_decimals(read, mark, other):
    content = f"u;y\n1{mark}234;5\n2{mark}500;7\n1{mark}100;2\n"
    with pytest.raises(ValueError, match=r"row 2, column 1.*--decimal"):
        read(content)
    assert read(content, decimal=mark).records[0]["u"].tolist() == [1.234, 2.5, 1.1]
    assert read(content, decimal=other).records[0]["u"].tolist() == [1234, 2500, 1100]
    assert read(content.replace(";7", f";7{other}5")).records[0]["u"].tolist() == [1234, 2500, 1100]
    assert read(content.replace(";7", f";7{mark}5")).records[0]["u"].tolist() == [1.234, 2.5, 1.1]


def test_no_break_spaces_between_thousands_do_not_separate_cells(read):
    content = "\ufeffu\ty\n" + "".join(f"{i}\u00a0500,5\t0,5\n" for i in (3, 1, 2))
    assert read(content).records[0]["u"].tolist() == [3500.5, 1500.5, 2500.5]


def test_choosing_columns(read):
    content = "a,b,c,note\n" + rows("{u},{y},{y},ok")
    assert list(read(content, columns=["C", 1]).records[0]) == ["c", "a"]
    assert list(read(content, columns="a,c").records[0]) == ["a", "c"]
    result = read(content, columns="1-3", exclude="b")
    assert list(result.records[0]) == ["a", "c"]
    assert "b (excluded); note (not chosen)" in " ".join(result.notes)
    with pytest.raises(ValueError, match=r"no column 'd'.*a, b, c, note"):
        read(content, columns="d")
    with pytest.raises(ValueError, match="'ok' is not a number"):
        read(content, columns="note")


def test_a_transpose_is_pointed_out_and_not_guessed(read):
    values = np.random.default_rng(0).normal(size=(2, 30))
    saved = [" ".join(map(str, row)) for row in values]
    with pytest.raises(ValueError, match=r"2 rows of 30 columns.*--transpose"):
        read("\n".join(saved))
    np.testing.assert_allclose(read("\n".join(saved), transpose=True).records[0], values.T, rtol=1e-12)
    assert list(read(f"Title\nu {saved[0]}\ny {saved[1]}\n", transpose=True).records[0]) == ["u", "y"]


def test_records_without_a_time_column(read):
    def lengths(content, **options):
        return [len(record) for record in read(content, **options).records]

    assert lengths(PLAIN + PLAIN) == [6, 6]
    assert lengths(PLAIN + "# second run\n" + rows()) == [6, 6]
    assert lengths("u,y\n" + "\n".join(rows() * count for count in (2, 3, 2))) == [12, 18, 12]
    assert lengths("y\n" + rows("{y}").replace("0.75", "")) == [2, 3]
    assert lengths(PLAIN, record_length=3) == [3, 3]
    with pytest.raises(ValueError, match="6 rows, not a multiple of --record-length 4"):
        lengths(PLAIN, record_length=4)


def test_a_file_of_many_blocks(write, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CELLS", 300)
    monkeypatch.setattr(lines, "SAMPLE_BYTES", 1000)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 2)), columns=["u", "y"])
    frame["note"] = "Prüfung für später"
    np.testing.assert_allclose(read_signals(write(frame)).records[0], frame[["u", "y"]], rtol=1e-12)
    frame = frame.astype(object)
    frame.loc[1300, "y"] = "1.5.1x"
    with pytest.raises(ValueError, match="row 1302, column 2"):
        read_signals(write(frame))


def test_a_file_too_large_is_refused_before_it_is_parsed(read, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 192_000)
    monkeypatch.setattr(memory, "SMALL", 0)
    with pytest.raises(ValueError, match=r"too large.*rows of 2 columns.*About 50% of it would fit"):
        read("u,y\n" + rows() * 999 + rows().replace("0.75", "oops"))


@pytest.mark.parametrize(
    "options",
    [{"decimal": ";"}, {"record_length": 0}, {"date_order": "x"}, {"time_zone": "Mars"}, {"sample_time": -1}],
)
def test_bad_options_are_named(read, options):
    with pytest.raises(ValueError, match=f"--{next(iter(options)).replace('_', '-')} must be"):
        read(PLAIN, **options)


def test_missing_files_and_folders(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(ValueError, match=path.name):
            read_signals(path)


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(
    seed=st.integers(0, 1000),
    width=st.integers(1, 5),
    separator=st.sampled_from(",;\t "),
    decimal=st.sampled_from(".,"),
    scale=st.sampled_from([1e-9, 1.0, 1e4, 1e20]),
    index=st.booleans(),
)
def test_what_pandas_writes_comes_back(read, seed, width, separator, decimal, scale, index):
    frame = pd.DataFrame(scale * np.random.default_rng(seed).normal(size=(12, width))).add_prefix("signal")
    (record,) = read(frame.to_csv(sep=separator, decimal=decimal, index=index)).records
    assert list(record) == list(frame)
    np.testing.assert_allclose(record, frame, rtol=1e-11)
