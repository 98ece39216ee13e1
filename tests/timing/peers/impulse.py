"""One impulse response from 500 rows of one input, by SSEH and by impulseest.

Both estimate the same taps, from lag 0, with the output's own past left out.
"""

import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from estimators import SSEH

ROWS, RECORDS, TIME_LIMIT = 500, 9, 120
CASES = [("TC", 41), ("DC", 41), ("TC", 100)]
"""The peer's kernel and the number of taps: SSEH's default, then the peer's."""


def simulate(taps: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A record of a random fourth-order system at a signal-to-noise ratio of 10, and its unit response."""
    poles = rng.uniform(0.5, 0.9, 2) * np.exp(1j * rng.uniform(0, np.pi, 2))
    response = lfilter(rng.standard_normal(4), np.poly([*poles, *poles.conj()]), np.eye(taps)[0])
    response /= np.linalg.norm(response)
    inputs, noise = rng.standard_normal((2, ROWS))
    return np.column_stack([inputs, lfilter(response, 1, inputs) + noise / np.sqrt(10)]), response


def ours(record: np.ndarray, taps: int) -> tuple[float, np.ndarray]:
    start = time.process_time()
    model = SSEH(lags=taps - 1).fit(record, direct=[0], forbidden=[1])
    return time.process_time() - start, model.impulse_responses[0]


def theirs(records: list[np.ndarray], kernel: str, taps: int) -> list:
    request = json.dumps({"kernel": kernel, "taps": taps, "records": [record.tolist() for record in records]})
    worker = [os.environ["PEER_PYTHON"], Path(__file__).with_name("impulse_worker.py")]
    return json.loads(subprocess.check_output(worker, input=request, text=True, timeout=TIME_LIMIT))


def compare(kernel: str, taps: int, rng: np.random.Generator) -> dict:
    records, responses = zip(*(simulate(taps, rng) for _ in range(RECORDS)), strict=True)
    ours(records[0][::-1], taps)  # the first call is not timed
    row = {"case": f"SSEH, one input, {taps} taps", "peer": f"impulseest, {kernel}", "target": 5}
    fits = {"ours": [ours(record, taps) for record in records], "peer": theirs(list(records), kernel, taps)}
    for side, results in fits.items():
        seconds, estimates = zip(*results, strict=True)
        row[f"{side}_seconds"] = float(np.median(seconds))
        row[f"{side}_quality"] = float(np.median(np.sum(np.subtract(estimates, responses) ** 2, axis=1)))
    return row | {"quality": "median NMSE"}


def measure() -> list[dict]:
    rng = np.random.default_rng()
    return [compare(kernel, taps, rng) for kernel, taps in CASES]
