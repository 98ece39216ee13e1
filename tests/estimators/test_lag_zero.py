import numpy as np
import pytest

from estimators import ARX, SSBMA, identify_network
from estimators.data.records import read_records
from estimators.lag_zero import controlled_inputs
from estimators.numerics.polynomials import all_pole


def excitation(rng, steps):
    return np.repeat(rng.standard_normal(20), 50) if steps else rng.standard_normal(1000)


def feedthrough(seed, steps=False, taps=(1, 0.3)):
    u = excitation(rng := np.random.default_rng(seed), steps)
    return np.c_[
        u, all_pole(np.array([1, -0.8]), np.convolve(u, taps)[:1000] + 0.1 * rng.standard_normal(1000))
    ]


def control_loop(seed, steps=False):
    """The plant's gain is 2.5, and a PI controller reads the same sample."""
    set_point = excitation(rng := np.random.default_rng(seed), steps)
    u, y, integral = np.zeros(1000), 0.3 * rng.standard_normal(1000), 0.0
    for t in range(1, 1000):
        y[t] += 0.8 * y[t - 1] + 0.5 * u[t - 1]
        integral += set_point[t] - y[t]
        u[t] = 0.5 * (set_point[t] - y[t]) + 0.1 * integral
    return np.c_[u, y]


@pytest.mark.parametrize("steps", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_a_controller_is_told_from_feedthrough(seed, steps):
    assert controlled_inputs(read_records(control_loop(seed, steps)), [0], [1]) == {0: 1}
    for taps in [(1, 0.3), (-1, 1.5), (0.1,)]:
        assert not controlled_inputs(read_records(feedthrough(seed, steps, taps)), [0], [1])


def test_an_input_acts_at_once_by_default_and_the_summary_says_so():
    network = identify_network(feedthrough(0), inputs=[0])
    assert network.gains().gain[0] == pytest.approx(6.5, rel=0.03)
    assert "at lag 0: x1 -> x2" in network.summary()
    delayed = identify_network(feedthrough(0, taps=(0, 1)), inputs=[0])
    assert "No input acts at lag 0" in delayed.summary()


def test_a_controlled_input_gets_the_plants_gain_and_the_summary_says_why():
    network = identify_network(control_loop(0, steps=True), inputs=[0])
    assert network.gains().gain[0] == pytest.approx(2.5, rel=0.15)
    assert "x1 was not allowed lag 0" in network.summary()


@pytest.mark.parametrize(("estimator", "direct"), [(SSBMA(), []), (ARX(), None)])
def test_lag_zero_stays_off_if_refused_or_if_it_cannot_be_weighed(estimator, direct):
    network = identify_network(feedthrough(0), estimator, inputs=[0], direct=direct)
    assert not network.impulse_responses[..., 0].any()
