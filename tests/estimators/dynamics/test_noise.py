import dataclasses
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from estimators import ARX, Model, identify_network
from estimators.data.records import read_records
from estimators.dynamics.noise import FittedRows, measure_noise
from estimators.models.unmeasured import Surroundings

TAPS = np.array([[0.9, 0, 0], [0.5, 0.6, 0], [0, 0.4, 0.3]])
COVARIANCE = np.array([[1, 0, 0.5], [0, 2, 0], [0.5, 0, 1]])
MODELS = [Model(np.c_[np.zeros(3), row], target) for target, row in enumerate(TAPS)]


def record(rows=4000, seed=0):
    x = np.random.default_rng(seed).multivariate_normal(np.zeros(3), COVARIANCE, rows)
    for t in range(1, rows):
        x[t] += TAPS @ x[t - 1]
    return x


def covariance(data, models=MODELS):
    return measure_noise(models, FittedRows.of(read_records(data), 1)).covariance


def test_the_covariance_and_the_one_pair_are_found_in_any_units():
    units = np.array([1e-100, 1, 1e100])
    network = identify_network(record() * units, ARX(lags=2))
    assert_allclose(network.noise_covariance / units / units[:, None], COVARIANCE, atol=0.1)
    assert network.pairs().to_numpy().tolist() == [["x1", "x3", pytest.approx(0.5, abs=0.04)]]


def test_a_direct_link_does_not_silence_its_pair():
    network = identify_network(record(), ARX(lags=2), direct=[("x1", "x3")])
    assert abs(network.noise_covariance[0, 2]) < 0.02
    assert network.pairs().correlation.tolist() == [pytest.approx(0.5, abs=0.04)]


@pytest.mark.parametrize("fault", ["gaps", "wild cells", "rows of zeros", "short records"])
@pytest.mark.parametrize("inputs", [0, 1])
def test_bad_cells_do_not_rule_the_covariance(fault, inputs):
    clean, rng = record(), np.random.default_rng(1)
    data = clean.copy()
    if fault == "gaps":
        data[rng.random(data.shape) < 0.05] = np.nan
    elif fault == "wild cells":
        data[rng.random(data.shape) < 0.005] = 1000
    elif fault == "rows of zeros":
        data[rng.random(len(data)) < 0.005] = -100
    else:
        data = np.split(data, 400)[::-1]
    assert_allclose(covariance(data, MODELS[inputs:]), covariance(clean), atol=0.06)


def test_cycles_levels_and_logarithms_are_not_noise():
    clean, t = record(), np.arange(4000)
    data = clean.copy()
    data[:, 2] += np.convolve(3 * np.sin(2 * np.pi * t / 24) + 0.01 * t, 0.3 ** np.arange(40))[:4000]
    data[:, 2] = 20 * np.exp(data[:, 2] / 20 - 1)
    levels = np.array([[0, 0], [4000, 40.0]])
    around = Surroundings(np.array([0, 0, 20.0]), False, np.array([24.0]), np.array([[0, 3.0]]), levels)
    models = [*MODELS[:2], dataclasses.replace(MODELS[2], surroundings=around)]
    assert_allclose(covariance(data, models), covariance(clean), atol=0.002)


def test_a_pickled_network_holds_its_noise_and_no_rows():
    network = identify_network(record(), ARX(lags=2))
    assert len(pickled := pickle.dumps(network)) < 5000
    assert pickle.loads(pickled).pairs().equals(network.pairs())
