"""Whether a model, or a network of them, runs away."""

from collections.abc import Sequence

import numpy as np

from estimators.dynamics.equations import Equations
from estimators.dynamics.poles import largest_pole
from estimators.models.model import Model


def pole_radius(model: Model) -> float:
    """Of the model alone, with the other signals given."""
    poles = np.roots(np.r_[1.0, -model.impulse_responses[model.target, 1:]])
    return float(np.abs(poles).max(initial=0.0))


def loop_radius(models: Sequence[Model]) -> float:
    """The size of the closed network's largest pole: of its links, or with what foretells hidden drivers."""
    hidden = any(model.surroundings and model.surroundings.hidden_responses is not None for model in models)
    return max(largest_pole(Equations.of(models, each).taps) for each in {False, hidden})
