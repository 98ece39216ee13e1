import dataclasses

import control
import numpy as np
import pytest
from numpy.testing import assert_allclose

from estimators import ARX, Model, Network, identify_network
from estimators.dynamics.equations import Equations
from estimators.dynamics.noise import Noise
from estimators.dynamics.poles import largest_pole
from estimators.numerics.polynomials import all_pole

NOISE = np.random.default_rng(0).standard_normal((2000, 3))


def random_taps(seed, count=3, lags=2):
    taps = 0.4 / lags * np.random.default_rng(seed).standard_normal((count, count, lags + 1))
    return taps * (np.arange(lags + 1) > 0)


@pytest.fixture
def same_var(driven):
    data = driven(random_taps(1), NOISE[:400] @ [[1, 0.5, -0.3], [0, 2, 0.4], [0, 0, 0.5]])
    fit = pytest.importorskip("statsmodels.tsa.api").VAR(data).fit(2, trend="n")
    taps = np.pad(fit.coefs.transpose(1, 2, 0), ((0, 0), (0, 0), (1, 0)))
    noise = dataclasses.replace(Noise.independent(np.ones(3)), covariance=fit.sigma_u)
    return data, fit, Network([Model(row, target) for target, row in enumerate(taps)], (), noise)


def test_forecasts_shocks_and_shares_equal_those_of_statsmodels(same_var):
    data, fit, network = same_var
    band = network.forecast(data, 8)
    assert_allclose([band.mean, band.lower, band.upper], fit.forecast_interval(data[-2:], 8), atol=1e-9)
    assert_allclose(network.variance_shares(8), fit.fevd(8).decomp[:, -1], atol=1e-9)
    turned = type(fit.model)(data[:, [2, 0, 1]]).fit(2, trend="n").irf(7).orth_irfs
    for source in range(3):
        assert_allclose(
            network.responses(source, 8, "shock").mean, fit.irf(7).orth_irfs[..., source], atol=1e-9
        )
        ordered = network.response(source, 1, 8, "shock", order=["x3"]).mean
        assert_allclose(ordered, turned[:, 2, (source + 1) % 3], atol=1e-9)
        free, first = (network.response(source, 1, 8, "shock", order=o).mean for o in ("free", [source]))
        assert_allclose(free, first, atol=1e-9)


def test_a_fit_measures_the_covariance_that_statsmodels_does(same_var):
    data, fit, _ = same_var
    assert_allclose(
        identify_network(data, ARX(lags=1)).noise_covariance, fit.model.fit(1).sigma_u, rtol=0.015
    )


def test_influence_adds_up_to_gewekes_measure(network_of):
    """For y = x(t - 1) + e with x = 0.5 x(t - 1) + v, y alone is an ARMA(1, 1) with a known innovation."""
    network = network_of([[[0, 0.5], [0, 0]], [[0, 1], [0, 0]]])
    table = network.influence("x1", "x2")
    assert -np.log(1 - table.share).mean() == pytest.approx(np.log((2.25 + np.sqrt(2.25**2 - 1)) / 2))
    assert_allclose(table[["gain", "phase"]], np.c_[np.ones(256), -360 * table.frequency])
    assert network.influence("x2", "x1").share.max() < 1e-20


@pytest.mark.parametrize("seed", range(4))
def test_steps_gains_and_poles_equal_those_of_python_control(network_of, seed):
    taps = random_taps(seed, 4)
    taps[2, :2, 0] = 0.3
    network = network_of(taps)
    for source in (0, 2):
        system = Network(network.models, (source,)).to_control()[2, 0]
        steps = control.step_response(system, np.arange(30)).outputs
        assert_allclose(network.response(source, 3, 30).mean, steps, atol=1e-10)
        assert_allclose(network.response(source, 3, 30, "impulse").mean.cumsum(), steps, atol=1e-10)
        assert network.gains(source).gain.iloc[-1] == pytest.approx(system.dcgain())
    assert largest_pole(Equations.of(network.models).taps) == pytest.approx(
        np.abs(network.to_control().poles()).max(), abs=1e-3
    )


def path(own, link, **extras):
    taps = np.zeros((2, max(len(own) + 1, len(link))))
    taps[0, : len(link)], taps[1, 1 : len(own) + 1] = link, own
    return Network([Model(0 * taps, 0, **extras), Model(taps, 1, **extras)], (0,))


@pytest.mark.parametrize("samples", [5, 400])
def test_a_lag_and_a_delay_come_in_the_datas_time(samples):
    pole = np.exp(-1 / samples)
    row = path([pole], [0, 0, 0, 0, -2 * (1 - pole)], sample_time=10.0).gains().iloc[0]
    assert (row.kind, row.dead_time) == ("steady", 30)
    assert [row.gain, row.time_constant] == pytest.approx([-2, 10 * samples], rel=0.01)
    assert np.isnan(row.lower)


