"""SPICE with its edge tests, beside statsmodels' VAR Granger tests, both told the true memory."""

from itertools import permutations

import numpy as np

from estimators import SPICE
from generators import RandomNetwork
from tests.timing.peers.edge_search import compare, search_with

LAGS = 3


def granger(data: np.ndarray) -> np.ndarray:
    """One VAR fit and a test of each pair, at the level of SPICE's own tests."""
    from statsmodels.tsa.api import VAR

    nodes, fit = data.shape[1], VAR(data).fit(LAGS)
    adjacency = np.zeros((nodes, nodes), bool)
    for target, source in permutations(range(nodes), 2):
        adjacency[target, source] = fit.test_causality(target, source).pvalue < 0.05 / (nodes - 1)
    return adjacency


def measure() -> list[dict]:
    row = compare(search_with(SPICE(lags=LAGS)), granger, RandomNetwork(n_nodes=16, density=2 / 15), 8)
    return [{"case": "SPICE with edge tests, 16 nodes", "peer": "statsmodels Granger", "target": 20, **row}]
