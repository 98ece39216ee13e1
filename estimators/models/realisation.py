"""Models joined into one sparse state-space system."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse


def realise(responses: Mapping[int, np.ndarray]) -> tuple[Any, Any, Any, Any]:
    """(A, B, C, D) from v to all signals w, where w = H(q) w + v, in deviations from the means.

    `responses` holds the (signals, lags + 1) impulse responses of each modelled column. So v_j is the noise
    of a signal that has a model, and otherwise the signal itself. Each model is in observer form:
    w_i = x_1 + H_0 w + v_i and x_k(t + 1) = x_{k+1} + H_k w, up to its last lag in use.
    """
    targets, taps = np.array(list(responses)), list(responses.values())
    count, orders = len(taps[0]), np.array([np.flatnonzero(h.any(axis=0)).max(initial=0) for h in taps])
    states, ends = orders.sum(), orders.cumsum()
    feed = sparse.vstack([sparse.csr_array(h.T[1 : n + 1]) for h, n in zip(taps, orders, strict=True)])
    inner = np.setdiff1d(np.arange(states), ends - 1)
    shift = _ones_at(inner, inner + 1, (states, states))
    read = _ones_at(targets[orders > 0], (ends - orders)[orders > 0], (count, states))
    instant = np.zeros((count, count))
    instant[targets] = [h[:, 0] for h in taps]
    through = sparse.csr_array(np.linalg.inv(np.eye(count) - instant))
    return shift + feed @ through @ read, feed @ through, through @ read, through


def _ones_at(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Any:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
