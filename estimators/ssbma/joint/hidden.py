"""Whether there are hidden drivers, and the links beside them.

False links and a signal's own past can stand in for a driver, and then hold each other in place. So the
search starts from few links, and lowers the odds that a link must have step by step.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve
from scipy.special import chdtrc

from estimators.numerics.least_squares import ridge_cholesky
from estimators.ssbma.equation import Equation
from estimators.ssbma.sources.drivers import TAPS, Drivers
from estimators.ssbma.sources.readings import Sensors
from estimators.ssbma.sources.source import dense
from estimators.ssbma.sources.spectra import Spectra, without_common_parts

from .survey import Survey

FIRST_BAR = 25.0
BARS = (40, 100, 40, 15, 15, 5, 0)
GATE = True
V0, W0 = 0.6, 1e-4
RESIZE, GIVE_UP, STARTS, FIRST = (3, 5), 3, 'few_2,slow_1', dict(few=2, slow=1, riv=2, again=2)
SLOWEST, SLOW_SWEEPS, SLOW_BAR, MOST_DRIVERS = 0.06, 2, 60, 4
"""Log odds."""
NEARLY = 30.0
"""In log evidence."""
REDUNDANT = 1e-3
"""A signal is a sum of others if they leave less than this share of its changes."""
COMMON_PARTS = 3


def with_drivers(survey: Survey, targets: list[int]) -> Survey | None:
    """The survey with hidden drivers, if the evidence of the whole network is higher with them.

    Inputs that are set from outside often move together, which is no sign of anything hidden. Records
    that are hardly longer than a driver's taps cannot tell it from links.
    """
    undriven = {*survey.set_inputs, *_redundant(survey.view.log.values)}
    survey = replace(survey, undriven=tuple(sorted(undriven)))
    if len(survey.equations) - len(undriven) < 3 or np.median(survey.view.log.age) < 16:
        return None
    # One draw of the unknown cells serves all rivals, so that they explain the same numbers.
    frozen = replace(survey, view=survey.view.completed())
    errors = frozen.errors()
    related = _are_related(errors, targets)
    if GATE and not (related or any(survey.equations[t].chosen or survey.view.changing[t] for t in targets)):
        return None
    if len(targets) < len(survey.equations) and survey.is_plain:
        frozen = frozen.sketched()
        errors = frozen.errors()
    rival = _Trial(frozen, _cost(frozen, Drivers.none(Spectra(errors))))
    best = _Trial(frozen, np.inf)
    for name in STARTS.split(","):
        start = dict(few=_with_few_links, slow=_without_slow_parts, riv=lambda s: s, again=lambda s: best.survey)[name.split('_')[0]]
        best = min(best, _annealed(start(frozen), rival, float(name.split('_')[1])), key=_with_tolls)
        if GATE and not (related or _spares_many(best, rival)):
            return None
    return (
        replace(best.survey, view=survey.view, without_drivers=replace(frozen, view=survey.view))
        if best.cost < rival.cost
        else None
    )


class _Trial(NamedTuple):
    survey: Survey
    cost: float


def _annealed(survey: Survey, rival: _Trial, first: int) -> _Trial:
    survey = replace(survey, equations=[equation.without("drift") for equation in survey.equations])
    most = min(MOST_DRIVERS, (len(survey.equations) - len(survey.undriven) - 1) // 2)
    spectra, trials, sensors = Spectra(survey.errors(with_drivers=True)), [], None
    if first % 1:
        free = np.setdiff1d(np.arange(len(survey.equations)), survey.undriven)
        sensors = Sensors(free, np.outer([V0, W0], (spectra.news * spectra.scales**2)[free]), np.zeros(0))
    drivers = survey.refitted(Drivers.none(spectra, sensors), 0).resized(min(int(first), most))
    for round_, bar in enumerate(BARS):
        if not drivers:
            break
        survey = replace(survey, drivers=drivers).sketched(bar * drivers.spectra.rows / 1500)
        drivers = survey.refitted(drivers)
        if round_ in RESIZE:
            drivers = drivers.resized(min(len(drivers) + 1, most))
        trials.append(_Trial(replace(survey, drivers=drivers), _cost(survey, drivers)))
        if round_ >= GIVE_UP and not _is_promising(trials[-1], rival):
            break
    return min(trials, key=_with_tolls) if drivers else _Trial(survey, np.inf)


def _without_slow_parts(survey: Survey) -> Survey:
    """Fitted afresh to all but the lowest frequencies, where a slow driver is strongest."""
    survey = replace(survey, equations=_unlinked(survey), slowest=SLOWEST)
    for _ in range(SLOW_SWEEPS):
        drivers = Drivers.none(Spectra(survey.errors(with_drivers=True)))
        survey = replace(survey, drivers=drivers).sketched(SLOW_BAR * drivers.spectra.rows / 1500)
    return replace(survey, drivers=None, slowest=0.0)


def _unlinked(survey: Survey) -> list[Equation]:
    return [replace(e, links={s: e.links[s] for s in {i} & e.links.keys()}) for i, e in enumerate(survey.equations)]


def _is_promising(trial: _Trial, rival: _Trial) -> bool:
    """Whether it is near the rival's cost, or explains many of its links away."""
    return trial.cost < rival.cost + NEARLY or _links_spared(trial, rival) > len(rival.survey.equations)


