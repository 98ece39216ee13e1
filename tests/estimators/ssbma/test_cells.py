"""Lagged products, unknown cells and noise levels, against dense forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from estimators.data.signals import Signals
from estimators.ssbma.cells import noise
from estimators.ssbma.cells.lagged import Lagged, Windows
from estimators.ssbma.cells.log import Log
from estimators.ssbma.cells.unknown import VAGUE, Unknown
from estimators.ssbma.cells.view import View
from estimators.ssbma.equation import Equation, joined
from estimators.ssbma.regression import DAMPING, Regression

quick = settings(derandomize=True, deadline=None, max_examples=10)
seeds = st.integers(0, 999)


def windows(values, lags):
    """[row, signal, lag]; the first rows wrap around, and must have no weight."""
    return np.stack([np.roll(values, lag, axis=0) for lag in range(lags + 1)], axis=2)


def dynamics_of(taps, rows):
    return joined([Equation(row, 1.0) for row in taps], rows)


def error_map(taps, age):
    """The matrix from all cells to all errors, both in the order (row, signal)."""
    count = len(taps)
    matrix = np.eye(len(age) * count).reshape(len(age), count, len(age), count)
    for t in range(len(age)):
        for lag in range(min(age[t] + 1, taps.shape[2])):
            matrix[t, :, t - lag] -= taps[:, :, lag]
    return matrix.reshape(len(age) * count, -1)


def conditional(taps, age, filled, cells, precisions):
    """The mean and covariance of the cells' shifts from their fills, and then those of all errors."""
    matrix = error_map(taps, age)
    effect = matrix[:, cells.ravel()]
    covariance = np.linalg.inv(effect.T * precisions.ravel() @ effect + VAGUE * np.eye(cells.sum()))
    errors = matrix @ filled.ravel()
    shifts = -covariance @ (effect.T * precisions.ravel()) @ errors
    spread = (effect @ covariance @ effect.T).reshape(*cells.shape, *cells.shape)
    return shifts, covariance, (errors + effect @ shifts).reshape(cells.shape), spread


@quick
@given(seeds, st.integers(1, 4), st.integers(1, 6), st.booleans())
def test_lagged_products_are_those_of_weighted_windows(seed, count, lags, steady):
    rng = np.random.default_rng(seed)
    values, columns = rng.standard_normal((60, count)), rng.standard_normal((60, 2))
    age = np.r_[np.arange(25), np.arange(3), np.arange(32)]
    weights = (age >= lags) * (1.0 if steady else rng.exponential(size=60) * (rng.random(60) < 0.8))
    lagged, past = Lagged(Windows(values, age, lags), weights), windows(values, lags)
    gram = np.einsum("t,tik,tjl->ikjl", weights, past, past)
    assert_allclose([lagged.row(source) for source in range(count)], gram, atol=1e-7)
    assert_allclose(lagged.diagonal, np.einsum("ikil->ikl", gram), atol=1e-7)
    assert_allclose(lagged.against(columns), np.einsum("t,tc,tik->cik", weights, columns, past), atol=1e-9)


def unknown_case(seed):
    """Two records of three signals, with a link at lag 0 and a quarter of the cells unknown."""
    rng = np.random.default_rng(seed)
    taps = 0.4 * rng.standard_normal((3, 3, 4)) * [0, 1, 1, 1]
    taps[0, 1:], taps[2, 0, 0] = 0.0, 0.7
    age, filled = np.r_[np.arange(12), np.arange(18)], rng.standard_normal((30, 3))
    cells, precisions = rng.random((30, 3)) < 0.25, rng.uniform(0.5, 4, (30, 3))
    cells[[11, 29]] = False  # so that the last equation meets every unknown cell
    errors = (error_map(taps, age) @ filled.ravel()).reshape(30, 3)
    unknown = Unknown(dynamics_of(taps, 30), cells, age, errors, precisions)
    return unknown, precisions, conditional(taps, age, filled, cells, precisions)


@quick
@given(seeds)
def test_unknown_cells_have_the_gaussian_conditional(seed):
    unknown, precisions, (shifts, _, errors, spread) = unknown_case(seed)
    assert_allclose(unknown.shifts, shifts, atol=1e-7)
    assert_allclose(unknown.errors, errors, atol=1e-7)
    weights = precisions[:, 2]
    lost = unknown.loss(2, weights).of(np.eye(30))
    assert_allclose(lost.T @ lost, weights[:, None] * spread[:, 2, :, 2] * weights, atol=1e-6)


def test_draws_of_unknown_cells_have_the_conditional_covariance():
    unknown, _, (shifts, covariance, *_) = unknown_case(0)
    rng = np.random.default_rng(1)
    draws = np.array([unknown.draw(rng) for _ in range(4000)])
    white = np.linalg.solve(np.linalg.cholesky(covariance), (draws - shifts).T)
    assert_allclose(white @ white.T / len(draws), np.eye(len(shifts)), atol=0.08)


def seen(seed, own, gaps):
    """A view of u -> y through its true equations; `gaps` is the share of each signal that is missing."""
    rng = np.random.default_rng(seed)
    taps = np.zeros((2, 2, 3))
    taps[0, 0, 1], taps[1, 0, 1:], taps[1, 1, 1] = 0.6, (0.5, 0.2), own
    values = np.linalg.solve(error_map(taps, np.arange(150)), rng.uniform(-1, 1, 300)).reshape(150, 2)
    values[rng.random(values.shape) < gaps] = np.nan
    log = Log.of(Signals(values))
    taps = taps * (log.scales / log.scales[:, None])[..., None]
    variances = 1 / 3 / log.scales**2
    return View.of(log, dynamics_of(taps, len(log.age)), variances, None), taps


