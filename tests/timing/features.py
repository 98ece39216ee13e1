"""What a fitted network answers, through the library. The fit is not timed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from bench.run.task import draw_run
from estimators import Network, check, identify_network

from .cases import Timing
from .fits import configured

STEPS, ORDER = 50, 10
LEAST_SECONDS = 0.2
FEATURES: dict[str, Callable[[Network, np.ndarray], Any]] = {
    "forecast": lambda network, data: network.forecast(data, STEPS),
    "simulate": lambda network, data: network.simulate(data),
    "predict": lambda network, data: network.predict(data),
    "steps": lambda network, _: network.responses(0, STEPS),
    "shocks": lambda network, _: network.responses(0, STEPS, "shock"),
    "gains": lambda network, _: network.gains(),
    "variance_shares": lambda network, _: network.variance_shares(STEPS),
    "influence": lambda network, _: network.influence(0, 1),
    "to_control": lambda network, _: network.to_control(),
    "reduced": lambda network, _: network.to_control(ORDER),
    "check": check,
}


def answer(seed: int, feature: str, rows: int, signals: int) -> Timing:
    """On SSBMA's fit to 1,000 rows, with the first signal as an input, and `rows` new rows."""
    size = [f"generator.n_nodes={signals}", f"generator.density={2 / signals}"]
    data = np.asarray(draw_run(configured("feedback", f"n_samples={1000 + rows}", *size)[0], seed, 0).fit)
    network, new = identify_network(data[:1000], inputs=[0]), data[1000:]
    timing = Timing(repeats=0)
    with threadpool_limits(1):
        FEATURES[feature](network, new)  # imports, loads the compiled loops, and measures the noise
        while timing.seconds < LEAST_SECONDS:
            with timing.running():
                FEATURES[feature](network, new)
            timing.repeats += 1
    timing.quality = f"mean of {timing.repeats}"
    return timing
