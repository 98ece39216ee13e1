import numpy as np
import pandas as pd
import pytest

from estimators import SPICE, assess
from estimators.data.records import Record
from estimators.diagnostics.halves import fit_halves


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


@pytest.mark.parametrize("lengths", [(10,), (3, 7), (5, 5), (8, 1, 2)])
def test_the_halves_hold_every_row_once_with_its_time_and_its_gaps(lengths):
    records, seen = [], []
    for rows in np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1]):
        jumps = np.flatnonzero((rows % 3 == 1) & (rows > rows[0]))
        records.append(Record(rows[:, None].astype(float), jumps=jumps, ticks=100 + rows))

    def fit(half):
        seen.append(half)
        return pd.Series({"adjacency": 0})

    fit_halves(records, fit)
    assert sum(len(part.values) for part in seen[0]) == sum(lengths) // 2
    parts = seen[0] + seen[1]
    assert np.vstack([part.values for part in parts]).ravel().tolist() == list(range(sum(lengths)))
    for part in parts:
        assert np.array_equal(part.ticks, 100 + part.values[:, 0])
        assert part.jumps.tolist() == [
            row for row in range(1, len(part.values)) if part.values[row, 0] % 3 == 1
        ]
