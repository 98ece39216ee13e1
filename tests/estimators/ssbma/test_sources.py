"""Unmeasured sources, against dense covariances and signals whose make-up is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from scipy.special import logsumexp

from estimators.data.signals import Signals
from estimators.ssbma.cells.log import Log
from estimators.ssbma.cells.view import View
from estimators.ssbma.links.candidates import Candidates
from estimators.ssbma.links.cavity import Cavity
from estimators.ssbma.links.kernel import Link
from estimators.ssbma.links.posterior import FILTER
from estimators.ssbma.links.products import FilteredProducts
from estimators.ssbma.regression import Regression
from estimators.ssbma.sources import levels, source
from estimators.ssbma.sources.lines import find_cycles
from estimators.ssbma.sources.source import Source, Strength

quick = settings(derandomize=True, deadline=None, max_examples=10)
seeds = st.integers(0, 999)
LAGS = 3


def contest_of(seed, sizes):
    """u -> y beside two sources of these sizes; and the centred windows and columns that it stands for."""
    rng = np.random.default_rng(seed)
    columns, u = rng.standard_normal((2, 90, 3)), rng.standard_normal(90)
    y = lfilter([0, 0.8], 1, u) + np.tensordot(sizes, columns, 1) @ [1, -1, 0.5] + rng.standard_normal(90)
    signals, offers = Signals(np.c_[u, y]), [Source("event", k, columns[k], -2.0) for k in range(2)]
    view = View.as_read(Log.of(signals))
    past = view.filled[np.arange(LAGS, 90)[:, None] - np.arange(LAGS + 1)].swapaxes(1, 2)
    centred = columns[:, LAGS:] - columns[:, LAGS:].mean(axis=1, keepdims=True)
    return (
        Regression(view, 1, LAGS, np.arange(view.filled.shape[1]), offers).contest,
        past - past.mean(axis=0),
        centred,
    )


def log_evidence(y, covariance):
    """With a free constant, and the noise variance integrated out."""
    fit = (len(y) - 1) * np.log(y @ np.linalg.solve(covariance, y))
    return -(fit + np.linalg.slogdet(covariance)[1]) / 2


@quick
@given(seeds, st.floats(-4, 4), st.floats(-4, 4))
def test_chosen_sources_are_integrated_out_as_a_covariance(seed, first, second):
    contest, past, columns = contest_of(seed, [1.0, 0.3])
    variances, y = np.exp([first, second]), past[:, 1, 0]
    chosen = {("event", k): Strength(variances[k], 1.5) for k in (1, 0)}
    covariance = np.eye(len(y)) + np.einsum("k,ktc,ksc->ts", variances, columns, columns)
    inverse, products = np.linalg.inv(covariance), contest.removed(chosen)
    gram = np.einsum("tik,ts,sjl->ikjl", past, inverse, past, optimize=True)
    assert_allclose(products.among([0, 1]), gram, atol=1e-6)
    assert_allclose(products.cross, gram[1, 0], atol=1e-6)
    assert products.energy == pytest.approx(y @ inverse @ y)
    assert contest.cost(chosen) == pytest.approx(np.linalg.slogdet(covariance)[1] / 2 + 3)

    taps = np.array([[0, 0.5, 0.1, 0], [0, -0.2, 0, 0]])
    found, left = contest.coefficients(chosen, taps), inverse @ (y - np.tensordot(past, taps))
    for k in range(2):
        assert_allclose(found["event", k], variances[k] * columns[k].T @ left, atol=1e-8)


@pytest.mark.parametrize("links", [{}, {0: Link(1, 0.0, -0.5, 0.5)}], ids=["alone", "beside a link"])
@pytest.mark.parametrize("seed", range(3))
def test_a_source_gains_its_evidence_summed_over_its_sizes(seed, links):
    contest, past, columns = contest_of(seed, [1.0, 0.0])
    data = FilteredProducts(contest.bare, np.zeros(FILTER))
    chosen, gain = contest.choose(Cavity(data, links, Candidates(1, {0: 1, 1: 1}, frozenset(), [])), {})
    assert list(chosen) == [("event", 0)]

    y, given = past[:, 1, 0], np.eye(len(past))
    for link in links.values():
        variances = link.variances(data.information[0])
        lagged = past[:, 0, 1 : 1 + len(variances)]
        given = given + lagged * variances @ lagged.T
    strongest = np.linalg.eigvalsh(columns[0].T @ np.linalg.solve(given, columns[0]))[-1]
    variances = source.SIZES[:20] / strongest  # the larger ones have no weight, and no dense inverse
    fits = np.array([log_evidence(y, given + v * columns[0] @ columns[0].T) for v in variances])
    fits += source.SIZE_PRIOR[:20] - log_evidence(y, given)
    assert gain == pytest.approx(logsumexp(fits) - 2.0, abs=1e-4)
    assert chosen["event", 0].variance == pytest.approx(variances[fits.argmax()])


def wander(rng, shape):
    return lfilter([1], [1, -0.7], rng.standard_normal(shape), axis=0)


@quick
@given(seeds, st.floats(9, 90), st.booleans())
def test_a_cycle_is_found_at_its_frequency_with_its_harmonics(seed, period, gap):
    rng, rows = np.random.default_rng(seed), np.arange(1500)
    ticks, age = (rows + 333.0 * (rows >= 700), rows - 700 * (rows >= 700)) if gap else (1.0 * rows, rows)
    angles = 2 * np.pi * ticks[:, None] / period + rng.uniform(0, 7, 3)
    values = 4 * np.sin(angles) + 2 * np.cos(3 * angles) + wander(rng, (1500, 3))
    cycle = find_cycles(values, ticks, age)[0]
    assert abs(cycle.frequency - 1 / period) * 1500 < 0.03  # periods gained or lost over the whole log
    assert sorted(np.argsort(cycle.sizes)[-2:]) == [0, 2]


def test_two_unrelated_periods_are_two_cycles_and_noise_has_none():
    rng, rows = np.random.default_rng(0), np.arange(1500)
    waves = 3 * np.sin(2 * np.pi * rows[:, None] / [24.0, 37.3])
    found = find_cycles(waves + wander(rng, (1500, 2)), 1.0 * rows, rows)
    assert_allclose(sorted(1 / cycle.frequency for cycle in found), [24.0, 37.3], rtol=2e-3)
    assert sum(len(find_cycles(wander(rng, (1500, 3)), 1.0 * rows, rows)) for _ in range(20)) <= 2


@quick
@given(seeds, st.floats(-0.5, 1.0), st.floats(0, 6))
def test_the_step_statistic_is_the_gain_of_least_squares(seed, pole, size):
    taps = np.array([0.0, pole, 0.0, 0.0])
    steps = lfilter([1, -pole], 1, np.tri(80), axis=0)  # column t: the errors of a step at row t
    steps -= steps.mean(axis=0)
    errors = size * steps[:, 30] + np.random.default_rng(seed).standard_normal(80)
    errors -= errors.mean()
    inner = np.arange(len(taps) + 1, 80 - len(taps) + 1)
    sizes = errors @ steps[:, inner] / (steps[:, inner] ** 2).sum(axis=0)
    left = errors[:, None] - sizes * steps[:, inner]
    gains = (errors @ errors - (left**2).sum(axis=0)) / 2
    assert_allclose(levels._fit_shape(errors, 1 - taps.cumsum())[:, inner], [gains, sizes], atol=1e-9)


def test_steps_close_together_are_one_event():
    rows = np.arange(600)[:, None]
    errors = np.random.default_rng(0).standard_normal((600, 4)) + [8, 8, 8, 0] * (rows >= [200, 202, 450, 0])
    (first, last), second = levels.find_events(errors, np.zeros((4, 5)), [])
    assert first == 200 and 202 <= last <= 200 + levels.TOGETHER
    assert second == (450, 450)
