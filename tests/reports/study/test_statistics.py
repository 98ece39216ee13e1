from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from reports.study.job import RELIABILITY
from reports.study.looks import looks_of
from reports.study.scores import COD_1, DISTANCE, EXCESS, F1, WRONG, ZEROS, estimate
from reports.study.study import Study
from reports.study.tables.calibration import reliability
from reports.study.tables.leaderboard import leaderboard
from reports.study.tables.paired import paired_differences
from tests.reports.study.made_up import PAPER, made_up_job

BOUNDS = ["mean", "low", "high"]


def one_group(score, **columns):
    rows = pd.DataFrame(columns).reset_index(names="run").assign(group=0)
    return estimate(score, rows, ["group"]).loc[0, BOUNDS].to_numpy(float)


def t_interval(values):
    return [np.mean(values), *stats.ttest_1samp(values, 0).confidence_interval()]


def test_a_mean_has_students_interval():
    values = [0.5, 0.6, 0.62, 0.7]
    np.testing.assert_allclose(one_group(COD_1, cod_1=[*values, np.nan]), t_interval(values))


def test_excess_error_is_a_geometric_mean_of_floored_runs():
    expected = np.exp(t_interval(np.log([0.005, 0.1, 2.0])))
    np.testing.assert_allclose(one_group(EXCESS, excess_error=[-0.02, 0.1, 2.0]), expected)


def test_a_diverged_run_is_not_dropped_from_the_mean():
    assert one_group(EXCESS, excess_error=[0.1, np.inf, 0.2])[0] == np.inf


def test_f1_and_distance_follow_their_definitions():
    counts = {"true_positives": [3], "false_positives": [2], "true_negatives": [8], "false_negatives": [1]}
    assert one_group(F1, **counts)[0] == pytest.approx(stats.hmean([3 / 5, 3 / 4]))
    assert one_group(DISTANCE, **counts)[0] == pytest.approx(np.sqrt(0.2**2 + 0.25**2))


def test_the_interval_of_a_share_covers_when_links_of_a_run_go_together():
    rng = np.random.default_rng(0)
    studies, runs = 1000, 60
    zeros = rng.integers(5, 15, studies * runs)
    found = rng.binomial(zeros, rng.beta(1.6, 0.4, studies * runs))
    rows = pd.DataFrame({"true_negatives": found, "false_positives": zeros - found})
    shares = estimate(ZEROS, rows.assign(study=rows.index // runs, run=rows.index), ["study"])
    assert 0.93 < ((shares.low < 80) & (shares.high > 80)).mean() < 0.975


def test_a_perfect_share_keeps_an_interval():
    mean, low, high = one_group(ZEROS, true_negatives=[10] * 20, false_positives=[0] * 20)
    assert (mean, high) == pytest.approx((100, 100))
    assert low == pytest.approx(100 * stats.binomtest(200, 200).proportion_ci(method="wilson").low, abs=0.3)


def test_runs_repeated_over_settings_do_not_narrow_an_interval():
    rows = pd.DataFrame({"run": range(4), "cod_1": [0.5, 0.6, 0.62, 0.7], "group": 0})
    twice = pd.concat([rows, rows], ignore_index=True)
    pd.testing.assert_frame_equal(estimate(COD_1, twice, ["group"]), estimate(COD_1, rows, ["group"]))


def test_pairs_use_only_the_runs_that_both_finished():
    job = made_up_job(runs=12)
    job.table.loc[(job.table.estimator == "glar") & (job.table.run == 3), "status"] = "failed"
    both = job.table[job.table.run != 3].assign(wrong=lambda t: t.false_positives + t.false_negatives)
    sseh, glar = (both[both.estimator == key].set_index("run") for key in ("sseh", "glar"))

    ratio = paired_differences(Study([job]), EXCESS).loc[(0, "sseh", "glar")]
    np.testing.assert_allclose(
        ratio[BOUNDS], np.exp(t_interval(np.log(sseh.excess_error / glar.excess_error)))
    )
    wrong = paired_differences(Study([job]), WRONG).loc[(0, "sseh", "glar")]
    np.testing.assert_allclose(wrong[BOUNDS], t_interval(sseh.wrong - glar.wrong))
    assert wrong.runs == 11
    assert wrong.win_rate == pytest.approx(np.mean((np.sign(glar.wrong - sseh.wrong) + 1) / 2))
    cod = paired_differences(Study([job]), COD_1).loc[(0, "sseh", "glar")]
    assert cod.wins == (sseh.cod_1 > glar.cod_1).sum()


def test_the_leaderboard_weighs_experiments_equally_and_rewards_no_absence():
    easy = made_up_job("easy", ["skips", "sseh", "glar"], runs=20)
    hard = made_up_job("hard", ["sseh", "glar"], runs=3, seed=1)
    hard = replace(hard, table=hard.table.assign(excess_error=hard.table.excess_error * 50))
    overall = leaderboard(Study([easy, hard]))[0].numbers.set_index("estimator")
    assert list(overall.index) == ["sseh", "glar", "skips"]
    assert np.isnan(overall.excess_error["skips"])
    means = [stats.gmean(job.table.query("estimator == 'sseh'").excess_error) for job in (easy, hard)]
    assert overall.excess_error["sseh"] == pytest.approx(stats.gmean(means))


def test_reliability_pools_the_links_of_each_bin():
    job = made_up_job(estimators=["ssbma", "sseh"])
    bins = reliability(Study([job]))
    assert list(bins.index.unique("estimator")) == ["ssbma"]
    true, links = (job.table[RELIABILITY[kind]].sum().to_numpy() for kind in ("true", "links"))
    np.testing.assert_allclose(bins["mean"], 100 * true / links)
    np.testing.assert_allclose(bins.probability, np.arange(5, 100, 10))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.text(min_size=1), unique=True, max_size=30))
def test_looks_differ_and_built_in_ones_never_move(plugins):
    looks = looks_of([*PAPER, *plugins])
    assert len(set(looks.values())) == len(looks)
    assert all(looks[key] == looks_of([key])[key] for key in PAPER)
