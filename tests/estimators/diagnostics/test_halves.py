from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from estimators import ARX, SPICE, assess
from estimators.data.records import Record
from estimators.diagnostics import halves, second_fit


def log(gains, rows=600, seed=0):
    """x0 drives each further signal, with a gain that may change with time."""
    values = np.random.default_rng(seed).standard_normal((rows, 1 + len(gains)))
    for column, gain in enumerate(gains, 1):
        values[:, column] += gain * np.roll(values[:, 0], 1)
    return pd.DataFrame(values).add_prefix("s")


def unsteady(assessment):
    return [doubt for doubt in assessment.reasons if doubt.kind == "unsteady"]


def test_each_link_says_which_halves_give_it():
    early = np.arange(2000) < 1000
    assessment = assess(log([1, 1, 1, 2 * early, 2 * ~early], 2000), SPICE())
    edges = assessment.edges()
    assert list(edges.columns) == ["source", "target", "score", "strength", "dead_time", "halves", "sign"]
    assert edges.sort_values("target").halves.tolist() == ["both", "both", "both", "first", "second"]
    (doubt,) = unsteady(assessment)
    assert doubt.signals == ("s0", "s4", "s5") and "s0 -> s4 (first)" in doubt.text
    assert all(word in assessment.summary() for word in ("sign  halves", "+  second"))


def test_a_graph_of_links_too_weak_to_recur_is_unsteady():
    (doubt,) = unsteady(assess(log([0.2] * 8), SPICE(lags=1)))
    assert "recur when each half" in doubt.text


def test_one_weak_link_among_steady_ones_is_no_doubt():
    assessment = assess(log([1, 1, 0.18]), SPICE(lags=1))
    assert (assessment.edges().halves != "both").sum() == 1 and not unsteady(assessment)


def test_a_signal_that_stands_still_in_one_half_does_not_make_the_graph_unsteady():
    data = log([2])
    data.loc[:299, "s0"], data.loc[:300, "s1"] = 0.0, log([0]).s1[:301]
    assessment = assess(data, SPICE(), inputs=["s0"])
    assert assessment.edges().halves.tolist() == ["second"] and not unsteady(assessment)


def test_a_long_log_is_read_in_spells_and_its_second_fit_takes_the_latest_rows(monkeypatch):
    monkeypatch.setattr(halves, "MOST_ROWS", 1000)
    monkeypatch.setattr(second_fit, "MOST_ROWS", 500)
    assessment = assess(log([1, 2 * (np.arange(4000) < 2000)], 4000), SPICE(lags=2))
    assert assessment.edges().sort_values("target").halves.tolist() == ["both", "first"]
    assert "fit to rows 2,501 to 3,000 forecasts the last 1,000" in assessment.held_out.description
    assert assessment.held_out.traces["s2"].one_step.abs().max() < 0.5


def test_sizes_in_a_half_are_those_of_least_squares():
    rng = np.random.default_rng(0)
    columns, noise = rng.standard_normal((20_000, 2)) * [1, 100], rng.standard_normal(20_000)
    sizes, precisions = halves._resized(columns, columns @ [-0.1, 0.001] + noise + 5)
    assert np.allclose(sizes, [0.9, 1.001], rtol=[0.03, 3e-4])
    assert np.allclose(precisions, [2e4, 2e8], rtol=0.05)


def test_there_are_two_fits_and_the_second_sees_no_held_out_row():
    seen = []

    @dataclass(frozen=True)
    class Watched(ARX):
        def solve_all(self, problems, run):
            seen.append(len(problems[0].signals.values))
            return super().solve_all(problems, run)

    assess(log([1]), Watched())
    assert sorted(seen) == [450, 600]


@pytest.mark.parametrize("lengths", [(10,), (3, 7), (5, 5), (8, 1, 2)])
def test_the_parts_of_a_log_hold_every_row_once_with_its_time_and_its_gaps(lengths):
    records = []
    for rows in np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1]):
        jumps = np.flatnonzero((rows % 3 == 1) & (rows > rows[0]))
        records.append(Record(rows[:, None].astype(float), jumps=jumps, ticks=100 + rows))

    parts = second_fit.rows_of(records, 0, 4) + second_fit.rows_of(records, 4, 11)
    assert np.vstack([part.values for part in parts]).ravel().tolist() == list(range(sum(lengths)))
    for part in parts:
        assert np.array_equal(part.ticks, 100 + part.values[:, 0])
        assert part.jumps.tolist() == [
            row for row in range(1, len(part.values)) if part.values[row, 0] % 3 == 1
        ]
