import control
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats

from generators import RandomARMAX
from generators.synthetic.armax import _may_be_minimum_phase
from generators.systems.random_systems import RandomSystems, modal_matrix
from generators.systems.state_space import spectral_radius


def draw(seed=0, **settings):
    return RandomARMAX(**settings).draw(np.random.default_rng(seed))


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([0, 15]))
def test_the_true_predictor_leaves_the_true_innovations(seed, max_dead_time):
    run = draw(seed, max_dead_time=max_dead_time)
    predicted = sum(np.convolve(x, h)[:1300] for x, h in zip(run.test.T, run.impulse_responses, strict=True))
    assert np.allclose((run.test[:, -1] - predicted)[300:], run.innovations[300:], atol=0.01)
    assert run.fit.shape == (500, 16)
    assert run.support[-1] and 1 <= run.support[:-1].sum() <= 10
    assert np.linalg.norm(run.impulse_responses, axis=1).max() <= 10


@pytest.mark.parametrize("order", [1, 2, 7, 30])
def test_systems_meet_their_bounds_and_simulate_as_in_python_control(order):
    rng = np.random.default_rng(order)
    system = RandomARMAX().system(rng, order, 3)
    reference = control.ss(system.A, np.hstack([system.B, system.K]), system.C, [[0, 0, 0, 1]], True)
    assert reference.nstates == order
    assert max(abs(reference.poles()).max(), abs(reference[0, 3].zeros()).max()) < 0.95
    drive = rng.standard_normal((100, 4))
    expected = control.forced_response(reference, U=drive.T).outputs
    assert np.allclose(system.simulate(drive[:, :3], drive[:, 3:]).T, expected)


def test_the_cheap_condition_rejects_only_unstable_predictors():
    rng = np.random.default_rng(0)
    poles = 0.94 * RandomSystems().poles(rng, 500, 7)
    K, C = 0.5 * rng.standard_normal((2, 500, 7))
    radii = [spectral_radius(modal_matrix(p) - np.outer(k, c)) for p, k, c in zip(poles, K, C, strict=True)]
    stable, passed = np.flatnonzero(np.array(radii) < 0.95), _may_be_minimum_phase(poles, K, C, 0.95)
    assert len(stable) > 50 and len(passed) < 350
    assert set(stable) <= set(passed)


def test_poles_follow_the_stated_distribution():
    poles = RandomSystems().poles(np.random.default_rng(0), 20000, 2)
    is_complex, repeated = poles[:, 0].imag > 0, poles[:, 0] == poles[:, 1]
    assert is_complex.mean() == pytest.approx(0.25, abs=0.01)
    assert repeated.mean() == pytest.approx(0.05**2, abs=0.001)
    assert stats.kstest(abs(poles[is_complex, 0]), "uniform").pvalue > 0.001
    assert stats.kstest(np.angle(poles[is_complex, 0]) / np.pi, "uniform").pvalue > 0.001
    for row in RandomSystems().poles(np.random.default_rng(0), 20, 9):
        assert np.allclose(np.poly(modal_matrix(row)), np.poly(row))


def test_the_size_changes_neither_the_system_nor_the_test_record():
    short, long = draw(n_samples=50), draw(n_samples=900)
    assert (len(short.fit), len(long.fit)) == (50, 900)
    assert np.array_equal(short.impulse_responses, long.impulse_responses)
    assert np.array_equal(short.test, long.test)


def test_dead_times_shift_the_responses_of_the_same_system():
    plain, delayed = draw(3), draw(3, max_dead_time=15)
    active = np.flatnonzero(plain.support)
    delays = (delayed.impulse_responses[active] != 0).argmax(axis=1) - 1
    assert delays[-1] == 0 and 0 < delays.max() <= 15
    for row, delay in zip(active, delays, strict=True):
        assert np.array_equal(delayed.impulse_responses[row, delay:][:201], plain.impulse_responses[row])


def test_band_limited_inputs_have_their_half_power_point_at_the_band():
    run = draw(band=0.8, test_band=0.9, n_samples=5000, n_test=5000)
    for record, band in ((run.fit, 0.8), (run.test, 0.9)):
        frequencies, power = signal.welch(record[:, :-1].T, fs=2, nperseg=400)
        power = power.mean(axis=0)
        assert np.interp(band, frequencies, power) / power[10:100].mean() == pytest.approx(0.5, abs=0.1)
        assert np.allclose(record[:, :-1].var(axis=0), 1, atol=0.05)


def test_correlated_inputs_have_the_papers_coefficients_and_white_test_inputs():
    run = draw(step_variance=0.04, n_samples=20000)
    neighbours = np.corrcoef(run.fit[:, :-1].T).diagonal(1)
    assert neighbours[[0, -1]] == pytest.approx([0.9806, 0.9871], abs=0.001)
    assert abs(np.corrcoef(run.test[:, :-1].T).diagonal(1)).max() < 0.12


def test_heavy_tails_are_student_t_of_the_given_variance():
    innovations = draw(degrees_of_freedom=3, noise_variance=4, n_test=5000).innovations
    assert stats.kstest(innovations, stats.t(3, scale=2 / np.sqrt(3)).cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_samples": 0}, "n_samples must be a whole number of at least 1"),
        ({"n_inputs": 2.5}, "n_inputs"),
        ({"n_inputs": 100_000}, "n_inputs"),
        ({"band": "wide"}, "band"),
        ({"noise_variance": float("nan")}, "noise_variance"),
        ({"degrees_of_freedom": 2}, "degrees_of_freedom"),
        ({"min_order": 9, "max_order": 3}, "must not exceed"),
        ({"min_order": 30, "max_radius": 0.1, "max_attempts": 2000}, "no system of order 30"),
        ({"max_norm": 1e-9, "min_order": 2, "max_order": 2, "max_attempts": 100}, "no system of order 2"),
    ],
)
def test_bad_recipes_end_in_a_clear_error(settings, message):
    with pytest.raises(ValueError, match=message):
        draw(**settings)
