import numpy as np
import pandas as pd
import pytest

from estimators import ARX, Model, Network, assess, check, identify_network
from generators.example_plant import plant_log

INPUTS = ["heater", "pump"]


@pytest.fixture(scope="module")
def network():
    return identify_network(plant_log(), inputs=INPUTS)


def with_gaps(log, kind):
    rng = np.random.default_rng(0)
    if kind == "cells":
        return log.mask(rng.random(log.shape) < 0.05)
    if kind == "rows":
        return log[rng.random(len(log)) > 0.05]
    return log.assign(tank=log.tank.where(np.arange(len(log)) % 6 == 0)) if kind == "slow" else log


@pytest.mark.parametrize("gaps", ["none", "cells", "rows", "slow"])
def test_a_normal_day_is_quiet_and_gaps_hardly_lower_its_scores(network, gaps):
    log = plant_log(seed=3)
    checked = check(network, with_gaps(log, gaps))
    assert checked.departures.empty
    assert [doubt for doubt in checked.reasons if doubt.kind != "reading"] == []
    assert (checked.scores.r2 > check(network, log).scores.r2 - 0.08).all()


def test_interpolated_cells_are_as_unknown_in_new_data_as_in_a_fit(network):
    slow = with_gaps(plant_log(seed=3), "slow").iloc[:1195]
    slow["tank"] += np.arange(1195) * 1e-4  # no two readings are equal, so no line is flat
    drawn = slow.interpolate()
    checked, unread = check(network, drawn), check(network, slow)
    assert checked.set_aside == {"tank": slow.tank.isna().sum()} and "995 of tank" in checked.summary()
    pd.testing.assert_frame_equal(checked.scores, unread.scores)
    assert np.allclose(network.forecast(drawn, 5).upper, network.forecast(slow, 5).upper)


@pytest.mark.parametrize("gaps", ["none", "cells"])
def test_a_leak_is_placed_in_time_and_in_its_signal(network, gaps):
    for model in (network, network["level"]):
        (spell,) = check(model, with_gaps(plant_log(next_day=True), gaps)).departures.itertuples()
        assert (spell.signal, spell.time[:16]) == ("level", "2025-01-07 10:00")
        assert spell.first_row in (721, 721 + (gaps != "none"))


def test_a_small_lasting_change_is_a_doubt_without_a_spell(network):
    log = plant_log(seed=3)
    checked = check(network, log.assign(level=log.level + 2.2 * np.sin(np.arange(len(log)) / 4)))
    assert checked.departures.empty
    assert [doubt.signals for doubt in checked.reasons if doubt.kind == "changed"] == [("level",)]


def test_scores_are_those_of_forecast_and_simulate(network):
    log = plant_log(150, seed=4)
    traces = check(network, log, horizons=[12]).held_out.traces["outlet"]
    for end in (90, 150):
        band = network.forecast(log[: end - 12], 12, log[end - 12 :])
        assert traces.ahead[band.mean.index[-1]] == pytest.approx(band.mean.outlet.iloc[-1])
    start = int(traces.simulated.isna().sum())
    np.testing.assert_allclose(traces.simulated[start:], network.simulate(log, start)[start:, -1])


def test_the_last_season_is_scored_by_the_clock():
    hours = np.arange(24 * 30)
    load = np.sin(2 * np.pi * hours / 24) + hours / 100
    log = pd.DataFrame({"load": load}, pd.to_datetime(hours, unit="h"))
    model = Model([[0, 0.5]], names=["load"], sample_time=3600.0, time_unit="s", noise_variance=1.0)
    held_out = check(Network([model]), log, horizons=[24, 25]).held_out
    assert held_out.season == 24
    assert held_out.scores.last_season_rmse[:3].tolist() == pytest.approx([0.24, 0.24, 0.48])


def test_a_simulation_does_not_read_the_other_outputs_and_a_bad_one_is_a_doubt():
    log = plant_log()
    upset = 6.0 * (np.arange(len(log)) > 1000)
    log = log.assign(tank=log.tank + upset, outlet=log.outlet + 0.9 * np.roll(upset, 10) * (upset > 0))
    (doubt,) = (d for d in assess(log, ARX(), inputs=INPUTS).reasons if d.kind == "poor_simulation")
    assert doubt.signals == ("tank", "outlet")


def test_too_few_rows_are_not_called_fine(network):
    checked = check(network, plant_log(4))
    assert checked.scores is None
    assert "nothing could be scored" in checked.summary()
