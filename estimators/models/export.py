"""Models and networks as python-control systems."""

from collections.abc import Mapping, Sequence

import control
import numpy as np

from .realisation import realise


def state_space(
    responses: Mapping[int, np.ndarray], names: Sequence[str], sample_time: float | None
) -> control.StateSpace:
    """To the columns that have `responses`: from the other signals, then from a noise `e_NAME` for each."""
    outputs = list(responses)
    measured = [column for column in range(len(names)) if column not in outputs]
    labels = _labels([*names, *(f"e_{names[column]}" for column in outputs)])
    a, b, c, d = (matrix.toarray() for matrix in realise(responses))
    return control.StateSpace(
        a,
        b[:, measured + outputs],
        c[outputs],
        d[outputs][:, measured + outputs],
        sample_time or True,  # True: discrete, with an unknown sample time
        inputs=[labels[column] for column in measured] + labels[len(names) :],
        outputs=[labels[column] for column in outputs],
    )


def _labels(names: Sequence[str]) -> list[str]:
    """python-control refuses dots and merges equal names. A name that it accepts is kept as it is."""
    labels: list[str] = []
    for name in names:
        label = name.replace(".", "_")
        while label in labels or (label != name and label in names):
            label += "_"
        labels.append(label)
    return labels
