"""The prediction-error method on ARMAX models with equal orders, and its variants with an oracle."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from estimators.data.problem import Problem
from estimators.data.records import Data, Signal, read_records
from estimators.data.signals import Part, Signals
from estimators.models.model import Model
from estimators.numerics.threads import one_blas_thread
from estimators.screening import ScreenedDense

from .orders import Orders


@dataclass(frozen=True, kw_only=True)
class _Search:
    lags: int | None = None
    """The highest order. The impulse responses B_j / C are as long as they need to be."""
    orders: Sequence[int] | None = None
    """The orders to compare, all of which are fitted. By default 1 to 30, as far as the data allow."""
    patience: int | None = 6
    """The default search ends this many orders after its best: see `Orders.shortened_search`. `None` fits
    every order that has fewer parameters than rows."""
    steps: int = 20
    """The most Gauss-Newton steps in one fit."""
    tolerance: float = 1e-4
    """A fit ends at the first step that lowers the loss by less than this share."""

    def _check(self, criterion: str, choices: tuple[str, ...]) -> None:
        if criterion not in choices:
            raise ValueError(f"criterion must be one of {', '.join(choices)}, not {criterion!r}")
        if self.orders is not None:
            if not np.iterable(self.orders) or not (orders := list(self.orders)):
                raise ValueError(f"orders must be a list of whole numbers, such as [5], not {self.orders!r}")
            object.__setattr__(self, "orders", tuple(sorted({_whole("each order", n, 1) for n in orders})))
        for name in ("lags", "patience"):
            if getattr(self, name) is not None:
                _whole(name, getattr(self, name), 1)
        if self.orders and self.lags and self.orders[-1] > self.lags:
            raise ValueError(f"order {self.orders[-1]} needs more than lags={self.lags}")
        _whole("steps", self.steps, 0)
        if not isinstance(self.tolerance, float | int) or not 0 <= self.tolerance < 1:
            raise ValueError(f"tolerance must be at least 0 and under 1, not {self.tolerance!r}")

    def _search(self, fits: Orders, criterion: Callable[[int], float]) -> Model:
        problem = fits.problem
        highest = problem.signals.choose_lags(
            self.orders[-1] if self.orders else self.lags, ScreenedDense.default_lags
        )
        orders = self.orders or range(1, highest + 1)
        part: Part = "train" if len(orders) > 1 and criterion == fits.validation else "all"
        orders = fits.possible(orders, part)
        if len(orders) == 1:
            order = orders[0]
        elif self.orders or self.patience is None:
            order = min(orders, key=criterion)
        else:
            order = fits.shortened_search(criterion, orders, self.patience)
        return fits.model(order, type(self).__name__)


@dataclass(frozen=True)
class PEM(_Search, ScreenedDense):
    """Minimise the sum of e(t)^2 in A y = B_1 u_1 + ... + B_m u_m + C e, all polynomials of one order.

    No link is selected: the model uses every source, and `scores` are Wald F statistics.
    """

    screen: bool = field(default=True, kw_only=True)
    criterion: str = "bic"
    """Chooses the order: "bic", "aic", or "validation" on the last third, followed by a fit to all."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(self.criterion, ("bic", "aic", "validation"))

    def solve_as_published(self, problem: Problem, lags: int) -> Model:
        fits = Orders(problem, self.steps, self.tolerance)
        return self._search(fits, getattr(fits, self.criterion))


@dataclass(frozen=True)
class OraclePEM(_Search):
    """PEM on the true sources alone: a yardstick for studies, where the truth is known."""

    criterion: str = "test"
    """As for `PEM`, or "test": the order that predicts the test record best."""

    def __post_init__(self) -> None:
        self._check(self.criterion, ("test", "bic", "aic", "validation"))

    def fit_with_truth(self, data: Data, target: Signal, truth: Any) -> Model:
        """Model `target` from `data`, as `fit` would, knowing the `truth`.

        `truth.support` marks the true sources; `truth.test` is scored after `truth.warmup` rows.
        """
        if truth.support is None or (self.criterion == "test" and truth.test is None):
            raise ValueError(
                "this oracle needs the true links, and to choose by the test error, a test record"
            )
        with one_blas_thread():
            absent = np.flatnonzero(np.logical_not(truth.support))
            problem = Problem.build(Signals.of(data), target, forbidden=absent)
            if not len(problem.sources):
                return problem.empty_model(method=type(self).__name__)
            fits = Orders(problem, self.steps, self.tolerance)
            if self.criterion != "test":
                return self._search(fits, getattr(fits, self.criterion))
            test = _scaled_test(problem.signals, truth.test, truth.warmup)
            return self._search(fits, lambda order: fits.error(fits.fit(order), *test))


def _scaled_test(signals: Signals, test: Data, warmup: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The complete rows of the test records on the scale of `signals`, their ages, and which are scored."""
    values, ages, scored = [], [], []
    for record in read_records(test):
        complete = ~np.isnan(record.values).any(axis=1)
        values.append((record.values[complete] - signals.means) / signals.scales)
        ages.append(record.ages(complete))
        scored.append(np.flatnonzero(complete) >= warmup)
    return np.concatenate(values), np.concatenate(ages), np.flatnonzero(np.concatenate(scored))


def _whole(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)