@pytest.mark.parametrize(
    ("own", "link", "kind", "gain", "slope"),
    [
        ([1.0], [0, 0, 0.5], "integrator", np.nan, 0.25),
        ([1.9, -0.9], [0, 0.05], "integrator", np.nan, 0.25),
        ([1.0], [0, 3, -3], "steady", 3, np.nan),
        ([1.01], [0, 1], "unstable", np.nan, np.nan),
        ([-1.3], [0, 1], "unstable", np.nan, np.nan),
        ([1.0, -1.0], [0, 1], "unstable", np.nan, np.nan),
        ([2.0, -1.0], [0, 1], "unstable", np.nan, np.nan),
    ],
)
def test_no_gain_is_a_huge_number(own, link, kind, gain, slope):
    row = path(own, link, sample_time=2.0).gains().iloc[0]
    assert row.kind == kind
    assert_allclose([row.gain, row.slope], [gain, slope], rtol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_fitted_integrator_is_a_slope(seed):
    u, e = np.random.default_rng(seed).standard_normal((2, 1000))
    level = np.cumsum(0.5 * np.r_[0, u[:-1]] + 0.3 * e)
    row = identify_network(np.c_[u, level], ARX(lags=2), inputs=[0]).gains().iloc[0]
    assert (row.kind, row.slope) == ("integrator", pytest.approx(0.5, rel=0.15))


def test_only_what_lies_behind_an_unstable_loop_is_unstable(network_of):
    taps = np.zeros((4, 4, 2))
    taps[[1, 2, 3, 2], [0, 1, 2, 3], 1] = [2, 1, 1.2, 1]
    table = network_of(taps, (0,)).gains().set_index(["source", "target"])
    assert table.kind["x1"].tolist() == ["steady", "unstable", "unstable"]
    assert table.gain["x3", "x4"] == pytest.approx(1.2)  # to set x3 is to open its loop


def test_draws_from_one_seed_count_as_independent():
    factors = 1 + 0.1 * np.random.default_rng(0).standard_normal(1000)
    draws, link = np.c_[0 * factors, factors][:, None], np.array([[0, 1.0], [0, 0], [0, 0]])
    models = [Model(0 * link, 0), Model(link, 1, draws=draws), Model(np.roll(link, 1, 0), 2, draws=draws)]
    row, band = Network(models).gains(0).iloc[1], Network(models).response(0, 2, 3)
    assert row.upper - row.lower == pytest.approx(2 * 1.96 * 0.1 * 2**0.5, rel=0.1)
    assert [band.lower[2], band.upper[2]] == pytest.approx([row.lower, row.upper])


def test_a_reduced_system_is_as_near_as_it_says():
    taps = 0.9 ** np.arange(40) + 0.5 * (-0.6) ** np.arange(40) + 0.01 * NOISE[:40, 0]
    network, angles = path([0.5], np.r_[0, taps], sample_time=1.0), np.exp(1j * np.linspace(0, np.pi, 2000))
    exact, errors = network.to_control()["x2", "x1"](angles), []
    for order in (1, 3, 60):
        reduced = network.to_control(order, sources=["x1"])
        assert reduced.nstates <= order
        errors.append(np.abs(reduced(angles) - exact).max() / np.abs(exact).max())
        assert reduced.reduction_error == pytest.approx(errors[-1], rel=0.02, abs=1e-5)
    assert errors[0] > 0.05 and errors[1] < 0.02 and errors[2] < 1e-4


@pytest.mark.parametrize("pole", [1.0, 1.05])
def test_a_reduction_keeps_an_integrator_or_an_unstable_pole(pole):
    reduced = path([pole + 0.5, -0.5 * pole], [0, 1, 0.3]).to_control(2)
    assert_allclose(np.sort(reduced.poles().real), [0.5, pole], atol=1e-4)
    assert reduced.input_labels == ["x1", "e_x2"]


@pytest.mark.parametrize(("pole", "kind"), [(np.exp(-1 / 40), "steady"), (1.0, "integrator")])
def test_a_slow_plant_behind_sensor_noise_is_told_from_an_integrator(pole, kind):
    u = np.repeat(NOISE[:100, 0], 20)
    y = all_pole(np.array([1, -pole]), np.r_[0, u[:-1]] / 40) + 0.2 * NOISE[:, 1]
    row = identify_network(np.c_[u, y], inputs=[0]).gains().iloc[0]
    assert row.kind == kind
    assert (row.gain if kind == "steady" else 40 * row.slope) == pytest.approx(1, rel=0.2)
