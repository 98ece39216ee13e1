"""Each kind of generator, at any size."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import generators

from .cases import Timing


def _generator(kind: str, seed: int, rows: int, signals: int) -> Any:
    network = {"n_samples": rows, "n_nodes": signals, "density": 2 / signals}
    match kind:
        case "Random ARMAX system":
            return generators.RandomARMAX(n_samples=rows, n_inputs=signals - 1)
        case "FIR network":
            return generators.RandomNetwork(**network)
        case "Rational network":
            return generators.RandomNetwork(**network, modules="rational", noise_order=2)
        case "Network with common drivers":
            return generators.CommonDriverNetwork(**network)
        case "python-control system":
            import control

            poles, gains = (
                np.diag(np.linspace(-0.9, 0.9, 10)),
                np.random.default_rng(seed).random((10, signals)),
            )
            system = control.ss(poles, gains[:, 1:], gains[:, :1].T, 0, dt=1)
            return generators.ControlSystem(n_samples=rows, system=system)
        case _:
            from .files import write

            write(seed, rows * 3 // 2, signals, Path("signals.csv"))
            return generators.Recorded(path="signals.csv")


def draw(seed: int, kind: str, rows: int, signals: int) -> Timing:
    """The mean over a third of a second, since the time of a draw varies with the systems that it rejects."""
    generator, rng = _generator(kind, seed, rows, signals), np.random.default_rng(seed)
    timing = Timing(repeats=0)
    with threadpool_limits(1):
        generator.draw(rng)
        end = time.perf_counter() + 1 / 3
        while not timing.repeats or time.perf_counter() < end:
            with timing.running():
                generator.draw(rng)
            timing.repeats += 1
    timing.quality = f"mean of {timing.repeats}"
    return timing
