"""Group LAR on ARX models, the baseline of Chiuso and Pillonetto (Section 7, estimator 1)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from estimators.data.noise import noise_variance
from estimators.data.problem import Problem
from estimators.data.regression import Design, Regression
from estimators.models.model import Model
from estimators.screening import Screened

from .factors import whiteners
from .grouped import Grouped, SquaredErrors, least, read_off

CRITERIA = ("validation", "cp")


@dataclass(frozen=True)
class GLAR(Screened):
    """Each source's lags are a group, orthonormalised; the estimate is the path's own, with no refit.

    The order, up to `lags`, and the number of links are chosen on the last third of the data
    ("validation") or by Yuan and Lin's C_p ("cp"). The path is then run again on all the data.
    """

    criterion: Literal["validation", "cp"] = "validation"
    """Chooses the order and the links: "validation" or "cp"."""

    default_lags = 30

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.criterion not in CRITERIA:
            raise ValueError(f"criterion must be one of {', '.join(CRITERIA)}, not {self.criterion!r}")

    def solve_as_published(self, problem: Problem, lags: int) -> Model:
        index, links = least(self._errors(problem, lags))
        width = problem.width(index + 1)
        regression = problem.compact(index + 1)
        grouped = orthonormalised(regression, problem.required)
        taps, scores, variance = read_off(regression, grouped, grouped.path(width), links)
        taps = np.pad(taps, [(0, 0), (0, problem.width(lags) - width)])
        return problem.model(taps, scores, variance, method="GLAR", details={"order": index + 1})

    def _errors(self, problem: Problem, lags: int) -> list[np.ndarray]:
        """The criterion along the path of each order. All orders use the same rows, so one regression."""
        validate = self.criterion == "validation"
        regression = problem.compact(lags, "train" if validate else "all")
        grouped = orthonormalised(regression, problem.required)
        paths = [grouped.path(problem.width(order)) for order in range(1, lags + 1)]
        if validate:
            return SquaredErrors(problem, lags, "validation").along(grouped.bases, paths)
        variance, errors = (
            noise_variance(problem, lags),
            SquaredErrors(problem, lags, "all").along(grouped.bases, paths),
        )
        return [error / variance + 2 * path.freedom for error, path in zip(errors, paths, strict=True)]


def orthonormalised(regression: Regression | Design, required: np.ndarray) -> Grouped:
    return Grouped(regression, whiteners(regression.own_products()), required)
