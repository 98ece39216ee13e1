"""Each method beside the direct form of its equations that the tests hold it to."""

from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import estimators
from bench.run.scores import score
from bench.run.task import draw_run
from generators import RandomARMAX, RandomNetwork
from tests.direct import glar as direct_glar
from tests.direct import pem as direct_pem
from tests.direct import spice as direct_spice
from tests.direct import sseh as direct_sseh
from tests.direct import ssglar as direct_ssglar

from .cases import Timing

Rows = list[dict[str, Any]]


def _compare(
    case: str, data: Any, ours: Callable, theirs: Callable, quality: str, judge: Callable[[Any], float]
) -> Rows:
    row: dict[str, Any] = {"case": case, "peer": "direct form", "quality": quality, "target": None}
    with threadpool_limits(1):
        ours(data[::-1])  # loads the compiled loops
        for side, fit in [("ours", ours), ("peer", theirs)]:
            timing = Timing()
            with timing.running():
                result = fit(data)
            row |= {f"{side}_seconds": timing.processor_seconds, f"{side}_quality": judge(result)}
    return [row]


def _predictors(case: str, seed: int, estimator: Any, fit: Callable) -> Rows:
    draw = draw_run(RandomARMAX(), seed, 0)

    def excess_error(taps: np.ndarray) -> float:
        return score([estimators.Model(taps, means=np.mean(draw.fit, axis=0))], draw, 1)["excess_error"]

    return _compare(
        case, draw.fit, lambda data: estimator.fit(data).impulse_responses, fit, "excess error", excess_error
    )


def sseh(seed: int) -> Rows:
    return _predictors("SSEH", seed, estimators.SSEH(lags=40), direct_sseh.fit)


def ssglar(seed: int) -> Rows:
    return _predictors("SSGLAR", seed, estimators.SSGLAR(lags=40), direct_ssglar.fit)


def glar(seed: int) -> Rows:
    return _predictors("GLAR", seed, estimators.GLAR(lags=30), direct_glar.fit)


def pem(seed: int) -> Rows:
    """The direct form tries every order, so ours is not allowed to stop early either."""
    estimator = estimators.PEM(patience=None, screen=False)
    return _compare(
        "PEM + BIC, every order",
        draw_run(RandomARMAX(), seed, 0).fit,
        lambda data: estimator.fit(data).details["order"],
        lambda data: direct_pem.fit(data)[0],
        "order chosen",
        float,
    )


def spice(seed: int) -> Rows:
    data = np.asarray(draw_run(RandomNetwork(), seed, 0).fit)
    regressors, targets = direct_spice.regressors(data, 3)
    estimator = estimators.SPICE(lags=3, threshold=0)

    def objective(taps: np.ndarray) -> float:
        pairs = zip(targets.T, taps, strict=True)
        return sum(direct_spice.objective(regressors, target, theta.ravel()) for target, theta in pairs)

    def ours(data: np.ndarray) -> np.ndarray:
        return estimators.identify_network(data, estimator, jobs=1).impulse_responses[..., 1:]

    return _compare("SPICE, 8 nodes", data, ours, direct_spice.fit, "objective", objective)
