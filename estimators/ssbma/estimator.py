"""SSBMA: survey the log, fit each target in full, and hand back models that carry what was found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from estimators.base import Estimator, Run
from estimators.data.problem import Problem
from estimators.data.signals import Signals
from estimators.models.model import Model
from estimators.models.unmeasured import Finding, Kind
from estimators.numerics.threads import one_blas_thread
from estimators.numerics.workers import Workers

from .equation import Equation
from .fitting import fit_target
from .joint.settle import settle
from .joint.survey import Survey
from .memory import Probe
from .result.findings import findings_of
from .result.model import model_of, moved
from .result.stability import stabilising_changes
from .result.surroundings import with_surroundings
from .sources.source import UNSEEN

STRONG = 0.2
"""With a link of this strength beyond the survey's lags, the cells are judged again."""


@dataclass(frozen=True)
class SSBMA(Estimator):
    """Stable-spline Bayesian model averaging: link probabilities, dead times and bands, with no tuning.

    Each response is zero, or Gaussian with a decaying kernel that starts after a dead time. Cycles, trends,
    events and hidden drivers compete with the links, and bad cells are integrated out. `lags` fixes the
    memory; by default it starts at 40 and grows where the errors show a later effect.
    """

    fills_gaps = forks = True

    def solve(self, problem: Problem) -> Model:
        return self._solve([problem], [], Workers(1))[0]

    def solve_all(self, problems: Sequence[Problem], run: Run) -> list[Model]:
        inputs = set(range(len(problems[0].signals))) - {problem.target for problem in problems}
        return self._solve(problems, sorted(inputs), run)

    def solve_empty(self, problem: Problem) -> Model:
        return replace(super().solve_empty(problem), probabilistic=True)

    def _solve(self, problems: Sequence[Problem], inputs: list[int], run: Run) -> list[Model]:
        signals = problems[0].signals
        survey = settle(signals, problems, inputs, self.lags, run)
        fits = _fit_all(survey, problems, run)
        links = (link for fit in fits.values() for link in fit.model.links())
        if survey.may_have_misjudged() and any(
            link["dead_time"] >= survey.lags and link["strength"] > STRONG for link in links
        ):
            survey = survey.seen_through(_with_fits(survey, fits).equations)
            fits = _fit_all(survey, problems, run)
        for target, change in _stabilising(survey, {t: fit.equation for t, fit in fits.items()}).items():
            model, equation = fits[target]
            model = moved(model, change, survey.view.log.scales)
            fits[target] = _Fitted(model, replace(equation, taps=equation.taps + change))
        survey, models = _with_fits(survey, fits), [fit.model for fit in fits.values()]
        predictors = _predictors(survey, models, run)
        findings = findings_of(survey, signals, inputs)
        return [replace(model, findings=findings) for model in with_surroundings(survey, models, predictors)]


def find_unmeasured(signals: Signals) -> tuple[Finding, ...]:
    """What SSBMA's survey finds in these signals beside their links."""
    with one_blas_thread():
        return findings_of(settle(signals, [], [], None, Workers(1)), signals, [])


class _Fitted(NamedTuple):
    model: Model
    equation: Equation


def _fit_all(survey: Survey, problems: Sequence[Problem], run: Run) -> dict[int, _Fitted]:
    if not problems:
        return {}
    probe = Probe(survey.view, survey.reach)

    def solve(problem: Problem) -> _Fitted:
        fit = fit_target(survey, problem.target, max(survey.memory, survey.equations[problem.target].lags))
        while lags := probe.longer_memory(problem, equation := fit.equation()):
            fit = fit_target(survey, problem.target, lags, equation)
        return _Fitted(*model_of(problem, fit))

    return dict(zip((problem.target for problem in problems), run(solve, problems), strict=True))


def _with_fits(survey: Survey, fits: dict[int, _Fitted]) -> Survey:
    equations = [fits[t].equation if t in fits else sketched for t, sketched in enumerate(survey.equations)]
    return replace(survey, equations=equations)


def _stabilising(survey: Survey, equations: dict[int, Equation]) -> dict[int, np.ndarray]:
    rows = int(survey.view.log.age.max()) + 1
    return stabilising_changes(equations, lambda target: survey.candidates_of(target).toll, rows)


def _predictors(survey: Survey, models: list[Model], run: Run) -> dict[int, Equation]:
    """The equations to predict with, where they are more than the links.

    Hidden drivers and sensor noise cannot be foreseen; nor, beside inputs, should a doubtful trend be carried
    on. What foretells them is the links that stand in for them in a fit without them.
    """
    kinds: tuple[Kind, ...] = (*UNSEEN, "trend", "event") if survey.set_inputs else UNSEEN
    driven = [model for model in models if survey.shares_noise or survey.equations[model.target].has(*kinds)]
    plain = replace(survey.without_drivers or survey, view=survey.view, predicts=True)

    def fit(model: Model) -> Equation:
        sketched, final = plain.equations[model.target], survey.equations[model.target]
        start = replace(sketched, links=sketched.links | final.links)
        return fit_target(plain, model.target, model.lags, start).final()

    every = {model.target: survey.equations[model.target] for model in models}
    predictors = dict(zip((model.target for model in driven), run(fit, driven), strict=True))
    for target, change in _stabilising(survey, every | predictors).items() if predictors else ():
        equation = predictors.get(target, every[target])
        predictors[target] = replace(equation, taps=equation.taps + change)
    return predictors
