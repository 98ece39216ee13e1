"""Run a network's equations forward in time."""

from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from estimators.numerics.compiled import compiled

from .taps import Taps


class Wiring(NamedTuple):
    """Taps packed for compiled loops. Link l holds weights[:, bounds[l]:bounds[l + 1]], oldest first."""

    order: np.ndarray
    """The signals that are computed, each after those that act on it at lag 0."""
    links: np.ndarray
    """The links into order[i] are links[i] up to links[i + 1]."""
    sources: np.ndarray
    oldest: np.ndarray
    """Each link's longest lag."""
    bounds: np.ndarray
    weights: np.ndarray
    """One line for all paths, or one for each."""


def wire(taps: Taps, computed: np.ndarray, draws: dict[int, np.ndarray] | None = None) -> Wiring:
    """The equations of the `computed` signals. `draws[target]` are (draws, its sources, lags) other taps."""
    into = {target: taps.into(target) for target in np.flatnonzero(computed).tolist()}
    instant = {t: used[computed[used] & (own[:, 0] != 0)].tolist() for t, (used, own) in into.items()}
    try:
        order: list[Any] = list(TopologicalSorter(instant).static_order())
    except CycleError:
        raise ValueError("the links at lag 0 form a loop, so the network cannot be run forward") from None
    lines = len(next(iter(draws.values()))) if draws else 1
    links, sources, oldest, weights = [0], [], [], [np.zeros((lines, 0))]
    for target in order:
        used, own = into[target]
        responses = draws[target] if draws and target in draws else own[None]
        for source, response in zip(used, responses.swapaxes(0, 1), strict=True):
            if len(lags := np.flatnonzero(response.any(axis=0))):
                kept = response[:, lags[0] : lags[-1] + 1][:, ::-1]
                weights.append(np.broadcast_to(kept, (lines, kept.shape[1])))
                sources.append(source)
                oldest.append(lags[-1])
        links.append(len(sources))
    bounds = np.cumsum([piece.shape[1] for piece in weights])
    indices = (np.array(values, np.int64) for values in (order, links, sources, oldest, bounds))
    return Wiring._make([*indices, np.ascontiguousarray(np.hstack(weights))])


@compiled(fastmath={"reassoc", "contract"})
def pull(wiring: Wiring, place: int, line: int, path: np.ndarray, now: int) -> float:
    """What the links into `order[place]` give at `now`. `path` is (signals, time), at rest before."""
    total = 0.0
    for link in range(wiring.links[place], wiring.links[place + 1]):
        first = now - wiring.oldest[link]
        weights = wiring.weights[line, wiring.bounds[link] + max(-first, 0) : wiring.bounds[link + 1]]
        past = path[wiring.sources[link], max(first, 0) :]
        for k in range(len(weights)):
            total += weights[k] * past[k]
    return total


@compiled()
def run(wiring: Wiring, paths: np.ndarray, start: int) -> np.ndarray:
    """Solve (paths, signals, time) in place from `start`, where they hold what drives each equation."""
    for number in range(len(paths)):
        path, line = paths[number], number % len(wiring.weights)
        for now in range(start, paths.shape[2]):
            for place in range(len(wiring.order)):
                path[wiring.order[place], now] += pull(wiring, place, line, path, now)
    return paths


def impulses(wiring: Wiring, sizes: np.ndarray, steps: int) -> np.ndarray:
    """(paths, signals, steps): the responses to (paths, signals) impulses in the equations."""
    paths = np.zeros((*sizes.shape, steps))
    paths[:, :, 0] = sizes
    return run(wiring, paths, 0)
