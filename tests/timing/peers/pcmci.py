"""SSBMA beside PCMCI, on the networks of the `feedback` experiment."""

from pathlib import Path

from hydra import compose, initialize_config_dir
from hydra.utils import instantiate

from estimators import SSBMA
from estimators.peers import PCMCI
from tests.timing.peers.edge_search import compare, search_with

GENERATORS = Path(__file__).parents[3] / "conf" / "generator"


def measure() -> list[dict]:
    with initialize_config_dir(str(GENERATORS), version_base=None):
        generator = instantiate(compose("feedback"), n_samples=500)
    row = compare(search_with(SSBMA()), search_with(PCMCI()), generator, 3)
    return [{"case": "SSBMA, 16 nodes", "peer": "PCMCI", "target": 2, **row}]
