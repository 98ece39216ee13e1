"""The prior for a network that does not run away.

Each equation is fitted alone, so nothing has yet weighed the loops that they close together. Where one grows,
its taps move to the nearest stable ones, in the metric of their posterior. An unstable loop stays only if
that move would cost more evidence than its odds allow.
"""

from collections.abc import Callable, Mapping

import numpy as np

from estimators.dynamics.poles import fades, largest_pole, loops, pole_slopes
from estimators.dynamics.taps import Taps
from estimators.ssbma.equation import Equation

LOG_ODDS = -50.0
"""Of an unstable loop. A signal that explodes, or a plant that a controller holds up, shows far more."""
MOST_STEPS = 40


def stabilising_changes(
    equations: Mapping[int, Equation], toll: Callable[[int], float], rows: int
) -> dict[int, np.ndarray]:
    """What to add to the taps of each equation that must move. `rows` is the length of the longest record."""
    count = len(next(iter(equations.values())).taps)
    taps = Taps.of(count, {target: (np.arange(count), e.taps) for target, e in equations.items()})
    modelled = np.isin(np.arange(count), list(equations))
    changes: dict[int, np.ndarray] = {}
    for group in [] if fades(taps) else loops(taps.linked, modelled):
        if largest_pole(loop := taps.among(group)) <= 1:
            continue
        budget = sum(map(toll, group.tolist())) - LOG_ODDS
        members = [equations[target] for target in group.tolist()]
        changes |= zip(group.tolist(), _projected(loop, group, members, budget, rows), strict=False)
    return changes


def _projected(
    loop: Taps, group: np.ndarray, members: list[Equation], budget: float, rows: int
) -> list[np.ndarray]:
    """Newton steps on the largest pole, to just inside the circle. Empty if they cost more than `budget`."""
    weights = loop.weights
    # Each link's line in the taps, and how its response moves with the equation's standard normal variables
    moves = [
        [(loop.places[place, np.searchsorted(group, s)], move) for s, move in e.leeway.items() if s in group]
        for place, e in enumerate(members)
    ]
    moves = [[(line, move) for line, move in links if line] for links in moves]
    normals = [np.zeros(max(map(len, e.leeway.values()), default=0)) for e in members]
    for _ in range(MOST_STEPS):
        pole = largest_pole(loop)
        if np.log(pole) < -0.25 / rows:
            break
        slopes = pole_slopes(loop, pole)
        pulls = [
            sum((move @ slopes[line, : move.shape[1]] for line, move in links), 0 * z)
            for links, z in zip(moves, normals, strict=True)
        ]
        step = (np.log(pole) + 0.5 / rows) / (sum(pull @ pull for pull in pulls) + 1e-300)
        normals = [z - step * pull for z, pull in zip(normals, pulls, strict=True)]
        if not sum(z @ z for z in normals) / 2 < budget:
            return []
        loop = Taps(loop.places, weights.copy())
        for links, z in zip(moves, normals, strict=True):
            for line, move in links:
                loop.weights[line, : move.shape[1]] += z @ move
    changes = [np.zeros(e.taps.shape) for e in members]
    for change, e, z in zip(changes, members, normals, strict=True):
        for source, move in e.leeway.items():
            change[source, : move.shape[1]] = z @ move
    return changes
