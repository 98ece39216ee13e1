import dataclasses

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from estimators import ARX, Model, Network, check, identify_network
from estimators.models.unmeasured import Finding, Surroundings

LOOP = np.array(
    [
        [[0, 0, 0], [0, 0, 0], [0, 0, 0]],
        [[0.5, 1, 0], [0, 1.5, -0.6], [0, 0, -0.1]],
        [[0, 0, 0], [0.2, 0.3, 0], [0, 0.4, 0]],
    ]
)
NOISE = np.random.default_rng(0).standard_normal((3000, 3))
OWN = [[[0, 0.5]]]


def test_a_simulation_reads_only_the_inputs(network_of, driven):
    network, data = network_of(LOOP, (0,)), driven(LOOP, NOISE[:60])
    quiet = NOISE[:60] * [1, 0, 0]
    for given in (data, data[:, :1], pd.DataFrame({"x1": data[:, 0]})):
        assert_allclose(network.simulate(given), driven(LOOP, quiet), atol=1e-12)
    data[40:, 1:], quiet[:40] = [np.nan, 1e9], NOISE[:40]
    assert_allclose(network.simulate(data, start=40), driven(LOOP, quiet), atol=1e-12)
    assert_allclose(network.simulate(pd.DataFrame(data), start=40), driven(LOOP, quiet), atol=1e-12)


def test_known_inputs_give_the_simulation_and_a_narrower_band(network_of, driven):
    network, data = network_of(LOOP, (0,)), driven(LOOP, NOISE[:200])
    for future in (data[190:, 0], {"x1": data[190:, 0]}, pd.DataFrame({"x1": data[190:, 0]}), data[190:]):
        known = network.forecast(data[:190], 10, future)
        assert_allclose(known.mean, network.simulate(data, 190)[190:])
    assert (known.upper[:, 0] == known.lower[:, 0]).all()
    assert (
        (unknown := network.forecast(data[:190], 10)).upper - unknown.lower > known.upper - known.lower
    ).all()


def test_each_model_keeps_its_own_operating_point():
    models = [Model([[0, 0.5], [0, 0.2]], 0, [1, 2]), Model([[0, 0.3], [0, 0.1]], 1, [5, -3])]
    network = Network(models)
    assert_allclose(network.forecast(NOISE[:50, :2], 1).mean[0], network.predict(NOISE[:51, :2])[-1])


@pytest.mark.parametrize("gaps", ["scattered", "slow column", "last rows"])
def test_missing_cells_are_conditioned_on_exactly(network_of, driven, gaps):
    """Against the Gaussian conditional of all the cells at once."""
    rows, steps = 40, 5
    size = 3 * (rows + steps)
    root = np.column_stack([driven(LOOP, drive.reshape(-1, 3)).ravel() for drive in np.eye(size)])
    data, covariance = (root @ NOISE.ravel()[:size]).reshape(-1, 3), root @ root.T
    data[rows:] = np.nan
    if gaps == "scattered":
        data[4:][np.random.default_rng(1).random((rows + steps - 4, 3)) < 0.3] = np.nan
    elif gaps == "slow column":
        data[(np.arange(len(data)) % 6 != 0) & (np.arange(len(data)) > 3), 1] = np.nan
    else:
        data[rows - 3 :] = np.nan
    read = ~np.isnan(data.ravel())
    gain = np.linalg.solve(covariance[np.ix_(read, read)], covariance[read, -3 * steps :]).T
    variances = np.diag(covariance[-3 * steps :, -3 * steps :] - gain @ covariance[read, -3 * steps :])
    band = network_of(LOOP).forecast(data[:rows], steps)
    assert_allclose(band.mean.ravel(), gain @ data.ravel()[read], atol=1e-8)
    assert_allclose((band.upper - band.mean).ravel(), 1.959964 * variances**0.5, rtol=1e-6)


def test_doubt_about_the_taps_widens_the_band(network_of):
    draws = np.stack([np.zeros(100), 0.5 + 0.1 * np.resize([-1, 1], 100)], axis=1)[:, None]
    band = network_of(OWN, draws=draws).forecast(np.full(5, 20.0), 2)
    # 20 a and 20 a ** 2 move by 20 * 0.1 and 20 * 2 * 0.5 * 0.1.
    assert_allclose((band.upper - band.mean)[:, 0], 1.959964 * np.sqrt([1 + 4, 1.25 + 4]), rtol=1e-6)


def timed(values, first=0):
    return pd.DataFrame(values, pd.to_datetime(first + np.arange(len(values)), unit="h"), ["x1"])


def test_a_clock_places_the_cycle_and_the_trend_and_dates_the_forecast(network_of, driven):
    t = 500 + np.arange(100)
    knots = np.array([[0, 0], [300, 3.0]])
    around = Surroundings(np.zeros(1), True, np.array([24.0]), np.array([[2, 1.0]]), knots, slope=0.01)
    data = driven(OWN, (2 * np.cos(2 * np.pi * t / 24) + np.sin(2 * np.pi * t / 24) + 0.01 * t)[:, None])
    band = network_of(OWN, surroundings=around).forecast(timed(data[47:50], 547), 50)
    pd.testing.assert_frame_equal(band.mean, timed(data[50:], 550), check_freq=False, check_index_type=False)


