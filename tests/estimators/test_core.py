import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from estimators import DataWarning, Model
from estimators.data import gram
from estimators.data.problem import Problem
from estimators.data.signals import Signals
from estimators.numerics import polynomials

quick = settings(derandomize=True, deadline=None, max_examples=25)


def lagged_rows(records, lags):
    """Every whole window, as [row, signal, lag], by the definition."""
    found = [r[t - lags : t + 1][::-1].T for r in records for t in range(lags, len(r))]
    return np.array([window for window in found if not np.isnan(window).any()])


@quick
@given(st.integers(0, 999), st.integers(0, 6), st.integers(1, 4))
@pytest.mark.filterwarnings("ignore::estimators.DataWarning")
def test_gram_equals_the_products_of_whole_windows(seed, lags, count):
    rng = np.random.default_rng(seed)
    records = [rng.normal(5, 3, (length, count)) for length in (60, 3, 25)]
    records[0][rng.integers(60, size=3), 0] = np.nan
    stacked = np.vstack(records)
    windows = lagged_rows([(r - np.nanmean(stacked, 0)) / np.nanstd(stacked, 0) for r in records], lags)
    signals = Signals(records)
    assert_allclose(signals.gram(lags), np.einsum("tik,tjl->ikjl", windows, windows), atol=1e-10)
    assert_allclose(
        signals.gram(lags, "train") + signals.gram(lags, "validation"), signals.gram(lags), atol=1e-10
    )


def test_gram_in_chunks(monkeypatch):
    monkeypatch.setattr(gram, "CHUNK_VALUES", 1)
    values = np.random.default_rng(0).normal(size=(4000, 2))
    rows = np.flatnonzero(np.arange(4000) % 7 >= 3)
    windows = values[rows[:, None] - np.arange(4)]
    assert_allclose(
        gram.lagged_gram(values, rows, 3), np.einsum("tki,tlj->ikjl", windows, windows), atol=1e-9
    )


@pytest.mark.parametrize("direct", [[], [1]])
def test_least_squares_on_a_problem_recovers_taps_in_the_users_units(direct):
    u, z, v = np.random.default_rng(0).normal(size=(3, 200)) * [[1e3], [1], [1e-3]]
    now = 0.5 if direct else 0.0
    data = np.c_[z, u, v, now * u + 2 * np.roll(u, 2) + 3e6 * np.roll(v, 1)]
    problem = Problem.build(Signals(data), -1, forbidden=[0, 3], direct=direct)
    regression = problem.regression(2)
    model = problem.model(np.linalg.lstsq(regression.gram, regression.cross)[0].reshape(2, -1))
    assert_allclose(model.impulse_responses, [[0, 0, 0], [now, 0, 2], [0, 3e6, 0], [0, 0, 0]], atol=1e-6)


def test_all_pole_in_pieces_matches_scipy(monkeypatch):
    monkeypatch.setattr(polynomials, "BAND_VALUES", 40)
    signal, denominator = np.random.default_rng(0).normal(size=(102, 2)), np.array([1, -0.9, 0.4, 0.1])
    assert_allclose(polynomials.all_pole(denominator, signal), lfilter([1], denominator, signal, axis=0))


@quick
@given(st.integers(0, 999), st.sampled_from([1, 2, 5, 100, None]))
def test_prediction_equals_the_recursion(seed, horizon):
    rng = np.random.default_rng(seed)
    taps, means, data = rng.normal(0, 0.3, (2, 4)), rng.normal(size=2), rng.normal(size=(25, 2))
    taps[1, 0] = 0
    expected = []
    for now in range(3, 28):
        known = np.vstack([np.zeros((3, 2)), data - means])
        for t in range(max(3, now - (horizon or 99) + 1), now + 1):
            known[t, 1] = (taps * known[t - 3 : t + 1][::-1].T).sum()
        expected.append(known[now, 1] + means[1])
    assert_allclose(Model(taps, means=means).predict(data, horizon), expected, atol=1e-9)


def test_prediction_matches_names_and_restarts_after_a_gap():
    model = Model([[0, 2.0], [0, 0.5]], names=["u", "y"])
    frame = pd.DataFrame({"y": [1.0, 2, 3, 4], "note": list("abcd"), "u": [1.0, np.nan, 1, 1]})
    assert_allclose(model.predict(frame), [0, np.nan, 0, 3.5])
    assert_allclose(model.predict(frame.assign(u=1.0, y=np.nan), None), [0, 2, 3, 3.5])
    with pytest.raises(ValueError, match="by name: u"):
        model.predict(frame.drop(columns="u"))


def test_a_time_index_gives_the_sample_time_and_the_gaps():
    index = pd.date_range("2024-01-01", periods=30, freq="2s")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), index)
    signals = Signals(frame.drop(index[10]))
    with pytest.warns(DataWarning, match="1 of 30 rows"):
        signals.doubt_gaps()
    assert signals.sample_time == 2
    assert np.flatnonzero(signals.age == 0).tolist() == [0, 10]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "shape"),
        (np.zeros((4, 3, 2)), "shape"),
        (np.ones((20, 2)) * 1j, "real numbers"),
        ([np.zeros((20, 2)), np.zeros((20, 3))], "record 2: it has 3 signals"),
        (pd.DataFrame({"a": [1.0, 2, 3], "b": [1, "2x", 3]}), "row 1, column 'b'"),
        (pd.DataFrame(np.zeros((9, 2)), columns=["a", "a"]), "two columns"),
    ],
)
def test_bad_data_is_refused(data, message):
    with pytest.raises(ValueError, match=message):
        Signals(data)


def test_a_problem_too_large_for_memory_says_what_would_fit():
    signals = Signals(np.random.default_rng(0).normal(size=(6000, 100)))
    with pytest.raises(ValueError, match=r"GB.*would fit"):
        signals.gram(5000)
