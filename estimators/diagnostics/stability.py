"""Whether a model, or a network of them, runs away."""

from collections.abc import Sequence

import numpy as np

from estimators.models.model import Model
from estimators.models.realisation import realise

STEPS = 4000


def pole_radius(model: Model) -> float:
    """Of the model alone, with the other signals given."""
    poles = np.roots(np.r_[1.0, -model.impulse_responses[model.target, 1:]])
    return float(np.abs(poles).max(initial=0.0))


def loop_radius(models: Sequence[Model]) -> float:
    """The closed network's largest pole, from the growth of its free response.

    Eigenvalues would take minutes at 100 nodes. Comparing the peaks of two long spans ignores oscillation.
    """
    transition = realise({model.target: model.impulse_responses for model in models})[0]
    state = np.random.default_rng(0).standard_normal(transition.shape[0])
    growth = np.empty(STEPS)
    for step in range(STEPS):
        state = transition @ state
        if not (size := np.abs(state).max(initial=0.0)):
            return 0.0
        state /= size
        growth[step] = size
    peaks = np.log(growth).cumsum().reshape(4, -1).max(axis=1)
    return float(np.exp((peaks[3] - peaks[1]) / (STEPS // 2)))
