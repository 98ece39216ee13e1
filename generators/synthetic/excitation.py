"""Inputs and innovations for systems that are driven from outside."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from generators.synthetic.checks import check_between
from generators.synthetic.simulated import Disturb, Simulated


@dataclass(frozen=True, kw_only=True)
class Excited(Simulated):
    noise_variance: float = 1.0
    """Of the innovations."""
    degrees_of_freedom: float | None = None
    """Makes the innovations Student's t, of the same variance."""
    band: float = 1.0
    test_band: float = 1.0
    """Upper edges of the inputs' spectra, as shares of the Nyquist frequency; 1 is white."""
    filter_order: int = 8
    """Of the Butterworth filter that limits the band."""
    step_variance: float | None = None
    """Correlates the inputs to fit: each is the one before it plus noise of this variance."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between(self, 0, math.inf, "noise_variance")
        check_between(self, 0.001, 1, "band", "test_band")
        check_between(self, 1, 50, "filter_order", whole=True)
        if self.degrees_of_freedom is not None:
            check_between(self, 2.01, math.inf, "degrees_of_freedom")
        if self.step_variance is not None:
            check_between(self, 0, math.inf, "step_variance")

    def records(
        self,
        rng: np.random.Generator,
        respond: Callable[[np.ndarray, np.ndarray], np.ndarray],
        n_inputs: int,
        n_outputs: int,
        disturb: Disturb | None = None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The records to fit and to test, and the test innovations, given `respond(inputs, innovations)`."""

        def causes(rows: int, band: float, step_variance: float | None) -> tuple[np.ndarray, np.ndarray]:
            inputs = self._inputs(rng, self.burn_in + rows, n_inputs, band)
            if step_variance is not None:
                inputs[:, 1:] *= np.sqrt(step_variance)
                inputs = inputs.cumsum(axis=1)
            return inputs, self._innovations(rng, (self.burn_in + rows, n_outputs))

        tested = causes(self.warmup + self.n_test, self.test_band, None)
        fitted = causes(self.n_samples, self.band, self.step_variance)
        innovations = tested[1][self.burn_in :]
        if disturb:
            disturb(fitted[1][self.burn_in :], innovations)
        fit, test = (np.hstack([u, respond(u, e)])[self.burn_in :] for u, e in (fitted, tested))
        return fit, test, innovations

    def _inputs(self, rng: np.random.Generator, rows: int, count: int, band: float) -> np.ndarray:
        """White noise, or MATLAB's `idinput(rows, 'rgs', [0 band])`."""
        if band == 1:
            return rng.standard_normal((rows, count))
        from scipy.signal import butter, sosfilt

        # idinput keeps the middle of 5 * rows samples; the filter is causal, so the last 2 * rows are idle.
        white = rng.standard_normal((count, 3 * rows))
        kept = sosfilt(butter(self.filter_order, band, output="sos"), white)[:, 2 * rows :].T
        return (kept - kept.mean(axis=0)) / kept.std(axis=0)

    def _innovations(self, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
        freedom = self.degrees_of_freedom
        if freedom is None:
            return np.sqrt(self.noise_variance) * rng.standard_normal(shape)
        return np.sqrt(self.noise_variance * (freedom - 2) / freedom) * rng.standard_t(freedom, shape)
