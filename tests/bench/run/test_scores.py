import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.run.scores import ranking, score
from bench.run.task import draw_run, run_task
from estimators import Model
from estimators.data.sharing import share
from generators import Draw, RandomARMAX, RandomNetwork


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4)), min_size=1, max_size=12))
def test_ranking_scores_match_their_definitions(links):
    true, evidence = map(np.array, zip(*links, strict=True))
    if true.all() or not true.any():
        assert ranking(true, evidence) == {}
        return
    pairs = [(hit > miss) + (hit == miss) / 2 for hit in evidence[true] for miss in evidence[~true]]
    precisions = [true[evidence >= level].mean() for level in evidence[true]]
    expected = {"auroc": np.mean(pairs), "average_precision": np.mean(precisions)}
    assert ranking(true, evidence) == pytest.approx(expected)


def test_cod_k_of_a_first_order_system_follows_the_formula():
    y = np.random.default_rng(0).standard_normal(400).cumsum() + 50
    model = Model([[0, 0.9]], means=[50])
    scores = score([model], Draw(y[:, None], y[:, None], target=0, warmup=30), horizons=3)
    for k in (1, 2, 3):
        errors = y[30:] - 50 - 0.9**k * (y[30 - k : -k] - 50)
        assert scores[f"cod_{k}"] == pytest.approx(1 - np.mean(errors**2) / y[30:].var())
    assert scores["last_value_cod_1"] == pytest.approx(1 - np.mean(np.diff(y)[29:] ** 2) / y[30:].var())


def test_rows_in_or_just_after_a_gap_are_not_scored():
    test = np.column_stack([np.arange(100.0), np.arange(100.0) - 1])
    test[40:45, 0] = np.nan
    assert score([Model([[0, 1], [0, 0]])], Draw(test, test, target=1, warmup=5), 1)["mse"] == 0


@pytest.mark.parametrize("generator", [RandomARMAX(max_order=4), RandomNetwork()], ids=["output", "network"])
def test_the_true_predictor_scores_perfectly(generator):
    draw = draw_run(generator, seed=0, run=1)

    class Oracle:
        def fit_with_truth(self, data, target, truth):
            taps = draw.impulse_responses if draw.target is not None else draw.impulse_responses[target]
            assert np.array_equal(truth.support, taps.any(axis=1))
            return Model(taps)

    with share():
        scores = run_task(Oracle(), draw, 0, 1, 1)["scores"]
    assert abs(scores["excess_error"]) < 1e-3 and scores["nmse"] == 0 and scores["auroc"] == 1
    assert scores["false_positives"] == scores["false_negatives"] == 0
    assert scores["true_positives"] + scores["true_negatives"] == (56 if draw.target is None else 16)


def test_links_bands_and_bins_of_a_network_leave_self_links_out():
    true = np.zeros((2, 2, 4))
    true[0, 0, 1], true[1, 0, 1:] = 1, [1, 2, 3]
    taps = [[[0, 1, 0], [0, 2, 0]], [[0, 1, 1], [0, 0, 0]]]
    models = [
        Model(
            each, target, scores=odds, probabilistic=True, bands=[np.subtract(each, 0.5), np.add(each, 0.5)]
        )
        for target, (each, odds) in enumerate(zip(taps, [[0.35, 0.65], [1.0, 0.05]], strict=True))
    ]
    scores = score(
        models, Draw(np.ones((9, 2)), target=None, support=true.any(axis=2), impulse_responses=true), 1
    )
    assert {name: value for name, value in scores.items() if value} == pytest.approx(
        {
            **{"true_positives": 1, "false_positives": 1, "auroc": 1, "average_precision": 1},
            **{"nmse": (4 + 1 + 9) / 15, "band_coverage": 0.5},
            **{"bin_links_6": 1, "bin_probability_6": 0.65},
            **{"bin_links_9": 1, "bin_true_9": 1, "bin_probability_9": 1},
        }
    )
