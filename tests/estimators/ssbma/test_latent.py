"""Hidden drivers and sensor noise, against dense covariances."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import toeplitz
from scipy.signal import lfilter

from estimators import identify_network
from estimators.ssbma.latent import drivers
from estimators.ssbma.latent.births import first_guess, single_taps
from estimators.ssbma.latent.conditional import Conditional
from estimators.ssbma.latent.drivers import Drivers
from estimators.ssbma.latent.sensors import Sensors
from estimators.ssbma.latent.spectra import Spectra


def driven(seed, rows, pole):
    """Errors of four signals with one driver, as `Drivers` with the true parameters; and the responses."""
    rng = np.random.default_rng(seed)
    loadings, noise = np.zeros((4, 1, drivers.TAPS)), np.array([1.0, 0.5, 0.8, 0.3])
    loadings[:, 0, :3] = [[1.0, 0.3, 0.0], [0.0, -0.8, 0.0], [0.0, 0.4, 0.9], [0.7, 0.0, 0.0]]
    driver = lfilter([1], [1, -pole], rng.standard_normal(rows + 50))
    errors = np.column_stack([lfilter(taps, 1, driver)[50:] for taps in loadings[:, 0]])
    errors += np.sqrt(noise) * rng.standard_normal((rows, 4))
    spectra, colours = Spectra(errors), np.r_[1.0, -pole, np.zeros(drivers.HIGHEST_ORDER - 1)][None]
    scaled = loadings / spectra.scales[:, None, None]
    model = Drivers(
        spectra, scaled, np.full(scaled.shape, 0.1), noise / spectra.scales**2, colours, Sensors.none(4)
    )
    responses = lfilter([1], [1, -pole], np.pad(loadings[:, 0], ((0, 0), (0, 400))))
    return model, errors, responses, noise


def autocovariances(responses, noise, lags):
    width = responses.shape[1]
    found = np.array([responses[:, lag:] @ responses[:, : width - lag].T for lag in range(lags + 1)])
    found[0] += np.diag(noise)
    return found


def dense_covariance(responses, noise, rows):
    """In the order (signal, row)."""
    lagged, signals = autocovariances(responses, noise, rows - 1), range(len(noise))
    return np.block([[toeplitz(lagged[:, i, j], lagged[:, j, i]) for j in signals] for i in signals])


@pytest.mark.parametrize(("seed", "pole"), [(0, 0.0), (1, 0.5), (2, 0.8)])
def test_the_cost_of_a_driver_is_near_the_exact_gaussian_likelihood(seed, pole):
    model, errors, responses, noise = driven(seed, 250, pole)
    factor = np.linalg.cholesky(dense_covariance(responses, noise, 250))
    white = np.linalg.solve(factor, (errors - errors.mean(axis=0)).T.ravel())
    exact = white @ white / 2 + np.log(factor.diagonal()).sum()
    unrelated = errors.size / 2 + 250 * np.log(errors.std(axis=0)).sum()
    assert model.cost == pytest.approx(exact - unrelated, rel=0.06)
    assert Drivers.none(model.spectra).cost == pytest.approx(0, abs=1e-9)


def test_a_target_is_offered_the_driver_as_the_other_signals_show_it():
    model, errors, responses, noise = driven(0, 250, 0.5)
    driver = lfilter([1], [1, -0.5], np.eye(1, responses.shape[1]))
    covariance = dense_covariance(np.vstack([responses[1:], driver]), np.r_[noise[1:], 0.0], 250)
    others = (errors - errors.mean(axis=0))[:, 1:].T.ravel()
    expected = covariance[750:, :750] @ np.linalg.solve(covariance[:750, :750], others)
    offered = Conditional(model, 0).sources(np.ones(250))[0].columns[:, 0]
    gap = (offered * expected.std() / offered.std() - expected)[10:-10]  # a column's size is its prior
    assert gap.std() < 0.05 * expected.std()


@pytest.mark.parametrize("seed", range(2))
def test_one_driver_is_found_with_its_covariances_and_none_in_white_noise(seed):
    model, errors, responses, noise = driven(seed, 3000, 0.6)
    found = Drivers.none(model.spectra).resized(2)
    assert len(found) == 1
    impulse, scales = np.eye(1, 400)[0], model.spectra.scales
    colour = np.trim_zeros(found.colours[0].round(9), "b")[::-1]
    fitted = np.array([lfilter(taps, colour, impulse) for taps in found.loadings[:, 0]]) * scales[:, None]
    expected = autocovariances(responses, noise, 4)
    assert_allclose(autocovariances(fitted, found.noise * scales**2, 4), expected, atol=0.25)
    assert found.cost - found.occam < replace(model, occam=0.0).cost + 20
    assert not len(Drivers.none(Spectra(np.random.default_rng(seed).permuted(errors, axis=0))).resized(2))


@pytest.mark.parametrize("seed", range(3))
def test_the_first_guess_follows_a_driver_that_arrives_with_any_delays_and_signs(seed):
    rng = np.random.default_rng(seed)
    driver = rng.standard_normal(2000)
    errors = np.column_stack([rng.choice([-1, 1]) * np.roll(driver, lag) for lag in rng.integers(0, 5, 6)])
    guess = first_guess(errors + rng.standard_normal(errors.shape), drivers.TAPS)
    best = max(abs(np.corrcoef(np.roll(guess, lag), driver)[0, 1]) for lag in range(drivers.TAPS))
    assert best == pytest.approx(np.sqrt(6 / 7), abs=0.02)  # that of the mean of six aligned copies


def test_single_taps_are_the_least_squares_loadings_at_the_true_delays():
    rng = np.random.default_rng(0)
    hidden = lfilter([1], [1, -0.5], rng.standard_normal((2, 3000)))
    delayed = np.column_stack([np.roll(driver, lag) for driver in hidden for lag in range(4)])
    errors = delayed[:, [2, 5]] @ [1.0, -0.6] + rng.standard_normal(3000)
    expected = np.zeros(8)
    expected[[2, 5]] = np.linalg.lstsq(delayed[:, [2, 5]], errors)[0]
    assert_allclose(single_taps(delayed.T @ delayed, errors[None] @ delayed, 4)[0], expected, atol=1e-5)


def test_a_fitted_driver_is_no_sign_of_sensor_noise():
    scores = []
    for seed in range(30):
        model = driven(seed, 1000, 0.5)[0]
        taps = np.random.default_rng(seed).normal(0, 0.5, (4, 4, 3)) * [0, 1, 1]
        scores.append(model.score(Sensors.guessed(model.spectra, np.arange(4)).behind(taps, ())))
    assert abs(np.mean(scores)) < 0.6
    assert 0.5 < np.std(scores) < 1.6


def test_the_slopes_of_the_errors_give_the_gradient_of_the_cost():
    model = driven(0, 2000, 0.8)[0]
    direction = np.zeros(model.loadings.shape)
    direction[1, 0, :3] = [0.5, 1.0, -0.7]
    model = replace(model, loadings=model.loadings + 0.1 * direction)
    given = Conditional(model, 1)
    moved = np.tensordot(direction[1] * model.spectra.scales[1], given.slopes([0], drivers.TAPS))

    def concentrated(step):
        """The conditional's cost, with the size of its noise at its best."""
        errors = Conditional(replace(model, loadings=model.loadings + step * direction), 1).errors
        return np.log(np.vdot(errors, errors).real) / 2

    slope = -np.vdot(given.errors, moved).real / np.vdot(given.errors, given.errors).real
    assert slope == pytest.approx((concentrated(1e-5) - concentrated(-1e-5)) / 2e-5, rel=0.01)


