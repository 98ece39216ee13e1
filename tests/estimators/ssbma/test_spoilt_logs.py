"""Small logs with one fault each, through the public calls. The only link is u -> y, with a gain of 1.6."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter, max_len_seq

from estimators import SSBMA, identify_network, load

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
GAIN, NOISE = 1.6, 0.5
LINK = {("u", "y")}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def wander(rng, rows, pole=0.7):
    return lfilter([1], [1, -pole], rng.standard_normal(rows))


def plant(rng, rows=1500, u=None, load=0.0):
    """Hourly. `load` enters y's equation beside its noise."""
    u = wander(rng, rows) if u is None else u
    y = lfilter([0, 0.8], [1, -0.5], u) + lfilter([1], [1, -0.5], load + NOISE * rng.standard_normal(rows))
    hours = pd.date_range("2024-01-01", periods=rows, freq="h")
    return pd.DataFrame({"u": u, "y": y, "z": wander(rng, rows)}, hours)


def daily(rows, signals):
    return 3 * np.sin(2 * np.pi * (np.arange(rows)[:, None] - 3 * np.arange(signals)) / 24)


def graph(network):
    return {(edge.source, edge.target) for edge in network.edges().itertuples()}


def gain(network):
    return network.response("u", "y", 100).mean[-1]


def words(fitted):
    return fitted.unmeasured()["description"].tolist()


def rows_named(fitted, kind, signal):
    found = [f for f in fitted.findings if f.kind == kind and f.signals == (signal,)]
    return sorted(row for finding in found for span in finding.spans for row in range(*span))


def test_a_clean_log_has_no_finding(rng):
    network = identify_network(plant(rng))
    assert (graph(network), words(network)) == (LINK, [])


def test_a_daily_cycle_is_named_and_makes_no_link(rng):
    data = plant(rng, 1440).assign(y=wander(rng, 1440), w=wander(rng, 1440))
    network = identify_network(data + daily(1440, 4))
    assert (graph(network), words(network)) == (set(), ["a 24 h cycle in u, y, z and w"])


def test_each_firm_has_its_own_level(rng):
    firms = [
        pd.DataFrame({name: size + wander(rng, 40, 0.5) for name in "abc"})
        for size in 3 * rng.standard_normal(30)
    ]
    network = identify_network(firms)
    assert (graph(network), words(network)) == (set(), ["a level of each record's own in a, b and c"])


def test_an_error_code_is_named_with_its_rows(rng):
    data, rows = plant(rng) + 20, [99, 250, 251, 600, 777, 901, 1200, 1433]
    data.iloc[rows, 0] = 85.0
    network = identify_network(data)
    assert graph(network) == LINK
    assert words(network) == ["8 readings of 85.0 in u were set aside (rows 100, 251 to 252, 601 and 4 more)"]
    assert rows_named(network, "wild", "u") == rows


def test_each_signal_may_have_a_fill_value_of_its_own(rng):
    data, fills = plant(rng), {"u": 999.9, "y": 9999.99, "z": -200.0}
    for name, fill in fills.items():
        data.loc[rng.random(len(data)) < 0.01, name] = fill
    network = identify_network(data)
    assert graph(network) == LINK
    assert gain(network) == pytest.approx(GAIN, rel=0.05)
    for (name, fill), text in zip(fills.items(), words(network), strict=True):
        rows = np.flatnonzero(data[name] == fill).tolist()
        assert text.startswith(f"{len(rows)} readings of {fill} in {name} were set aside")
        assert rows_named(network, "wild", name) == rows


def test_one_overload_is_set_aside(rng):
    data = plant(rng)
    data.iloc[700, 0] = 9.9e37
    network = identify_network(data)
    assert (graph(network), words(network)) == (LINK, ["1 reading of 9.9e+37 in u was set aside (row 701)"])


def test_rows_of_zeros_are_set_aside(rng):
    data, rows = plant(rng) + 50, [*range(400, 405), *range(900, 905), *range(1300, 1305)]
    data.iloc[rows] = 0.0
    network = identify_network(data)
    assert graph(network) == LINK
    for name, text in zip(data, words(network), strict=True):
        assert text.startswith(f"15 readings of 0.0 in {name} were set aside (rows 401 to 405, 901 to 905")
        assert rows_named(network, "wild", name) == rows


def test_a_held_source_is_named_and_reverses_no_arrow(rng):
    data, between = plant(rng), np.arange(1500) % 5 > 0
    network = identify_network(data.assign(u=data.u.mask(between).ffill()))
    assert graph(network) == LINK
    assert [(f.kind, f.signals) for f in network.findings] == [("held", ("u",))]
    assert rows_named(network, "held", "u") == np.flatnonzero(between).tolist()


@pytest.mark.parametrize("digits", [4, 15])
def test_an_interpolated_target_is_named_and_reverses_no_arrow(rng, digits):
    data, between = plant(rng, 1501), np.arange(1501) % 5 > 0
    network = identify_network(data.assign(y=data.y.mask(between).interpolate()).round(digits))
    assert graph(network) == LINK
    assert [(f.kind, f.signals) for f in network.findings] == [("interpolated", ("y",))]
    assert rows_named(network, "interpolated", "y") == np.flatnonzero(between).tolist()


