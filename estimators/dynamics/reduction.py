"""A system of low order with nearly a network's responses."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from scipy import fft
from scipy.linalg import qr

from .noise import largest
from .poles import largest_pole
from .recursion import impulses, wire
from .responses import downstream
from .taps import Taps

FADED = 12.0
"""The responses are followed until they have fallen by e to this power."""
MOST_VALUES = 10**7
SPARE_DIRECTIONS, POWER_STEPS = 15, 3


def reduce(
    taps: Taps, sources: Sequence[int], targets: Sequence[int], sizes: np.ndarray, order: int
) -> tuple[tuple[np.ndarray, ...], float]:
    """(A, B, C, D) from the equations of `sources`, which move by about `sizes`, to `targets`; and the error.

    This is balanced truncation, by the leading singular vectors of the Hankel matrix (Kung 1978). Each
    output is scaled by the size of its response. The error is the largest gain of the difference at any
    frequency, over that of the system. Responses that do not fade in time are first discounted.
    """
    if not isinstance(order, Integral) or isinstance(order, bool) or order < 1:
        raise ValueError(f"order must be a whole number of at least 1, not {order!r}")
    adjacency, signals = taps.linked, np.arange(len(taps))
    between = downstream(adjacency, np.isin(signals, sources)) & downstream(
        adjacency.T, np.isin(signals, targets)
    )
    taps = Taps(taps.places * np.outer(between, between), taps.weights)
    rate = np.log(max(largest_pole(taps), 0.5))
    shortest = 2 * int(np.minimum((taps.lags + 1) * between.sum(), 4 * (taps.lags + 1) + 200)) + 4 * order
    longest = max(shortest, MOST_VALUES // (len(sources) * len(taps)))
    steps = int(
        min(shortest + FADED / -rate, longest, 2**16) if rate < -1e-4 else min(shortest + 2000, longest)
    )
    discount = np.exp(max(0.0, rate + FADED / steps))
    faded = Taps(taps.places, taps.weights * discount ** -np.arange(taps.lags + 1.0))
    drives = (signals == np.array(sources)[:, None]) * sizes[:, None]
    markov = impulses(wire(faded, between), drives, steps + steps % 2 + 1)[:, targets].T.copy()
    peaks = largest(np.abs(markov).max(axis=0).T)[:, None]
    markov /= peaks
    norms = np.sqrt(np.einsum("toi,toi->o", markov, markov)).clip(1)[:, None]
    markov /= norms
    scales = peaks * norms
    # The slowest pole may hardly show in these responses, so that they fade long before it does.
    tails = np.sqrt(np.einsum("toi,toi->t", markov, markov))[::-1].cumsum()
    lasting = np.count_nonzero(tails > np.exp(-FADED))
    a, b, c = _balanced(markov[1 : lasting + order + SPARE_DIRECTIONS + 1], order)
    error, state = markov.copy(), b
    error[0] = 0.0
    for lag in range(1, len(error)):
        error[lag], state = error[lag] - c @ state, a @ state
    system = (discount * a, discount * b / sizes, scales * c, scales * markov[0] / sizes)
    return system, _peak(error) / (_peak(markov) or 1.0)


def _balanced(markov: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The Hankel matrix has blocks markov[i + j]. It is never formed: a product with it is a correlation."""
    steps, outputs, inputs = markov.shape
    size = fft.next_fast_len(2 * steps, real=True)
    spectrum = fft.rfft(markov, size, axis=0)

    def times(blocks: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        transform = fft.rfft(vectors.reshape(steps, blocks.shape[2], -1), size, axis=0)
        return fft.irfft(blocks @ transform.conj(), size, axis=0)[:steps].reshape(steps * blocks.shape[1], -1)

    # A randomised singular value decomposition (Halko, Martinsson and Tropp 2011).
    right = np.random.default_rng(0).standard_normal((steps * inputs, order + SPARE_DIRECTIONS))
    for _ in range(POWER_STEPS):
        left = qr(times(spectrum, right), mode="economic")[0]
        right, mixing = qr(times(spectrum.mT, left), mode="economic")
    u, values, vt = np.linalg.svd(mixing.T)
    kept = min(order, np.count_nonzero(values > np.exp(-FADED) * values[0]))
    roots, left, right = np.sqrt(values[:kept]), left @ u[:, :kept], right @ vt[:kept].T
    a = left[:-outputs].T @ left[outputs:] * roots / roots[:, None]
    return a, (right[:inputs] * roots).T, left[:outputs] * roots


def _peak(markov: np.ndarray) -> float:
    """The largest gain at any frequency. Most frequencies are ruled out without their singular values.

    A gain is at most the Frobenius norm, and exceeds the last one found by at most that of the difference.
    """
    spectrum = fft.rfft(markov, fft.next_fast_len(2 * len(markov), real=True), axis=0)
    parts = spectrum.reshape(len(spectrum), -1).view(float)
    sizes = np.sqrt(np.vecdot(parts, parts))
    last = sizes.argmax()
    peak = gain = np.linalg.norm(spectrum[last], 2)
    for place in np.flatnonzero(sizes > peak):
        if sizes[place] > peak and gain + np.linalg.norm(parts[place] - parts[last]) > peak:
            last, gain = place, np.linalg.norm(spectrum[place], 2)
            peak = max(peak, gain)
    return float(peak)
