"""Jobs with made-up scores, for testing the report without fitting anything."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from reports.study.job import RELIABILITY, Job

PAPER = (
    *("glar", "ssglar", "sseh", "sseh_suboptimal"),
    *("pem_bic", "pem_val", "pem_oracle", "pem_bic_or2", "pem_val_or2"),
)


def made_up_job(
    experiment: str = "mc1",
    estimators: Sequence[str] = ("sseh", "glar"),
    runs: int = 8,
    sizes: Sequence[int] = (500,),
    nodes: int = 0,
    seed: int = 0,
    **fields,
) -> Job:
    """Later estimators, and smaller sizes, score worse."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(product(range(runs), estimators, sizes), columns=["run", "estimator", "n_samples"])
    count = len(table)
    badness = (1 + table.estimator.map(list(estimators).index)) * min(sizes) / table.n_samples
    excess = 0.1 * badness * rng.lognormal(0, 0.8, runs)[table.run] * rng.lognormal(0, 0.3, count)
    false, missed = rng.binomial(10, badness / (badness + 9)), rng.binomial(6, badness / (badness + 19))
    table = table.assign(
        experiment=experiment,
        status="ok",
        error="",
        seconds=0.02 * rng.lognormal(0, 0.2, count) / badness,
        **{f"cod_{k}": 1 - (1 + excess) * (0.3 - 0.2 / k) for k in range(1, 21)},
        excess_error=excess,
        true_positives=6 - missed,
        false_positives=false,
        true_negatives=10 - false,
        false_negatives=missed,
        auroc=1 - missed / 12,
        average_precision=1 - false / 20,
        nmse=excess if nodes else np.nan,
    )
    if "ssbma" in estimators:
        bayesian = table.estimator == "ssbma"
        table["band_coverage"] = pd.Series(rng.uniform(0.9, 1, count)).where(bayesian)
        for i, (links, true, probability) in enumerate(zip(*RELIABILITY.values(), strict=True)):
            stated = (i + 0.5) / 10
            table[links] = pd.Series(2.0, table.index).where(bayesian)
            table[true] = pd.Series(rng.binomial(2, stated, count)).where(bayesian)
            table[probability] = table[links] * stated
    arrays = _example(rng, nodes, estimators, sizes) if nodes else {}
    defaults = {"config": {"runs": runs}, "swept": {}, "arrays": arrays, "planned": count}
    return Job(experiment, table=table, **{**defaults, **fields})


def _example(rng, nodes, estimators, sizes) -> dict[str, np.ndarray]:
    support = rng.random((nodes, nodes)) < 2 / nodes
    taps = support[..., None] * rng.random((nodes, nodes, 4)) * [0, 1, 1, 1]
    arrays = {"example/true/support": support, "example/true/taps": taps}
    for key, size in product(estimators, sizes):
        found = support ^ (rng.random(support.shape) < 0.6 / nodes)
        arrays[f"example/{key}/{size}/support"] = found
        arrays[f"example/{key}/{size}/taps"] = found[..., None] * (taps + rng.normal(0, 0.1, taps.shape))
    return arrays