@quick
@given(seeds)
def test_a_regression_on_a_whole_log_is_weighted_least_squares_with_a_constant(seed):
    view, taps = seen(seed, 0.4, 0.0)
    view.trust[:] = np.random.default_rng(seed).choice([0.0, 0.3, 1.0], view.trust.shape, p=[0.1, 0.1, 0.8])
    regression, past = Regression(view, 1, 2, np.arange(view.filled.shape[1]), []), windows(view.filled, 2)
    weights = (view.log.age >= 2) * view.trust[:, 1]
    means = np.average(past, axis=0, weights=weights)
    gram = np.einsum("t,tik,tjl->ikjl", weights, past - means, past - means)
    products = regression.contest.bare
    assert_allclose(products.among([0, 1]), gram, atol=1e-6)
    assert_allclose(products.cross, gram[1, 0], atol=1e-6)
    assert (products.energy, products.rows) == pytest.approx((gram[1, 0, 1, 0], (weights > 0).sum() - 1))
    assert regression.constant(taps[1], {}) == pytest.approx(means[1, 0] - (means * taps[1]).sum())


@quick
@given(seeds)
def test_a_regression_with_unknown_cells_has_their_conditional_information_and_score(seed):
    view, taps = seen(seed, 0.4, 0.1)
    age, past = view.log.age, windows(view.filled, 2)
    precisions, cells = view.unknown._precisions, np.isnan(view.log.values)
    weights = (age >= 2) * view.trust[:, 1]
    *_, errors, _ = conditional(taps, age, view.filled, cells, precisions)
    # Cells that the equation never meets, at the ends of a record, count as settled.
    met = error_map(taps, age)[1::2][weights > 0].any(axis=0).reshape(cells.shape)
    *_, spread = conditional(taps, age, view.filled, cells & met, precisions)
    root = np.sqrt(weights * precisions[:, 1])
    metric = np.diag(weights) - (1 - DAMPING) * root[:, None] * spread[:, 1, :, 1] * root
    centred = past - np.tensordot(metric.sum(axis=0), past, 1) / metric.sum()
    products = Regression(view, 1, 2, np.arange(view.filled.shape[1]), []).contest.bare
    gram = products.among([0, 1])
    assert_allclose(gram, np.einsum("tik,ts,sjl->ikjl", centred, metric, centred, optimize=True), atol=1e-5)
    score = np.tensordot(weights * errors[:, 1], centred, 1)
    assert_allclose(products.cross - np.tensordot(gram, taps[1]), score, atol=1e-5)


@quick
@given(seeds)
def test_unknown_cells_that_nothing_follows_count_as_dropped_rows(seed):
    view, _ = seen(seed, 0.0, np.array([0.0, 0.3]))
    rows = ~np.isnan(view.log.values[:, 1]) & (view.log.age >= 2)
    past, y = windows(view.filled, 2)[rows, 0, 1:], view.filled[rows, 1]
    expected, (squares,), *_ = np.linalg.lstsq(np.c_[past, np.ones(len(y))], y)
    products = Regression(view, 1, 2, np.arange(view.filled.shape[1]), []).contest.bare
    taps = np.linalg.solve(products.diagonal[0, 1:, 1:], products.cross[0, 1:])
    assert_allclose(taps, expected[:2], atol=0.005)
    left = products.energy - taps @ products.cross[0, 1:]
    assert left / products.rows == pytest.approx(squares / len(y), rel=0.05)


def test_the_density_of_an_error_is_gaussian_with_a_power_tail_that_joins_it():
    assert noise.surprise(4.0) == pytest.approx(stats.norm.logpdf(0) - stats.norm.logpdf(2))
    assert noise.surprise(noise.SHOCK**2 - 1e-9) == pytest.approx(noise.surprise(noise.SHOCK**2 + 1e-9))
    assert noise.surprise(200.0**2) - noise.surprise(20.0**2) == pytest.approx(noise.TAIL * np.log(10))


@quick
@given(seeds, st.sampled_from(noise.BANDWIDTHS))
def test_a_local_level_is_the_weighted_mean_of_the_other_rows(seed, bandwidth):
    rng = np.random.default_rng(seed)
    known = rng.random((45, 2)) < 0.8
    squares = known * rng.exponential(5, known.shape)
    apart = np.abs(np.subtract.outer(np.arange(45), np.arange(45)))
    weights = np.exp((1 - apart) / bandwidth) * (apart > 0)
    levels = noise._local_means(squares, known, bandwidth)
    assert_allclose(levels, weights @ squares / (weights @ known), rtol=2e-3)
    costs = np.vectorize(noise.surprise)(squares / levels) + np.log(levels) / 2
    assert_allclose(noise._cost(squares, levels, known), (known * costs).sum(axis=0))


@pytest.mark.parametrize("seed", range(3))
def test_noise_levels_follow_a_noisy_stretch_and_ignore_a_shock(seed):
    rng = np.random.default_rng(seed)
    truth = np.ones((3000, 3)) * [4.0, 0.01, 1.0]
    truth[1000:1600, 2] = 25.0
    errors = rng.standard_normal(truth.shape) * np.sqrt(truth)
    errors[rng.random(truth.shape) < 0.1], errors[500, 1] = np.nan, 30.0
    levels, changing, *_ = noise.noise_levels(errors, np.zeros(3))
    assert changing.tolist() == [False, False, True]
    assert_allclose(levels[:, :2], truth[:, :2], rtol=0.1)
    assert np.median(np.abs(np.log(levels / truth)[:, 2])) < 0.25
    assert np.median(levels[1000:1600, 2]) == pytest.approx(25, rel=0.25)
