import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from estimators import SSEH, SuboptimalSSEH
from estimators.data.noise import noise_variance
from estimators.data.problem import Problem
from estimators.data.sharing import share
from estimators.data.signals import Signals
from estimators.numerics.kernels import Kernel, prior_draws
from estimators.numerics.optimiser import minimise
from estimators.sseh import estimator as sseh
from estimators.sseh import stepwise
from estimators.sseh.evidence import Evidence, Likelihood
from generators import RandomARMAX
from tests.direct import sseh as direct

LAGS, WHOLE = 12, 1e-10
shapes = st.tuples(st.floats(-3, 1), st.floats(0.01, 0.98), st.floats(0.01, 0.98)).map(np.array)
quick = settings(derandomize=True, deadline=None, max_examples=15)


def record(seed, **options):
    generator = RandomARMAX(n_inputs=5, max_active=3, max_order=4, n_samples=130, n_test=10, **options)
    return generator.draw(np.random.default_rng(seed)).fit


def both_forms(data):
    problem = Problem.build(Signals(data), -1)
    fast = Likelihood.of(problem.regression(LAGS), noise_variance(problem, LAGS))
    return fast, direct.Posterior(data, LAGS)


def as_published(scales, shape, variance):
    """Our scales are in units of sigma, for a kernel with K(1, 1) = 1."""
    return scales * np.sqrt(3 * variance) * np.exp(1.5 * np.exp(shape[0]))


FAST, SLOW = both_forms(record(0))


@quick
@given(shapes)
def test_kernel_is_the_papers_over_its_first_entry(shape):
    expected, kernel = SLOW.kernel(shape), Kernel.of(shape, LAGS)
    factor, _ = kernel.factor(1e-4)
    assert kernel.matrix == pytest.approx(expected / expected[0, 0], abs=1e-9)
    assert abs(factor @ factor.T - kernel.matrix).max() <= 1e-4


@quick
@given(shapes, st.lists(st.floats(-3, 1.5), min_size=6, max_size=6))
def test_objective_gradient_and_taps_are_those_of_the_dense_form(shape, log_scales):
    def dense(place):
        scales = as_published(np.exp(place[:-3]), place[-3:], SLOW.variance)
        return SLOW.objective(scales, place[-3:], 1 / scales.sum())

    place, origin = np.r_[log_scales, shape], np.r_[np.zeros(8), 0.5]
    point, reference = sseh.OwnScales(FAST, place, WHOLE), sseh.OwnScales(FAST, origin, WHOLE)
    slopes = [(dense(place + step) - dense(place - step)) / 2e-5 for step in 1e-5 * np.eye(9)]
    taps = SLOW.taps(as_published(np.exp(log_scales), shape, SLOW.variance), shape)
    assert point.value - reference.value == pytest.approx(dense(place) - dense(origin), abs=1e-5)
    assert point.gradient() == pytest.approx(slopes, rel=1e-4, abs=1e-3)
    assert point.evidence.taps * np.sqrt(SLOW.variance) == pytest.approx(taps, abs=1e-7)


def test_a_truncated_kernel_keeps_the_objective_and_has_its_own_exact_gradient():
    place = np.array([0.0, -0.5, 0.4, 0.3])
    cut, whole = sseh.CommonScale(FAST, place), sseh.CommonScale(FAST, place, WHOLE)
    slopes = approx_fprime(place, lambda x: sseh.CommonScale(FAST, x).value, 1e-7)
    assert cut.evidence.rank < LAGS - 3
    assert cut.value == pytest.approx(whole.value, abs=0.2)
    assert cut.gradient() == pytest.approx(slopes, rel=1e-3, abs=1e-3)


def test_curvature_is_the_average_information():
    place = np.r_[np.linspace(-1, 1, 6), -1.0, 0.4, 0.3]

    def covariance(place):
        root = np.triu(
            SLOW.covariance(as_published(np.exp(place[:-3]), place[-3:], SLOW.variance), place[-3:])[0]
        )
        return root.T @ root

    weights = np.linalg.solve(covariance(place), SLOW.y)
    moves = np.array(
        [(covariance(place + h) - covariance(place - h)) @ weights / 2e-5 for h in 1e-5 * np.eye(9)]
    )
    expected = moves @ np.linalg.solve(covariance(place), moves.T) / 2
    assert Evidence(FAST, np.exp(place[:-3]), place[-3:], WHOLE).curvature() == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize("start", ["forward", "backward"])
