"""Wrong links under the faults of an ordinary log, on a few seeded networks of six signals."""

import numpy as np
import pytest

from estimators import identify_network
from generators import RandomNetwork, faults

NETWORK = RandomNetwork(
    n_nodes=6, min_tap=0.15, max_tap=0.5, min_variance=0.3, max_radius=0.95, n_samples=1000
)
RUNS = 3
MIXTURES = {
    "a cycle, gaps and spikes": {
        "cycle": faults.Cycle(),
        "missing": faults.Missing(),
        "spikes": faults.Spikes(),
    },
    "codes and stuck sensors": {"code": faults.ErrorCode(), "stuck": faults.Stuck()},
    "record levels": {"levels": faults.RecordLevels()},
    "changing noise": {"volatility": faults.Volatility()},
    "skew": {"skew": faults.Skew()},
}


@pytest.mark.filterwarnings("ignore::estimators.DataWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("mixture", MIXTURES)
def test_a_spoilt_network_has_at_most_one_wrong_link_a_run(mixture):
    generator = faults.Faulty(NETWORK, MIXTURES[mixture])
    draws = [generator.draw(np.random.default_rng(seed)) for seed in range(RUNS)]
    wrong = [identify_network(draw.fit, jobs=1).adjacency != draw.support for draw in draws]
    assert np.sum(np.array(wrong) & ~np.eye(6, dtype=bool)) <= RUNS