@pytest.mark.parametrize("clock", [False, True])
def test_another_days_level_and_phase_are_learnt_from_the_past_alone(network_of, driven, clock):
    t, knots = np.arange(600), np.array([[-2000, 0], [-1500, 0], [-1499, 3], [-1000, 3.0]])
    around = Surroundings(np.zeros(1), clock, np.array([24.0]), np.array([[3, 0.0]]), knots)
    network = network_of(OWN, variance=0.25, surroundings=around)
    drive = 3 * np.cos(2 * np.pi * t / 24 + (0 if clock else 2)) - 4
    data = driven(OWN, (drive + 0.5 * NOISE[:600, 0])[:, None])
    shown = timed if clock else np.asarray
    predicted = network.predict(shown(data))
    assert np.mean((predicted - data)[50:] ** 2) < 1.3 * 0.25
    assert_allclose(network.predict(shown(data[:100])), predicted[:100])
    soon = np.ravel(network.forecast(shown(data[:500]), 12).mean)[-1]
    assert network.predict(shown(data), 12)[511, 0] == pytest.approx(soon, abs=0.2)
    band = network.forecast(shown(data[:500]), 100)
    assert np.mean((np.asarray(band.mean) - data[500:]) ** 2) < 0.7
    assert np.mean((band.lower < data[500:]) & (data[500:] < band.upper)) > 0.9


def test_logarithms_and_codes(network_of):
    around = Surroundings(np.array([10.0]), codes=np.array([[0, 999.0]]))
    network = network_of(OWN, means=[10], surroundings=around)
    assert_allclose(network.predict([40, 999, 0, 5.0])[:, 0], 10 * 4 ** np.array([0, 1 / 2, 1 / 4, 1 / 8]))
    band = network.forecast(np.array([40.0]), 1)
    assert_allclose(np.ravel([band.lower, band.upper]), 20 * np.exp([-0.1959964, 0.1959964]))


def test_hidden_responses_predict_but_are_no_links(network_of):
    around = Surroundings(np.zeros(2), hidden_responses=np.array([[0, 0, 0.7], [0, 0, 0]]))
    network = network_of(np.zeros((2, 2, 2)), surroundings=around)
    assert_allclose(network.predict(NOISE[:9, :2])[2:, 1], 0.7 * NOISE[:7, 0])
    assert_allclose(network.forecast(NOISE[:9, :2], 2).mean[:, 1], 0.7 * NOISE[7:9, 0])
    assert network.gains().empty


@pytest.mark.parametrize("horizon", [1, 4, 100, None])
def test_plain_surroundings_change_no_prediction(network_of, horizon):
    model, records = network_of(LOOP, means=[1, 2, 3])[2], [NOISE[:50], NOISE[50:70]]
    around = dataclasses.replace(model, surroundings=Surroundings(np.zeros(3)))
    assert_allclose(np.hstack(around.predict(records, horizon)), np.hstack(model.predict(records, horizon)))


def test_intervals_of_a_fitted_network_cover_with_inputs_unknown_and_cells_missing(driven):
    taps = LOOP.copy()
    taps[0, 0, 1] = 0.8
    data = driven(taps, NOISE)
    network = identify_network(data[:1000], ARX(lags=3), inputs=[0], direct=[(0, 1), (1, 2)])
    spoilt = np.where(np.random.default_rng(2).random(data.shape) < 0.05, np.nan, data)
    inside = []
    for origin in range(1000, 2990, 10):
        band, truth = (
            network.forecast(spoilt[origin - 30 : origin], 10, level=0.8),
            data[origin : origin + 10],
        )
        inside.append((band.lower < truth) & (truth < band.upper))
    assert 0.75 < np.mean(inside) < 0.85


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((0,), "whole number"),
        ((10**9,), "too many"),
        ((5, None, 95), "between 0 and 1"),
        ((5, [1, 2]), "x1 has 2 future values"),
        ((5, {"x2": 1}), "x2 is not an input"),
        ((5, np.zeros((5, 2))), "2 columns"),
    ],
)
def test_bad_requests_are_named(network_of, arguments, words):
    with pytest.raises(ValueError, match=words):
        network_of(LOOP, (0,)).forecast(NOISE[:20], *arguments)


def test_data_at_another_rate_are_refused():
    network = identify_network(timed(NOISE[:100, :1]), ARX(lags=1))
    with pytest.raises(ValueError, match="every 3600 s, and the data every 7200 s"):
        network.forecast(timed(NOISE[:100, :1])[::2], 3)


@pytest.mark.parametrize("changed", [False, True])
def test_a_cycle_leans_on_its_last_rounds_only_if_the_model_has_its_shape_wrong(network_of, changed):
    t, around = np.arange(3000), Surroundings(np.zeros(1), True, np.array([24.0]), np.array([[3, 0.0]]))
    clean = 3 * np.cos(2 * np.pi * t / 24) + 8.0 * changed * (t % 24 == 5)
    data, network = timed((clean + NOISE[:, 0])[:, None]), network_of([[[0, 0]]], surroundings=around)
    errors = [
        network.forecast(data[:end], 48).mean.x1 - clean[end : end + 48] for end in range(2000, 2950, 190)
    ]
    assert np.mean(np.square(errors)) < (0.4 if changed else 0.03)  # the model alone would leave 2.6
    # Nor does a backtest learn its weights from later rows.
    early, late = (
        check(network, data[:end], horizons=[30]).held_out.traces["x1"].ahead for end in (500, 900)
    )
    assert_allclose(early, late[:500])


def test_a_trend_is_carried_on_no_longer_than_it_was_seen(network_of):
    around = Surroundings(np.zeros(1), True, levels=np.array([[0, 0], [100, 1.0]]), slope=0.01)
    path = network_of([[[0, 0]]], surroundings=around).simulate(timed(np.zeros((1000, 1))))[:, 0]
    assert_allclose(path[[50, 150, 200, 999]], [0.5, 1.5, 2, 2])


def test_a_signal_that_was_held_in_the_fit_is_held_in_new_data(network_of):
    network = network_of(OWN, findings=[Finding("held", "", ("x1",), ((1, 2),))])
    assert network.forecast(np.array([1, 8, 8, 8.0]), 1).mean[0, 0] == pytest.approx(1)
