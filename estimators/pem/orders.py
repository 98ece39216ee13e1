"""ARMAX fits of one target at several orders, and the criteria that choose among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from estimators.arx import live_taps, order_criteria
from estimators.data.checks import check_memory
from estimators.data.problem import Problem
from estimators.data.signals import Part
from estimators.models.model import Model
from estimators.numerics.least_squares import EXACT, group_f, ridge_cholesky

from .gauss_newton import OrderFit, minimise
from .predictor import Predictor, impulse_responses


@dataclass(frozen=True)
class Orders:
    """The ARMAX models of one problem. Each is fitted once, whichever estimators and criteria ask for it."""

    problem: Problem
    steps: int
    tolerance: float

    def size(self, order: int) -> int:
        return order * (len(self.problem.sources) + 1) + int(self.problem.direct.sum())

    def possible(self, orders: Sequence[int], part: Part) -> list[int]:
        """Those of the rising `orders` that have fewer parameters than `part` has rows."""
        rows = self.problem.signals.rows
        if self.size(orders[0]) >= len(rows(orders[0], part)):
            order, size = orders[0], self.size(orders[0])
            needed = int((size + order + 2) * (1.5 if part == "train" else 1))
            raise ValueError(
                f"too few rows: an ARMAX model of order {order} has {size} parameters here, "
                f"so {needed} rows without gaps are needed"
            )
        possible = list(takewhile(lambda order: self.size(order) < len(rows(order, part)), orders))
        check_memory(len(self.problem.sources), possible[-1])
        return possible

    def shortened_search(self, criterion: Callable[[int], float], orders: list[int], patience: int) -> int:
        """Go up the orders, and give up `patience` orders after the best so far.

        The search goes at least to the order that AIC gives to plain ARX, which sees a long dead time. It
        never goes past half as many parameters as rows, where AIC and BIC begin to reward interpolation.
        """
        reach = int(order_criteria(self.problem, orders[-1]).argmin())
        best, least = orders[0], criterion(orders[0])
        for order in orders[1:]:
            if order > max(reach, best + patience) or 2 * self.size(order) > len(
                self.problem.signals.rows(order)
            ):
                break
            if (value := criterion(order)) < least:
                best, least = order, value
        return best

    def fit(self, order: int, part: Part = "all") -> OrderFit:
        problem = self.problem
        structure = (problem.target, problem.sources.tobytes(), problem.direct.tobytes(), order)
        return problem.signals.shared(
            ("armax", structure, part, self.steps, self.tolerance),
            lambda: minimise(self._predictor(order, part), self.steps, self.tolerance),
        )

    def aic(self, order: int) -> float:
        fit = self.fit(order)
        return np.log(fit.loss) + 2 * self.size(order) / fit.rows

    def bic(self, order: int) -> float:
        fit = self.fit(order)
        return np.log(fit.loss) + np.log(fit.rows) * self.size(order) / fit.rows

    def validation(self, order: int) -> float:
        """The error on the last third of the data, of the fit to the rest."""
        signals = self.problem.signals
        return self.error(
            self.fit(order, "train"), signals.values, signals.age, signals.rows(order, "validation")
        )

    def error(self, fit: OrderFit, values: np.ndarray, age: np.ndarray, scored: np.ndarray) -> float:
        """The one-step mean squared error on those `scored` rows of scaled `values` that have whole lags."""
        problem, scored = self.problem, scored[age[scored] >= fit.order]
        if not len(scored):
            return np.inf
        rows = np.flatnonzero(age >= fit.order)
        predictor = Predictor(values, rows, problem.sources, problem.target, problem.direct, fit.order)
        predictor.run(fit.parameters)
        return max(float(np.mean(predictor.errors(scored) ** 2)), EXACT)

    def model(self, order: int, method: str) -> Model:
        """The fit to all the data, scored by the Wald F statistic of each source's taps."""
        fit, predictor = self.fit(order), self._predictor(order, "all")
        predictor.run(fit.parameters)
        variance = fit.loss * fit.rows / (fit.rows - self.size(order))
        factor = ridge_cholesky(predictor.normal_equations()[0])
        scores = group_f(factor, fit.parameters, predictor.sizes[:-1], variance)
        live, noise = live_taps(self.problem, order), fit.parameters[-order:]
        numerators = np.zeros(live.shape)
        numerators[live] = fit.parameters[:-order]
        details = {"order": order, "steps": fit.steps, "noise_polynomial": [1.0, *noise.tolist()]}
        details["converged"] = fit.converged
        responses = impulse_responses(numerators, noise)
        return self.problem.model(responses, scores, variance, method=method, details=details)

    def _predictor(self, order: int, part: Part) -> Predictor:
        problem, signals = self.problem, self.problem.signals
        rows = signals.rows(order, part)
        return Predictor(signals.values, rows, problem.sources, problem.target, problem.direct, order)
