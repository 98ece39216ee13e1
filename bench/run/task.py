"""One task: draw a run's data, fit one estimator to it, and score the fit."""

import copy
import random
from typing import Any

import numpy as np

from estimators.base import Estimator
from estimators.contract import Truth, bind, is_oracle
from estimators.identify import identify_network
from estimators.models.model import Model
from estimators.models.network import Network
from generators.contract import as_list, checked_draw
from generators.draw import Draw

from .scores import score
from .timing import timed

EXAMPLE_TAPS = 250_000
"""Run 0's taps are kept for the report, unless there are more than this."""


def draw_run(generator: Any, seed: int, run: int) -> Draw:
    """Run `run`'s data, which depend on nothing else."""
    _seed_globals(seed, run, stream=1)
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(run,)))
    return checked_draw(generator.draw(rng), f"the generator {type(generator).__name__}")


def run_task(estimator: Any, draw: Draw, seed: int, run: int, horizons: int) -> dict[str, Any]:
    """The fields of the task's entry in the store."""
    _seed_globals(seed, run, stream=2)
    with timed() as watch:
        models = _fit(estimator, draw)
    modelled = [model for model in models if draw.target is not None or model.target not in draw.inputs]
    rows = sum(map(len, as_list(draw.fit)))
    entry: dict[str, Any] = {
        "scores": {"n_samples": rows, "seconds": watch.seconds, **score(modelled, draw, horizons)}
    }
    if run == 0:
        entry["example"] = _example(models, draw) | _priors(estimator, seed)
    return entry


def _seed_globals(seed: int, run: int, stream: int) -> None:
    """Plugins and libraries that use the global generators repeat too, on whichever worker they run."""
    np.random.seed(np.random.SeedSequence(seed, spawn_key=(run, stream, 0)).generate_state(4))  # noqa: NPY002
    random.seed(f"{seed} {run} {stream}")


def _fit(estimator: Any, draw: Draw) -> list[Model]:
    signals, name = as_list(draw.fit)[0].shape[1], type(estimator).__name__

    def fit_one(target: int) -> Any:
        data = copy.deepcopy(draw.fit)  # a plugin that changes its input must not spoil the next one's
        if not is_oracle(estimator):
            return estimator.fit(data, target)
        support = draw.support[target] if draw.target is None and draw.support is not None else draw.support
        return estimator.fit_with_truth(data, target, copy.deepcopy(Truth(support, draw.test, draw.warmup)))

    if draw.target is not None:
        return [bind(fit_one(draw.target), signals, draw.target, name)]
    if is_oracle(estimator):
        models = [Model(np.zeros((signals, 2))) if t in draw.inputs else fit_one(t) for t in range(signals)]
        return [bind(model, signals, target, name) for target, model in enumerate(models)]
    return identify_network(copy.deepcopy(draw.fit), estimator, jobs=1, inputs=draw.inputs).models


def _example(models: list[Model], draw: Draw) -> dict[str, list[Any]]:
    taps = Network(models).impulse_responses if draw.target is None else models[0].impulse_responses
    arrays = {
        "taps": taps,
        "support": taps.any(axis=-1),
        "true/taps": draw.impulse_responses,
        "true/support": draw.support,
    }
    if any(array is not None and np.size(array) > EXAMPLE_TAPS for array in arrays.values()):
        return {}
    return {name: np.asarray(array).tolist() for name, array in arrays.items() if array is not None}


def _priors(estimator: Any, seed: int) -> dict[str, list[Any]]:
    draws = estimator.draw_priors(np.random.default_rng(seed)) if isinstance(estimator, Estimator) else {}
    return {f"prior/{name}": values.tolist() for name, values in draws.items()}
