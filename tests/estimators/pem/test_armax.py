"""The fast ARMAX loss, derivatives and search, held to the direct form."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from estimators.pem.gauss_newton import minimise
from estimators.pem.loops import BLOCK, step_down
from estimators.pem.predictor import Predictor, impulse_responses
from tests.direct.pem import ARMAX

quick = settings(derandomize=True, deadline=None, max_examples=40)


def both_forms(records, order, sources, direct=()):
    age = np.concatenate([np.arange(len(record)) for record in records])
    rows, values = np.flatnonzero(age >= order), np.vstack(records)
    fast = Predictor(values, rows, np.array(sources), values.shape[1] - 1, np.isin(sources, direct), order)
    return fast, ARMAX(records, order, tuple(sources), tuple(direct))


def stable_parameters(rng, size, order):
    return np.r_[rng.standard_normal(size - order), np.poly(rng.uniform(-0.9, 0.9, order))[1:]]


@quick
@given(
    lengths=st.lists(st.sampled_from([1, 2, 5, 7, 40, BLOCK + 9]), max_size=4),
    order=st.integers(1, 6),
    sources=st.lists(st.integers(0, 5), min_size=1, unique=True),
    direct=st.lists(st.integers(0, 4), unique=True),
    seed=st.integers(0, 999),
)
def test_loss_and_normal_equations_match_the_direct_form(lengths, order, sources, direct, seed):
    rng = np.random.default_rng(seed)
    fast, slow = both_forms([rng.standard_normal((n, 6)) for n in [*lengths, 9]], order, sources, direct)
    parameters = stable_parameters(rng, slow.size, order)
    assert fast.run(parameters) == pytest.approx(slow.loss(parameters), rel=1e-9)
    (gram, cross), jacobian = fast.normal_equations(), slow.jacobian(parameters)
    expected = jacobian.T @ jacobian
    np.testing.assert_allclose(np.triu(gram), np.triu(expected), atol=1e-10 * expected.max())
    np.testing.assert_allclose(cross, jacobian.T @ slow.errors(parameters), atol=1e-10 * expected.max())


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    fast, slow = both_forms([rng.standard_normal((n, 3)) for n in (60, 30)], 3, [0, 1, 2], [1])
    parameters = stable_parameters(rng, slow.size, 3)
    slopes = [(fast.run(parameters + h) - fast.run(parameters - h)) / 2e-6 for h in 1e-6 * np.eye(slow.size)]
    fast.run(parameters)
    assert -2 * fast.normal_equations()[1] / len(fast.rows) == pytest.approx(slopes, rel=1e-5)


@pytest.mark.parametrize("order", [1, 2, 5, 12])
def test_the_search_takes_the_steps_of_the_direct_form(order):
    data = np.random.default_rng(order).standard_normal((300, 3))
    data[:, 2] = lfilter([0, 1, 0.5], [1, -1.2, 0.5], data[:, 0]) + lfilter(
        [1, 0.7], [1, -1.2, 0.5], data[:, 2]
    )
    fast, slow = both_forms([data], order, [0, 1, 2])
    fit = minimise(fast, 20, 1e-4)
    assert fit.parameters == pytest.approx(slow.minimise(), abs=1e-5)
    assert fit.loss == pytest.approx(slow.loss(fit.parameters))
    assert np.abs(np.roots(np.r_[1, fit.parameters[-order:]])).max() < 0.99 + 1e-9


@quick
@given(order=st.integers(1, 30), seed=st.integers(0, 999))
def test_the_stability_test_agrees_with_the_roots(order, seed):
    noise = np.random.default_rng(seed).standard_normal(order) * 0.7 / order**0.5
    assert step_down(noise.copy()) == (np.abs(np.roots(np.r_[1, noise])).max() < 1)


@pytest.mark.parametrize("roots", [[0.0], [0.5, -0.9], [0.999, 0.99], [0.99j, -0.99j]])
def test_impulse_responses_lose_nothing_to_truncation(roots):
    noise, numerators = np.poly(roots).real, np.array([[1.0, -0.5], [0.0, 2.0]])
    for numerator, response in zip(numerators, impulse_responses(numerators, noise[1:]), strict=True):
        exact = lfilter(numerator, noise, np.eye(1, 100_000)[0])
        np.testing.assert_allclose(response, exact[: len(response)], atol=1e-8)
        assert np.abs(exact[len(response) :]).sum() < 1e-6
