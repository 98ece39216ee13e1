"""Monic polynomials in the delay: filtering by their inverse, and whether that is stable."""

import numpy as np
from scipy.linalg.lapack import dtbtrs

BAND_VALUES = 1 << 20


def all_pole(denominator: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """Solve D(q) x = signal from rest along axis 0, for a monic D given as [1, d_1, ..., d_n].

    LAPACK does it, which spares the slow import of scipy.signal.
    """
    order = len(denominator) - 1
    result = np.array(signal, float).reshape(len(signal), -1)
    # D(q) is a banded triangular matrix. Long signals go in pieces, to bound the band's storage.
    step = max(order + 1, BAND_VALUES // (order + 1))
    band = np.tile(denominator.astype(float), (min(step, len(result)), 1)).T
    for start in range(0, len(result), step):
        piece = result[start : start + step]
        for row in range(min(order, len(piece)) if start else 0):
            piece[row] -= denominator[:row:-1] @ result[start + row - order : start]
        piece[:] = dtbtrs(band[:, : len(piece)], piece, uplo="L", diag="U")[0]
    return result.reshape(np.shape(signal))


def is_stable(tail: list[float] | np.ndarray) -> bool:
    """Whether 1 + tail[0] / z + tail[1] / z^2 + ... has all its roots in the unit circle (Schur-Cohn).

    Overwrites `tail`. It allocates nothing, so that numba can compile it for long polynomials.
    """
    for order in range(len(tail) - 1, -1, -1):
        reflection = tail[order]
        rest = 1.0 - reflection * reflection
        if not rest > 0.0:
            return False
        for k in range((order + 1) >> 1):
            low, high = tail[k] / rest, tail[order - 1 - k] / rest
            tail[k] = low - reflection * high
            tail[order - 1 - k] = high - reflection * low
    return True
