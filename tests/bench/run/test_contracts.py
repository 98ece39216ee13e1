import numpy as np
import pytest

from docs.examples.plugin.mixer import Mixer
from docs.examples.plugin.ridge import Ridge
from estimators import Model, check_estimator
from generators import Draw, RandomARMAX, RandomNetwork, check_generator


def estimator(fit):
    return type("Mine", (), {"fit": staticmethod(fit), "__reduce__": lambda self: (Ridge, ())})()


def centring_in_place(data, target):
    data -= data.mean(axis=0)
    return Ridge().fit(data, target)


def test_the_example_and_our_generators_keep_the_contract():
    check_estimator(Ridge())
    for generator in (Mixer(), RandomARMAX(max_order=3), RandomNetwork()):
        check_generator(generator)


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda data, target: np.zeros((3, 2)), "not an estimators.Model"),
        (lambda data, target: Model(np.zeros((2, 3))), r"shape \(2, 3\)"),
        (lambda data, target: Model(np.full((3, 2), np.nan)), "NaN"),
        (lambda data, target: Model(np.ones((3, 2))), "column 0 of impulse_responses is lag 0"),
        (lambda data, target: Model(np.zeros((3, 2))), "does not find a clear link"),
        (centring_in_place, "changes its input"),
        (lambda data, target: Ridge(penalty=2).fit(data, target), "differs between two fits"),
        (lambda data, target: Ridge().fit(data, -1), "does not model the target"),
        (lambda data, target: Model(Ridge().fit(data, target).impulse_responses), "loses offsets"),
    ],
)
def test_a_broken_estimator_is_named(fit, message):
    with pytest.raises(AssertionError, match=f"^Mine .*{message}"):
        check_estimator(estimator(fit))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda rng: np.ones((9, 2)), "not a generators.Draw"),
        (lambda rng: Draw(np.ones((9, 2)), np.ones((9, 3))), "shapes"),
        (lambda rng: Draw(np.ones((9, 2)), target=2), "target 2"),
        (lambda rng: Draw(np.ones((9, 2)), target=None, support=[True, False]), r"support .* not \(2, 2\)"),
        (lambda rng: Draw(np.ones((9, 2)), impulse_responses=np.ones(2)), "impulse_responses"),
        (lambda rng: Draw(np.ones((9, 2)), np.ones((5, 2)), innovations=np.ones(9)), "innovations"),
        (lambda rng: Draw(np.random.default_rng().random((9, 2))), "different data from the same seed"),
    ],
)
def test_a_broken_generator_is_named(draw, message):
    with pytest.raises(AssertionError, match=f"^Mine .*{message}"):
        check_generator(type("Mine", (), {"draw": staticmethod(draw)})())
