import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reports.study import View, summary, write_report
from reports.study.figures.example import example_figures
from reports.study.figures.prediction import prediction_figures
from reports.study.figures.recovery import recovery_figures
from reports.study.figures.sweeps import sweep_figures
from reports.study.job import KEYS
from reports.study.study import Study
from reports.study.tables.cases import table_1
from tests.reports.study.made_up import PAPER, made_up_job


def drawn(draw, *jobs, view=None):
    study = Study(jobs, view)
    return {plot.name: plot.figure for plot in draw(study)}


def report(folder, *jobs):
    write_report(jobs, folder)
    return (folder / "report.html").read_text(encoding="utf-8")


def test_a_report_is_complete_self_contained_and_repeats(tmp_path):
    priors = {f"prior/{key}": np.eye(5) for key in ("cubic", "stable", "enriched")}
    job = made_up_job(estimators=["ssbma"], arrays=priors)
    page = report(tmp_path / "a", job)
    stems = ["chiuso_figure_2", "chiuso_figure_4", "chiuso_figure_6", "reliability"]
    figures = sorted(path.name for path in (tmp_path / "a/figures").iterdir())
    assert figures == [f"{stem}.{kind}" for stem in stems for kind in ("pdf", "png")]
    assert page.count('src="data:image/png') == len(stems)
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert "Partial" not in page
    results = pd.read_csv(tmp_path / "a/results.csv", converters={"excess_error": float})
    pd.testing.assert_series_equal(results.excess_error, job.table.excess_error, check_exact=True)

    report(tmp_path / "b", job)
    for path in (tmp_path / "a").rglob("*.*"):
        assert path.read_bytes() == (tmp_path / "b" / path.relative_to(tmp_path / "a")).read_bytes()


def test_the_first_papers_figures_have_three_panels_in_order():
    figures = drawn(prediction_figures, *(made_up_job(name, PAPER, runs=3) for name in ("mc3", "mc1", "mc2")))
    assert list(figures) == [f"chiuso_figure_{number}" for number in (4, 5, 6, 7)]
    for figure in figures.values():
        assert [axes.get_title()[:12] for axes in figure.axes] == [f"Experiment {i}" for i in (1, 2, 3)]
    labels = [text.get_text() for text in figures["chiuso_figure_7"].legends[0].get_texts()]
    assert labels == ["PEM + oracle", "SSEH", "PEM + BIC + or2", "PEM + VAL + or2"]


def test_runs_below_a_boxplot_are_counted_and_do_not_flatten_it():
    job = made_up_job(estimators=["sseh"], runs=40)
    job.table["cod_1"] = [-np.inf, -1e200, -30, *np.linspace(0.8, 0.9, 37)]
    boxes, curves = (figure.axes[0] for figure in drawn(prediction_figures, job).values())
    assert [text.get_text() for text in boxes.texts] == ["Plus 3"]
    assert boxes.get_ylim()[0] > 0.7
    assert curves.get_ylim()[0] > 0
    assert "SSEH" in curves.texts[0].get_text()


def test_table_1_sets_ours_beside_the_published_share():
    job = made_up_job("mc3", PAPER)
    row = table_1(Study([job])).numbers.set_index("estimator").loc["glar"]
    glar = job.table[job.table.estimator == "glar"]
    assert row.published_zeros_found == 67.16
    assert row.zeros_found == pytest.approx(100 * glar.true_negatives.mean() / 10)
    assert row.links_found_low < 100 * glar.true_positives.mean() / 6 < row.links_found_high
    assert table_1(Study([made_up_job("mine")])) is None


def test_the_second_papers_figures_are_drawn_against_n_over_jk():
    job = made_up_job("spice1", ["spice"], sizes=[12, 24, 96], nodes=8, unknowns=24)
    figures = drawn(recovery_figures, job) | drawn(example_figures, job) | drawn(sweep_figures, job)
    assert list(figures) == ["spice_figure_1a", "spice_figure_1b", "spice_figure_1c", "spice1_graph"]
    x, tpr = figures["spice_figure_1a"].axes[0].lines[0].get_data()
    np.testing.assert_allclose(x, [0.5, 1, 4])
    np.testing.assert_allclose(tpr, job.table.groupby("n_samples").true_positives.mean() / 6)


