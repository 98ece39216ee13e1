"""Estimators compared on the same runs, which removes the spread between easy and hard systems."""

import numpy as np
import pandas as pd

from reports.study.scores import COD_1, EXCESS, NMSE, SECONDS, WRONG, Score, half_width
from reports.study.study import Study
from reports.study.tables.table import UNKNOWN, ReportTable, interval_cells

_SCORES = (EXCESS, COD_1, NMSE, WRONG, SECONDS)
_PAIR = ["case", "estimator", "against"]


def paired_differences(study: Study, score: Score) -> pd.DataFrame:
    """For each case and ordered pair: the mean difference (a ratio for geometric scores), and who won."""
    values = study.ok[["case", "run", "estimator"]].assign(value=score.of(study.ok)).dropna()
    wide = values.pivot(index=["case", "run"], columns="estimator", values="value")
    if wide.shape[1] < 2:
        return pd.DataFrame()
    with np.errstate(all="ignore"):  # a model that diverges scores infinity
        pairs = pd.concat({key: _against(wide, key, score) for key in wide.columns}, names=["against"])
        pairs = pairs[pairs.runs > 0].reorder_levels(_PAIR).sort_index()
        half = half_width(pairs.deviation, pairs.runs)
        bounds = pd.DataFrame(
            {"mean": pairs["mean"], "low": pairs["mean"] - half, "high": pairs["mean"] + half}
        )
        bounds = np.exp(bounds) if score.average == "geometric" else bounds
    return bounds.assign(
        runs=pairs.runs, wins=pairs.wins, ties=pairs.ties, win_rate=(pairs.wins + pairs.ties / 2) / pairs.runs
    )


def _against(wide: pd.DataFrame, reference: str, score: Score) -> pd.DataFrame:
    others = wide.drop(columns=reference)
    differences = others.sub(wide[reference], axis=0).mask(others.eq(wide[reference], axis=0), 0.0)
    won = differences > 0 if score.higher_is_better else differences < 0
    groups = differences.groupby("case")
    statistics = {
        "mean": groups.mean(),
        "deviation": groups.std(),
        "runs": groups.count(),
        "wins": won.groupby("case").sum(),
        "ties": (differences == 0).groupby("case").sum(),
    }
    index = pd.MultiIndex.from_product([statistics["mean"].index, others.columns], names=_PAIR[:2])
    return pd.DataFrame({key: frame.to_numpy().ravel() for key, frame in statistics.items()}, index=index)


def paired_table(study: Study) -> ReportTable | None:
    """Each estimator against its case's best. The numbers hold every pair."""
    found = {score: paired_differences(study, score) for score in study.scores or _SCORES}
    found = {score: pairs for score, pairs in found.items() if len(pairs)}
    if not found:
        return None
    best: dict[int, str] = {}
    shown = [(case, key, best[case]) for case, key in study.ranked.index if best.setdefault(case, key) != key]
    header = ["Experiment", "Estimator", "Against"]
    rows = [
        [study.title(study.cases[case]), study.name(key), study.name(against)] for case, key, against in shown
    ]
    for score, pairs in found.items():
        header += [f"{study.label(score)}, {_comparison(score)}", "Wins, %"]
        chosen = pairs.reindex(shown)
        for row, cell, rate in zip(
            rows, interval_cells(chosen, None, study.view.intervals), chosen.win_rate, strict=True
        ):
            row += [cell, UNKNOWN if np.isnan(rate) else f"{100 * rate:.0f}"]
    numbers = pd.concat(p.assign(score=s.key, comparison=_comparison(s)) for s, p in found.items())
    caption = (
        "Each estimator against the best one, on the runs where both gave a model"
        f"{', with 95% intervals' * study.view.intervals}. Wins are the runs in which the first did better; "
        f"a tie counts half. {study.constants(study.cases)}"
    )
    numbers = study.identify(numbers.set_index(["score", "comparison"], append=True))
    return ReportTable("paired", caption, numbers, header, rows, 3, grouped=True, span=2)


def _comparison(score: Score) -> str:
    return "ratio" if score.average == "geometric" else "difference"
