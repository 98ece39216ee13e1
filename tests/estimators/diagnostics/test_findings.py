"""What people are told about a spoilt log. The only link is u -> y."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from estimators import SPICE, assess
from estimators.diagnostics.findings import findings_summary
from estimators.models.unmeasured import Finding
from reports import plot
from reports.network import render_report
from reports.network.findings import BINS, draw_signals

ROWS = 900
TIME = np.arange(ROWS)
CYCLE = 3 * np.sin(2 * np.pi * (TIME[:, None] - [0, 5, 9]) / 24)


def plant():
    u, z, noise = lfilter([1], [1, -0.6], np.random.default_rng(0).standard_normal((3, ROWS)))
    signals = {"u": u, "y": lfilter([0, 0.8], [1, -0.5], u) + 0.5 * noise, "z": z}
    return pd.DataFrame(signals, pd.date_range("2024-01-01", periods=ROWS, freq="h"))


def coded(frame):
    return frame.assign(u=frame.u.mask(TIME % 200 == 60, 85.0))


SPOILT = {
    "cycle": (plant() + CYCLE, "a 24 h cycle in u, y and z"),
    "trend": (plant() + TIME[:, None] * [1, -2, 3], "a trend in u, y and z"),
    "error code": (coded(plant()), "5 readings of 85.0 in u were set aside (rows 61, 261"),
    "overload": (plant().assign(u=plant().u.mask(TIME == 700, 9.9e37)), "in u was set aside (row 701"),
    "slow column": (plant().assign(z=plant().z.mask(TIME % 10 > 0)), "810 cells of z are missing"),
    "skewed": (np.exp(plant() / 1.5), "the logarithm is modelled for u, y and z"),
    "noisy end": (plant().mul(np.where(TIME > 700, 5, 1), axis=0), "a changing noise level in u, y and z"),
}


@pytest.mark.parametrize("case", SPOILT)
def test_what_ssbma_allows_for_is_said_and_is_no_doubt(case):
    data, words = SPOILT[case]
    assessment = assess(data, jobs=1)
    assert assessment.edges()[["source", "target", "halves"]].to_numpy().tolist() == [["u", "y", "both"]]
    assert words in assessment.summary() and len(assessment.readings.findings) == 1
    assert assessment.doubts == [] and assessment.pairs.empty


def test_signals_that_share_one_row_are_not_called_copies():
    data = plant().assign(z=plant().z[:451], y=plant().y[450:])
    assert "copies" not in [doubt.kind for doubt in assess(data, jobs=1).reasons]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("rows", [[50], [50, 400], [0, 1, 2]])
def test_a_signal_with_a_few_readings_harms_nothing(rows):
    assessment = assess(plant().assign(z=plant().z.where(np.isin(TIME, rows)))[:600], jobs=1)
    assert assessment.edges()[["source", "target"]].to_numpy().tolist() == [["u", "y"]]


def test_with_another_estimator_the_findings_are_doubts():
    assessment = assess(coded(plant() + CYCLE), SPICE(), jobs=1)
    doubts = {doubt.kind: doubt for doubt in assessment.reasons}
    assert doubts["cycle"].signals == ("u", "y", "z") and "SPICE does not allow" in doubts["cycle"].text
    assert doubts["wild"].text.startswith("5 wild readings of 85.0 in u (rows 61, 261")
    page = render_report(assessment, "log")
    assert "set aside" not in assessment.summary() + page and "SPICE does not allow for them" in page


def test_findings_are_drawn_in_the_graph_and_on_the_signals():
    assessment = assess(coded(plant() + CYCLE), jobs=1)
    letters = [text.get_text() for text in plot(assessment.network).axes[0].texts]
    assert (letters.count("C"), letters.count("W")) == (3 + 1, 1 + 1)  # on the boxes, and in the key
    (axes,) = draw_signals(assessment.readings, ["u"], assessment.baselines()).axes
    readings, wild, fitted = axes.lines
    assert wild.get_xdata().tolist() == [61, 261, 461, 661, 861] and axes.get_ylim()[1] < 12
    assert len(readings.get_xdata()) == ROWS - 5 <= 2 * BINS
    assert np.abs(fitted.get_ydata() - CYCLE[:, 0])[24:].mean() < 0.4


def test_many_findings_of_one_kind_do_not_hide_the_others():
    gaps = [Finding("missing", f"gaps in s{number}", (f"s{number}",)) for number in range(100)]
    lines = findings_summary([*gaps, Finding("cycle", "a cycle", ("s0",))]).splitlines()
    assert len(lines) == 6 and "97 more" in lines[-2] and lines[-1] == "- a cycle"
