"""What a generator hands to the harness."""

from dataclasses import dataclass

import numpy as np

Records = np.ndarray | list[np.ndarray]


@dataclass(frozen=True)
class Draw:
    """One run's records, each (time, signals), and whatever truth is known about them.

    With a `target` the job is to model that one column. With `target=None` it is the whole network, and
    `support`, `impulse_responses` and `innovations` each gain an axis over the targets.
    """

    fit: Records
    """What an estimator is given: one record, or a list of them."""
    test: Records | None = None
    """What its predictions are scored on, if anything."""
    target: int | None = -1
    support: np.ndarray | None = None
    """True links: (signals,), or [target, source]."""
    impulse_responses: np.ndarray | None = None
    """The true one-step predictor: (signals, lags + 1), or [target, source, lag]."""
    innovations: np.ndarray | None = None
    """True one-step errors on the rows of `test`: (time,), or (time, targets)."""
    warmup: int = 0
    """Leading rows of each test record that feed the predictor and are not scored."""
    names: tuple[str, ...] | None = None
    """Of the signals, in column order."""
    inputs: tuple[int, ...] = ()
    """Columns of a network that are not modelled."""
