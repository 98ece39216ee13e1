"""Which reading of "PEM + BIC" and "PEM + VAL" gives the collapse that Chiuso and Pillonetto report?

    python -m tests.readings.pem RUNS

Every reading fits each order that it allows to all 16 signals, and differs from the product in how the
predictor starts, how the loss is minimised, or which orders are allowed.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from estimators.numerics.least_squares import EXACT
from estimators.numerics.threads import one_blas_thread
from estimators.pem.gauss_newton import directions, minimise
from estimators.pem.predictor import Predictor
from generators import RandomARMAX

EXPERIMENTS = {
    "mc1": RandomARMAX(),
    "mc2": RandomARMAX(band=0.8, test_band=0.9),
    "mc3": RandomARMAX(step_variance=0.04),
}


def damped(predictor: Predictor, steps: int = 20, tolerance: float = 1e-4) -> np.ndarray:
    return minimise(predictor, steps, tolerance).parameters


def undamped(predictor: Predictor) -> np.ndarray:
    """The best of 20 whole Gauss-Newton steps, with the unstable roots of C mirrored into the unit circle."""
    parameters, order = damped(predictor, steps=0), predictor.order
    visited = [(predictor.run(parameters), parameters)]
    for _ in range(20):
        parameters = parameters + directions(predictor).sum(axis=0)
        roots = np.roots([1, *parameters[-order:]])
        parameters[-order:] = np.poly(roots / np.maximum(abs(roots), 1) ** 2)[1:].real
        visited.append((predictor.run(parameters), parameters))
        if not EXACT < visited[-1][0] < 1e6:
            break
    return min(visited, key=lambda pair: pair[0])[1]


@dataclass(frozen=True)
class Reading:
    start: str = "first rows"
    """The predictor starts from the "first rows", from "rest", or from an "estimated" state."""
    search: Callable[[Predictor], np.ndarray] = damped
    every_order: bool = False
    """Whether to allow orders with as many parameters as rows, or more."""


READINGS = {
    "as the product, no order skipped": Reading(),
    "200 steps, to 1e-10": Reading(search=partial(damped, steps=200, tolerance=1e-10)),
    "undamped": Reading(search=undamped),
    "from rest": Reading("rest"),
    "from rest, undamped": Reading("rest", undamped),
    "estimated initial state": Reading("estimated"),
    "all 30 orders": Reading(every_order=True),
    "all 30 orders, from rest": Reading("rest", every_order=True),
    "all 30 orders, from rest, undamped": Reading("rest", undamped, True),
    "all 30 orders, estimated initial state": Reading("estimated", every_order=True),
}


def predictor_on(values: np.ndarray, order: int, start: str = "first rows") -> Predictor:
    if start != "first rows":
        values = np.pad(values, ((order, 0), (0, 0)))
    if start == "estimated":  # the taps of an impulse just before the data are the initial state
        values = np.column_stack([np.eye(1, len(values), order - 1)[0], values])
    sources = np.arange(values.shape[1])
    return Predictor(values, np.arange(order, len(values)), sources, -1, np.zeros(len(sources), bool), order)


def fit_orders(reading: Reading, values: np.ndarray, held_out: np.ndarray, skip: int) -> pd.DataFrame:
    """For each order: BIC and AIC on `values`, and the error on `held_out` after `skip` rows."""
    rows = {}
    for order in range(1, 31):
        predictor = predictor_on(values, order, reading.start)
        size, count = predictor.sizes.sum(), len(predictor.rows)
        if size >= count and not reading.every_order:
            break
        parameters = reading.search(predictor)
        misfit = np.log(max(predictor.run(parameters), EXACT))
        tester = predictor_on(held_out, order)
        tester.run(parameters[-tester.sizes.sum() :])
        error = np.mean(tester.errors(np.arange(skip, len(held_out))) ** 2)
        rows[order] = misfit + np.log(count) * size / count, misfit + 2 * size / count, error
    return pd.DataFrame.from_dict(rows, orient="index", columns=["BIC", "AIC", "error"])


def choices(generator: RandomARMAX, run: int) -> Iterator[tuple[str, str, int, float]]:
    """Each reading and criterion, with the order that it chooses and that model's COD_1."""
    draw = generator.draw(np.random.default_rng([0, run]))
    mean, scale = np.mean(draw.fit, axis=0), np.std(draw.fit, axis=0)
    values, test = (draw.fit - mean) / scale, (draw.test - mean) / scale
    split = 2 * len(values) // 3
    for name, reading in READINGS.items():
        fits = fit_orders(reading, values, test, draw.warmup)
        orders = {"BIC": fits["BIC"].idxmin(), "AIC": fits["AIC"].idxmin()}
        orders["VAL"] = fit_orders(reading, values[:split], values, split)["error"].idxmin()
        for criterion, order in orders.items():
            yield name, criterion, order, 1 - fits["error"][order] / test[draw.warmup :, -1].var()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", type=int, help="runs of each experiment")
    runs = parser.parse_args().runs
    with one_blas_thread():
        rows = [row for each in EXPERIMENTS.values() for run in range(runs) for row in choices(each, run)]
    table = pd.DataFrame(rows, columns=["reading", "criterion", "order", "cod"])
    for criterion, part in table.groupby("criterion", sort=False):
        summary = part.groupby("reading", sort=False).agg(
            median_order=("order", "median"),
            runs_above_order_20=("order", lambda order: (order > 20).sum()),
            mean_cod_1=("cod", "mean"),
            median_cod_1=("cod", "median"),
            runs_negative=("cod", lambda cod: (cod < 0).sum()),
        )
        print(f"\n{criterion}, {runs} runs each of {', '.join(EXPERIMENTS)}")
        print(summary.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
