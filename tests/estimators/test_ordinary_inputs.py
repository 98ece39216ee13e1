"""Ordinary data that break other tools, for every estimator that needs no oracle."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import estimators
from estimators import DataWarning, identify_network

SELECTING = ["SSBMA", "SSEH", "SuboptimalSSEH", "SPICE"]
"""The others keep absent links beside true ones: GLAR and SSGLAR often, PEM and ARX always."""


@pytest.fixture(params=[*SELECTING, "GLAR", "SSGLAR", "PEM", "ARX"])
def estimator(request):
    return getattr(estimators, request.param)()


def record(seed=0, rows=300, start=0.0):
    u, z, e = np.random.default_rng(seed).standard_normal((3, rows))
    y = lfilter([0, 0.8], [1, -0.5], u) + lfilter([0.1], [1, -0.5], e) + start * 0.5 ** np.arange(rows)
    return pd.DataFrame({"u": u, "z": z, "y": y})


def edges(network):
    return set(network.edges()[["source", "target"]].itertuples(index=False, name=None))


def error(model, data):
    return np.mean((data["y"] - model.predict(data))[50:] ** 2)


def assert_finds_the_link(estimator, network):
    found = edges(network)
    assert found == {("u", "y")} if type(estimator).__name__ in SELECTING else ("u", "y") in found
    assert error(network["y"], record(9)) < 0.025


@pytest.mark.filterwarnings("ignore::estimators.DataWarning")
def test_the_contract(estimator):
    estimators.check_estimator(estimator, gaps=True)


def test_clean_data_give_no_warning(estimator):
    with warnings.catch_warnings(action="error"):
        assert_finds_the_link(estimator, identify_network(record(), estimator))


@pytest.mark.parametrize("level", [0.0, 0.1, np.nan])
def test_a_constant_signal_changes_nothing_else(estimator, level):
    with pytest.warns(DataWarning, match="z is constant"):
        network = identify_network(record().assign(z=level), estimator)
    without = identify_network(record().drop(columns="z"), estimator)
    assert edges(network) == edges(without) == {("u", "y")}
    assert_allclose(network["y"].impulse_responses[[0, 2]], without["y"].impulse_responses, atol=1e-6)


def test_a_copy_is_named_and_the_target_still_explained(estimator):
    with pytest.warns(DataWarning, match="u and w cannot be told apart"):
        model = estimator.fit(record().eval("w = 3 * u"), "y")
    assert error(model, record(9).eval("w = 3 * u")) < 0.025


def test_units_only_scale_the_responses(estimator):
    plain = estimator.fit(record())
    scaled = estimator.fit(record().eval("z = z * 1e-8").eval("u = 1e6 * u + 1e7"))
    assert_array_equal(scaled.support, plain.support)
    assert_allclose(scaled.impulse_responses * [[1e6], [1e-8], [1]], plain.impulse_responses, atol=1e-5)


@pytest.mark.parametrize(
    "estimator", ["SSEH", "SuboptimalSSEH", "SPICE", "GLAR", "SSGLAR", "PEM", "ARX"], indirect=True
)
def test_no_window_crosses_a_gap(estimator):
    data = record()
    data.loc[150:154, "y"] = np.nan
    # These keep u's mean and variance, and would change the fit if any window held them.
    other = data.copy()
    other.loc[150:154, "u"] = data.loc[150:154, "u"].to_numpy()[::-1]
    with pytest.warns(DataWarning, match="5 of 300 rows"):
        network, model = identify_network(data, estimator), estimator.fit(other)
    assert_finds_the_link(estimator, network)
    assert_allclose(model.impulse_responses, network["y"].impulse_responses, atol=1e-6)


@pytest.mark.filterwarnings("ignore::estimators.DataWarning")
def test_a_slowly_sampled_signal_is_fitted_or_named(estimator):
    data = record()
    data.loc[data.index % 10 > 0, "z"] = np.nan
    if estimator.fills_gaps:
        assert edges(identify_network(data, estimator)) == {("u", "y")}
    else:
        with pytest.raises(ValueError, match=r"too few rows.*missing values in z \(270\)\. SSBMA fits"):
            identify_network(data, estimator)


def test_infinity_is_refused_by_row_and_column(estimator):
    data = record()
    data.loc[17, "z"] = np.inf
    with pytest.raises(ValueError, match=r"row 17, column 'z'"):
        estimator.fit(data)


def test_the_lags_adapt_to_short_records(estimator):
    wide = record(rows=99).join(pd.DataFrame(np.random.default_rng(1).standard_normal((99, 8))))
    for data in (wide, record(rows=20)):
        assert estimator.fit(data, "y").impulse_responses[0, 1] == pytest.approx(0.8, abs=0.25)
    with pytest.raises(ValueError, match="rows"):
        estimator.fit(record(rows=6))


def test_an_exact_delay_gives_that_link_alone(estimator):
    data = record().assign(y=lambda frame: frame["u"].shift(1, fill_value=0.3))
    network = identify_network(data, estimator)
    assert edges(network) == {("u", "y")}
    assert_array_equal(network["y"].support, [True, False, False])
    assert error(network["y"], data) < 1e-3


def test_one_signal_and_a_likely_transpose(estimator):
    y = record()["y"].to_numpy()
    assert_array_equal(estimator.fit(y).impulse_responses, estimator.fit(y[:, None]).impulse_responses)
    with pytest.raises(ValueError, match="transpose"):
        estimator.fit(record().to_numpy().T)


def test_no_window_crosses_records(estimator):
    records = [record(seed, 21, start=20.0 * (-1) ** seed) for seed in range(10, 20)]
    assert error(estimator.fit(records), record(9)) < 0.05


def test_a_slow_signal_has_no_link_from_an_unrelated_input(estimator):
    data = record().assign(y=lambda frame: lfilter([1], [1, -0.99], frame["z"])).drop(columns="z")
    assert edges(identify_network(data, estimator)) == set()


def test_offsets_come_back_in_predictions(estimator):
    data = record().eval("y = y + 50")
    assert error(estimator.fit(data[:150]), data[150:]) < 0.03


def test_the_order_of_the_columns_does_not_matter(estimator):
    shuffled = record()[["y", "u", "z"]]
    assert edges(identify_network(shuffled, estimator)) == edges(identify_network(record(), estimator))


def test_a_sinusoid_excites_too_little(estimator):
    data = record()
    data["y"] += lfilter([0, 0.8], [1, -0.5], np.sin(0.3 * data.index) - data["u"])
    data["u"] = np.sin(0.3 * data.index)
    with pytest.warns(DataWarning, match="u excites too little"):
        network = identify_network(data, estimator)
    assert error(network["y"], data) < 0.025


def test_pure_noise_gives_an_empty_graph(estimator):
    noise = np.random.default_rng(0).standard_normal((8, 300, 3))
    networks = [identify_network(data, estimator) for data in noise]
    empty = [n.edges().empty and not n.impulse_responses[~np.eye(3, dtype=bool)].any() for n in networks]
    assert sum(empty) >= (6 if type(estimator).__name__ == "SPICE" else 7)  # SPICE tests each node at 5%


def test_required_forbidden_and_direct_links(estimator):
    data = record().eval("y = y + 0.5 * z")
    network = identify_network(data, estimator, inputs=["u", "z"], direct=[("z", "y")])
    assert network["y"].impulse_responses[1, 0] == pytest.approx(0.5, abs=0.05)
    assert not network.adjacency[:2].any()
    assert_array_equal(estimator.fit(record(), required=["z"], forbidden=["u"]).support[:2], [False, True])


def test_threads_give_the_same_bits(estimator):
    one, two = (identify_network(record(), estimator, jobs) for jobs in (1, 2))
    assert_array_equal(one.impulse_responses, two.impulse_responses)
