"""Tables and figures go into a paper as they are. Tests that compile need pdflatex."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from reports.study import View
from reports.study.figures.sweeps import sweep_figures
from reports.study.study import Study
from reports.study.tables.calibration import coverage_table, reliability, reliability_table
from reports.study.tables.cases import failure_table, link_table, score_table, table_1
from reports.study.tables.latex import latex_files
from reports.study.tables.leaderboard import leaderboard
from reports.study.tables.paired import paired_table
from reports.study.tables.pivot import pivot_tables
from reports.study.tables.table import ReportTable
from reports.study.view import WIDTHS, inches
from tests.reports.study.made_up import PAPER, made_up_job

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
ODD = "λ-ridge Ω² é ą 温 $x_1^2$ & 50% #[*]\\"


def sweep(estimators=("sseh", "glar")):
    swept = [{"generator.n_inputs": n, "generator.noise_variance": 0.5} for n in (5, 10)]
    return [made_up_job("mine", estimators, swept=each, seed=seed) for seed, each in enumerate(swept)]


def compile_page(folder, body, options=""):
    page = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (folder / "page.tex").write_text(f"{page}\n{body}\n\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "page.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


@needs_latex
@pytest.mark.parametrize(("width", "options"), [("column", "twocolumn"), ("text", ""), ("page", "twocolumn")])
def test_every_table_compiles_and_fits_its_page(tmp_path, width, options):
    jobs = [*sweep(["ssbma", "glar", ODD, "W" * 70]), made_up_job("mc1", PAPER), made_up_job("mc3", PAPER)]
    jobs[0].table.loc[3, ["status", "error"]] = "failed", f"ValueError: {ODD} " * 12
    study = Study(jobs, View(width=WIDTHS[width]))
    tables = [make(study) for make in (score_table, link_table, table_1, failure_table, coverage_table)]
    tables += [paired_table(study), reliability_table(study, reliability(study))]
    tables += [*leaderboard(study), *pivot_tables(study)]
    floats = [latex_files(table, WIDTHS[width], study.warnings)[1] for table in tables]
    log = compile_page(tmp_path, "\\clearpage\n".join(floats), options)
    assert not re.findall(r"Overfull.*|Float too large.*|Missing character.*", log)


@needs_latex
@settings(derandomize=True, deadline=None, max_examples=4, phases=[Phase.generate])
@given(st.lists(st.lists(st.text(max_size=40), min_size=4, max_size=4), min_size=25, max_size=25))
def test_any_names_compile_within_the_width(tmp_path_factory, names):
    numbers = ["-1.23e+05\n[-1.00e+06, 0.00123]", "0.123"]
    tables = [
        ReportTable("t", a, None, [a, b, c, d], [[c, d, *numbers], [b, a, *numbers]], 2)
        for a, b, c, d in names
    ]
    bare = [latex_files(table, WIDTHS["column"], [])[0] for table in tables]
    body = "\n\n".join(rf"\begin{{center}}{text}\end{{center}}" for text in bare)
    assert "Overfull \\hbox" not in compile_page(tmp_path_factory.mktemp("latex"), body, "twocolumn")


def test_a_sweep_is_pivoted_with_the_best_marked_and_constants_in_the_caption():
    jobs = sweep()
    view = View(scores=["cod_1"], estimators=["glar", "sseh"], names={"glar": "Theirs"}, intervals=False)
    (table,) = pivot_tables(Study(jobs, view))
    means = [job.table.groupby("estimator").cod_1.mean() for job in jobs]
    assert table.header[1:] == ["Number of inputs", "Theirs", "SSEH"]
    assert [row[1:] for row in table.rows] == [
        [n, f"{mean['glar']:.3f}", f"{mean['sseh']:.3f}"] for n, mean in zip(("5", "10"), means, strict=True)
    ]
    assert "noise variance = 0.5, 500 samples, 8 runs" in table.caption
    latex = latex_files(table, WIDTHS["column"], [])[1]
    assert re.findall(r"\\textbf\{(.*?)\}", latex) == [f"{mean.max():.3f}" for mean in means]


def test_many_estimators_go_down_the_page_and_the_lowest_error_is_best():
    (table,) = pivot_tables(Study(sweep(PAPER), View(scores=["excess_error"], intervals=False)))
    assert table.header[2:] == ["5", "10"]
    values = np.array([row[2:] for row in table.rows], float)
    assert table.best == {(row, 2 + column) for column, row in enumerate(values.argmin(axis=0))}


def test_a_sweeps_figure_fits_a_column_and_its_intervals_stand_apart():
    study = Study(sweep(), View(width=inches("8cm"), names={"excess_error": "Loss"}))
    (plot,) = sweep_figures(study)
    top, bottom = plot.figure.axes
    assert plot.figure.get_figwidth() == pytest.approx(8 / 2.54)
    assert (top.get_ylabel(), bottom.get_xlabel()) == ("Loss", "Number of inputs")
    first, second = (bars.get_transform().transform(bars.get_segments()[0])[0, 0] for bars in top.collections)
    assert abs(first - second) > 2 * plot.figure.dpi / 72


@pytest.mark.parametrize(
    "view", [View(scores=["nmse"]), View(scores=["f2"]), View(estimators=["arx"]), View(names={"gler": "G"})]
)
def test_what_the_study_lacks_is_refused_with_the_choices(view):
    with pytest.raises(ValueError, match=r"this study has no .* choose from"):
        Study(sweep(), view)
