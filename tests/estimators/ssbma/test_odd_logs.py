"""Odd but real logs end in a finite network, with no warning from the arithmetic."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from estimators import identify_network

pytestmark = pytest.mark.filterwarnings("ignore::estimators.DataWarning", "error::RuntimeWarning")
ROWS = np.arange(400)


def plant(rng, rows=400, noise=0.5):
    u, z, e = lfilter([1], [1, -0.6], rng.standard_normal((3, rows)))
    return pd.DataFrame({"u": u, "y": lfilter([0, 0.8], [1, -0.5], u) + noise * e, "z": z})


def at_hours(data, hours):
    return data.set_axis(pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, unit="h"))


def finite_network(data, **rules):
    network = identify_network(data, jobs=1, **rules)
    assert np.isfinite(network.impulse_responses).all()
    assert ((network.scores >= 0) & (network.scores <= 1)).all()
    return network


ODD_LOGS = {
    "fifty rows": lambda rng: plant(rng, 50),
    "two signals": lambda rng: plant(rng)[["u", "y"]],
    "400 short records": lambda rng: [plant(rng, 8) for _ in range(400)],
    "unequal records": lambda rng: [plant(rng, rows) for rows in (400, 1, 2, 3, 40, 7)],
    "one reading": lambda rng: plant(rng).assign(z=np.where(ROWS == 50, 1.0, np.nan)),
    "a signal that is 95% missing": lambda rng: plant(rng).mask(rng.random((400, 3)) < [0, 0, 0.95]),
    "readings in turn": lambda rng: plant(rng).mask(np.c_[ROWS % 2 == 0, ROWS % 2 == 1, ROWS < 0]),
    "binary": lambda rng: 1.0 * (plant(rng) > 0),
    "counts": lambda rng: np.exp(plant(rng) / 2).apply(rng.poisson),
    "a totaliser": lambda rng: plant(rng).assign(z=rng.poisson(3, 400).cumsum()),
    "a copy": lambda rng: plant(rng).assign(w=lambda data: 1.8 * data.z + 32),
    "no noise": lambda rng: plant(rng, noise=0.0),
    "no noise, and gaps": lambda rng: plant(rng, noise=0.0).mask(rng.random((400, 3)) < 0.05),
    "tiny values": lambda rng: plant(rng) * 1e-300,
    "units far apart": lambda rng: plant(rng) * [1e-100, 1e100, 1],
    "a vast offset": lambda rng: plant(rng) + 1e12,
    "years between two campaigns": lambda rng: at_hours(plant(rng), ROWS + 50_000 * (ROWS > 200)),
}


@pytest.mark.parametrize("kind", ODD_LOGS)
def test_an_odd_log_gives_its_one_link(kind):
    edges = finite_network(ODD_LOGS[kind](np.random.default_rng(0))).edges()
    assert edges[["source", "target"]].to_numpy().tolist() == [["u", "y"]]


@pytest.mark.parametrize("seed", range(3))
def test_rules_hold_in_a_log_that_is_mostly_unknown(seed):
    rng = np.random.default_rng(seed)
    data = plant(rng, 60).mask(rng.random((60, 3)) < [0.3, 0.7, 0.0])
    data["z"] = data.z.where(ROWS[:60] % 20 == 0).interpolate()
    network = finite_network(data, required=[("z", "u")], forbidden=[("u", "y")], direct=[("z", "u")])
    assert network["u"].support[2] and not network["y"].support[0]


def test_four_readings_and_then_a_dead_logger_give_a_finite_network():
    """The unknown cells take all that the rows hold, so that only rounding error is left of the products."""
    data = plant(np.random.default_rng(8), 100)
    data[~np.isin(ROWS[:100], [0, 5, 10, 15])] = np.nan
    finite_network(data.interpolate())
