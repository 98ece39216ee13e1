"""When, and in which signal, data leave a model: Page's (1954) cumulative sums of its one-step errors."""

import numpy as np
import pandas as pd

from estimators.data.doubts import Doubt
from estimators.dynamics.noise import run_evidence
from estimators.numerics.compiled import compiled

from .readings import Readings
from .wording import listed

COLUMNS = {"signal": str, "first_row": int, "last_row": int, "time": str, "size": float, "evidence": float}
LEAST_ALARM = 20.0
"""With twice the log of the number of cells added, Gaussian errors almost never get this far."""
BEYOND_THE_FIT = 3.0
"""Real errors are not Gaussian, so this many times the worst run in the fitted rows is added too."""
TOGETHER = 2
"""Rows within which signals count as having left together."""


def find_departures(
    surprises: np.ndarray, worst_runs: np.ndarray, columns: list[int], readings: Readings
) -> pd.DataFrame:
    """One row for each spell of large errors in `columns`, earliest first. `surprises` are in deviations."""
    least, rows = LEAST_ALARM + 2 * np.log(len(surprises) * len(columns)), []
    for column in columns:
        errors, alarm = surprises[:, column], least + BEYOND_THE_FIT * worst_runs[column]
        evidence = run_evidence(errors)
        for start, stop in _spells(evidence, alarm):
            # Ordinary errors just before a large fault add to the sum by chance, and are no part of it.
            total = evidence[start:stop].sum()
            start += int(np.argmax(evidence[start:stop] >= total / (stop - start) / 2))
            size = np.nanmean(errors[start:stop] ** 2) ** 0.5
            rows.append((readings.names[column], start + 1, stop, readings.time(start), size, total))
    table = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    return table.sort_values(["first_row", "evidence"], ascending=[True, False], ignore_index=True)


def departure_doubt(departures: pd.DataFrame) -> Doubt:
    """Names the first spell, and the signal that left the model furthest."""
    first = departures[departures.first_row <= departures.first_row.iloc[0] + TOGETHER]
    first = first.sort_values("evidence", ascending=False)
    totals = departures.groupby("signal", sort=False).evidence.sum().sort_values(ascending=False)
    text = f"the data leave the model at {_place(departures.iloc[0])}, in {listed(list(first.signal))}"
    if (worst := totals.index[0]) != first.signal.iloc[0]:
        spells = departures[departures.signal == worst]
        text += f"; and most of all in {worst}, from {_place(spells.loc[spells.evidence.idxmax()])}"
    if others := [name for name in totals.index[1:] if name not in set(first.signal)]:
        text += f"; later also in {listed(others)}"
    return Doubt("departure", text, tuple(totals.index))


def _place(spell: pd.Series) -> str:
    return f"row {spell.first_row}" + f" ({spell.time})" * bool(spell.time)


@compiled()
def _spells(evidence: np.ndarray, alarm: float) -> list[tuple[int, int]]:
    """[start, stop) of each run whose sum passes `alarm`. It ends where the sum is largest."""
    spells = [(0, 0)][:0]
    start, stop, total, peak = 0, 0, 0.0, 0.0
    for row in range(len(evidence)):
        total += evidence[row]
        if total > peak:
            peak, stop = total, row + 1
        if total <= 0 or total < peak - 4 * alarm or row == len(evidence) - 1:
            if peak > alarm:
                spells.append((start, stop))
            start, total, peak = row + 1, 0.0, 0.0
    return spells
