"""A right model must pass whatever is wrong with the log, and a wrong one must still fail."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import kstest

from estimators import Model
from estimators.data.records import Record
from estimators.diagnostics.readings import Readings
from estimators.diagnostics.residuals import examine_residuals
from estimators.dynamics.noise import FittedRows, measure_noise
from estimators.models.unmeasured import Finding, Surroundings

ROWS, NAMES = 1000, ("u", "z", "y")
TIME = np.arange(ROWS)


def log(seed=0, size=1.0, load=0.0):
    """y(t) = 0.5 y(t - 1) + 0.8 u(t - 1) + load(t) + e(t)."""
    u, z, e = size * np.random.default_rng(seed).standard_normal((3, ROWS))
    return np.column_stack([u, z, lfilter([1], [1, -0.5], 0.8 * np.r_[0, u[:-1]] + load + 0.5 * e)])


def examined(values, own=0.5, findings=(), **extras):
    models = [
        Model(np.zeros((3, 2)), 1, names=NAMES, findings=findings),
        Model([[0, 0.8], [0, 0], [0, own]], 2, names=NAMES, findings=findings, **extras),
    ]
    return examine_residuals(Readings([Record(values)], NAMES, findings), models)


def passes(residuals):
    return bool(residuals.tests.white.all() and residuals.tests.independent.all())


@pytest.mark.parametrize("fault", ["none", "changing noise", "missing"])
def test_the_whiteness_test_keeps_its_level(fault):
    chances = []
    for seed in range(60):
        values = log(seed, np.where(TIME // 100 == 4, 8.0, 1.0) if fault == "changing noise" else 1.0)
        if fault == "missing":
            values[np.random.default_rng([seed, 1]).random(values.shape) < 0.1] = np.nan
        chances.append(examined(values).tests.white_p.iloc[-1])
    assert kstest(chances, "uniform").pvalue > 0.01
    assert not passes(examined(values, own=0.0))


def test_a_cycle_and_a_trend_are_no_misfit_of_a_model_that_has_them():
    values = log(load=2 * np.cos(2 * np.pi * TIME / 24) + TIME / 100)
    around = Surroundings(
        np.zeros(3),
        periods=np.array([24.0]),
        amplitudes=np.array([[2.0, 0.0]]),
        levels=np.array([[0, 0.0], [ROWS, 10.0]]),
    )
    residuals = examined(values, surroundings=around)
    assert passes(residuals) and residuals.deviations[2] == pytest.approx(0.5, rel=0.06)
    assert not passes(examined(values))


def test_cells_that_were_set_aside_are_no_errors():
    values, spans = log(), tuple((row, row + 4) for row in range(50, ROWS, 50))
    for start, stop in spans:
        values[start:stop, 2] = 9.9e37
    residuals = examined(values, findings=(Finding("wild", "overloads", ("y",), spans),))
    assert passes(residuals) and residuals.deviations[2] == pytest.approx(0.5, rel=0.06)


def test_a_slow_column_costs_the_other_signals_no_rows():
    values = log()
    values[TIME % 10 > 0, 1] = np.nan
    assert examined(values).rows > 0.99 * ROWS
    values[TIME % 10 > 0, 2] = np.nan
    assert examined(values).untested == ("y",)


def test_bad_cells_are_named_by_row_and_time():
    import pandas as pd

    from estimators.data.records import read_records

    frame = pd.DataFrame(log(), pd.date_range("2024-01-01", periods=ROWS, freq="min"), NAMES)[::-1]
    finding = Finding("wild", "", ("u",), ((61, 62), (400, 405)))
    readings = Readings.of(frame, read_records(frame), NAMES, [finding])
    assert readings.time(61) == "2024-01-01 01:01:00"
    assert np.argwhere(np.isnan(readings.good)).tolist() == [[row, 0] for row in (61, *range(400, 405))]


@pytest.mark.parametrize("between", ["missing", "interpolated"])
def test_a_slow_sensor_is_not_paired_with_its_source(between):
    values, skipped = log(), TIME % 5 > 0
    values[skipped, 2] = (
        np.interp(TIME, TIME[::5], values[::5, 2])[skipped] if between != "missing" else np.nan
    )
    found = (Finding(between, "", ("y",), tuple((row + 1, row + 5) for row in TIME[::5])),)
    model = Model([[0, 0.8], [0, 0], [0, 0.5]], 2, names=NAMES, findings=found)
    noise = measure_noise([model], FittedRows.of([Record(values)], 1))
    assert not len(noise.pairs(np.zeros((3, 3)), np.array([False, False, True]))[0])


@pytest.mark.filterwarnings("error")
def test_a_trend_in_a_signal_with_one_good_reading_gives_no_warning():
    values = np.random.default_rng(0).standard_normal((ROWS, 3))
    values[1:, 1] = np.nan
    residuals = examined(values, findings=(Finding("trend", "", ("z",)),))
    assert residuals.tests.signal.tolist() == ["y"]
