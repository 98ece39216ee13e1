"""SSBMA's intervals on simulated networks: they must hold the truth, and be no wider than its errors need."""

import numpy as np
import pytest
from scipy.signal import lfilter

from estimators import identify_network
from generators.example_plant import plant_log


def chain(rng):
    """An input drives a signal, which drives another, which feeds back on it."""
    taps = np.zeros((3, 3, 6))
    for target in (1, 2):
        taps[target, target, 1] = pole = rng.uniform(0.2, 0.8)
        taps[target, target - 1, rng.integers(1, 6)] = rng.uniform(0.6, 1.2) * (1 - pole) ** 0.5
    taps[1, 2, 2] = -0.15
    return taps


def slow_plant(rng, rows, upsets):
    """An input, and a first-order plant read with white noise; the gain; and the impulse response."""
    pole, gain = np.exp(-1 / rng.uniform(10, 60)), rng.uniform(0.5, 2)
    plant = [0, 0, gain * (1 - pole)], [1, -pole]
    u, upset, noise = rng.standard_normal((3, rows + 400))
    x = lfilter(*plant, u + upsets * upset)
    return np.c_[u, x + 0.1 * x.std() * noise][400:], gain, lfilter(*plant, np.eye(1, 120)[0])


def judged(rows):
    """From (true, mean, lower, upper): the coverage, and the width over what the errors call for."""
    true, mean, lower, upper = np.hstack(rows)
    deviations = (upper - lower) / 3.92
    width = np.sqrt(2 / np.pi) / np.mean(np.abs(mean - true) / deviations)
    return np.mean((lower <= true) & (true <= upper)), width


def assert_calibrated(rows):
    coverage, width = judged(rows)
    assert coverage >= 0.9
    assert 0.75 < width < 1.4


def test_intervals_in_a_loop_are_neither_narrow_nor_wide(network_of, driven):
    gains, steps = [], []
    for seed in range(50):
        taps = chain(rng := np.random.default_rng(seed))
        truth = network_of(taps, (0,))
        network = identify_network(driven(taps, rng.standard_normal((600, 3))), inputs=[0], jobs=1)
        table = truth.gains().merge(network.gains(), on=["source", "target"], suffixes=("_true", ""))
        gains.append(table[["gain_true", "gain", "lower", "upper"]].to_numpy().T)
        for source, target in table[["source", "target"]].to_numpy():
            band, exact = network.response(source, target, 61), truth.response(source, target, 61).mean
            steps.append([curve[12::12] for curve in (exact, band.mean, band.lower, band.upper)])
    assert_calibrated(gains)
    assert_calibrated(steps)


@pytest.mark.parametrize("rows", [500, 5000])
def test_intervals_of_a_slow_plant_with_a_noisy_sensor_are_neither_narrow_nor_wide(rows):
    gains, steps, impulses = [], [], []
    for seed in range(40):
        data, gain, response = slow_plant(np.random.default_rng([rows, seed]), rows, upsets=0.2)
        network = identify_network(data, inputs=[0], jobs=1)
        table = network.gains().query("kind == 'steady'").assign(true=gain)
        gains.append(table[["true", "gain", "lower", "upper"]].to_numpy().T)
        for found, kind, exact in ((steps, "step", response.cumsum()), (impulses, "impulse", response)):
            band = network.response(0, 1, len(exact), kind=kind)
            found.append([curve[5::10] for curve in (exact, band.mean, band.lower, band.upper)])
    assert np.hstack(gains).shape[1] > 30
    for found in (gains, steps, impulses):
        assert_calibrated(found)


def test_a_slow_plant_with_only_sensor_noise_has_its_gain_within_a_few_percent():
    for seed in range(5):
        data, gain, _ = slow_plant(np.random.default_rng(seed), 5000, upsets=0)
        (row,) = identify_network(data, inputs=[0], jobs=1).gains().itertuples()
        assert 0.97 * gain < row.lower < row.upper < 1.03 * gain


def test_bands_do_not_flare_at_the_end_of_the_memory():
    network = identify_network(plant_log(), inputs=["heater", "pump"], jobs=1)
    band, end = network.response("tank", "outlet", 80, kind="impulse"), network["outlet"].lags
    widths = np.asarray(band.upper - band.lower)
    assert widths[end:].max() < 1.5 * widths[end - 15 : end - 5].max()