def _spares_many(trial: _Trial, rival: _Trial) -> bool:
    return bool(trial.survey.drivers) and _links_spared(trial, rival) > len(rival.survey.equations) / 2


def _links_spared(trial: _Trial, rival: _Trial) -> int:
    pairs = zip(trial.survey.equations, rival.survey.equations, strict=True)
    return sum(len(theirs.links) - len(ours.links) for ours, theirs in pairs)


def _with_tolls(trial: _Trial) -> float:
    survey = trial.survey
    return trial.cost + sum(
        survey.candidates_of(t).toll * len(e.links) for t, e in enumerate(survey.equations)
    )


def _with_few_links(survey: Survey) -> Survey:
    """Fitted afresh to the signals without what they have most in common, at each frequency."""
    view, sources = survey.view, [source for source in survey.used_sources if source.name != "drift"]
    columns = np.column_stack([np.ones(len(view.filled)), *(dense(source.columns) for source in sources)])
    root = ridge_cholesky(columns.T @ columns)
    known = columns @ cho_solve((root, True), columns.T @ view.filled)
    free = np.setdiff1d(np.arange(len(survey.equations)), survey.undriven)
    sizes, filled = view.row_sizes[:, None], view.filled.copy()
    rest = without_common_parts((filled - known)[:, free] / sizes, min(COMMON_PARTS, (len(free) - 1) // 2))
    filled[:, free] = known[:, free] + sizes * rest
    apart = replace(view, filled=filled)
    return replace(replace(survey, view=apart, equations=_unlinked(survey)).sketched(FIRST_BAR), view=view)


def _redundant(values: np.ndarray) -> list[int]:
    """Signals that are sums of earlier ones, such as copies and totals."""
    changes = np.nan_to_num(np.diff(values, axis=0))
    changes = (changes - changes.mean(axis=0)) / (changes.std(axis=0) + 1e-150)
    return np.flatnonzero(
        ridge_cholesky(changes.T @ changes / len(changes), 1e-9).diagonal() ** 2 < REDUNDANT
    ).tolist()


def _are_related(errors: np.ndarray, targets: list[int]) -> bool:
    """Whether the targets' errors correlate with any others within a sample, as under a hidden driver."""
    errors = errors[~np.isnan(errors[:, 0])]
    scaled = (errors - errors.mean(axis=0)) / (errors.std(axis=0) + 1e-150)
    modelled = np.isin(np.arange(errors.shape[1]), targets)
    correlations = scaled.T @ scaled / len(scaled)
    tested, others = (
        correlations[np.triu(modelled | modelled[:, None], 1)],
        correlations[~modelled][:, ~modelled],
    )
    # Other signals that move together are fewer tests than they seem (Satterthwaite).
    alike = max((others**2).sum() / max(len(others), 1), 1.0)
    return bool(chdtrc(len(tested) / alike, len(scaled) * tested @ tested / alike) < 1e-4)


def _cost(survey: Survey, drivers: Drivers) -> float:
    """The negative log evidence of the network."""
    white = drivers.spectra.rows * float(np.log(drivers.spectra.scales).sum())
    return white + drivers.cost + sum(equation.complexity for equation in survey.equations)
