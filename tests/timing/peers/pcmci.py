"""SSBMA beside PCMCI on the networks of `feedback`, and beside PCMCI+ on spoilt logs of `robustness`."""

from estimators import SSBMA
from estimators.peers import PCMCI, PCMCIPlus
from tests.timing.fits import configured
from tests.timing.peers.edge_search import compare, search_with


def measure() -> list[dict]:
    generator, _ = configured("feedback", "n_samples=500")
    row = compare(search_with(SSBMA()), search_with(PCMCI()), generator, 3)
    return [{"case": "SSBMA, 16 nodes", "peer": "PCMCI", "target": 2, **row}]


def spoilt(faults: str) -> list[dict]:
    generator, _ = configured("robustness", f"faults=[{faults}]", "severity=1")
    row = compare(search_with(SSBMA()), search_with(PCMCIPlus()), generator, 2)
    case = f"SSBMA, 1,500 x 10 with {faults.replace(',', ', ')}"
    return [{"case": case, "peer": "PCMCI+", "target": 10, **row}]