def test_an_arrow_points_from_source_to_target():
    truth = np.array([[True, False], [True, False]])  # the left node drives the right one
    arrays = {"example/true/support": truth, "example/spice/500/support": truth.T}
    true, found = drawn(example_figures, made_up_job("net", ["spice"], arrays=arrays))["net_graph"].axes
    (shaft,), (head,) = true.collections[0].get_segments(), true.collections[1].get_paths()
    assert shaft[0, 0] < 0 < shaft[-1, 0] < head.vertices[0, 0]
    assert [len(lines.get_segments()) for lines in found.collections[:6:2]] == [0, 1, 1]


def test_scores_are_drawn_against_each_swept_value():
    jobs = [
        made_up_job(swept={"noise": noise, "kind": kind}, seed=noise) for noise in (9, 1) for kind in "abcd"
    ]
    figures = drawn(sweep_figures, *jobs, view=View(scores=["seconds", "cod_1"]))
    assert list(figures) == ["sweep_mc1_noise", "sweep_mc1_kind"]
    x, glar = figures["sweep_mc1_noise"].axes[1].lines[0].get_data()
    assert list(x) == [1, 9]
    expected = [job.table.query("estimator == 'glar'").cod_1.mean() for job in (jobs[-1], jobs[0])]
    np.testing.assert_allclose(glar, expected)
    assert list(Study(jobs).results.noise.unique()) == [9, 1]


def test_failures_are_counted_and_a_partial_study_is_marked(tmp_path):
    job = made_up_job(planned=40)
    job.table.loc[job.table.estimator == "glar", ["status", "error"]] = "failed", "ValueError: no"
    page = report(tmp_path, job)
    for text in (page, summary([job]), (tmp_path / "tables/scores.tex").read_text()):
        assert "Partial study: 16 of 40" in text
        assert "8 of 16 fits failed" in text
    assert pd.read_csv(tmp_path / "tables/failures.csv").fits.tolist() == [8]
    scores = pd.read_csv(tmp_path / "tables/scores.csv").set_index("estimator")
    assert scores.failed.to_dict() == {"sseh": 0, "glar": 8}
    assert np.isnan(scores.cod_1["glar"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("status", [None, "failed", "ok"])
def test_a_study_without_scores_still_has_a_report(tmp_path, status):
    jobs = [made_up_job(name, runs=1, planned=9) for name in ("mc1", "other")]
    bare = {"status": status, "error": "boom", "seconds": 0.0}
    jobs = [replace(job, table=job.table[KEYS].assign(**bare) if status else pd.DataFrame()) for job in jobs]
    assert "Partial study" in report(tmp_path, *jobs)
    assert "Partial study" in summary(jobs)
    results = pd.read_csv(tmp_path / "results.csv")
    assert len(results) == (4 if status else 0)
    assert {"cod_1", "excess_error", "false_negatives"} <= set(results)


def test_curves_follow_the_horizons_that_were_scored():
    job = made_up_job("mine")
    longer = replace(job, table=job.table.assign(cod_21=0.5))
    assert list(drawn(prediction_figures, longer)["cod_k"].axes[0].lines[0].get_xdata()) == list(range(1, 22))
    one_step = replace(job, table=job.table.drop(columns=[f"cod_{k}" for k in range(2, 21)]))
    assert list(drawn(prediction_figures, one_step)) == ["cod_1"]


def test_recorded_data_is_scored_beside_repeating_the_last_value():
    job = made_up_job("recorded")
    table = job.table.drop(columns="excess_error").assign(last_value_cod_1=0.123)
    assert "0.123" in summary([replace(job, table=table)])


@pytest.mark.filterwarnings("error")
def test_users_names_stay_text(tmp_path):
    names = ["<script>$x^$", r"=cmd|\input{x}", "温度" * 60]
    jobs = [made_up_job("../<i>$a_$", names, runs=1, swept={"@key": value}) for value in ("=1+1", [1, 2])]
    jobs[0].table.loc[0, ["excess_error", "cod_1"]] = np.inf, -np.inf
    page = report(tmp_path / "report", *jobs)
    assert "<script>" not in page
    assert "&lt;script&gt;$x^$" in page
    assert [path.name for path in tmp_path.iterdir()] == ["report"]
    assert r"\input" not in (tmp_path / "report/tables/scores.tex").read_text(encoding="utf-8")
    for path in (tmp_path / "report").rglob("*.csv"):
        assert not re.search(r'(^|,)"?[=@]', path.read_text(encoding="utf-8"), re.MULTILINE)


def test_fits_that_ran_on_changed_files_are_owned_up_to():
    job = made_up_job()
    job.table.loc[:2, "files_changed"] = 1
    assert "Files changed during the study, before 3 of its fits" in summary([job])
