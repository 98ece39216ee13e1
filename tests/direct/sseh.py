"""SSEH as Section 6 writes it: the dense V of (29), numerical gradients, and one J for each candidate."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.signal import lfilter

from tests.direct.glar import lagged, responses, standardised

SHAPE_BOUNDS = [(np.log(0.005), np.log(6)), (0, 0.9999), (0, 0.9999)]


def kernel(beta, theta, lags):
    """(8), convolved on both sides with the response of (10)."""
    t = np.arange(1.0, lags + 1)
    late = np.maximum.outer(t, t)
    K = np.exp(-beta * (t[:, None] + t + late)) / 2 - np.exp(-3 * beta * late) / 6
    return lfilter([1], [1, *theta], lfilter([1], [1, *theta], K, axis=0), axis=1)


def noise_variance(signals, lags):
    rows, count = signals.shape
    order = max(n for n in range(1, lags + 1) if 2 * n * count <= rows - n)
    groups, y = lagged(signals, order)
    return np.linalg.lstsq(np.hstack(groups), y)[1][0] / (len(y) - order * count)


class Posterior:
    """Hyperparameters are the paper's lambda_i, and `shape` = (log beta, a, b)."""

    def __init__(self, data, lags):
        signals = standardised(data)
        self.groups, self.y = lagged(signals, lags)
        self.variance, self.lags = noise_variance(signals, lags), lags

    def kernel(self, shape):
        return kernel(np.exp(shape[0]), (shape[1] * (1 + shape[2]), shape[2]), self.lags)

    def covariance(self, scales, shape):
        V, K = self.variance * np.eye(len(self.y)), self.kernel(shape)
        if scales.any():
            A = [scale * A for scale, A in zip(scales, self.groups, strict=True) if scale]
            V += np.hstack([part @ K for part in A]) @ np.hstack(A).T
        return cho_factor(V)

    def misfit(self, scales, shape):
        """The first two terms of (29)."""
        factor = self.covariance(scales, shape)
        return np.log(factor[0].diagonal()).sum() + self.y @ cho_solve(factor, self.y) / 2

    def objective(self, scales, shape, xi):
        return self.misfit(scales, shape) + xi * scales.sum() - np.log(xi)

    def taps(self, scales, shape):
        """(30)."""
        c, K = cho_solve(self.covariance(scales, shape), self.y), self.kernel(shape)
        return np.array([scale**2 * K @ A.T @ c for scale, A in zip(scales, self.groups, strict=True)])

    def common_scale(self, start=None):
        """Step i, over log lambda and the shape."""
        every = np.ones(len(self.groups))
        best = minimize(
            lambda x: self.misfit(np.exp(x[0]) * every, x[1:]),
            start or [np.log(0.8 / np.sqrt(len(every))), np.log(0.3), 0.3, 0.2],
            bounds=[(-8, 8), *SHAPE_BOUNDS],
        ).x
        return np.exp(best[0]), best[1:]

    def backward(self, scale, shape):
        """Step ii."""
        scales = np.full(len(self.groups), scale)
        for i in range(len(scales)):
            trial = scales * (np.arange(len(scales)) != i)
            if self.objective(trial, shape, 1 / scale) <= self.objective(scales, shape, 1 / scale):
                scales = trial
        return scales

    def forward(self, scale, shape):
        """Step ii'."""
        scales, unit = np.zeros(len(self.groups)), np.eye(len(self.groups))
        while True:
            trials = [scales, *(scales + scale * unit[scales == 0])]
            best = min(trials, key=lambda trial: self.objective(trial, shape, 1 / scale))
            if best is scales:
                return scales
            scales = best

    def refined(self, scales, shape):
        """(28) over the scales that are not zero, the shape and xi."""
        spread = np.eye(len(scales))[:, scales > 0]
        best = minimize(
            lambda x: self.objective(spread @ np.exp(x[1:-3]), x[-3:], np.exp(x[0])),
            [-np.log(scales.sum()), *np.log(scales[scales > 0]), *shape],
            bounds=[(-12, 12)] + [(-12, 10)] * spread.shape[1] + SHAPE_BOUNDS,
        ).x
        return spread @ np.exp(best[1:-3]), best[-3:]


def fit(data, lags=40, start="forward", suboptimal=False):
    """Impulse responses of the last column's predictor."""
    posterior = Posterior(data, lags)
    scale, shape = posterior.common_scale()
    scales = getattr(posterior, start)(scale, shape)
    if scales.any() and not suboptimal:
        scales, shape = posterior.refined(scales, shape)
    return responses(posterior.taps(scales, shape), data)
