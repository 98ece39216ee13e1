"""A plugin that keeps state, or changes its input, still gives each node its own taps."""

import threading
import time

import numpy as np
import pandas as pd
import pytest

from estimators import Model, identify_network


class Remembers:
    def __init__(self, held=None):
        self.held = held

    def fit(self, data, target):
        self.size = data[0, target]
        data[:] = 0
        time.sleep(0.01)
        return Model(np.full((4, 2), [0, self.size]), target)


class RemembersInItsClass:
    def fit(self, data, target):
        RemembersInItsClass.size = data[0, target]
        time.sleep(0.01)
        return Model(np.full((4, 2), [0, self.size]), target)


@pytest.mark.parametrize(
    ("plugin", "jobs"), [(Remembers(), 4), (Remembers(threading.Lock()), 4), (RemembersInItsClass(), None)]
)
def test_each_node_gets_its_own_taps(plugin, jobs):
    data = np.random.default_rng(0).standard_normal((50, 4))
    first = data[0].copy()
    network = identify_network(data, plugin, jobs)
    np.testing.assert_array_equal(network.impulse_responses[:, 0, 1], first)
    np.testing.assert_array_equal(data[0], first)


def test_a_plugin_gets_arrays_and_is_not_given_rules_that_it_lacks():
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((50, 4)), columns=list("abcd"))
    assert identify_network(frame, Remembers())["c"].impulse_responses[0, 1] == frame["c"][0]
    with pytest.raises(ValueError, match="takes no forbidden links"):
        identify_network(frame, Remembers(), forbidden=[("a", "b")])
