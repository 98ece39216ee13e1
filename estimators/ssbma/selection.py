"""Links and unmeasured sources take turns, each chosen beside the other."""

import numpy as np

from .equation import Equation
from .links.candidates import Candidates
from .links.cavity import Cavity
from .links.kernel import Links
from .links.posterior import FILTER
from .links.products import FilteredProducts
from .links.search import Search
from .regression import Regression
from .sources.source import Chosen, Contest

LINK_COST = 7.0
"""About what a link's odds, onset and size take from the log evidence."""


def choose_sources(
    contest: Contest, coefficients: np.ndarray, links: Links, start: Chosen, candidates: Candidates
) -> tuple[Chosen, Links]:
    """The sources beside these links; and any link that explains them away.

    A test signal's sinusoids or steps pass for unmeasured ones, beside which its link adds nothing. So the
    best absent link is also tried in their place.
    """
    if not contest.sources:
        return {}, links
    bare = FilteredProducts(contest.bare, coefficients)
    cavity = Cavity(bare, links, candidates)
    if not links and candidates.target in candidates.first_lags and cavity.log_odds(candidates.target) > 0:
        cavity = Cavity(bare, {candidates.target: cavity.scan(candidates.target).best}, candidates)
    chosen, gain = contest.choose(cavity, start)
    log_factors = contest.log_factors
    while chosen and (absent := [source for source in candidates.first_lags if source not in cavity.links]):
        source = cavity.rank(absent)[-1]
        if (odds := cavity.log_odds(source)) <= gain / 2:
            break
        larger = Cavity(bare, cavity.links | {source: cavity.scan(source).best}, candidates)
        fewer, rest = contest.choose(larger, chosen)
        if odds + rest <= gain:
            break
        cavity, chosen, gain, log_factors = larger, fewer, rest, contest.log_factors
    contest.log_factors = log_factors
    return chosen, cavity.links


def sketch(regression: Regression, candidates: Candidates, earlier: Equation, bar: float = 0.0) -> Equation:
    """A quick fit from an earlier one: one sweep, with no shared filter, tuning or averaging."""
    contest, plain = regression.contest, np.zeros(FILTER)
    links = {s: link for s, link in regression.placed(earlier.links).items() if s in candidates.first_lags}
    chosen, links = choose_sources(contest, plain, links, earlier.chosen, candidates)
    search = Search(FilteredProducts(contest.removed(chosen), plain), links, candidates)
    search.sweep([], bar, patience=1)
    cavity = search.cavity
    occam = cavity.occam + LINK_COST * len(cavity.links)
    return Equation.of(regression, cavity.links, chosen, cavity.taps, cavity.residual, occam)