TAPS = np.zeros((3, 3, 3))
TAPS[[0, 1, 2], [0, 1, 2], 1], TAPS[1, 0, 1], TAPS[2, 0, 2] = 0.6, 0.9, -0.8
SENSOR_NOISE = np.array([0.8, 0.3, 0.5])


def misread(rows):
    """The errors that the true links leave of three noisy signals, and those sensors."""
    rng = np.random.default_rng(0)
    errors, noise = rng.standard_normal((2, rows, 3))
    noise *= np.sqrt(SENSOR_NOISE)
    errors += noise - sum(np.roll(noise, lag, axis=0) @ TAPS[..., lag].T for lag in (1, 2))
    return errors, Sensors.guessed(Spectra(errors), np.arange(3)).behind(TAPS, ())


def test_the_cost_of_sensor_noise_is_near_the_exact_gaussian_likelihood():
    errors, sensors = misread(250)
    spectra, sensors = Spectra(errors), replace(sensors, variances=np.array([SENSOR_NOISE, [1e-12] * 3]))
    model = replace(Drivers.none(spectra, sensors), noise=spectra.scales**-2)
    passed = np.eye(750) - sum(np.kron(TAPS[..., lag], np.eye(250, k=-lag)) for lag in (1, 2))
    factor = np.linalg.cholesky(np.eye(750) + passed * SENSOR_NOISE.repeat(250) @ passed.T)
    white = np.linalg.solve(factor, (errors - errors.mean(axis=0)).T.ravel())
    exact = white @ white / 2 + np.log(factor.diagonal()).sum()
    unrelated = errors.size / 2 + 250 * np.log(errors.std(axis=0)).sum()
    occam = sensors.occam(spectra, np.einsum("bkk->bk", model.posterior[1]).real)
    assert model.cost - occam == pytest.approx(exact - unrelated, rel=0.1)