@pytest.mark.parametrize("seed", range(6))
def test_selection_is_that_of_one_dense_objective_for_each_candidate(seed, start):
    fast, slow = both_forms(record(seed, step_variance=0.04))
    shape, scale = np.array([-1.0, 0.5, 0.2]), 0.2 * (1 + seed)
    kept = sseh.STARTS[start](Evidence(fast, np.full(6, scale), shape, WHOLE), np.zeros(6, bool))
    assert fast.noise_variance == pytest.approx(slow.variance)
    assert list(kept) == list(getattr(slow, start)(as_published(scale, shape, slow.variance), shape) > 0)


def test_worth_of_a_link_is_the_change_in_the_dense_objective():
    shape, scales, present = np.array([-1.0, 0.5, 0.2]), np.linspace(0.3, 2, 6), np.arange(6) % 2 == 0
    published = as_published(scales, shape, SLOW.variance)
    toggled = np.array([SLOW.misfit(published * (present ^ flip), shape) for flip in np.eye(6, dtype=bool)])
    change = toggled - SLOW.misfit(published * present, shape)
    inside = stepwise.worth_of_present(Evidence(FAST.only(present), scales[present], shape, WHOLE))
    outside = stepwise.worth_of_absent(Evidence(FAST, scales, shape, WHOLE), present)
    assert inside == pytest.approx(change[present], abs=1e-6)
    assert outside == pytest.approx(-change[~present], abs=1e-6)


@pytest.mark.parametrize("method", [SSEH, SuboptimalSSEH])
@pytest.mark.parametrize("seed", range(3))
def test_whole_fit_is_the_direct_one(seed, method, monkeypatch):
    monkeypatch.setattr(sseh, "COARSE", 1e-4)  # J can be nearly flat in beta, where the taps are not
    data = record(seed) * [1, 20, 0.1, 1, 1, 3] + 4
    model = method(lags=LAGS, screen=False).fit(data)
    expected = direct.fit(data, LAGS, suboptimal=method is SuboptimalSSEH)
    difference = (model.impulse_responses - expected) * data.std(axis=0)[:, None] / data[:, -1].std()
    assert list(model.support) == list(abs(expected).max(axis=1) > 1e-5)
    assert abs(difference).max() < 0.01


@pytest.mark.parametrize("seed", range(6))
def test_step_i_ends_near_a_local_minimum_of_the_dense_form(seed):
    fast, slow = both_forms(record(seed))
    found = sseh.fit_common_scale(fast).point.evidence
    scales = as_published(found.scales, found.shape, slow.variance)
    scale, shape = slow.common_scale([np.log(scales[0]), *found.shape])
    assert slow.misfit(scales, found.shape) < slow.misfit(np.full(6, scale), shape) + 0.2


def test_both_forms_share_step_i_and_give_what_they_give_alone(monkeypatch):
    data, calls, original = record(1), [], sseh.fit_common_scale
    alone = [method().fit(data).impulse_responses for method in (SSEH, SuboptimalSSEH)]
    monkeypatch.setattr(sseh, "fit_common_scale", lambda data: calls.append(1) or original(data))
    with share():
        together = [method().fit(data).impulse_responses for method in (SSEH, SuboptimalSSEH)]
        assert len(calls) == 1
        assert not SSEH().fit(data, forbidden=[5]).support[5]
    assert np.array_equal(alone, together)


def test_minimise_follows_a_curved_valley_to_a_bound():
    class Rosenbrock:
        def __init__(self, place):
            self.x, self.y = place
            self.value = 100 * (self.y - self.x**2) ** 2 + (1 - self.x) ** 2

        def gradient(self):
            return np.array(
                [-400 * self.x * (self.y - self.x**2) + 2 * (self.x - 1), 200 * (self.y - self.x**2)]
            )

        def curvature(self):
            return 100 * np.eye(2)

    start, limits = np.array([-1.2, 1.0]), np.array([[-2, -2], [0.5, 2], [0.5, 0.5]])
    best, converged = minimise(Rosenbrock, start, limits, 1e-12)
    assert converged and not minimise(Rosenbrock, start, limits, 1e-12, steps=3).converged
    assert (best.x, best.y) == pytest.approx((0.5, 0.25), abs=1e-5)


def test_prior_draws_have_the_variances_of_their_kernels():
    draws = prior_draws(np.random.default_rng(0), draws=20_000, points=12)
    assert draws["cubic"].var(axis=0) == pytest.approx(np.linspace(0, 1, 12) ** 3 / 3, rel=0.05, abs=1e-12)
    for name, theta in (("stable", (0, 0)), ("enriched", (1, 0.61))):
        variances = direct.kernel(0.4, theta, 12).diagonal()
        assert draws[name].var(axis=0) == pytest.approx(variances / variances[0], rel=0.05)


def test_a_wrong_start_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="forward, backward"):
        SSEH(start="ii")
