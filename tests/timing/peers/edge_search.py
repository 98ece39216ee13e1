"""Time two ways to find the edges of the same 16-node networks."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from estimators import identify_network

Search = Callable[[np.ndarray], np.ndarray]
"""From a record to an adjacency matrix, [target, source]."""


def search_with(estimator: object) -> Search:
    return lambda data: identify_network(data, estimator, jobs=1).adjacency


def compare(ours: Search, theirs: Search, generator: Any, count: int) -> dict:
    rng = np.random.default_rng()
    draws = [generator.draw(rng) for _ in range(count)]
    between = ~np.eye(len(draws[0].support), dtype=bool)
    row: dict = {"quality": "wrong links a network"}
    for side, search in (("ours", ours), ("peer", theirs)):
        search(np.asarray(draws[0].test)[:200, :3])  # importing and compiling are not timed
        start = time.process_time()
        found = [search(np.asarray(draw.fit)) for draw in draws]
        row[f"{side}_seconds"] = (time.process_time() - start) / count
        wrong = np.array(found) != np.array([draw.support for draw in draws])
        row[f"{side}_quality"] = float(wrong[:, between].sum() / count)
    return row
