"""One target in full: choose links and sources, and tune their kernel, until the choice stands."""

from dataclasses import dataclass, field, replace

import numpy as np

from .equation import Equation
from .joint.offers import beside_inputs
from .joint.survey import Survey
from .links.candidates import Candidates
from .links.cavity import Cavity
from .links.posterior import FILTER, Posterior
from .links.prior import beyond, first_link
from .links.products import FilteredProducts
from .links.search import Search, Verdict
from .links.tuning import tune
from .regression import Regression
from .selection import choose_sources
from .shortlist import needs_shortlist, screen, shortlist
from .sources.source import Chosen

FEWEST_ROUNDS, MOST_ROUNDS = 2, 7
FIRST_STEPS, STEPS = 5, 15
MOST_SHORTLISTS, NEARLY_IN = 4, -1.0
"""A new shortlist is drawn up while a signal outside it has higher log odds than these."""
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
    screened: dict[int, float] = field(default_factory=dict)
    """The log odds, by the screen alone, of the sources that were not on the shortlist."""

    def equation(self, taps: np.ndarray | None = None) -> Equation:
        """With these taps, or those at the mode."""
        cavity = self.verdict.cavity
        taps = cavity.taps if taps is None else taps
        return Equation.of(self.regression, self.verdict.links, self.chosen, taps, cavity.residual, 0.0)

    def final(self, taps: np.ndarray | None = None) -> Equation:
        """The same, with its leeway."""
        if (posterior := self.posterior) is None:
            return self.equation(taps)
        moves = posterior.responses(posterior.root).swapaxes(0, 1) * posterior.noise_variance**0.5
        sources = self.regression.signals[posterior.selection.sources].tolist()
        return replace(self.equation(taps), leeway=dict(zip(sources, moves, strict=True)))


def fit_target(survey: Survey, target: int, lags: int, start: Equation | None = None) -> Fit:
    """From the survey's equation, unless there is a better `start`."""
    view, candidates, start = survey.view, survey.candidates_of(target), start or survey.equations[target]
    others = (signal for signal in range(len(survey.equations)) if signal not in (target, *survey.set_inputs))
    linked = [bool(survey.equations[signal].links.keys() - {signal}) for signal in others]
    candidates = replace(candidates, first_link=first_link(linked))
    for _ in range(MOST_SHORTLISTS):
        fit = _fit(survey, candidates, lags, shortlist(view, candidates, start, lags), start)
        if not needs_shortlist(view, lags):
            break
        start = fit.equation()
        fit = replace(fit, screened=_screened(fit, candidates, start))
        if max(fit.screened.values(), default=-np.inf) < NEARLY_IN:
            break
    return fit


def _screened(fit: Fit, candidates: Candidates, equation: Equation) -> dict[int, float]:
    """The screen is set level with the fit on the absent links that both have weighed."""
    regression, verdict = fit.regression, fit.verdict
    factors = screen(regression.view, candidates, equation, regression.lags)
    free = np.isin(np.arange(len(factors)), list(candidates.toll_free))
    odds = np.where(free, factors, beyond(factors, candidates.toll)) + candidates.log_odds(equation.links)
    absent = [place for place in verdict.log_odds if place not in verdict.links]
    gaps = [verdict.log_odds[place] - odds[regression.signals[place]] for place in absent]
    odds = (odds + min(np.median(gaps or [0.0]), 0.0)).tolist()
    return {source: odds[source] for source in candidates.first_lags if source not in regression.places}


def _fit(survey: Survey, candidates: Candidates, lags: int, signals: np.ndarray, start: Equation) -> Fit:
    target = candidates.target
    sources = [] if survey.is_plain else survey.sources(target)
    if survey.set_inputs:
        waived = {} if survey.predicts else survey.equations[target].chosen
        sources = [source if source.key in waived else beside_inputs(source) for source in sources]
    regression = Regression(survey.view, target, lags, signals, sources)
    candidates = candidates.among(regression.places)
    coefficients, links, chosen = np.zeros(FILTER), regression.placed(start.links), start.chosen
    chosen, links = choose_sources(regression.contest, coefficients, links, chosen, candidates)
    products = regression.contest.removed(chosen)
    search = Search(FilteredProducts(products, coefficients), links, candidates)
    promising: list[int] = []
    for round_ in range(MOST_ROUNDS):
        search.sweep(promising)
        coefficients, links, converged = np.zeros(FILTER), {}, True
        if search.links:
            untuned = Posterior.of(products, search.data.coefficients, search.links)
            posterior, converged = tune(untuned, STEPS if round_ else FIRST_STEPS)
            coefficients, links = posterior.coefficients, posterior.links
            if round_ < min(FEWEST_ROUNDS, int(np.mean(survey.view.log.age < lags) / EARLY_SHARE)):
                early = _early(regression, posterior)
                regression = Regression(survey.view, target, lags, signals, sources, early)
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
    if any(source.pervasive for source in sources):
        bare = FilteredProducts(regression.contest.bare, coefficients)
        chosen = regression.contest.relaxed(Cavity(bare, links, candidates), chosen)
    return Fit(
        regression, verdict, chosen, Posterior.of(products, coefficients, links) if links else None, converged
    )


def _early(regression: Regression, posterior: Posterior) -> np.ndarray:
    """Weights for the rows with part of their past missing, which is set to the mean.

    What that past would have contributed is extra noise, so a row counts less by the size of the
    responses beyond its reach. These errors are alike from row to row, which the factor 2 allows for.
    """
    view, target, age = regression.view, regression.target, regression.view.log.age
    early = np.flatnonzero((age > 0) & (age < len(posterior.shaping) - 1) & (view.errors[:, target] != 0))
    early = early[np.argsort(-age[early], kind="stable")[:MOST_EARLY_ROWS]]

    taps, sources = posterior.responses(posterior.mean), posterior.selection.sources
    gram = regression.contest.bare.among(sources)
    by_lags = np.einsum("ik,ikl->kl", taps, np.einsum("ikjl,jl->ikl", gram, taps))
    known = by_lags[::-1, ::-1].cumsum(axis=0).cumsum(axis=1).diagonal()[::-1] / posterior.residual
    unknown = (posterior.responses(posterior.root) ** 2).sum(axis=(0, 1))[::-1].cumsum()[::-1]
    weights = np.zeros(len(age))
    weights[early] = view.trust[early, target] / (1 + 2 * (np.abs(known) + unknown)[age[early] + 1])
    return weights
