"""The prior for stable networks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from estimators import identify_network
from estimators.dynamics.poles import pole_slopes
from estimators.dynamics.taps import Taps
from estimators.ssbma.result import stability


def radius(taps):
    """Of [target, source, lag] taps, from the eigenvalues of their companion matrix."""
    count, _, width = taps.shape
    companion = np.eye(count * (width - 1), k=-count)
    companion[:count] = taps[:, :, 1:].transpose(0, 2, 1).reshape(count, -1)
    return np.abs(np.linalg.eigvals(companion)).max()


def taps_of(network):
    return np.array([model.impulse_responses for model in network.models])


@pytest.mark.parametrize("seed", range(4))
def test_the_slopes_of_the_largest_pole_are_those_of_its_eigenvalue(seed):
    rng = np.random.default_rng(seed)
    dense, direction = rng.normal(0, 0.4, (2, 3, 3, 4)) * (np.arange(4) > 0)
    taps = Taps.of(3, {target: (np.arange(3), dense[target]) for target in range(3)})
    slopes = pole_slopes(taps, radius(dense))[taps.places]
    expected = np.log(radius(dense + 1e-6 * direction) / radius(dense - 1e-6 * direction)) / 2e-6
    assert_allclose((slopes * direction).sum(), expected, rtol=0.02)


def tank(seed):
    """A level that integrates its inflow."""
    rng = np.random.default_rng(seed)
    inflow = lfilter([1], [1, -0.7], rng.standard_normal(300))
    return np.column_stack([inflow, lfilter([0, 0.1], [1, -1], inflow + rng.standard_normal(300))])


def test_an_integrator_never_runs_away_and_keeps_its_slope(monkeypatch):
    networks = [identify_network(tank(seed), jobs=1, inputs=[0]) for seed in range(10)]
    assert max(radius(taps_of(network)) for network in networks) < 1
    for network in networks:
        assert network.response(0, 1, 11).mean[-1] == pytest.approx(1.0, abs=0.25)
    monkeypatch.setattr(stability, "LOG_ODDS", 0.0)
    assert max(radius(taps_of(identify_network(tank(seed), jobs=1, inputs=[0]))) for seed in range(10)) > 1


def test_a_signal_that_explodes_keeps_its_pole():
    growth = lfilter([1], [1, -1.02], np.random.default_rng(0).standard_normal((300, 2)), axis=0)
    assert radius(taps_of(identify_network(growth, jobs=1))) == pytest.approx(1.02, abs=0.003)


def test_an_unstable_plant_under_control_stays_unstable():
    rng = np.random.default_rng(0)
    data = np.zeros((600, 2))
    for t, (dither, noise) in enumerate(rng.standard_normal((599, 2)), 1):
        data[t] = -0.3 * data[t - 1, 1] + dither, 1.1 * data[t - 1, 1] + data[t - 1, 0] + 0.3 * noise
    network = identify_network(data, jobs=1, inputs=[0])
    assert radius(taps_of(network)) == pytest.approx(1.1, abs=0.02)
    assert network.gains().kind.tolist() == ["unstable"]
