import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from scipy.signal import lfilter

from estimators import SSBMA, identify_network
from estimators.data.problem import Problem
from estimators.data.signals import Signals
from estimators.ssbma.cells.log import Log
from estimators.ssbma.cells.view import View
from estimators.ssbma.links import kernel, scan
from estimators.ssbma.links.candidates import Candidates
from estimators.ssbma.links.cavity import Cavity
from estimators.ssbma.links.kernel import Link
from estimators.ssbma.links.posterior import Posterior
from estimators.ssbma.links.products import FilteredProducts
from estimators.ssbma.links.tuning import tune
from estimators.ssbma.regression import Regression

quick = settings(derandomize=True, deadline=None, max_examples=15)
LAGS = 12
FILTER = np.array([-0.5, 0.2, 0.05, -0.02, 0.3, -0.1, 0.05])
LINKS = {0: Link(2, -1.0, -1.5, 0.5), 2: Link(1, 0.0, -1.2, 1.0)}


def armax(seed, rows=400, delay=0, inputs=2, noise=0.5):
    rng = np.random.default_rng(seed)
    u = rng.standard_normal((rows, inputs))
    y = lfilter([0] * (delay + 1) + [1, 0.5], [1, -0.7], u[:, 0])
    return np.c_[u, y + lfilter([1, 0.4], [1, -0.7], noise * rng.standard_normal(rows))]


def first_rows(signals, target, lags):
    return Regression(View.as_read(Log.of(signals)), target, lags, np.arange(len(signals)), []).contest.bare


def direct_form(signals, links):
    """-log evidence, the posterior mean and the residual, from the covariance of the outputs."""
    rows = np.arange(LAGS, len(signals.values))
    windows = signals.values[rows[:, None] - np.arange(LAGS + 1)]
    windows = windows - windows.mean(axis=0)
    shaping = lfilter(np.r_[1, FILTER[4:]], np.r_[1, FILTER[:4]], np.eye(LAGS + 1), axis=0)
    kernels = {}
    for source, (onset, size, decay, lead) in links.items():
        age, ratio = np.arange(LAGS + 1) - onset, np.exp(-np.exp(decay))
        variances = (age >= 0) * np.exp(size + lead * (age == 0)) * (1 - ratio) * ratio**age
        kernels[source] = shaping * variances @ shaping.T
    covariance = np.eye(len(rows)) + sum(windows[..., j] @ K @ windows[..., j].T for j, K in kernels.items())
    y = windows[:, 0, 2]
    weights = np.linalg.solve(covariance, y)
    cost = ((len(rows) - 1) * np.log(y @ weights) + np.linalg.slogdet(covariance)[1]) / 2
    return cost, np.array([K @ windows[..., j].T @ weights for j, K in kernels.items()])


@quick
@given(st.integers(0, 999))
def test_the_posterior_equals_its_direct_form(seed):
    signals = Signals(armax(seed, 80))
    posterior = Posterior.of(first_rows(signals, 2, LAGS), FILTER, LINKS)
    offset = posterior.parameters - posterior.selection.prior_mean
    cost, mean = direct_form(signals, LINKS)
    assert posterior.cost - offset @ posterior.selection.prior_precision @ offset / 2 == pytest.approx(cost)
    assert_allclose(posterior.responses(posterior.mean), mean, atol=1e-7)


@quick
@given(st.integers(0, 999))
def test_the_gradient_equals_finite_differences(seed):
    posterior = Posterior.of(first_rows(Signals(armax(seed, 80)), 2, LAGS), FILTER, LINKS)
    numerical = approx_fprime(0 * posterior.parameters, lambda step: posterior.moved(step).cost, 1e-6)
    assert_allclose(posterior.derivatives[0], numerical, atol=2e-3)


def test_tuning_ends_near_a_stationary_point():
    start = Posterior.of(first_rows(Signals(armax(0)), 2, LAGS), FILTER, LINKS)
    tuned, converged = tune(start, 50)
    assert converged and not tune(start, 1).converged
    gradient, hessian = tuned.derivatives
    assert tuned.cost < start.cost - 10
    assert gradient @ np.linalg.solve(hessian, gradient) < 0.3


def test_one_elimination_gives_the_bayes_factor_of_every_onset():
    signals = Signals(armax(1, 80, delay=3))
    others, decays = {2: LINKS[2]}, np.array([-2.0, -0.5])
    data = FilteredProducts(first_rows(signals, 2, LAGS), FILTER)
    cavity = Cavity(data, others, Candidates.of(Problem.build(signals, 2), [], np.zeros(3, bool)))
    factors, sizes = np.full((2, 2, LAGS, 3), np.nan)
    arguments = (cavity.residual, data.products.rows, np.exp(decays), 0.7, 1, -3.0, factors, sizes)
    scan.log_factors(*cavity.conditional(0), *arguments)
    assert_allclose(np.diff(sizes), scan.SIZE_STEP)
    without = direct_form(signals, others)[0]
    for index in np.ndindex(factors.shape):
        link = Link(1 + index[1], sizes[index], decays[index[0]], 0.7)
        expected = without - direct_form(signals, {**others, 0: link})[0]
        assert factors[index] == pytest.approx(expected, abs=0.1)  # the scan leaves out negligible taps


