"""SSGLAR on the stacked regressors of (24), with the whole kernel, in the coordinates h = L x."""

import numpy as np

from tests.direct import glar
from tests.direct.sseh import kernel

BETAS, GAMMAS = np.geomspace(0.03, 1.5, 11), np.geomspace(1e-5, 10, 5)


def path(groups, y, beta, gamma):
    lags = groups[0].shape[1]
    K = kernel(beta, (0, 0), lags)
    L = np.linalg.cholesky(K / K[0, 0])
    ridges = np.hsplit(np.sqrt(gamma) * np.eye(len(groups) * lags), len(groups))
    stacked = [np.vstack([A @ L, ridge]) for A, ridge in zip(groups, ridges, strict=True)]
    return glar.path(stacked, np.pad(y, (0, len(groups) * lags))) @ L.T


def fit(data, lags=40):
    """Impulse responses of the last column's predictor."""
    (groups, y), split = glar.lagged(glar.standardised(data), lags), 2 * len(data) // 3 - lags
    train = [A[:split] for A in groups]
    paths = {(beta, gamma): path(train, y[:split], beta, gamma) for beta in BETAS for gamma in GAMMAS}
    (beta, gamma), links = glar.validated(paths, groups, y, split)
    return glar.responses(path(groups, y, beta, gamma)[links], data)
