"""The README's accuracies, on a few seeded runs. The limits leave little room above today's results."""

import numpy as np
import pandas as pd
import pytest

from estimators import identify_network
from generators import RandomNetwork
from tests.settings import FEEDBACK


@pytest.fixture(scope="module")
def results(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("headlines")
    study = "experiment=mc1,mc3,dead_time 'estimators=[ssbma,sseh]' runs=10 seed=2"
    command(f"bench --multirun {study} horizons=1 jobs=1 output=out", folder)
    return pd.read_csv(folder / "out/results.csv").set_index("estimator")


def test_ssbma_predicts_better_than_sseh(results):
    excess = np.exp(np.log(results["excess_error"].clip(0.005)).groupby("estimator").mean())
    assert excess["ssbma"] < 0.17
    assert excess["ssbma"] < 0.7 * excess["sseh"]


def test_ssbma_makes_fewer_wrong_links_than_sseh(results):
    wrong = (results["false_positives"] + results["false_negatives"]).groupby("estimator").sum()
    assert wrong["ssbma"] < wrong["sseh"] <= 28


@pytest.mark.parametrize(("experiment", "published"), [("mc1", 0.988), ("mc3", 0.9505)])
def test_sseh_finds_the_zeros_of_table_1(results, experiment, published):
    counts = results[results["experiment"] == experiment].loc["sseh"].sum(numeric_only=True)
    zeros = counts["true_negatives"] / (counts["true_negatives"] + counts["false_positives"])
    assert zeros == pytest.approx(published, abs=0.03)
    assert counts["true_positives"] > 6 * counts["false_negatives"]  # an empty graph finds every zero too


def test_a_network_with_feedback_has_under_one_wrong_link_a_run():
    draws = [RandomNetwork(**FEEDBACK).draw(np.random.default_rng(seed)) for seed in range(3)]
    wrong = [identify_network(draw.fit, jobs=1).adjacency != draw.support for draw in draws]
    assert np.sum(np.array(wrong) & ~np.eye(16, dtype=bool)) < len(draws)
