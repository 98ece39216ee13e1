"""How often does PEM's shortened order search differ from fitting every order, and what does it save?

python -m tests.readings.pem_search RUNS
"""

import argparse
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from estimators import PEM, OraclePEM
from estimators.data.sharing import share
from generators import RandomARMAX
from generators.draw import Draw

from .pem import EXPERIMENTS

VARIANTS = {
    "pem_bic": (PEM, "bic"),
    "pem_val": (PEM, "validation"),
    "pem_oracle": (OraclePEM, "test"),
    "pem_bic_or2": (OraclePEM, "bic"),
    "pem_val_or2": (OraclePEM, "validation"),
}


def results(draw: Draw, **settings: None) -> Iterator[tuple[int, float, float]]:
    """Each variant's order, excess error, and the seconds that it adds to those before it."""
    with share():
        for kind, criterion in VARIANTS.values():
            published = {"screen": False} if kind is PEM else {}
            estimator, start = kind(criterion=criterion, **published, **settings), time.process_time()
            model = estimator.fit(draw.fit) if kind is PEM else estimator.fit_with_truth(draw.fit, -1, draw)
            seconds = time.process_time() - start
            errors = (draw.test[:, -1] - model.predict(draw.test))[draw.warmup :]
            excess = np.mean(errors**2) / np.mean(draw.innovations[draw.warmup :] ** 2) - 1
            yield model.details["order"], max(excess, 0.005), seconds


def compare(generator: RandomARMAX, runs: int) -> pd.DataFrame:
    draws = (generator.draw(np.random.default_rng([0, run])) for run in range(runs))
    # Each is [run, shortened or not, variant].
    orders, excess, seconds = np.moveaxis(
        [[list(results(draw)), list(results(draw, patience=None))] for draw in draws], -1, 0
    )
    columns = {"runs with another order": (orders[:, 0] != orders[:, 1]).sum(axis=0)}
    for side, name in enumerate(("shortened", "every order")):
        columns[f"excess, {name}"] = np.exp(np.log(excess[:, side]).mean(axis=0))
        columns[f"ms, {name}"] = 1000 * seconds[:, side].mean(axis=0)
    return pd.DataFrame(columns, index=list(VARIANTS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", type=int, help="runs of each experiment")
    runs = parser.parse_args().runs
    PEM(orders=[1]).fit(np.random.default_rng(0).standard_normal((50, 2)))  # compiling is not timed
    tables = {name: compare(generator, runs) for name, generator in EXPERIMENTS.items()}
    print(pd.concat(tables).to_string(float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
