"""Estimators through the library, built from the same configs as a study."""

from collections.abc import Sequence
from typing import Any

from threadpoolctl import threadpool_limits

from bench.allocator import keep_freed_memory
from bench.config.components import build
from bench.config.compose import compose_jobs, config_loader
from bench.run.plan import ESTIMATOR_METHODS, GENERATOR_METHODS
from bench.run.scores import Scores, score
from bench.run.task import draw_run, run_task
from estimators.contract import Truth, is_oracle
from estimators.data.sharing import share
from estimators.identify import identify_network
from generators.draw import Draw

from .cases import Timing, quality
from .sampling import shares_of_time

FIRST_PAPER = ("mc1", "mc2", "mc3")


def configured(experiment: str, *overrides: str) -> tuple[Any, list[Any]]:
    """An experiment's generator and estimators."""
    with config_loader(None) as loader:
        config = compose_jobs(loader, [f"experiment={experiment}", *overrides], False)[0].config
    estimators = [build(each, key, ESTIMATOR_METHODS) for key, each in config["estimators"].items()]
    return build(config["generator"], "generator", GENERATOR_METHODS), estimators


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
