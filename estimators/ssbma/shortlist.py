"""Among many signals, or with a long memory, a target is fitted to a shortlist of them.

Every signal is screened by how its news correlates with the errors of the target's latest equation. That
is one pass over the data, where a fit takes time for each pair of its signals.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .cells.noise import SHOCK
from .cells.view import View
from .equation import Equation
from .links.candidates import Candidates
from .links.prior import onset_weights

MOST_SIGNALS, MOST_COLUMNS = 32, 1400
"""Up to this many signals, and signals times lags, there is no shortlist."""
NEWCOMERS, NEW_COLUMNS, FEWEST_NEWCOMERS = 10, 600, 3
"""A shortlist has the links, their closest rivals, and this many more signals or columns."""
ALIKE = 1e-4
"""The least share of a signal's news that is its own, well above rounding error."""
RATES, SIZES = (0.35, 1.5), (12.0, 50.0)
"""The responses that the screen looks for: their decays, and the noise variances that they explain."""


def needs_shortlist(view: View, lags: int) -> bool:
    count = view.filled.shape[1]
    return count > MOST_SIGNALS or count * (lags + 1) > MOST_COLUMNS


def shortlist(view: View, candidates: Candidates, equation: Equation, lags: int) -> np.ndarray:
    """The signals to fit, in their order."""
    if not needs_shortlist(view, lags):
        return np.arange(view.filled.shape[1])
    kept = {candidates.target, *candidates.required, *equation.links}
    kept |= {rival for source in equation.links for rival in candidates.rivals(source)[:1]}
    best_first = np.argsort(-screen(view, candidates, equation, lags), kind="stable").tolist()
    newcomers = [source for source in best_first if source in candidates.first_lags and source not in kept]
    count = max(min(NEWCOMERS, NEW_COLUMNS // lags), FEWEST_NEWCOMERS, len(equation.links))
    return np.array(sorted(kept.union(newcomers[:count])))


def screen(view: View, candidates: Candidates, equation: Equation, lags: int) -> np.ndarray:
    """Each signal's log Bayes factor for a link, if it were related to the links only within the sample."""
    target, news = candidates.target, view.news
    rows = len(news)
    counted = (view.log.age[:rows] >= max(lags, equation.lags)) & (view.errors[:rows, target] != 0)
    roots = np.sqrt(view.weights[:rows, target] * view.trust[:rows, target]) * counted
    errors = equation.errors(view.filled, target)[:rows]
    errors = (errors - errors @ roots**2 / (roots @ roots + 1e-300)) * roots
    errors = (errors / np.sqrt(errors @ errors / max(counted.sum(), 1) + 1e-30)).clip(-SHOCK, SHOCK)
    later = sliding_window_view(np.pad(errors * roots, (0, lags)).astype(np.float32), rows)
    weights, linked = (roots**2).astype(np.float32), sorted(equation.links.keys() - {target})
    both = np.vstack([later, news[:, linked].T * weights], dtype=np.float32) @ news
    products, likeness = both[: lags + 1].astype(float), both[lags + 1 :].astype(float)
    information = weights @ view.memo.get("squares", lambda: news**2) + 1e-20
    # A signal that is much like the linked ones shows only by what sets it apart from them.
    shares = np.linalg.solve(likeness[:, linked] + np.diag(ALIKE * information[linked]), likeness)
    apart = np.maximum(information - (likeness * shares).sum(axis=0), ALIKE * information)
    squares = (((products - products[:, linked] @ shares) ** 2 / apart).T).astype(np.float32)
    at_once = [source for source, first in candidates.first_lags.items() if not first]
    squares[np.setdiff1d(np.arange(len(squares)), at_once), 0] = 0.0
    shares, costs = _hypotheses(lags)
    factors = squares @ shares - costs
    best = factors.max(axis=1)
    return (best + np.log(np.exp(np.maximum(factors - best[:, None], -60)).sum(axis=1))).astype(float)


@cache
def _hypotheses(lags: int) -> tuple[np.ndarray, np.ndarray]:
    """For each onset, decay and size: the log factor's weights on the squared t statistics, and its cost."""
    age = np.arange(lags + 1)[:, None] - np.arange(lags + 1)
    shapes = [(age >= 0) * -np.expm1(-rate) * np.exp(-rate * np.abs(age).clip(0, 30)) for rate in RATES]
    variances = np.hstack([size * shape for shape in shapes for size in SIZES])
    kinds = len(RATES) * len(SIZES)
    costs = np.log1p(variances).sum(axis=0) / 2 - np.tile(np.log(onset_weights(0, lags + 1, 0.5)), kinds)
    return (variances / (1 + variances) / 2).astype(np.float32), (costs + np.log(kinds)).astype(np.float32)
