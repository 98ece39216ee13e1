"""Among many signals the estimators keep their memory, or refuse; and A serves as well as A'A."""

import tracemalloc

import numpy as np
import pytest

from estimators import ARX, GLAR, SPICE, SSEH, SSGLAR, SuboptimalSSEH
from estimators.data.problem import Problem
from estimators.data.regression import Design
from estimators.data.signals import Signals
from estimators.diagnostics.strength import with_strengths
from estimators.sseh.wide import likelihood_of

pytestmark = pytest.mark.filterwarnings("ignore::estimators.DataWarning")


def record(rows, signals, lag, noise=0.3, gain=1.0):
    """The last signal follows the first."""
    data = np.random.default_rng(0).standard_normal((rows, signals))
    data[:, -1] *= noise
    data[lag:, -1] += gain * data[:-lag, 0]
    return data


@pytest.mark.parametrize(("estimator", "lag"), [(SSEH(), 1), (GLAR(), 12)], ids=["sseh", "glar"])
def test_a_thousand_signals_keep_their_lags_in_little_space(estimator, lag):
    """SSEH's kernel decays from the first lag, which is no prior for a dead time of 12."""
    tracemalloc.start()
    try:
        model, peak = estimator.fit(record(240, 1000, lag)), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert model.lags == estimator.default_lags
    assert np.abs(model.impulse_responses).argmax() == lag
    assert peak < 400e6  # the Gram matrix would take 7 GB or more


def test_the_default_memory_does_not_depend_on_the_number_of_signals():
    assert Signals(record(240, 1000, lag=1)).choose_lags(None, 40) == 40


def test_spice_keeps_its_memory_where_the_rows_allow_it():
    model = SPICE().fit(record(6000, 100, lag=12))
    assert (model.lags, np.abs(model.impulse_responses).argmax()) == (20, 12)


@pytest.mark.parametrize(
    ("estimator", "rows"), [(SSEH(), 400), (SSGLAR(), 400), (GLAR(), 400), (SSEH(), 4000), (ARX(), 4000)]
)
def test_what_does_not_fit_in_memory_is_refused_and_not_cut(estimator, rows, monkeypatch):
    monkeypatch.setattr("estimators.data.memory.free_memory", lambda: 5 * 10**7)
    with pytest.raises(ValueError, match=r"too large: 250 signals with \d+ lags.*would fit, or \d+ lags"):
        estimator.fit(record(rows, 250, lag=12))


def test_the_design_has_the_products_of_the_regression():
    data = record(60, 5, lag=2)
    data[30] = np.nan
    problem = Problem.build(Signals(data), -1, forbidden=[1], direct=[2])
    design, regression = problem.design(4, "train"), problem.regression(4, "train")
    assert design.flat @ design.flat.T == pytest.approx(regression.gram)
    assert design.own_products() == pytest.approx(regression.own_products())
    assert design.cross == pytest.approx(regression.cross)
    assert design.squared_error(taps := np.arange(20.0)) == pytest.approx(regression.squared_error(taps))


def test_strengths_are_the_same_in_both_forms(monkeypatch):
    signals = Signals(record(90, 22, lag=1))
    model = GLAR(12).fit(signals)
    wide = with_strengths(model, signals).strengths
    monkeypatch.setattr("estimators.data.problem.WIDE", np.inf)
    assert wide.argmax() == 0
    assert wide == pytest.approx(with_strengths(model, signals).strengths)


def test_the_evidence_is_the_same_in_both_forms():
    problem = Problem.build(Signals(record(40, 12, lag=2)), -1)
    wide, narrow = (
        likelihood_of(form, 0.1).evidence(np.linspace(0.1, 2, 12), np.array([-1.0, 0.3, 0.2]), 1e-3)
        for form in (problem.design(10), problem.regression(10))
    )
    for name in ("value", "taps", "freedom", "covariance"):
        assert getattr(wide, name) == pytest.approx(getattr(narrow, name), abs=1e-8)
    for name in ("gradient", "curvature", "own_blocks"):
        assert getattr(wide, name)() == pytest.approx(getattr(narrow, name)(), abs=1e-8)


@pytest.mark.parametrize(("noise", "gain"), [(0.3, 1), (1, 0), (0, 1)], ids=["link", "noise", "exact"])
@pytest.mark.parametrize(
    "estimator",
    [SSEH(12), SuboptimalSSEH(12, start="backward"), SSGLAR(12), GLAR(12), GLAR(12, criterion="cp")],
    ids=["sseh", "backward", "ssglar", "glar", "cp"],
)
def test_a_fit_is_the_same_in_both_forms(estimator, noise, gain, monkeypatch):
    data, rules = record(90, 22, 1, noise, gain), {"required": [3], "direct": [5], "forbidden": [7]}
    assert isinstance(Problem.build(Signals(data), -1, **rules).compact(12), Design)
    wide = estimator.fit(data, **rules)
    monkeypatch.setattr("estimators.data.problem.WIDE", np.inf)
    narrow = estimator.fit(data, **rules)
    assert list(wide.support) == list(narrow.support)
    assert wide.impulse_responses == pytest.approx(narrow.impulse_responses, abs=1e-6)
    if noise:
        assert wide.scores == pytest.approx(narrow.scores, abs=1e-5)
