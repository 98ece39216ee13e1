"""Group LAR as Yuan and Lin state it, on explicit columns and residuals, and GLAR on top of it."""

import numpy as np


def standardised(data):
    return (data - data.mean(axis=0)) / data.std(axis=0)


def lagged(signals, lags):
    """The A_i of (18), one for each signal, and y: the last signal from row `lags` on."""
    groups = [np.column_stack([s[lags - k : -k] for k in range(1, lags + 1)]) for s in signals.T]
    return groups, signals[lags:, -1]


def responses(taps, data):
    """Taps on the standardised signals as `Model.impulse_responses`."""
    return np.pad(taps * (data[:, -1].std() / data.std(axis=0))[:, None], [(0, 0), (1, 0)])


def path(groups, y):
    """Coefficients (models, groups, width) at each point where a group enters, and at the end."""
    width = groups[0].shape[1]
    models = [np.zeros((len(groups), width))]
    active, residual = [int(np.argmax([np.linalg.norm(X.T @ y) for X in groups]))], y
    while len(active) * width <= len(y):
        X = np.hstack([groups[j] for j in active])
        direction = np.linalg.solve(X.T @ X, X.T @ residual)
        move, level = X @ direction, np.sum((groups[active[0]].T @ residual) ** 2)
        steps = {}
        for j in set(range(len(groups))) - set(active):
            c, d = groups[j].T @ residual, groups[j].T @ move
            roots = np.roots([d @ d - level, 2 * (level - c @ d), c @ c - level])
            steps[j] = min((root.real for root in roots if 0 <= root.real <= 1), default=1.0)
        step = min(steps.values(), default=1.0)
        models.append(models[-1].copy())
        models[-1][active] += step * direction.reshape(-1, width)
        if not steps:
            break
        residual = residual - step * move
        active.append(min(steps, key=steps.get))
    return np.array(models)


def orthonormal_path(groups, y):
    bases, triangles = zip(*(np.linalg.qr(X) for X in groups), strict=True)
    return np.linalg.solve(np.array(triangles), path(bases, y)[..., None])[..., 0]


def validated(paths, groups, y, split):
    """The key of the path, and the place on it, with the least error on the rows from `split`."""
    errors = {
        (key, links): np.sum(
            (y[split:] - sum(X[split:, : len(h)] @ h for X, h in zip(groups, taps, strict=True))) ** 2
        )
        for key, models in paths.items()
        for links, taps in enumerate(models)
    }
    return min(errors, key=errors.get)


def fit(data, lags=30):
    """Impulse responses of the last column's predictor."""
    signals, split = standardised(data), 2 * len(data) // 3 - lags
    groups, y = lagged(signals, lags)
    paths = {n: orthonormal_path([X[:split, :n] for X in groups], y[:split]) for n in range(1, lags + 1)}
    order, links = validated(paths, groups, y, split)
    taps = orthonormal_path(*lagged(signals, order))[links]
    return responses(np.pad(taps, [(0, 0), (0, lags - order)]), data)
