import csv

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from reports.study.tables.escape import latex_text
from reports.style import figure_bytes, styled
from reports.text import plot_text, write_csv


@pytest.mark.parametrize("name", ["$x^$", r"\$a$", "cost in $", "_hidden", "$a$ and $b$"])
def test_a_label_is_drawn_as_written(name):
    with styled():
        figure = Figure()
        axes = figure.subplots()
        axes.plot([0, 1], label=plot_text(name))
        axes.legend()
    assert f"{name}</text>" in figure_bytes(figure, "svg").decode()


def test_latex_commands_become_text():
    assert latex_text(r"\input{a_b} 5% & $") == r"\textbackslash{}input\{a\_b\} 5\% \& \$"


@settings(derandomize=True, deadline=None)
@given(st.text("\\{}$%&#_^~\n a"))
def test_latex_text_has_no_live_special_character(text):
    rest = latex_text(text)
    for escape in [
        r"\textbackslash{}",
        r"\textasciicircum{}",
        r"\textasciitilde{}",
        *map("\\".__add__, "{}$%&#_"),
    ]:
        rest = rest.replace(escape, "")
    assert set(rest) <= {" ", "a"}


def test_no_cell_of_a_csv_file_is_a_formula(tmp_path):
    frame = pd.DataFrame({"=head": ["=1+1", " @x", "-2.5", "-a", "plain"], "n": [-1.5, 0, 1, 2, 3]})
    before = frame.copy()
    write_csv(frame, tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert [row[0] for row in rows] == ["'=head", "'=1+1", "' @x", "-2.5", "'-a", "plain"]
    assert rows[1][1] == "-1.5"
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("rows", [0, 12_001])
def test_a_csv_file_is_what_pandas_would_write(tmp_path, rows):
    frame = pd.DataFrame({"n": range(rows)}).assign(x=lambda t: (t.n / 7).where(t.n % 3 > 0), name="é,")
    write_csv(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == frame.to_csv(index=False).encode()
