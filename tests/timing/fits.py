"""Estimators through the library, built from the same configs as a study."""

import time
from collections.abc import Sequence
from typing import Any

from threadpoolctl import threadpool_limits

from bench.allocator import keep_freed_memory
from bench.config.components import build
from bench.config.compose import compose_jobs, config_loader
from bench.run.plan import ESTIMATOR_METHODS, GENERATOR_METHODS, with_faults
from bench.run.scores import Scores, score
from bench.run.task import draw_run, run_task
from estimators.contract import Truth, is_oracle
from estimators.data.sharing import share
from estimators.identify import identify_network
from generators.contract import as_list
from generators.draw import Draw

from .cases import Timing, quality
from .sampling import shares_of_time

FIRST_PAPER = ("mc1", "mc2", "mc3")


def configured(experiment: str, *overrides: str) -> tuple[Any, list[Any]]:
    """An experiment's generator, under its faults, and its estimators."""
    with config_loader(None) as loader:
        config = compose_jobs(loader, [f"experiment={experiment}", *overrides], False)[0].config
    estimators = [build(each, key, ESTIMATOR_METHODS) for key, each in config["estimators"].items()]
    return build(with_faults(config["generator"], config), "generator", GENERATOR_METHODS), estimators


def single_output(
    seed: int, keys: str, experiments: Sequence[str], runs: int, overrides: Sequence[str]
) -> Timing:
    """The estimators together, on `runs` records of each experiment."""
    timing, scores = Timing(repeats=runs * len(experiments)), []
    studies = [configured(name, f"estimators=[{keys}]", *overrides) for name in experiments]
    _fit_all(studies[0][1], draw_run(configured("mc1")[0], seed + 1, 0))  # loads the compiled loops
    with threadpool_limits(1):
        for generator, estimators in studies:
            for run in range(runs):
                draw = draw_run(generator, seed, run)
                with timing.running():
                    models = _fit_all(estimators, draw)
                scores += [score([model], draw, 1) for model in models]
    timing.quality = quality(scores)
    return timing


def _fit_all(estimators: list[Any], draw: Draw) -> list[Any]:
    truth = Truth(draw.support, draw.test, draw.warmup)
    with share():
        return [
            e.fit_with_truth(draw.fit, -1, truth) if is_oracle(e) else e.fit(draw.fit) for e in estimators
        ]


def network(seed: int, key: str, runs: int, overrides: Sequence[str] = ()) -> Timing:
    generator, (estimator,) = configured("feedback", f"estimators=[{key}]", *overrides)
    identify_network(draw_run(generator, seed + 1, 0).fit[:200, :3], estimator)
    timing, scores = Timing(repeats=runs), []
    for run in range(runs):
        draw = draw_run(generator, seed, run)
        with timing.running():
            models = identify_network(draw.fit, estimator).models
        scores.append(score(models, draw, 1))
    timing.quality = quality(scores)
    return timing


def log(seed: int, experiment: str, overrides: Sequence[str]) -> Timing:
    """SSBMA on one core, for each signal that it models."""
    generator, _ = configured(experiment, *overrides)
    draw = draw_run(generator, seed, 0)
    inputs = draw.inputs if draw.target is None else range(as_list(draw.fit)[0].shape[1] - 1)
    identify_network(as_list(draw.fit)[0][:200, :3])  # loads the compiled loops
    timing = Timing()
    with timing.running():
        models = identify_network(draw.fit, jobs=1, inputs=inputs).modelled
    timing.repeats = len(models)
    scores = score(models, draw, 1)
    wrong, lags = scores["false_positives"] + scores["false_negatives"], max(model.lags for model in models)
    timing.quality = f"wrong links {wrong}, {lags} lags"
    return timing


def two_cores(seed: int, runs: int) -> list[dict[str, Any]]:
    """On the wall clock, so it needs an idle machine."""
    generator, _ = configured("feedback")
    records, seconds = [draw_run(generator, seed, run).fit for run in range(runs + 1)], {1: 0.0, 2: 0.0}
    identify_network(records.pop())
    for record in records:
        for jobs in seconds:
            start = time.perf_counter()
            identify_network(record, jobs=jobs)
            seconds[jobs] += (time.perf_counter() - start) / runs
    row = {"case": "SSBMA, 500 x 16, on two cores", "peer": "one core", "target": 1.8, "quality": ""}
    return [
        row
        | {"ours_seconds": seconds[2], "peer_seconds": seconds[1], "ours_quality": None, "peer_quality": None}
    ]


def _main_job(studies: list[tuple[Any, list[Any]]], seed: int, runs: int) -> list[Scores]:
    """What a worker does for each run: draw, then fit and score every estimator."""
    keep_freed_memory()
    scores = []
    with threadpool_limits(1):
        for generator, estimators in studies:
            for run in range(runs):
                with share():
                    draw = draw_run(generator, seed, run)
                    scores += [run_task(each, draw, seed, run, 20)["scores"] for each in estimators]
    return scores


def whole_run(seed: int, runs: int) -> Timing:
    studies = [configured(name) for name in FIRST_PAPER]
    _main_job(studies[:2], seed + 1, 1)
    timing = Timing(repeats=runs * len(studies))
    with timing.running():
        scores = _main_job(studies, seed, runs)
    timing.quality = quality(scores)
    return timing


def main_job_shares(seed: int, runs: int) -> dict[str, float]:
    studies = [configured(name) for name in FIRST_PAPER]
    _main_job(studies, seed + 1, 1)
    return shares_of_time(lambda: _main_job(studies, seed, runs))
