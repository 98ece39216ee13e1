"""Alternate between choosing the links and tuning their kernel, until the choice stands."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from estimators.data.signals import Signals

from .background import Background
from .candidates import Candidates
from .posterior import FILTER, Posterior
from .products import FilteredProducts, Products
from .rows import first_rows, refined_rows, rests_on_spikes
from .search import Search, Verdict
from .tuning import tune

FEWEST_ROUNDS, MOST_ROUNDS = 2, 7
FIRST_STEPS, STEPS = 5, 15
FIRST_BAR = -1.5
"""The first round admits doubtful links too, as some show only together, or under a tuned kernel."""
FAINT = 0.3
"""Links that together lower the error by more than this share are kept, hidden driver or not."""


@dataclass(frozen=True)
class Fit:
    verdict: Verdict
    posterior: Posterior | None
    """None where there is no link."""
    products: Products
    converged: bool
    """Whether the last tuning of the kernel reached its mode."""

    @property
    def noise_variance(self) -> float:
        return self.posterior.noise_variance if self.posterior else self.products.energy / self.products.rows


def fit_links(signals: Signals, candidates: Candidates, lags: int, clip: bool = False) -> Fit:
    def reweigh(products: Products, posterior: Posterior | None, round_: int) -> Products:
        return refined_rows(signals, posterior, clip) if posterior and round_ < FEWEST_ROUNDS else products

    fit = _alternate(first_rows(signals, candidates.target, lags, clip), candidates, reweigh)
    if not clip and fit.posterior and rests_on_spikes(signals, fit.posterior):
        return fit_links(signals, candidates, lags, clip=True)
    return fit


def fit_above_background(plain: Fit, candidates: Candidates) -> Fit:
    """Choose the links beside a hidden driver, then fit those alone, as the model holds nothing else."""
    products, background = plain.products, Background(plain.products, candidates.others)
    fit = _alternate(background.removed(None), candidates, lambda _, fitted, __: background.removed(fitted))
    alone, converged = None, True
    if fit.posterior:
        alone, converged = tune(
            Posterior.of(products, fit.posterior.coefficients, fit.posterior.links), STEPS
        )
    sparser = Fit(fit.verdict, alone, products, converged)
    return sparser if sparser.noise_variance < (1 + FAINT) * plain.noise_variance else plain


def _alternate(
    products: Products, candidates: Candidates, reweigh: Callable[[Products, Posterior | None, int], Products]
) -> Fit:
    search = Search(FilteredProducts(products, np.zeros(FILTER)), {}, candidates)
    promising: list[int] = []
    for round_ in range(MOST_ROUNDS):
        search.sweep(promising, 0.0 if round_ else FIRST_BAR)
        posterior, converged = None, True
        if search.links:
            start = Posterior.of(products, search.data.coefficients, search.links)
            posterior, converged = tune(start, STEPS if round_ else FIRST_STEPS)
        products = reweigh(products, posterior, round_)
        coefficients, links = (
            (posterior.coefficients, posterior.links) if posterior else (np.zeros(FILTER), {})
        )
        search = Search(FilteredProducts(products, coefficients), links, candidates)
        if round_ + 1 >= FEWEST_ROUNDS or not links:
            verdict = search.weigh()
            if verdict.stands:
                break
            promising = verdict.promising
    return Fit(verdict, Posterior.of(products, coefficients, links) if links else None, products, converged)
