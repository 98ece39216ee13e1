import pickle

import numpy as np
import pandas as pd
import pytest

from estimators import SPICE, OnlineSPICE, identify_network
from generators import RandomNetwork

pytestmark = pytest.mark.filterwarnings("ignore::estimators.DataWarning")


@pytest.fixture
def data():
    return RandomNetwork(n_nodes=4, n_samples=200).draw(np.random.default_rng(0)).fit


def assert_is_batch(network, data, threshold=None):
    batch = identify_network(data, SPICE(lags=3, threshold=threshold), jobs=1)
    assert batch.adjacency.any()
    assert np.allclose(network.impulse_responses, batch.impulse_responses, rtol=1e-6, atol=0)
    assert np.allclose(network.models[0].means, batch.models[0].means)
    assert (network.names, network.sample_time) == (batch.names, batch.sample_time)


@pytest.mark.parametrize("threshold", [None, 0, 0.1])
def test_sample_by_sample_it_is_the_batch_answer_so_far(data, threshold):
    online = OnlineSPICE(lags=3, threshold=threshold)
    networks = [online.update(row) for row in data[:40]]
    assert not networks[5].adjacency.any()
    assert_is_batch(networks[-1], data[:40], threshold)
    assert_is_batch(online.update(data[40:]), data, threshold)


def test_gaps_offsets_units_and_constants(data):
    data = np.column_stack([(data + 1e5) * [1e-8, 1, 1e6, 1], np.full(len(data), 0.1)])
    data[[0, 49, 101, 102], [1, 0, 2, 3]] = np.nan
    online = OnlineSPICE()
    for block in np.split(data, [1, 50, 52, 100, 104]):
        network = online.update(block)
    assert_is_batch(network, data)


def test_frames_are_matched_by_name_and_their_times_show_gaps(data):
    frame = pd.DataFrame(data, pd.date_range("2020", periods=len(data), freq="2s"), list("abcd"))
    frame = frame.drop(frame.index[[*range(60, 65), 120, 121]])
    online = OnlineSPICE()
    for rows in (frame[:60], frame.iloc[60], frame[61:][list("dcba")]):
        network = online.update(rows)
    assert_is_batch(network, frame)


def test_memory_does_not_grow(data):
    online, sizes = OnlineSPICE(), []
    for repeats in (2, 50):
        online.update(np.tile(data, (repeats, 1)))
        sizes.append(len(pickle.dumps(online)))
    assert sizes[0] == sizes[1]


def test_refused_rows_change_nothing(data):
    online = OnlineSPICE()
    online.update(data[:100])
    for bad in (data[:5, :3], [1, 2, np.inf, 4], [data, data]):
        with pytest.raises(ValueError, match=r"signals|infinite|one block"):
            online.update(bad)
    assert_is_batch(online.update(data[100:]), data)
