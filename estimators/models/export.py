"""Models and networks as python-control systems."""

from collections.abc import Sequence
from typing import Any

import control
import numpy as np

from estimators.data.records import column_of
from estimators.dynamics.equations import Equations

from .realisation import realise


def state_space(
    models: Sequence[Any], sizes: np.ndarray, order: int | None, sources: Any, targets: Any
) -> control.StateSpace:
    """To the signals of the `models`: from the other signals, then from a noise `e_NAME` for each.

    `sources` and `targets` choose among those. `sizes` are the usual moves of each signal's source.
    """
    names, outputs = models[0].names, [model.target for model in models]
    measured = [column for column in range(len(names)) if column not in outputs]
    every = [*names, *(f"e_{names[column]}" for column in outputs)]
    inputs = _chosen(sources, measured + list(range(len(names), len(every))), every)
    shown, labels = _chosen(targets, outputs, every), _labels(every)
    drives, error = [[*range(len(names)), *outputs][place] for place in inputs], 0.0
    if order is None:
        a, b, c, d = (
            m.toarray() for m in realise({model.target: model.impulse_responses for model in models})
        )
        matrices: Sequence[np.ndarray] = a, b[:, drives], c[shown], d[shown][:, drives]
    else:
        from estimators.dynamics.reduction import reduce

        moves = sizes[drives] if sizes[drives].all() else np.ones(len(drives))
        matrices, error = reduce(Equations.of(models, hidden=False).taps, drives, shown, moves, order)
    system = control.StateSpace(
        *matrices,
        models[0].sample_time or True,  # True: discrete, with an unknown sample time
        inputs=[labels[place] for place in inputs],
        outputs=[labels[place] for place in shown],
    )
    system.reduction_error = error
    return system


def _chosen(wanted: Any, places: list[int], names: Sequence[str]) -> list[int]:
    if wanted is None:
        return places
    offered = [names[place] for place in places]
    return [places[column_of(name, offered)] for name in ([wanted] if np.ndim(wanted) == 0 else wanted)]


def _labels(names: Sequence[str]) -> list[str]:
    """python-control refuses dots and merges equal names. A name that it accepts is kept as it is."""
    labels: list[str] = []
    for name in names:
        label = name.replace(".", "_")
        while label in labels or (label != name and label in names):
            label += "_"
        labels.append(label)
    return labels
