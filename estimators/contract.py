"""What the harness expects of an estimator, as checks that a plugin's author can call."""

import dataclasses
import pickle
from typing import Any, NamedTuple

import numpy as np

from .models.model import Model


class Truth(NamedTuple):
    """What an oracle's `fit_with_truth` is told."""

    support: np.ndarray | None
    """(signals,) bool: the true links into the target."""
    test: Any
    """The test record, or a list of them."""
    warmup: int = 0
    """Leading rows of each test record that are not scored."""


def is_oracle(estimator: Any) -> bool:
    return hasattr(estimator, "fit_with_truth")


def bind(model: Any, signals: int, target: int, name: str) -> Model:
    """What the estimator `name` returned, as a model of `target`; or a `ValueError` that names it."""
    if not isinstance(model, Model):
        raise ValueError(f"{name} returned {type(model).__name__}, not an estimators.Model")
    responses = model.impulse_responses
    if len(responses) != signals:
        raise ValueError(
            f"{name} returned impulse responses of shape {responses.shape}, not ({signals} signals, lags + 1)"
        )
    if not np.isfinite(responses).all():
        raise ValueError(f"{name} returned impulse responses that hold NaN or infinity")
    if responses[target, 0]:
        raise ValueError(f"{name} predicts the target from itself: column 0 of impulse_responses is lag 0")
    return model if model.target == target % signals else dataclasses.replace(model, target=target)


def check_estimator(estimator: Any, *, gaps: bool = False) -> None:
    """Raise `AssertionError`, naming the rule, unless `estimator` (an instance) keeps the contract.

    The checks use y(t) = 0.5 y(t-1) + 0.8 u(t-1) + 0.1 e(t), beside an unrelated signal z. `gaps=True` adds
    lists of records and NaN rows, which only recorded data and a user's own generators bring.
    """
    name = type(estimator).__name__

    def require(condition: Any, rule: str) -> None:
        if not condition:
            raise AssertionError(f"{name} {rule}")

    def fit(data: Any, target: int, test: np.ndarray, method: Any = estimator) -> Model:
        support = np.roll([True, False, True], target - 2)
        try:
            if is_oracle(method):
                return bind(method.fit_with_truth(data, target, Truth(support, test)), 3, target, "it")
            return bind(method.fit(data, target), 3, target, "it")
        except Exception as error:
            raise AssertionError(f"{name} failed: {error}") from error

    def predicts(model: Model, test: np.ndarray) -> bool:
        y = test[50:, model.target]
        return bool(np.mean((y - model.predict(test)[50:]) ** 2) < 0.5 * y.var())

    data, test = _record(0), _record(1)
    given = data.copy()
    model = fit(given, 2, test)
    require(np.array_equal(given, data), "changes its input")
    require(model.support[0] and predicts(model, test), "does not find a clear link, or predicts it badly")
    again = fit(given, 2, test, pickle.loads(pickle.dumps(estimator)))
    require(np.array_equal(again.impulse_responses, model.impulse_responses), "differs between two fits")
    moved_data, moved_test = np.roll([data, test], 1, axis=2)
    require(predicts(fit(moved_data, 0, moved_test), moved_test), "does not model the target it is given")
    require(predicts(fit(data + 50, 2, test + 50), test + 50), "loses offsets: give the Model its means")
    if gaps:
        given[100:110] = np.nan
        require(predicts(fit([given, _record(2)], 2, test), test), "fails on several records with gaps")


def _record(seed: int) -> np.ndarray:
    u, z, y = np.random.default_rng(seed).standard_normal((3, 300))
    y *= 0.1
    for t in range(1, len(y)):
        y[t] += 0.5 * y[t - 1] + 0.8 * u[t - 1]
    return np.column_stack([u, z, y])
