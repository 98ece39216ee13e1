"""Fits that overlap on the caller's own threads leave its process, and each other, alone."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

from estimators import ARX, DataWarning, Model, assess, identify_network

DATA = np.random.default_rng(0).standard_normal((200, 3))


def blas_threads():
    return {library["num_threads"] for library in ThreadpoolController().select(user_api="blas").info()}


@dataclass(frozen=True)
class Paused(ARX):
    pause: object = None

    def solve(self, problem):
        self.pause()
        return super().solve(problem)


def test_the_first_fit_to_begin_may_end_first():
    first_in, second_in, first_out = (threading.Event() for _ in range(3))
    before, during = blas_threads(), []
    if before <= {1}:
        pytest.skip("BLAS has one thread anyway")

    def second_pause():
        second_in.set()
        first_out.wait(30)
        during.append(blas_threads())

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(Paused(pause=lambda: (first_in.set(), second_in.wait(30))).fit, DATA)
        first_in.wait(30)
        second = pool.submit(Paused(pause=second_pause).fit, DATA)
        first.result()
        first_out.set()
        second.result()
        assert during == [{1}] and blas_threads() == before


def test_an_assessment_does_not_take_the_doubts_of_another_thread():
    def fit_elsewhere():
        with ThreadPoolExecutor(1) as pool:
            pool.submit(ARX().fit, np.c_[np.ones(200), DATA]).result()

    with pytest.warns(DataWarning, match="x1 is constant"):
        checked = assess(DATA, Paused(pause=fit_elsewhere), jobs=1)
    assert checked.doubts == []


def test_doubts_are_values_also_from_a_plugin_on_threads():
    class Wrapper:
        def fit(self, data, target):
            return ARX().fit(np.asarray(data), target)

    with warnings.catch_warnings():
        warnings.simplefilter("error", DataWarning)
        checked = assess(np.c_[DATA, 2 * DATA[:, 0]], Wrapper(), jobs=2)
    assert [(doubt.kind, doubt.signals) for doubt in checked.reasons].count(("copies", ("x1", "x4"))) == 1
    assert checked.doubts == [doubt.text for doubt in checked.reasons]


def test_a_network_refuses_a_plugin_that_predicts_a_signal_from_its_present():
    class Mirror:
        def fit(self, data, target):
            return Model(np.ones((3, 2)))

    with pytest.raises(ValueError, match="Mirror predicts the target from itself"):
        identify_network(DATA, Mirror())
