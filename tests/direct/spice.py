"""SPICE straight from its equations: explicit regressors, the covariance-matching iteration, and the dual."""

import numpy as np


def regressors(data, lags):
    """A, with the lags 1..K of each centred signal in turn, and the rows of all signals that it predicts."""
    centred = data - data.mean(axis=0)
    columns = [centred[lags - k : len(data) - k, j] for j in range(data.shape[1]) for k in range(1, lags + 1)]
    return np.column_stack(columns), centred[lags:]


def weights(A):
    return np.linalg.norm(A, axis=0) / np.sqrt(len(A))


def objective(A, w, theta):
    return np.linalg.norm(w - A @ theta) + weights(A) @ np.abs(theta)


def duality_gap(A, w, theta):
    """Relative to the objective. The dual maximises w'z over |z| <= 1 and |a_k' z| <= weight k."""
    residual = w - A @ theta
    if np.linalg.norm(residual) < 1e-6 * np.linalg.norm(w):
        # An interpolant has no residual to point the way; take the shortest z that is tight on its taps.
        used = theta != 0
        residual = np.linalg.lstsq(A[:, used].T, (weights(A) * np.sign(theta))[used])[0]
    z = residual / max(np.linalg.norm(residual), (np.abs(A.T @ residual) / weights(A)).max())
    return 1 - w @ z / objective(A, w, theta)


def covariance_matching(A, w, iterations):
    """Alternate the MAP estimate with the prior variances and noise level that match the covariance."""
    variances, noise = np.ones(A.shape[1]), 1.0
    for _ in range(iterations):
        covariance = (A * variances) @ A.T + noise * np.eye(len(A))
        theta = variances * (A.T @ np.linalg.solve(covariance, w))
        variances, noise = np.abs(theta) / weights(A), np.linalg.norm(w - A @ theta)
    return theta


def fit(data, lags=3, iterations=100):
    """The raw taps of the whole network, as [target, source, lag - 1]."""
    A, targets = regressors(data, lags)
    return np.array([covariance_matching(A, w, iterations).reshape(-1, lags) for w in targets.T])
