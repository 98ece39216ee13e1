"""SPICE's raw optimum for a whole network, beside skglm's `SqrtLasso` once it has compiled.

Our time is the whole public call. skglm is handed normalised regressors for nothing, and may stop at the
loosest tolerance that brings its duality gap under `GAP`.
"""

import time

import numpy as np

from estimators import SPICE, identify_network
from generators import RandomNetwork
from tests.direct.spice import duality_gap, regressors

LAGS = 3
GAP = 1e-8
CASES = {8: (192, 20), 60: (720, 1), 200: (2400, 1)}
"""Nodes: rows, and how many networks are fitted."""
PEER_NODES = 20
"""skglm fits nodes one by one, so in a larger network it is timed on this many and scaled up."""


def ours(data: np.ndarray) -> tuple[float, np.ndarray]:
    start = time.process_time()
    network = identify_network(data, SPICE(lags=LAGS, threshold=0), jobs=1)
    return time.process_time() - start, network.impulse_responses[:, :, 1:].reshape(data.shape[1], -1)


def theirs(A: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """Seconds a node, and the largest gap."""
    from skglm.experimental import SqrtLasso

    norms = np.linalg.norm(A, axis=0)
    X, results = np.asfortranarray(A / norms), []
    for w in np.ascontiguousarray(targets.T):
        for tolerance in (1e-8, 1e-9, 1e-10, 1e-11, 1e-12):
            start = time.process_time()
            taps = SqrtLasso(len(X) ** -0.5, tol=tolerance, fit_intercept=False).fit(X, w).coef_
            seconds, gap = time.process_time() - start, duality_gap(A, w, taps / norms)
            if gap <= GAP:
                break
        results.append((seconds, gap))
    return float(np.mean(results, axis=0)[0]), float(np.max(results, axis=0)[1])


def compare(nodes: int, rng: np.random.Generator) -> dict:
    rows, count = CASES[nodes]
    generator = RandomNetwork(n_nodes=nodes, density=2 / nodes, n_samples=rows, n_test=1)
    results = []
    for _ in range(count):
        data = np.asarray(generator.draw(rng).fit)
        (A, targets), (seconds, taps) = regressors(data, LAGS), ours(data)
        gap = max(duality_gap(A, w, theta) for w, theta in zip(targets.T, taps, strict=True))
        a_node, peer_gap = theirs(A, targets[:, :PEER_NODES])
        results.append((seconds, nodes * a_node, gap, peer_gap))
    seconds, gaps = np.median(results, axis=0)[:2].tolist(), np.max(results, axis=0)[2:].tolist()
    return {
        "case": f"SPICE, {nodes} nodes, {rows} rows",
        "ours_seconds": seconds[0],
        "peer": "skglm, warm",
        "peer_seconds": seconds[1],
        "ours_quality": gaps[0],
        "peer_quality": gaps[1],
        "quality": "largest relative duality gap",
        "target": 5,
    }


def measure() -> list[dict]:
    rng = np.random.default_rng()
    data = np.asarray(RandomNetwork().draw(rng).fit)
    ours(data)  # compiling is not timed
    theirs(*regressors(data, LAGS))
    return [compare(nodes, rng) for nodes in CASES]