def test_a_slow_column_leaves_the_graph_as_it_is(rng):
    data = plant(rng)
    network = identify_network(data.assign(z=data.z.mask(np.arange(1500) % 10 > 0)))
    assert graph(network) == LINK
    assert words(network) == ["1,350 cells of z are missing (rows 2 to 10, 12 to 20, 22 to 30 and 147 more)"]


def test_an_input_that_acts_at_once_has_its_gain(rng):
    u = rng.standard_normal(600)
    data = pd.DataFrame({"u": u, "y": lfilter([1, 0.3], [1, -0.8], u) + 0.1 * wander(rng, 600, 0.9)})
    network = identify_network(data, inputs=["u"])
    assert graph(network) == LINK
    assert gain(network) == pytest.approx(6.5, abs=0.33)  # three standard errors
    assert network["y"].impulse_responses[0, 0] == pytest.approx(1.0, abs=0.02)


def test_a_step_in_all_signals_is_named_with_its_row(rng):
    network = identify_network(plant(rng) + np.outer(np.arange(1500) >= 800, [9, -12, 10]))
    assert (graph(network), words(network)) == (LINK, ["a step at row 801 in u, y and z"])


def test_a_noisy_week_is_named(rng):
    week = np.abs(np.arange(1500) - 700) < 84
    network = identify_network(plant(rng, load=4 * week * rng.standard_normal(1500)))
    assert (graph(network), words(network)) == (LINK, ["a changing noise level in y"])
    assert gain(network) == pytest.approx(GAIN, rel=0.05)


ROWS = np.arange(1000)
TEST_SIGNALS = {
    "step test": lambda rng: 4.0 * (ROWS >= 300),
    "several steps": lambda rng: np.repeat([0.0, 3.0, 0.0, -3.0, 0.0], 200),
    "multisine": lambda rng: np.sin(np.outer(ROWS, [1, 3, 7, 13, 23]) * np.pi / 50 + rng.random(5) * 7).sum(
        1
    ),
    "repeated binary sequence": lambda rng: np.resize(2.0 * max_len_seq(5)[0].repeat(2) - 1, len(ROWS)),
    "rare doses": lambda rng: 10.0 * np.isin(ROWS, rng.choice(950, 8) + 45),
    "held set point": lambda rng: 2 * rng.standard_normal(20).repeat(50),
    "random walk": lambda rng: rng.standard_normal(len(ROWS)).cumsum(),
}


@pytest.mark.parametrize("inputs", [["u"], []], ids=["declared", "undeclared"])
@pytest.mark.parametrize("kind", TEST_SIGNALS)
def test_a_test_signal_is_no_fault(rng, kind, inputs):
    network = identify_network(plant(rng, len(ROWS), TEST_SIGNALS[kind](rng)), inputs=inputs)
    assert graph(network) == LINK
    assert gain(network) == pytest.approx(GAIN, rel=0.1)
    assert not [f.description for f in network.findings if f.kind == "wild" or "y" in f.signals]


def spoilt(rng):
    """With a cycle, a trend, a code and missing cells at once."""
    data = plant(rng) + daily(1500, 3) + np.outer(np.arange(1500), [0.01, -0.02, 0.01])
    data.iloc[rng.choice(1500, 6), 0] = -480.0
    return data.mask(rng.random(data.shape) < 0.02)


def test_one_target_is_fitted_as_in_the_network(rng):
    data = spoilt(rng)
    model, network = SSBMA().fit(data, "y"), identify_network(data)
    assert [link["source"] for link in model.links()] == ["u"]
    assert model.response("u", 100).mean[-1] == pytest.approx(GAIN, rel=0.1)
    assert {f.kind for f in model.findings} == {"cycle", "trend", "wild", "missing"}
    assert words(model) == words(network)
    assert_allclose(model.impulse_responses, network["y"].impulse_responses, atol=1e-6)


def test_units_and_the_order_of_columns_change_nothing(rng):
    data = spoilt(rng)
    first, second = (
        identify_network(data),
        identify_network((data * [1e-6, -3e5, 7] + [0, 1e7, -5]).iloc[:, ::-1]),
    )
    assert graph(first) == graph(second) == LINK
    assert_allclose(second.scores[::-1, ::-1], first.scores, atol=0.01)
    assert gain(second) == pytest.approx(gain(first) * -3e11, rel=0.01)
    assert {(f.kind, frozenset(f.signals), f.spans) for f in first.findings} == {
        (f.kind, frozenset(f.signals), f.spans) for f in second.findings
    }


def driven(rng, rows):
    """A driver reaches y and four more signals, two of them a sample earlier."""
    driver = wander(rng, rows + 1, 0.5)
    data = plant(rng, rows, load=0.5 * driver[:rows]).drop(columns="z")
    for k, name in enumerate("abcd"):
        data[name] = lfilter([1], [1, -0.5], driver[k % 2 :][:rows] + rng.standard_normal(rows))
    return data


