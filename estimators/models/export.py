"""Models and networks as python-control systems."""

from collections.abc import Sequence

import control

from .model import Model
from .network import Network
from .realisation import realise


def model_to_control(model: Model) -> control.StateSpace:
    """From every other signal, and last the noise `e_TARGET`, to the target."""
    return _system([model])


def network_to_control(network: Network) -> control.StateSpace:
    """From the declared inputs, then a noise `e_NAME` for each other signal, to those other signals."""
    models = [model for model in network.models if model.target not in network.inputs]
    if not models:
        raise ValueError("every signal is an input, so the network has no output")
    return _system(models)


def _system(models: Sequence[Model]) -> control.StateSpace:
    names = models[0].names
    outputs = [model.target for model in models]
    measured = [column for column in range(len(names)) if column not in outputs]
    labels = _labels([*names, *(f"e_{names[column]}" for column in outputs)])
    a, b, c, d = (matrix.toarray() for matrix in realise(models))
    return control.StateSpace(
        a,
        b[:, measured + outputs],
        c[outputs],
        d[outputs][:, measured + outputs],
        models[0].sample_time or True,  # True: discrete, with an unknown sample time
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
