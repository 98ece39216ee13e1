"""Signals by frequency band, for the search for hidden drivers."""

from functools import lru_cache

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

BANDS, BRIDGE = 96, 64
NARROWEST = 24
"""Frequencies in a band whose principal components are taken."""
LEEWAY = 1.5


class Spectra:
    """Errors at unit variance, as [band, frequency, signal]. Rows of NaN are left out."""

    def __init__(self, errors: np.ndarray) -> None:
        self.known = ~np.isnan(errors[:, 0])
        self.rows = int(self.known.sum())
        bridged = _bridged(errors)
        self.length = len(bridged)
        self.scales = bridged.std(axis=0) * np.sqrt(self.length / self.rows) + 1e-150
        frequencies = self.length // 2
        size, edges = -(-frequencies // BANDS), [1]
        while edges[-1] <= frequencies:  # narrow at first, where a slow driver's spectrum is steep
            edges.append(min(edges[-1] + min(1 + edges[-1] // 8, size), frequencies + 1))
        places = np.array(edges[:-1])[:, None] + np.arange(size)
        self._places = places * (places < np.array(edges[1:])[:, None])
        self.counts = np.count_nonzero(self._places, axis=1)
        self.bands = np.nonzero(self._places)[0]
        """Of each frequency."""
        self.angles = 2 * np.pi * self._places.sum(axis=1) / self.counts / self.length
        self.values = self.banded(bridged / self.scales)
        powers = (np.abs(self.values) ** 2).sum(axis=1)
        self.power = powers.sum(axis=0) / frequencies
        self.news = np.exp(self.counts @ np.log(powers / self.counts[:, None] + 1e-150) / frequencies)
        """The variance that each signal's own past does not foretell (Kolmogorov)."""

    def banded(self, signals: np.ndarray) -> np.ndarray:
        transform = rfft(signals, self.length, axis=0) / np.sqrt(self.rows)
        transform[0] = 0.0
        return transform[self._places]

    def of(self, columns: np.ndarray) -> np.ndarray:
        """[column, frequency] of the same rows of other columns. Their sums of squares are kept."""
        transform = rfft(_bridged(np.where(self.known[:, None], columns, np.nan)).T)[:, 1:]
        return np.ascontiguousarray(transform * np.sqrt(2 / self.length))

    def unbanded(self, values: np.ndarray, signal: int) -> np.ndarray:
        """[column, frequency] from [band, frequency, column], as `of` gives it in this signal's units."""
        return values[self._places > 0].T * self.scales[signal] * np.sqrt(2 * self.rows / self.length)

    def causal(self, values: np.ndarray) -> np.ndarray:
        """[..., band] strictly causal filters, whose real parts are half these [..., band] values less
        their mean. Such a filter is the logarithm of a spectrum's factor.
        """
        parts = values.reshape(-1, len(self.counts)) @ _causal_parts(self.length, tuple(self.counts))
        return parts.view(complex).reshape(values.shape)

    def signals(self, values: np.ndarray) -> np.ndarray:
        """Back from [band, frequency, column] to (rows, columns)."""
        flat = values[self._places > 0]
        return irfft(np.vstack([0 * flat[:1], flat]), self.length, axis=0)[: len(self.known)] * np.sqrt(
            self.rows
        )


@lru_cache(4)
def _causal_parts(length: int, counts: tuple[int, ...]) -> np.ndarray:
    """For a value of 1 in each band, the filter's mean in every band; real and imaginary parts in turn."""
    starts, parts = np.cumsum([1, *counts[:-1]]), []
    for band in np.eye(len(counts)):
        taps = irfft(np.append(band[0], band.repeat(counts)), length)
        taps[0] = taps[length // 2 :] = 0.0
        parts.append(np.add.reduceat(rfft(taps), starts) / counts)
    return np.array(parts).view(float)


def common_parts_cut(signals: np.ndarray, count: int) -> np.ndarray:
    """The signals with the `count` largest principal components of each band cut down to about the next."""
    bridged = _bridged(signals)
    transform, half = rfft(bridged, axis=0), max(NARROWEST, len(bridged) // BANDS) // 2
    padded = np.pad(transform, ((half, 2 * half + -len(transform) % half), (0, 0)))
    window = np.sin(np.pi * (np.arange(2 * half) + 0.5) / (2 * half))[:, None]
    bands = padded[np.arange(0, len(padded) - half, half)[:, None] + np.arange(2 * half)] * window
    norms = np.linalg.norm(bands, axis=1, keepdims=True) + 1e-150
    left, values, right = np.linalg.svd(bands / norms, full_matrices=False)
    bands = (left * np.minimum(values, LEEWAY * values[:, count, None])[:, None]) @ right * norms * window
    joined = (bands[:-1, half:] + bands[1:, :half]).reshape(-1, signals.shape[1])
    return irfft(joined[: len(transform)], len(bridged), axis=0)[: len(signals)]


def _bridged(errors: np.ndarray) -> np.ndarray:
    """With a line across each gap, and from the end round to the start: a slow driver must not jump there."""
    known, length = np.flatnonzero(~np.isnan(errors[:, 0])), next_fast_len(len(errors) + BRIDGE, real=True)
    bridged, gaps = np.zeros((length, errors.shape[1])), np.setdiff1d(np.arange(length), known, True)
    bridged[known], sums = errors[known], np.vstack([0 * errors[known[:1]], errors[known].cumsum(axis=0)])
    after = np.searchsorted(known, gaps) % len(known)
    before = (after - 1) % len(known)
    first, last = np.maximum(before + 1 - BRIDGE // 4, 0), np.minimum(after + BRIDGE // 4, len(known))
    left = (sums[before + 1] - sums[first]) / (before + 1 - first)[:, None]
    right = (sums[last] - sums[after]) / (last - after)[:, None]
    share = (gaps - known[before]) % length / ((known[after] - known[before]) % length)
    bridged[gaps] = left + share[:, None] * (right - left)
    return bridged