def test_the_size_of_each_sensors_noise_is_found_and_white_errors_show_none():
    errors, sensors = misread(8000)
    found = Drivers.none(Spectra(errors), sensors).fitted(Spectra(errors), 40)
    assert_allclose(found.sensors.variances[0], SENSOR_NOISE, atol=0.08)
    assert_allclose(found.noise * found.spectra.scales**2, 1.0, atol=0.1)
    for series, low, high in [
        (errors, 10, np.inf),
        (np.random.default_rng(0).permuted(errors, axis=0), -3, 3),
    ]:
        assert low < Drivers.none(Spectra(series)).score(sensors) < high


CHAINS = {(0, 1), (1, 2), (1, 3), (4, 5), (5, 6), (5, 7)}


def chains(noise):
    signals = lfilter([1], [1, -0.7], noise, axis=0)
    for source, target in sorted(CHAINS):
        signals[:, target] += lfilter([0, 0.6], [1, -0.7], signals[:, source])
    return signals


def links(network):
    return {(source, target) for target, source in np.argwhere(network.adjacency) if source != target}


@pytest.mark.parametrize(("seed", "noise"), [(0, 1.2), (2, 0.7)])
def test_noisy_sensors_add_no_link_or_event_and_shrink_no_response(seed, noise):
    rng = np.random.default_rng(seed)
    signals = chains(rng.standard_normal((2000, 8)))
    network = identify_network(signals + noise * rng.standard_normal(signals.shape), jobs=1)
    assert links(network) == CHAINS
    assert [finding.kind for finding in network.findings] == ["sensor noise"]
    assert network.response(1, 2, 60).mean[-1] == pytest.approx(2.0, rel=0.1)


def test_a_walk_that_swamps_the_sensors_is_a_driver():
    rng = np.random.default_rng(0)
    signals = chains(rng.standard_normal((1500, 8)))
    walk = rng.standard_normal((1500, 1)).cumsum(axis=0) * rng.uniform(0.5, 1.5, 8) * rng.choice([-1, 1], 8)
    network = identify_network(signals + walk, jobs=1)
    assert links(network) == CHAINS
    assert "hidden driver" in {finding.kind for finding in network.findings}


def test_noise_that_all_signals_share_in_many_ways_costs_no_link():
    rng = np.random.default_rng(0)
    network = identify_network(chains(rng.standard_normal((1000, 12)) @ rng.random((12, 8))), jobs=1)
    assert links(network) == CHAINS
