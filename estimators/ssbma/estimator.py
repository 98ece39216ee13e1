"""SSBMA: survey the log, fit each target in full, and hand back models that carry what was found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from estimators.base import Estimator, Run
from estimators.data.problem import Problem
from estimators.data.signals import Signals
from estimators.models.model import Model
from estimators.models.unmeasured import Finding
from estimators.numerics.threads import one_blas_thread

from .equation import Equation
from .fitting import fit_target
from .joint.settle import settle
from .joint.survey import Survey
from .memory import Probe
from .result.findings import findings_of
from .result.model import model_of
from .result.surroundings import with_surroundings

STRONG = 0.2
"""With a link of this strength beyond the survey's lags, the cells are judged again."""


@dataclass(frozen=True)
class SSBMA(Estimator):
    """Stable-spline Bayesian model averaging: link probabilities, dead times and bands, with no tuning.

    Each response is zero, or Gaussian with a decaying kernel that starts after a dead time. Cycles, trends,
    events and hidden drivers compete with the links, and bad cells are integrated out. `lags` fixes the
    memory; by default it starts at 40 and grows where the errors show a later effect.
    """

    fills_gaps = True

    def solve(self, problem: Problem) -> Model:
        return self._solve([problem], [], _in_turn)[0]

    def solve_all(self, problems: Sequence[Problem], run: Run) -> list[Model]:
        inputs = set(range(len(problems[0].signals))) - {problem.target for problem in problems}
        return self._solve(problems, sorted(inputs), run)

    def solve_empty(self, problem: Problem) -> Model:
        return replace(super().solve_empty(problem), probabilistic=True)

    def _solve(self, problems: Sequence[Problem], inputs: list[int], run: Run) -> list[Model]:
        signals = problems[0].signals
        survey = settle(signals, problems, inputs, self.lags)
        models, equations = _fit_all(survey, problems, run)
        late = (link for model in models for link in model.links() if link["dead_time"] >= survey.lags)
        if survey.may_have_misjudged() and any(link["strength"] > STRONG for link in late):
            survey = survey.seen_through(equations)
            models, equations = _fit_all(survey, problems, run)
        survey = replace(survey, equations=equations)
        predictors = _without_drivers(survey, models, run)
        findings = findings_of(survey, signals, inputs)
        return [replace(model, findings=findings) for model in with_surroundings(survey, models, predictors)]


def find_unmeasured(signals: Signals) -> tuple[Finding, ...]:
    """What SSBMA's survey finds in these signals beside their links."""
    with one_blas_thread():
        return findings_of(settle(signals, [], [], None), signals, [])


def _fit_all(survey: Survey, problems: Sequence[Problem], run: Run) -> tuple[list[Model], list[Equation]]:
    """The targets' models, and the equations of all signals."""
    probe, equations = Probe(survey.view, survey.reach), list(survey.equations)

    def solve(problem: Problem) -> Model:
        fit = fit_target(survey, problem.target, max(survey.memory, equations[problem.target].lags))
        while lags := probe.longer_memory(problem, fit.equation()):
            fit = fit_target(survey, problem.target, lags)
        model, equations[problem.target] = model_of(problem, fit)
        return model

    return run(solve, problems), equations


def _without_drivers(survey: Survey, models: list[Model], run: Run) -> dict[int, Equation]:
    driven = [model for model in models if survey.equations[model.target].has("hidden driver")]
    if not (driven and survey.without_drivers):
        return {}
    plain = replace(survey.without_drivers, view=survey.view)
    fits = run(lambda model: fit_target(plain, model.target, model.lags).equation(), driven)
    return {model.target: fit for model, fit in zip(driven, fits, strict=True)}


def _in_turn(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return list(map(function, items))
