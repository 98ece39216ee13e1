"""Alternate between choosing the links and tuning their kernel, until the choice stands."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..signals import Signals
from .background import Background
from .candidates import Candidates
from .posterior import FILTER, Posterior
from .products import FilteredProducts, Products
from .rows import whole_rows, with_early_rows
from .search import Search, Verdict
from .tuning import tune

FEWEST_ROUNDS, MOST_ROUNDS = 2, 7
FIRST_STEPS, STEPS = 5, 15


@dataclass(frozen=True)
class Fit:
    verdict: Verdict
    posterior: Posterior | None
    """None where there is no link."""
    products: Products


def fit_links(signals: Signals, candidates: Candidates, lags: int) -> Fit:
    def reweigh(products: Products, posterior: Posterior | None, round_: int) -> Products:
        return with_early_rows(signals, posterior) if posterior and round_ < FEWEST_ROUNDS else products

    return _alternate(whole_rows(signals, candidates.target, lags), candidates, reweigh)


def fit_above_background(products: Products, candidates: Candidates) -> Fit:
    """Choose the links beside a hidden driver, then fit those alone, as the model holds nothing else."""
    background = Background(products, candidates.others)
    fit = _alternate(background.removed(None), candidates, lambda _, fitted, __: background.removed(fitted))
    if fit.posterior is None:
        return Fit(fit.verdict, None, products)
    alone = Posterior.of(products, fit.posterior.coefficients, fit.posterior.links)
    return Fit(fit.verdict, tune(alone, STEPS), products)


def _alternate(
    products: Products, candidates: Candidates, reweigh: Callable[[Products, Posterior | None, int], Products]
) -> Fit:
    search = Search(FilteredProducts(products, np.zeros(FILTER)), {}, candidates)
    promising: list[int] = []
    for round_ in range(MOST_ROUNDS):
        search.sweep(promising)
        posterior = None
        if search.links:
            start = Posterior.of(products, search.data.coefficients, search.links)
            posterior = tune(start, STEPS if round_ else FIRST_STEPS)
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
    return Fit(verdict, Posterior.of(products, coefficients, links) if links else None, products)
