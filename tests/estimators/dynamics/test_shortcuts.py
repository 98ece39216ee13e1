"""The quick forms behind bands and reduction, against the plain ones."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import wishart

from estimators.dynamics.bands import interval
from estimators.dynamics.noise import Noise
from estimators.dynamics.reduction import _peak
from estimators.dynamics.responses import _drawn_shocks, shocks


@pytest.mark.parametrize(("count", "level"), [(1, 0.9), (5, 0.95), (39, 0.95), (240, 0.5)])
def test_an_interval_is_numpys_quantiles(count, level):
    draws = np.random.default_rng(count).standard_normal((count, 3, 4))
    expected = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0, method="weibull")
    assert np.array(interval(np.median(draws, axis=0), draws, level)) == pytest.approx(expected)


@pytest.mark.parametrize("order", [None, [2, 0, 1], [0, 1, 2]])
def test_drawn_shocks_are_those_of_wishart_covariances(order):
    covariance, rows = np.array([[4, 1, -1], [1, 1, 0.2], [-1, 0.2, 2]]), 12
    noise = replace(Noise.independent(np.ones(3)), covariance=covariance, rows=np.full((3, 3), rows))
    expected = [shocks(c, order)[:, 1] for c in wishart(rows, covariance / rows, seed=0).rvs(4000)]
    drawn = _drawn_shocks(noise, 1, order, 20_000)
    assert drawn.mean(axis=0) == pytest.approx(np.mean(expected, axis=0), abs=0.025)
    assert np.cov(drawn.T) == pytest.approx(np.cov(np.transpose(expected)), abs=0.025)


@pytest.mark.parametrize("seed", range(5))
def test_the_peak_is_the_largest_singular_value_at_any_frequency(seed):
    markov = np.random.default_rng(seed).standard_normal((64, 6, 5)) * 0.8 ** np.arange(64)[:, None, None]
    gains = np.linalg.svd(np.fft.rfft(markov, 128, axis=0), compute_uv=False)
    assert _peak(markov) == pytest.approx(gains.max())