@pytest.mark.parametrize("make", [spoilt, lambda rng: driven(rng, 1000)], ids=["bad cells", "a driver"])
def test_one_and_two_threads_give_the_same_bits(rng, make):
    data = make(rng)
    one, two = (identify_network(data, jobs=jobs) for jobs in (1, 2))
    assert one.findings == two.findings != ()
    assert_array_equal(one.scores, two.scores)
    assert_array_equal(one.impulse_responses, two.impulse_responses)
    assert_array_equal(one.predict(data), two.predict(data))


def reopened(data, folder):
    """The network of the first 1,500 rows, saved and loaded; and its predictions of y on the later rows."""
    network = identify_network(data[:1500])
    network.save(folder / "network.npz")
    loaded, new = load(folder / "network.npz"), data[1607:]
    assert [link["source"] for link in loaded["y"].links()] == ["u"]
    assert loaded.findings == network.findings
    assert_array_equal(loaded.predict(new), network.predict(new))
    return loaded, pd.Series(loaded["y"].predict(new), new.index)[40:]


def size(errors):
    assert errors.notna().mean() > 0.9
    return np.sqrt((errors**2).mean())


@pytest.mark.parametrize(
    ("added", "text"),
    [
        (daily(2400, 3), "a 24 h cycle in u, y and z"),
        (np.outer(np.arange(2400), [0.01, -0.02, 0.01]), "a trend in u, y and z"),
    ],
    ids=["cycle", "trend"],
)
def test_a_saved_model_carries_its_source_on(rng, tmp_path, added, text):
    data = 1000 * (plant(rng, 2400) + added) - 50
    network, predicted = reopened(data, tmp_path)
    assert words(network) == [text]
    assert size(predicted - data.y[predicted.index]) == pytest.approx(1000 * NOISE, rel=0.1)


def test_a_saved_model_of_logarithms_predicts_in_the_users_units(rng, tmp_path):
    data = 300 * np.exp(plant(rng, 2500) / 2)
    network, predicted = reopened(data, tmp_path)
    assert words(network) == ["the logarithm is modelled for u, y and z"]
    assert size(np.log(predicted / data.y[predicted.index])) == pytest.approx(NOISE / 2, rel=0.1)


def test_a_saved_model_knows_its_code_in_new_data(rng, tmp_path):
    data = plant(rng, 2500) + 20
    data.loc[rng.random(2500) < 0.01, "u"] = -200.0
    _, predicted = reopened(data, tmp_path)
    assert size(predicted - data.y[predicted.index]) == pytest.approx(NOISE, rel=0.1)


def test_a_saved_model_foresees_a_hidden_driver(rng, tmp_path):
    data = driven(rng, 2500)
    network, predicted = reopened(data, tmp_path)
    assert words(network) == ["a hidden driver of 5 signals: y, a, b, c and d"]
    # The best linear prediction, by least squares on a far longer log
    long = driven(rng, 30_000)
    past = pd.concat([long.shift(lag) for lag in range(1, 7)], axis=1)[6:]
    floor = np.sqrt(np.linalg.lstsq(past, long.y[6:])[1][0] / len(past))
    assert size(predicted - data.y[predicted.index]) == pytest.approx(floor, rel=0.1)


def test_a_signal_that_rests_at_its_limit_keeps_its_link(rng):
    load = np.repeat(np.resize([6.0, -6.0, 6.0], 15), 100)
    data = plant(rng, u=load + wander(rng, 1500))
    network = identify_network(data.assign(y=data["y"].clip(lower=0.0)), inputs=["u"])
    assert graph(network) == LINK
    assert gain(network) > GAIN / 3


def test_a_sharp_week_in_most_signals_is_no_reason_for_links(rng):
    """Each signal is a cheap copy of the week, and y needs one, though it has none of its own."""
    hours, causes = np.arange(1500), {name: wander(rng, 1500) for name in "abc"}
    data = plant(rng).assign(**causes)
    for name, cause in causes.items():
        data[name.upper()] = lfilter([0, 0.8], [1, -0.5], cause) + NOISE * wander(rng, 1500, 0.5)
    for shift, name in enumerate("uzabcABC"):
        data[name] += (30 if name == "z" else 3) * ((hours + shift) % 24 < 9) * ((hours + shift) % 168 < 120)
    network = identify_network(data)
    assert graph(network) == LINK | {(name, name.upper()) for name in causes}
    assert "7-day" in words(network)[0]


@pytest.mark.parametrize("level", [np.linspace(0, 6, 1500), 5.0 * (np.arange(1500) > 600)])
def test_declaring_an_input_does_not_turn_a_shared_trend_or_step_into_links(rng, level):
    data = plant(rng).assign(v=wander(rng, 1500), w=wander(rng, 1500))
    data[["y", "z", "v", "w"]] += np.outer(level, [1.0, 10.0, -1.0, 0.8])
    assert graph(identify_network(data, inputs=["u"])) == LINK
