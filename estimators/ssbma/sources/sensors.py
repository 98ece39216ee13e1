"""Sensor noise, by the faint responses that it leaves on signals that are no source.

If a source j is read with noise v, the target's error holds -h_j(q) v. Each equation that j enters shows
something of v, so j's own sources and its other children help to predict the target. To first order, the
shapes of all these responses follow from the links, and only the share of noise in j is unknown.
"""

from collections.abc import Sequence

import numpy as np

from .source import Source

LOG_ODDS = -2.0
SHARE = 0.3
"""About the largest share of a signal's error variance that is its sensor's."""
SCATTER = 0.7
"""How far one sensor's share of noise may differ from that of all."""


def sensor_source(
    values: np.ndarray,
    taps: Sequence[np.ndarray],
    links: np.ndarray,
    noise: np.ndarray,
    target: int,
    lags: int,
) -> list[Source]:
    """From the equations' taps, [target, source] links and noise variances. Empty if nothing would show."""
    patterns = []
    for j in np.flatnonzero(links[target]).tolist():
        pattern, response = np.zeros((len(taps), lags + 1)), taps[target][j]
        for shown_by in sorted({j, *np.flatnonzero(links[:, j]).tolist()} - {target}):
            to_error = -taps[shown_by]
            to_error[shown_by, 0] += 1.0
            # Only the errors before the present row may be used.
            weights = np.correlate(response, to_error[j], "full")[to_error.shape[1] - 1 :]
            weights[0] = 0.0
            weights *= min(noise[j] / noise[shown_by], 100.0)
            for signal in {shown_by, *np.flatnonzero(links[shown_by]).tolist()}:
                passed = np.convolve(weights, to_error[signal])[: lags + 1]
                pattern[signal, : len(passed)] -= passed
        pattern[j] = pattern[target] = 0.0  # the links' own taps are free already
        if pattern.any():
            patterns.append(pattern)
    if not patterns:
        return []
    responses = np.array([sum(patterns), *(SCATTER * pattern for pattern in patterns)])
    mimicked = np.flatnonzero(responses.any(axis=(0, 2))).tolist()
    columns = np.zeros((len(values), len(responses)))
    for column, signal in np.argwhere(responses[1:].any(axis=2)).tolist():
        columns[:, 1 + column] += np.convolve(values[:, signal], responses[1 + column, signal])[: len(values)]
    columns[:, 0] = columns.sum(axis=1) / SCATTER
    return [
        Source(
            "sensor noise",
            target,
            columns,
            LOG_ODDS,
            mimicked,
            responses,
            SHARE**2 / noise[target],
            positive=True,
        )
    ]
