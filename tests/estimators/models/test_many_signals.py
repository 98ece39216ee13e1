"""A wide, sparse network is held link by link, and answers as its dense arrays would."""

import pickle
import tracemalloc

import numpy as np
import pytest

from estimators import Model, Network, assess, identify_network, load
from estimators.dynamics.equations import Equations
from estimators.dynamics.taps import MOST_DENSE
from estimators.models.unmeasured import Finding, Surroundings

COUNT, LAGS = MOST_DENSE + 50, 40


@pytest.fixture(scope="module")
def wide():
    """A ring, so that all signals share one loop, with one more link into each."""
    rng, taps, models = np.random.default_rng(0), np.zeros((COUNT, COUNT, LAGS + 1)), []
    findings = (Finding("wild", "a wild reading", ("x1",), ((3, 4),)),)
    for target, row in enumerate(taps):
        row[[target - 1, rng.integers(COUNT)], rng.integers(1, 4, 2)] = rng.uniform(-0.45, 0.45, 2)
        draws = row[row.any(axis=1)] * rng.normal(1, 0.1, (4, 1, 1))
        around = Surroundings(np.zeros(COUNT), hidden_responses=row / 10)
        extras = {"bands": [row - abs(row), row + abs(row)], "draws": draws, "surroundings": around}
        models.append(Model(row, target, noise_variance=1.0, findings=findings, **extras))
    return Network(models), taps


def test_it_is_stored_and_copied_whole_in_far_less_than_its_dense_size(wide, tmp_path):
    network, taps = wide
    network.save(tmp_path / "wide.npz")
    assert len(pickle.dumps(network)) < taps.nbytes / 3
    for copy in (load(tmp_path / "wide.npz"), pickle.loads(pickle.dumps(network))):
        assert np.array_equal(copy.impulse_responses, taps) and copy.findings == network.findings
        assert np.array_equal(copy.models[7].bands, [taps[7] - abs(taps[7]), taps[7] + abs(taps[7])])
        assert np.array_equal(copy.models[7].surroundings.hidden_responses, taps[7] / 10)
        assert np.allclose(Equations.of(copy.models).taps[:], 1.1 * taps)


def test_gains_and_responses_need_no_dense_array(wide):
    network, taps = wide
    every = network.responses("x1", 30)
    network.gains(["x2"])  # imports and compiles
    tracemalloc.start()
    gains, one = network.gains(["x1"]), network.response("x1", "x3", 30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < taps.nbytes / 2
    assert np.allclose([one.mean, one.upper], [every[2].mean, every[2].upper]) and one.mean.any()
    static = taps.sum(axis=2)
    assert np.allclose(gains.gain, np.linalg.solve(np.eye(COUNT - 1) - static[1:, 1:], static[1:, 0]))


@pytest.mark.parametrize("fit", [assess, identify_network])
def test_too_many_signals_are_refused(fit):
    with pytest.raises(ValueError, match="5,001 signals, and a network may have 5,000"):
        fit(np.zeros((20, 5001)))


def test_a_forecast_in_batches_is_the_forecast_at_once(wide, monkeypatch):
    data = np.random.default_rng(0).standard_normal((60, COUNT))
    data[-3:, ::20] = np.nan
    at_once = wide[0].forecast(data, 5)
    monkeypatch.setattr("estimators.forecasting.forecast.BATCH", 50_000)
    assert np.allclose(wide[0].forecast(data, 5).upper, at_once.upper)


def test_sparse_determinants_have_the_signs_of_dense_ones(wide):
    taps = Equations.of(wide[0].models).taps
    gains = np.random.default_rng(1).normal(0, 8, (12, len(taps.weights)))
    gains[:, 0] = 0.0
    signs, logs = np.linalg.slogdet(np.eye(COUNT) - gains[:, taps.places])
    assert np.allclose(taps.determinants(gains), [signs, logs]) and set(signs) == {-1, 1}
