"""SSBMA's intervals on simulated networks: they must hold the truth, and be no wider than its errors need."""

import numpy as np

from estimators import identify_network


def chain(rng):
    """An input drives a signal, which drives another, which feeds back on it."""
    taps = np.zeros((3, 3, 6))
    for target in (1, 2):
        taps[target, target, 1] = pole = rng.uniform(0.2, 0.8)
        taps[target, target - 1, rng.integers(1, 6)] = rng.uniform(0.6, 1.2) * (1 - pole) ** 0.5
    taps[1, 2, 2] = -0.15
    return taps


def test_intervals_of_gains_and_step_responses_are_neither_narrow_nor_wide(network_of, driven):
    gains, steps = [], []
    for seed in range(25):
        taps = chain(rng := np.random.default_rng(seed))
        truth = network_of(taps, (0,))
        network = identify_network(driven(taps, rng.standard_normal((600, 3))), inputs=[0], jobs=1)
        table = truth.gains().merge(network.gains(), on=["source", "target"], suffixes=("_true", ""))
        gains.append(table[["gain_true", "gain", "lower", "upper"]].to_numpy().T)
        band, exact = network.responses(0, 30), truth.responses(0, 30).mean
        late = np.s_[12::6, 1:]
        steps.append([curve[late].ravel() for curve in (exact, band.mean, band.lower, band.upper)])
    for true, mean, lower, upper in (np.hstack(gains), np.hstack(steps)):
        assert np.mean((lower <= true) & (true <= upper)) > 0.88
        # The median error, in the deviations that the widths imply, is 0.67 for exact intervals,
        # and 0.34 for those that are twice too wide.
        assert 0.34 < np.median(np.abs(mean - true) / (upper - lower) * 3.92) < 0.9
