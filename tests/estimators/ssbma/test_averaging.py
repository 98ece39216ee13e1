"""The draws and bands of the average over models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from estimators import SSBMA
from estimators.ssbma.links import averaging
from estimators.ssbma.result import model
from generators import RandomARMAX


@pytest.fixture
def fitted(monkeypatch):
    """The model of the last column, its posterior at the mode, and the average on the scaled signals."""
    calls = []

    def average(mode, verdict):
        calls.append((mode, averaging.average(mode, verdict)))
        return calls[-1][1]

    monkeypatch.setattr(model, "average", average)
    return lambda data: (SSBMA().fit(data), *calls[-1])


def test_a_change_of_the_noise_model_keeps_the_transfer_function(fitted):
    rng = np.random.default_rng(0)
    u, e = rng.standard_normal((2, 1000))
    _, mode, found = fitted(np.c_[u, lfilter([0, 0, 0, 1], [1, -0.95], u) + lfilter([0.1], [1, -0.95], e)])
    own = np.array(list(mode.links)) == 1
    changed = found.mean + averaging._whitening(mode, found.mean, own, rng).reshape(2, -1, *found.mean.shape)

    def transfer(taps):
        spectra = np.fft.rfft(taps, 256)
        return spectra[..., ~own, :] / (1 - spectra[..., own, :])

    kept, cut_off = np.abs(transfer(changed) / transfer(found.mean) - 1).mean(axis=(1, 2)).max(axis=1)
    assert kept < 0.002 and cut_off > 0.02
    assert changed[0, :, own, 1:20].std(axis=1).min() > 0.01


def test_bands_cover_the_taps_of_random_systems(fitted):
    inside = []
    for seed in range(20):
        draw = RandomARMAX(n_inputs=5).draw(np.random.default_rng(seed))
        result, mode, found = fitted(draw.fit)
        links = list(mode.links)
        units = np.abs(result.impulse_responses[links]).max(axis=1) / np.abs(found.mean).max(axis=1)
        true = draw.impulse_responses[links, : result.lags + 1] / units[:, None]
        inside.extend(((found.bands[0] <= true) & (true <= found.bands[1]))[draw.support[links], 1:41])
    assert 0.9 < np.mean(inside) < 0.98
    assert np.mean(inside, axis=0)[-10:].mean() > 0.9


@pytest.mark.parametrize(("unit", "size"), [(1.0, 4), (1e-19, 4), (1e19, 4), (1e-45, 8), (1e45, 8)])
def test_draws_are_in_single_precision_where_it_has_the_range(unit, size):
    draws, units = np.random.default_rng(0).standard_normal((6, 2, 4)), np.array([[1.0], [unit]])
    stored = averaging.Average(draws[0], draws, draws[:2]).draws_in(units)
    assert stored.itemsize == size
    assert_allclose(stored, draws * units, rtol=1e-7)
