"""Fits to start from, where false links would otherwise hold each other in place."""

from dataclasses import replace

import numpy as np
from scipy.linalg import cho_solve

from estimators.numerics.least_squares import ridge_cholesky
from estimators.ssbma.equation import Equation
from estimators.ssbma.latent.drivers import Drivers
from estimators.ssbma.latent.spectra import Spectra, common_parts_cut
from estimators.ssbma.sources.source import dense

from .own_pasts import own_pasts
from .survey import FIRST_ORDER, Survey

COMMON_PARTS, SLOWEST = 3, 0.06
"""The principal components, or the share of the frequencies, that a start leaves out."""
BAR, SLOW_BAR = 0.033, 0.08
"""The share of its target's error that a link must then explain."""
BYPASS_BARS = 0.0, 0.1, 0.2, 0.1, 0.05
"""The same beside slow sensors, in each sweep."""


def beside_slow_sensors(survey: Survey, inputs: list[int]) -> Survey:
    """With only the strong links, if a signal is seldom read.

    Until it is filled well, its children are linked straight to its sources, and then say no more about it.
    """
    if (fresh := survey.without_stale(inputs)) is not survey:  # the links so far followed the held steps
        survey = replace(fresh, equations=own_pasts(fresh.view.log, min(FIRST_ORDER, survey.memory)))
    for bar in BYPASS_BARS if np.delete(survey.view.log.is_sparse, inputs).any() else ():
        survey = survey.seen_through(survey.equations).sketched(bar).without_stale(inputs)
    return survey


def without_common_parts(survey: Survey) -> Survey:
    """Fitted afresh to the signals without what they have most in common, at each frequency."""
    view, sources = survey.view, [source for source in survey.used_sources if source.name != "drift"]
    columns = np.column_stack([np.ones(len(view.filled)), *(dense(source.columns) for source in sources)])
    root = ridge_cholesky(columns.T @ columns)
    known = columns @ cho_solve((root, True), columns.T @ view.filled)
    free, sizes, filled = survey.driven, view.row_sizes[:, None], view.filled.copy()
    rest = common_parts_cut((filled - known)[:, free] / sizes, min(COMMON_PARTS, (len(free) - 1) // 2))
    filled[:, free] = known[:, free] + sizes * rest
    apart = replace(survey, view=replace(view, filled=filled), equations=_unlinked(survey))
    return replace(apart.sketched(BAR), view=view)


def without_slow_parts(survey: Survey) -> Survey:
    """Fitted afresh to all but the lowest frequencies, where a slow driver is strongest."""
    survey = replace(survey, equations=_unlinked(survey), slowest=SLOWEST)
    for _ in range(2):
        survey = replace(survey, drivers=Drivers.none(Spectra(survey.errors(with_drivers=True)))).sketched(
            SLOW_BAR
        )
    return replace(survey, drivers=None, slowest=0.0)


def _unlinked(survey: Survey) -> list[Equation]:
    return [
        replace(e, links={s: e.links[s] for s in {i} & e.links.keys()})
        for i, e in enumerate(survey.equations)
    ]
