"""Forecasts and response bands beside statsmodels' VAR, from models that are already fitted.

Ours always carry the doubt about the taps, by posterior draws. Each of statsmodels' ways has a row.
"""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from estimators import Network, identify_network
from generators.draw import Draw
from tests.timing.fits import configured

NODES, ROWS, STEPS, ORIGINS = 16, 2000, 40, 3
HIGHEST_ORDER = 20
REACH = ndtri(0.975)
Ends = tuple[np.ndarray, np.ndarray]


def measure() -> list[dict]:
    from statsmodels.tsa.api import VAR

    generator, _ = configured("feedback", f"n_samples={ROWS}", f"generator.n_nodes={NODES}")
    draw = generator.draw(np.random.default_rng())
    network, var = identify_network(draw.fit), VAR(draw.fit).fit(HIGHEST_ORDER, ic="aic")
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # statsmodels calls its forecasts' correction experimental
        return [*_forecasts(network, var, np.asarray(draw.test)), *_bands(network, var, draw)]


def _forecasts(network: Network, var: Any, test: np.ndarray) -> list[dict]:
    def ours(past: np.ndarray) -> Ends:
        band = network.forecast(past, STEPS)
        return band.lower, band.upper

    def theirs(method: str, past: np.ndarray) -> Ends:
        mean = var.forecast(past[-var.k_ar :], STEPS)
        reach = REACH * np.sqrt(var.forecast_cov(STEPS, method).diagonal(axis1=1, axis2=2))
        return mean - reach, mean + reach

    def over_origins(forecast: Callable[[np.ndarray], Ends]) -> tuple[float, float]:
        origins = len(test) - STEPS * np.arange(1, ORIGINS + 1)
        seconds, held = np.mean([_run(partial(forecast, test[:t]), test[t : t + STEPS]) for t in origins], 0)
        return seconds, held

    ours(test)  # loads the compiled loops, and measures the noise
    case, mine = f"Forecast with intervals, {NODES} signals, {STEPS} steps", over_origins(ours)
    return [
        _row(case, mine, "VAR, with the doubt about its taps", over_origins(partial(theirs, "auto"))),
        _row(case, mine, "VAR, taps taken as exact", over_origins(partial(theirs, "mse"))),
    ]


def _bands(network: Network, var: Any, draw: Draw) -> list[dict]:
    """Of every signal's response to every Cholesky shock, as [lag, target, source]."""
    from statsmodels.tsa.vector_ar.var_model import ma_rep

    def ours() -> Ends:
        bands = [network.responses(source, STEPS, "shock") for source in range(NODES)]
        return np.stack([b.lower for b in bands], axis=2), np.stack([b.upper for b in bands], axis=2)

    def resampled() -> Ends:
        draws = min(len(model.draws) for model in network.models if model.draws is not None)
        return tuple(var.irf_errband_mc(orth=True, repl=draws, steps=STEPS - 1))

    def asymptotic() -> Ends:
        responses = var.irf(STEPS - 1)
        reach = REACH * responses.stderr(orth=True)
        return responses.orth_irfs - reach, responses.orth_irfs + reach

    taps = np.asarray(draw.impulse_responses).transpose(2, 0, 1)[1:]
    truth = ma_rep(taps, STEPS - 1) * np.std(np.asarray(draw.innovations), axis=0)
    case, mine = f"Shock responses with bands, {NODES} x {NODES}, {STEPS} steps", _run(ours, truth)
    return [
        _row(case, mine, "VAR, as many Monte Carlo draws", _run(resampled, truth)),
        _row(case, mine, "VAR, asymptotic bands", _run(asymptotic, truth)),
    ]


def _run(ends: Callable[[], Ends], truth: np.ndarray) -> tuple[float, float]:
    """Processor seconds, and the share of the true values that lie between the ends."""
    start = time.process_time()
    lower, upper = ends()
    return time.process_time() - start, float(np.mean((lower <= truth) & (truth <= upper)))


def _row(case: str, ours: tuple[float, float], peer: str, theirs: tuple[float, float]) -> dict:
    return {
        "case": case,
        "peer": f"statsmodels {peer}",
        "target": 10,
        "quality": "share held at 95%",
        "ours_seconds": ours[0],
        "ours_quality": ours[1],
        "peer_seconds": theirs[0],
        "peer_quality": theirs[1],
    }
