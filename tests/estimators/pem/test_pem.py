import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.signal import lfilter

from estimators import PEM, DataWarning, OraclePEM
from estimators.data.sharing import share
from estimators.pem import orders as search
from tests.direct import pem as direct

A, B, C = np.array([1, -1.5, 0.7]), np.array([0, 1, 0.5]), np.array([1, -1, 0.2])


def record(rows=400, seed=0, noise=0.5, b=B, c=C):
    """Columns u, z, y with A y = b u + c e, where z is unrelated."""
    u, z, e = np.random.default_rng(seed).standard_normal((3, rows + 100))
    return np.column_stack([u, z, lfilter(b, A, u) + lfilter(c, A, noise * e)])[100:]


def response(numerator, denominator=C, lags=10):
    return lfilter(numerator, denominator, np.eye(1, lags + 1)[0])


def truth(support=(True, False, True), seed=99):
    return SimpleNamespace(support=np.array(support), test=record(600, seed), warmup=100)


def test_a_long_record_gives_the_true_order_and_predictor():
    model = PEM().fit(record(30_000) * [2, 1, 10] + 7)
    expected = [5 * response(B), np.zeros(11), response(C - A)]
    assert model.details["order"] == 2
    assert model.details["noise_polynomial"] == pytest.approx(C, abs=0.02)
    np.testing.assert_allclose(model.impulse_responses[:, :11], expected, atol=0.1, rtol=0.02)
    assert model.noise_variance == pytest.approx(25, rel=0.03)


def test_noise_free_data_are_fitted_exactly():
    # One period of a periodic solution, so that centring leaves the difference equation exact.
    u = np.random.default_rng(0).standard_normal(200)
    model = PEM().fit(np.column_stack([u, lfilter(B, A, np.tile(u, 3))[-200:]]))
    assert model.details["order"] == 2
    np.testing.assert_allclose(model.impulse_responses, [B, np.r_[0, -A[1:]]], atol=1e-8)


def test_the_fit_is_the_optimum_of_a_general_solver_and_scores_are_wald_statistics():
    data = record()
    model = PEM(orders=[2], tolerance=1e-12, steps=100).fit(data)
    slow = direct.ARMAX([data - data.mean(axis=0)], 2, (0, 1, 2))
    best = least_squares(slow.errors, np.r_[B[1:], 0, 0, (C - A)[1:], C[1:]], ftol=1e-14)
    variance = 2 * best.cost / (398 - 8)
    covariance = variance * np.linalg.inv(best.jac.T @ best.jac)
    groups = [slice(start, start + 2) for start in (0, 2, 4)]
    assert model.noise_variance == pytest.approx(variance, rel=1e-8)
    assert model.scores == pytest.approx(
        [best.x[g] @ np.linalg.solve(covariance[g, g], best.x[g]) / 2 for g in groups], rel=1e-3
    )
    errors = (data[:, 2] - model.predict(data))[2:]
    assert errors[100:] == pytest.approx(best.fun[100:], abs=1e-4)


@pytest.mark.parametrize("criterion", ["bic", "aic", "validation"])
@pytest.mark.parametrize("seed", range(3))
def test_the_chosen_model_is_that_of_the_direct_form(criterion, seed):
    data = record(200, seed)
    model = PEM(orders=range(1, 7), criterion=criterion).fit(data)
    order, parameters = direct.fit(data, range(1, 7), criterion)
    assert model.details["noise_polynomial"] == pytest.approx(np.r_[1, parameters[-order:]], abs=1e-5)


@pytest.mark.parametrize("criterion", ["test", "bic", "validation"])
@pytest.mark.parametrize("seed", range(3))
def test_the_oracles_choose_as_the_direct_form_does(criterion, seed):
    data, known = record(200, seed, b=[0, 1, 0.5, 0.2, -0.2]), truth(seed=seed + 50)
    model = OraclePEM(criterion, orders=range(1, 7)).fit_with_truth(data, -1, known)
    order, parameters = direct.fit(data, range(1, 7), criterion, (0, 2), known.test, known.warmup)
    assert model.support.tolist() == [True, False, True]
    assert model.details["noise_polynomial"] == pytest.approx(np.r_[1, parameters[-order:]], abs=1e-5)


