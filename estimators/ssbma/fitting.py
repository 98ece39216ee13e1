"""One target in full: choose links and sources, and tune their kernel, until the choice stands."""

from dataclasses import dataclass

import numpy as np

from .equation import Equation
from .joint.survey import Survey
from .links.posterior import FILTER, Posterior
from .links.products import FilteredProducts, Products
from .links.search import Search, Verdict
from .links.tuning import tune
from .regression import Regression
from .selection import choose_sources
from .sources.source import Chosen

FEWEST_ROUNDS, MOST_ROUNDS = 2, 7
FIRST_STEPS, STEPS = 5, 15
EARLY_SHARE = 0.025
"""Rows whose past is not whole are weighed once if they are this share of all, and again if twice it."""
MOST_EARLY_ROWS = 1000
"""With more than these there are so many records that their first rows add little."""


@dataclass(frozen=True)
class Fit:
    regression: Regression
    verdict: Verdict
    chosen: Chosen
    posterior: Posterior | None
    """None where there is no link."""
    converged: bool
    """Whether the last tuning of the kernel reached its mode."""

    def equation(self, taps: np.ndarray | None = None) -> Equation:
        """With these taps, or those at the mode."""
        cavity = self.verdict.cavity
        taps = cavity.taps if taps is None else taps
        return Equation.of(self.regression, self.verdict.links, self.chosen, taps, cavity.residual, 0.0)


def fit_target(survey: Survey, target: int, lags: int) -> Fit:
    candidates, sketched = survey.candidates_of(target), survey.equations[target]
    sources = ([] if survey.is_plain else survey.sources(target)) + survey.sensor_noise(target, lags)
    regression = Regression(survey.view, target, lags, sources)
    coefficients, links, chosen = np.zeros(FILTER), sketched.links, sketched.chosen
    chosen, links = choose_sources(regression.contest, coefficients, links, chosen, candidates)
    if survey.is_plain and not chosen:
        sources = []
    products = regression.contest.removed(chosen)
    search = Search(FilteredProducts(products, coefficients), links, candidates)
    promising: list[int] = []
    for round_ in range(MOST_ROUNDS):
        search.sweep(promising)
        coefficients, links, converged = np.zeros(FILTER), {}, True
        if search.links:
            start = Posterior.of(products, search.data.coefficients, search.links)
            posterior, converged = tune(start, STEPS if round_ else FIRST_STEPS)
            coefficients, links = posterior.coefficients, posterior.links
            if round_ < min(FEWEST_ROUNDS, int(np.mean(survey.view.log.age < lags) / EARLY_SHARE)):
                early = _early(survey, posterior, regression.contest.bare)
                regression = Regression(survey.view, target, lags, sources, early)
        if round_ < FEWEST_ROUNDS:
            chosen, links = choose_sources(regression.contest, coefficients, links, chosen, candidates)
            products = regression.contest.removed(chosen)
        search = Search(FilteredProducts(products, coefficients), links, candidates)
        if round_ + 1 >= FEWEST_ROUNDS or not links:
            verdict = search.weigh()
            if verdict.stands:
                break
            promising = verdict.promising
            if verdict.unwanted and round_ + 1 < MOST_ROUNDS:
                search.give_up(verdict.unwanted[0])
    return Fit(
        regression, verdict, chosen, Posterior.of(products, coefficients, links) if links else None, converged
    )


def _early(survey: Survey, posterior: Posterior, bare: Products) -> np.ndarray:
    """Weights for the rows with part of their past missing, which is set to the mean.

    What that past would have contributed is extra noise, so a row counts less by the size of the
    responses beyond its reach. These errors are alike from row to row, which the factor 2 allows for.
    """
    view, target, age = survey.view, posterior.selection.products.target, survey.view.log.age
    early = np.flatnonzero((age > 0) & (age < len(posterior.shaping) - 1) & (view.errors[:, target] != 0))
    early = early[np.argsort(-age[early], kind="stable")[:MOST_EARLY_ROWS]]

    taps, sources = posterior.responses(posterior.mean), posterior.selection.sources
    gram = bare.among(sources)
    by_lags = np.einsum("ik,ikl->kl", taps, np.einsum("ikjl,jl->ikl", gram, taps))
    known = by_lags[::-1, ::-1].cumsum(axis=0).cumsum(axis=1).diagonal()[::-1] / posterior.residual
    unknown = (posterior.responses(posterior.root) ** 2).sum(axis=(0, 1))[::-1].cumsum()[::-1]
    weights = np.zeros(len(age))
    weights[early] = view.trust[early, target] / (1 + 2 * (np.abs(known) + unknown)[age[early] + 1])
    return weights
