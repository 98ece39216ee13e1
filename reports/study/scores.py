"""The scores that a report shows, and their averages over runs with 95% intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtrit

EXCESS_FLOOR = 0.005


@dataclass(frozen=True)
class Score:
    key: str
    label: str
    higher_is_better: bool = True
    formula: Callable[[pd.DataFrame], pd.Series] | None = None
    """The score of each row, if it is not the column `key`."""
    out_of: Callable[[pd.DataFrame], pd.Series] | None = None
    """If given, the score is a count out of this many, and its average is the pooled share."""
    average: Literal["mean", "geometric"] = "mean"
    limits: tuple[float, float] = (0, np.inf)
    ranks: bool = True
    """Whether it says which estimator is best."""

    def of(self, rows: pd.DataFrame) -> pd.Series:
        """Each row's score, on the scale that it is averaged on."""
        values = self.formula(rows) if self.formula else rows[self.key]
        return np.log(values) if self.average == "geometric" else values


def _true_links(rows: pd.DataFrame) -> pd.Series:
    return rows.true_positives + rows.false_negatives


def _true_zeros(rows: pd.DataFrame) -> pd.Series:
    return rows.true_negatives + rows.false_positives


def _wrong_links(rows: pd.DataFrame) -> pd.Series:
    return rows.false_positives + rows.false_negatives


def _f1(rows: pd.DataFrame) -> pd.Series:
    wrong = _wrong_links(rows)
    return (2 * rows.true_positives / (2 * rows.true_positives + wrong)).mask(wrong == 0, 1.0)


def _distance(rows: pd.DataFrame) -> pd.Series:
    return np.hypot(rows.false_positives / _true_zeros(rows), rows.false_negatives / _true_links(rows))


COD_1 = Score("cod_1", "COD 1", limits=(-np.inf, 1))
LAST_VALUE = Score("last_value_cod_1", "COD 1 of last value", limits=(-np.inf, 1), ranks=False)
EXCESS = Score(
    "excess_error",
    "Excess error",
    False,
    lambda rows: rows.excess_error.clip(lower=EXCESS_FLOOR),
    average="geometric",
)
WRONG = Score("wrong_links", "Wrong links", False, _wrong_links)
ZEROS = Score("zeros_found", "Zeros found, %", True, lambda rows: rows.true_negatives, _true_zeros)
LINKS = Score("links_found", "Links found, %", True, lambda rows: rows.true_positives, _true_links)
TPR = Score("tpr", "TPR", True, lambda rows: rows.true_positives / _true_links(rows), limits=(0, 1))
FPR = Score("fpr", "FPR", False, lambda rows: rows.false_positives / _true_zeros(rows), limits=(0, 1))
DISTANCE = Score("distance", "Distance", False, _distance)
F1 = Score("f1", "F1", True, _f1, limits=(0, 1))
AUROC = Score("auroc", "AUROC", limits=(0, 1))
PRECISION = Score("average_precision", "Average precision", limits=(0, 1))
NMSE = Score("nmse", "NMSE", False)
COVERAGE = Score("band_coverage", "Band coverage", limits=(0, 1), ranks=False)
# A fit too quick for the clock has no logarithm.
SECONDS = Score("seconds", "Seconds", False, lambda rows: rows.seconds.clip(lower=1e-7), average="geometric")
MSE = Score("mse", "MSE", False, lambda rows: rows.mse.clip(lower=1e-300), average="geometric")

CHOICES = [EXCESS, MSE, COD_1, LAST_VALUE, NMSE, WRONG, ZEROS, LINKS, TPR, FPR, F1, AUROC, PRECISION]
CHOICES += [COVERAGE, SECONDS]
RANKING = (EXCESS, COD_1, WRONG)
"""Estimators are ranked by the first of these that is known."""


def cod(horizon: int) -> Score:
    return Score(f"cod_{horizon}", f"COD {horizon}", limits=COD_1.limits)


def half_width(deviation: pd.Series, runs: pd.Series) -> pd.Series:
    """Half the width of Student's 95% interval for a mean. One run has none."""
    return stdtrit(runs - 1, 0.975) * deviation / np.sqrt(runs)


def estimate(score: Score, rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The `mean`, `low`, `high` and `runs` of a score, for each group of rows in which it is known.

    Rows of one run share their random system, so they count as one observation.
    """
    terms = rows[[*by, "run"]].assign(value=score.of(rows), weight=score.out_of(rows) if score.out_of else 1)
    terms = terms[terms.value.notna() & (terms.weight > 0)]
    if terms.empty:
        return terms.set_index(by).reindex(columns=["mean", "low", "high", "runs"])
    runs = terms.groupby([*by, "run"]).sum()
    with np.errstate(all="ignore"):  # a model that diverges scores infinity
        if score.out_of:
            return _share(runs, by)
        means = (runs.value / runs.weight).groupby(by)
        mean, count = means.mean(), means.size()
        half = half_width(means.std(), count)
        bounds = pd.DataFrame({"mean": mean, "low": mean - half, "high": mean + half})
        bounds = np.exp(bounds) if score.average == "geometric" else bounds.clip(*score.limits)
    return bounds.assign(runs=count)


def _share(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """A pooled percentage, with Wilson's interval at the sample size that the spread over runs implies.

    The links of one run are not independent, and a plain interval would pass 100% or shrink to a point there.
    """
    groups = runs.groupby(by)
    count, total = groups.size(), groups.weight.sum()
    share = groups.value.sum() / total
    residuals = runs.value - runs.weight * groups.value.transform("sum") / groups.weight.transform("sum")
    variance = count * residuals.groupby(by).var() / total**2
    size = np.fmin(share * (1 - share) / variance, total)
    pull = stdtrit(count - 1, 0.975) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    bounds = pd.DataFrame({"mean": share, "low": centre - half, "high": centre + half})
    return (100 * bounds.clip(0, 1)).assign(runs=count)