def test_the_variants_fit_each_model_once(monkeypatch):
    fitted, minimise = [], search.minimise

    def counted(predictor, *settings):
        fitted.append((len(predictor.sizes), predictor.order, len(predictor.rows)))
        return minimise(predictor, *settings)

    monkeypatch.setattr(search, "minimise", counted)
    with share():
        for criterion in ("bic", "validation"):
            PEM(criterion=criterion, orders=[1, 2, 3]).fit(record())
        for criterion in ("test", "bic", "validation"):
            OraclePEM(criterion, orders=[1, 2, 3]).fit_with_truth(record(), -1, truth())
    assert len(fitted) == len(set(fitted)) == 12


@pytest.mark.parametrize("dead_time", [0, 12, 25])
def test_the_shortened_search_reaches_past_a_dead_time(dead_time):
    data = record(800, b=np.r_[np.zeros(dead_time), B], noise=0.2)
    order = PEM().fit(data).details["order"]
    assert order == PEM(patience=None).fit(data).details["order"] > dead_time


def test_no_window_crosses_a_gap_or_a_record():
    records = [record(n, seed) for seed, n in enumerate((150, 2, 90, 120))]
    gapped = np.vstack([row for part in records for row in (part, np.full(3, np.nan))])
    with pytest.warns(DataWarning, match="left out"):
        model = PEM(orders=[2]).fit(gapped)
    scaled = [(part - model.means) / np.vstack(records).std(axis=0) for part in records]
    assert model.details["noise_polynomial"][1:] == pytest.approx(
        direct.ARMAX(scaled, 2, (0, 1, 2)).minimise()[-2:]
    )
    assert PEM(orders=[2]).fit(records).impulse_responses == pytest.approx(model.impulse_responses)


def test_a_direct_signal_acts_at_lag_zero():
    model = PEM().fit(record(5000, b=[0.7, 1, 0.5]), direct=[0])
    assert model.impulse_responses[0, :11] == pytest.approx(response([0.7, 1, 0.5]), abs=0.08)
    assert not model.impulse_responses[1:, 0].any()


def test_forbidding_the_own_past_gives_the_output_error_model():
    model = PEM().fit(record(5000, c=A), forbidden=[1, 2])
    assert model.support.tolist() == [True, False, False]
    assert model.impulse_responses[0, :11] == pytest.approx(response(B, A), abs=0.03)


def test_copies_share_their_response():
    data = record()
    with pytest.warns(DataWarning):
        both = PEM(orders=[2]).fit(np.column_stack([3 * data[:, 0], data])).impulse_responses
    alone = PEM(orders=[2]).fit(data).impulse_responses
    assert 3 * both[0, :10] + both[1, :10] == pytest.approx(alone[0, :10], abs=1e-5)


def test_an_oracle_with_no_true_link_predicts_the_mean():
    assert not OraclePEM().fit_with_truth(record(), -1, truth([False] * 3)).support.any()


def test_memory_is_a_few_copies_of_the_data_at_any_order():
    data = record(50_000)
    PEM(orders=[1]).fit(record())
    tracemalloc.start()
    PEM(orders=[30], steps=1).fit(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * data.nbytes  # the Jacobian would be 40 copies


@pytest.mark.parametrize("criterion", ["bic", "validation"])
def test_too_few_rows_are_refused_with_a_number_that_is_enough(criterion):
    data = np.random.default_rng(0).standard_normal((60, 20))
    with pytest.raises(ValueError, match="too few rows") as refusal:
        PEM(criterion=criterion).fit(data[:21])
    enough = int(str(refusal.value).split(" so ")[1].split()[0])
    assert PEM(criterion=criterion, screen=False).fit(data[:enough]).details["order"] == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"criterion": "test"},
        {"orders": 5},
        {"orders": []},
        {"orders": [0]},
        {"orders": [1.5]},
        {"orders": [5], "lags": 3},
        {"patience": 0},
        {"steps": -1},
        {"tolerance": "small"},
    ],
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(ValueError, match=next(iter(settings)).rstrip("s")):
        PEM(**settings)


def test_an_oracle_without_its_truth_says_what_it_needs():
    with pytest.raises(ValueError, match="true links"):
        OraclePEM().fit_with_truth(record(), -1, SimpleNamespace(support=None, test=None, warmup=0))


def test_the_default_search_does_not_interpolate_a_short_record():
    data = np.column_stack([np.random.default_rng(1).standard_normal((92, 8)), record(92)])
    assert PEM(criterion="aic", patience=None).fit(data).details["order"] == 7  # 84 parameters, 85 rows
    assert PEM(criterion="aic").fit(data).details["order"] <= 3


def test_lags_bounds_the_order():
    assert PEM(lags=1).fit(record()).details["order"] == 1
    assert OraclePEM(lags=1).fit_with_truth(record(), -1, truth()).details["order"] == 1
