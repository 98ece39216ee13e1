import numpy as np
import pytest

from estimators import Model, Network


@pytest.fixture
def network_of():
    """A network from [target, source, lag] taps, with unit noise. `extras` go to the last model."""

    def build(taps, inputs=(), variance=1.0, **extras):
        *first, last = np.array(taps, float)
        models = [Model(row, target, noise_variance=variance) for target, row in enumerate(first)]
        return Network([*models, Model(last, -1, noise_variance=variance, **extras)], inputs)

    return build


@pytest.fixture
def driven():
    """x(t) = sum of taps x(t - k) + drive(t) from rest, by the plainest loop."""

    def run(taps, drive):
        x, taps = np.array(drive, float), np.array(taps, float)
        for t in range(len(x)):
            past = sum(taps[:, :, k] @ x[t - k] for k in range(1, min(t + 1, taps.shape[2])))
            x[t] = np.linalg.solve(np.eye(len(taps)) - taps[:, :, 0], x[t] + past)
        return x

    return run
