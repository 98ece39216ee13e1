"""One ARMAX fit with 15 inputs and 500 rows, beside pysid and SIPPY.

Each comparison is on the peer's own loss. SIPPY, like us, starts from the first `order` rows. pysid starts
from rest, which is our loss once `order` rows of zeros are put before the data.
"""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from estimators import PEM

PEERS = {"pysid": (100, 5), "SIPPY, optimising": (100, 1), "SIPPY, ILLS": (5, 5)}
"""The speed-up wanted, and how many records are fitted."""
TIME_LIMIT = 15
"""Processor seconds for one fit by a peer."""
ROWS, INPUTS = 500, 15


def simulate(order: int, rng: np.random.Generator) -> np.ndarray:
    """A centred record of a system that truly needs this order, which is the peers' easy case.

    Where poles and zeros nearly cancel, as in the first paper's systems, they often leave the stable
    region, and pysid then takes some fifty times as long.
    """

    def polynomial(low: float, high: float) -> np.ndarray:
        pairs = rng.uniform(low, high, order // 2) * np.exp(1j * rng.uniform(0, np.pi, order // 2))
        return np.poly([*pairs, *pairs.conj(), *rng.uniform(low, high, order % 2)])

    a, c = polynomial(0.6, 0.9), polynomial(0.2, 0.6)
    inputs = rng.standard_normal((INPUTS, ROWS))
    inputs -= inputs.mean(axis=1, keepdims=True)
    driven = sum(lfilter([0, *rng.standard_normal(order) / 3], a, u) for u in inputs)
    output = driven + lfilter(c, a, rng.standard_normal(ROWS))
    return np.column_stack([*inputs, output - output.mean()])


def loss(record: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> float:
    driven = np.convolve(record[:, -1], a, "valid")
    driven -= sum(np.convolve(u, taps, "valid") for u, taps in zip(record.T[:-1], b, strict=True))
    return float(np.mean(lfilter([1], c, driven) ** 2))


def ours(record: np.ndarray, order: int) -> tuple[float, float]:
    """Seconds for the whole public call, and the loss of the model that it returns."""
    estimator = PEM(orders=[order], tolerance=1e-8)  # pysid's tolerance
    estimator.fit(record[::-1])  # compiling is not timed
    start = time.process_time()
    model = estimator.fit(record)
    seconds = time.process_time() - start
    c = np.array(model.details["noise_polynomial"])
    numerators = lfilter(c, [1], model.impulse_responses)[:, : order + 1]
    return seconds, loss(record, c - numerators[-1], numerators[:-1], c)


def theirs(peer: str, records: list[np.ndarray], order: int) -> list:
    """The seconds and polynomials of each fit, up to the first that passes the time limit."""
    request = {"peer": peer, "order": order, "limit": TIME_LIMIT, "records": np.array(records).tolist()}
    command = [os.environ["PEER_PYTHON"], str(Path(__file__).with_name("armax_worker.py"))]
    done = subprocess.run(command, input=json.dumps(request), stdout=subprocess.PIPE, text=True)
    if done.returncode != -signal.SIGPROF:
        done.check_returncode()
    return [json.loads(line) for line in done.stdout.splitlines()]


def compare(peer: str, order: int, rng: np.random.Generator) -> dict:
    target, count = PEERS[peer]
    records = [simulate(order, rng) for _ in range(count)]
    results = []
    for record, (seconds, polynomials) in zip(records, theirs(peer, records, order), strict=False):
        same = np.pad(record, ((order, 0), (0, 0))) if peer == "pysid" else record
        results.append([*ours(same, order), seconds, loss(same, *map(np.array, polynomials))])
    if not results:
        peer, results = f"{peer} (stopped unfinished)", [[*ours(records[0], order), TIME_LIMIT, np.nan]]
    our_seconds, our_loss, peer_seconds, peer_loss = np.median(results, axis=0).tolist()
    return {
        "case": f"ARMAX, 15 inputs, order {order}",
        "ours_seconds": our_seconds,
        "peer": peer,
        "peer_seconds": peer_seconds,
        "ours_quality": our_loss,
        "peer_quality": peer_loss,
        "quality": "median loss",
        "target": target,
    }


def measure() -> list[dict]:
    rng = np.random.default_rng()
    return [compare(peer, order, rng) for order in (2, 5) for peer in PEERS]