@quick
@given(st.lists(st.floats(-1, 1), min_size=7, max_size=7))
def test_the_phase_test_agrees_with_the_roots(values):
    roots = np.r_[np.roots([1, *values[:4]]), np.roots([1, *values[4:]])]
    assert kernel.is_minimum_phase(np.array(values)) == (np.abs(roots).max() < kernel.LARGEST_ROOT)


@pytest.mark.parametrize("delay", [0, 7, 25, 38, 60, 130])
def test_dead_times_are_found_without_being_given_a_memory(delay):
    model = SSBMA().fit(armax(delay, 800, delay))
    assert_array_equal(model.support, [True, False, True])
    assert model.dead_times[0] == delay
    test = armax(99, 2000, delay)
    assert np.mean((test[:, 2] - model.predict(test))[200:] ** 2) < 1.1 * 0.5**2


def test_strength_is_the_rise_in_error_without_the_link():
    u, e = np.random.default_rng(0).standard_normal((2, 5000))
    model = SSBMA().fit(np.c_[u, lfilter([0, 2], [1], u) + e])
    assert model.strengths[0] == pytest.approx(2**2, rel=0.1)
    assert model.noise_variance == pytest.approx(1, rel=0.05)


def test_bands_cover_the_true_taps_and_narrow_with_more_rows():
    truth = lfilter([0, 1, 0.5], [1, 0.4], np.eye(1, 11)[0])
    bands = np.array([SSBMA().fit(armax(seed)).bands[:, 0, :11] for seed in range(20)])
    assert ((bands[:, 0] <= truth) & (truth <= bands[:, 1]))[:, 1:].mean() > 0.9
    longer = SSBMA().fit(armax(0, 10_000)).bands[:, 0, :11]
    assert np.ptp(longer, axis=0).mean() < np.ptp(bands, axis=1).mean() / 3


@quick
@given(st.integers(0, 999), st.integers(21, 200), st.sampled_from([1e-6, 0.5, 5.0]))
def test_links_under_one_half_are_zero_and_the_rest_are_not(seed, rows, noise):
    model = SSBMA().fit(armax(seed, rows, inputs=4, noise=noise))
    assert_array_equal(model.support, model.scores >= 0.5)
    assert ((model.scores >= 0) & (model.scores <= 1)).all()
    assert ((model.bands[0] <= model.impulse_responses) & (model.impulse_responses <= model.bands[1])).all()


def test_a_link_survives_being_shared_by_three_near_copies():
    data = armax(0)
    copies = data[:, :1] + 1e-3 * np.random.default_rng(1).standard_normal((400, 2))
    with pytest.warns(UserWarning, match="told apart"):
        model = SSBMA().fit(np.c_[copies, data])
    assert model.support[:3].any()
    assert model.scores[:3].max() < 0.9


def test_a_hidden_driver_does_not_pass_as_many_links():
    rng = np.random.default_rng(0)
    driver = lfilter([1], [1, -0.7], rng.standard_normal(2000))
    data = driver[:, None] + rng.standard_normal((2000, 14))
    data[1:, 1] += 0.7 * data[:-1, 0]
    for target, sources in ((1, [0]), (2, [])):
        model = SSBMA(lags=10).fit(data, target)
        assert model.details["hidden_driver"]
        assert [link["source"] for link in model.links()] == [f"x{source + 1}" for source in sources]


def test_spikes_make_no_links_but_pulses_do():
    rng = np.random.default_rng(0)
    data = rng.standard_normal((600, 3))
    data[200, 0], data[207, 2] = 40, 40
    assert not SSBMA().fit(data).support[:2].any()
    data[:, 1] = np.arange(600) % 97 == 50
    data[3:, 2] += 30 * data[:-3, 1]
    assert_array_equal(SSBMA().fit(data).support[:2], [False, True])


@pytest.mark.filterwarnings("ignore::estimators.DataWarning", "error::RuntimeWarning")
def test_a_signal_that_moves_only_in_its_first_rows():
    for rows in range(40, 60):
        assert not SSBMA().fit(np.eye(rows, 1, -2)).support.any()


def test_it_is_the_default_and_finds_a_textbook_network():
    x, r = np.random.default_rng(0).standard_normal((400, 5, 20)), 2**0.5
    for t in range(3, 400):
        x[t, 0] += 0.95 * r * x[t - 1, 0] - 0.9025 * x[t - 2, 0]
        x[t, 1:3] += 0.5 * x[t - 2, 0], -0.4 * x[t - 3, 0]
        x[t, 3] += -0.5 * x[t - 2, 0] + 0.25 * r * (x[t - 1, 3] + x[t - 1, 4])
        x[t, 4] += 0.25 * r * (x[t - 1, 4] - x[t - 1, 3])
    networks = [identify_network(record, jobs=1) for record in x[100:].transpose(2, 0, 1)]
    assert networks[0].models[0].method == "SSBMA"
    found = [edge.source + edge.target for network in networks for edge in network.edges().itertuples()]
    hits = sum(edge in {"x1x2", "x1x3", "x1x4", "x4x5", "x5x4"} for edge in found)
    assert 2 * hits / (len(found) + 5 * len(networks)) >= 0.97
