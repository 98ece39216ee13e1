"""Many signals, of which each target is fitted to a few."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from estimators import SSBMA
from estimators.ssbma import shortlist


def crowd(seed, count, lags):
    """The first signals act on the last, one at each of these lags."""
    values = lfilter([1], [1, -0.5], np.random.default_rng(seed).standard_normal((1100, count)), axis=0)
    for source, lag in enumerate(lags):
        values[lag:, -1] += 0.4 * values[:-lag, source]
    return values


def test_late_links_are_found_among_a_thousand_signals():
    model = SSBMA().fit(crowd(0, 1000, [1, 12, 35]), 999)
    assert np.flatnonzero(model.support).tolist() == [0, 1, 2, 999]
    assert model.dead_times[:3].tolist() == [0, 11, 34]
    assert (model.scores[3:-1] > 0).all()


def test_there_may_be_more_links_than_the_first_shortlist_holds():
    count = 2 * shortlist.NEWCOMERS + 4
    model = SSBMA().fit(crowd(1, 80, [1, 2] * (count // 2)), 79)
    assert np.flatnonzero(model.support).tolist() == [*range(count), 79]


@pytest.mark.parametrize("seed", range(3))
def test_sources_are_told_from_their_near_copies(seed):
    """Each signal is the one before it plus a little news."""
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((500, 1)) + 0.15 * rng.standard_normal((500, 120)).cumsum(axis=1)
    sources = [20, 27, 33, 60, 68, 100]
    values[:, -1] = np.roll(values[:, sources] @ [1, 1, -1, 1, 1, -1], 1) + 0.2 * rng.standard_normal(500)
    assert np.flatnonzero(SSBMA().fit(values, 119).support[:-1]).tolist() == sources


@pytest.mark.parametrize("seed", range(2))
def test_a_shortlist_gives_what_all_the_signals_give(seed, monkeypatch):
    values = crowd(seed, 50, [1, 4, 9])
    values[np.random.default_rng(seed).random(values.shape) < 0.002 * seed] = np.nan
    listed = SSBMA().fit(values, 49, required=[7], forbidden=[1])
    monkeypatch.setattr(shortlist, "MOST_SIGNALS", 50)
    monkeypatch.setattr(shortlist, "MOST_COLUMNS", 50 * 41)
    whole = SSBMA().fit(values, 49, required=[7], forbidden=[1])
    assert np.flatnonzero(listed.support).tolist() == np.flatnonzero(whole.support).tolist() == [0, 2, 7, 49]
    assert_allclose(listed.impulse_responses, whole.impulse_responses, atol=0.02)
    assert_allclose(listed.scores, whole.scores, atol=0.05)
