"""All estimators side by side, over the experiments that compare them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from reports.study.job import DATA_SET
from reports.study.scores import AUROC, COD_1, EXCESS, F1, PRECISION, RANKING, SECONDS, WRONG, Score
from reports.study.study import Study
from reports.study.tables.table import ReportTable, best_of, number

_SCORES = (EXCESS, COD_1, WRONG, F1, AUROC, PRECISION, SECONDS)
_OVERALL = "All experiments"


def leaderboard(study: Study) -> list[ReportTable]:
    """The overall table of several experiments or a suite, then one for each score by experiment."""
    cells = study.cells[study.cells.groupby("case").runs.transform("size") > 1]
    cases = [study.cases[case] for case in cells.index.unique("case")]
    several = len({case.experiment for case in cases}) > 1
    if not several and not any(DATA_SET in case.setting for case in cases):
        return []
    boards = {score: _by_experiment(study, score, cells.index) for score in study.scores or _SCORES}
    boards = {score: board for score, board in boards.items() if board.shape[1] > 1}
    overall = cells.groupby("estimator").sum()
    overall = overall.assign(**{score.key: board[_OVERALL] for score, board in boards.items()})
    ranking = [score for score in study.scores or RANKING if score in boards]
    overall = overall.sort_values(
        [score.key for score in ranking], ascending=[not score.higher_is_better for score in ranking]
    )
    if study.view.estimators:
        overall = overall.loc[study.in_order(overall.index)]
    geometric = " and ".join(study.label(score) for score in boards if score.average == "geometric")
    caption = (
        f"Means over {'experiments, and over the settings within each' if several else 'data sets'}"
        f"{f' (geometric for {geometric})' * bool(geometric)}; the best is in bold. An estimator has a mean "
        f"only if it has that score in all of them. {study.constants(cases)}"
    )
    counted = (
        {"runs": "Fits", "failed": "Failed"} if overall.failed.any() or overall.runs.nunique() > 1 else {}
    )
    columns = {score.key: score for score in boards}
    header = [*counted.values(), *map(study.label, boards)]
    tables = [_board(study, "leaderboard", caption, overall, dict.fromkeys(counted) | columns, header)]
    for score, board in boards.items() if several else ():
        better = "higher" if score.higher_is_better else "lower"
        caption = f"{study.label(score)} by experiment: {better} is better. {study.constants(cases)}"
        header, board = list(map(study.name, board.columns)), board.reindex(overall.index)
        tables.append(
            _board(study, f"leaderboard_{score.key}", caption, board, dict.fromkeys(board, score), header)
        )
    return tables


def _by_experiment(study: Study, score: Score, cells: pd.Index) -> pd.DataFrame:
    """Averages by estimator and experiment. A gap stays one, or skipping a hard case would win."""
    means = study.estimates(score)["mean"].reindex(cells).unstack("case").dropna(axis=1, how="all")
    geometric = score.average == "geometric"
    terms = np.log(means) if geometric else means
    experiments = np.array([study.cases[case].experiment for case in means.columns])
    board = pd.DataFrame(
        {
            name: terms.loc[:, experiments == name].mean(axis=1, skipna=False)
            for name in pd.unique(experiments)
        },
        index=means.index,
        dtype=float,
    )
    board[_OVERALL] = board.mean(axis=1, skipna=False)
    return np.exp(board) if geometric else board


def _board(
    study: Study,
    name: str,
    caption: str,
    values: pd.DataFrame,
    scores: Mapping[str, Score | None],
    header: list[str],
) -> ReportTable:
    """A row for each estimator, and the columns in `scores`. One without a score is a count."""
    columns = [[number(v, score) if score else str(v) for v in values[key]] for key, score in scores.items()]
    rows = list(map(list, zip(map(study.name, values.index), *columns, strict=True)))
    best = frozenset(
        (row, column)
        for column, (key, score) in enumerate(scores.items(), 1)
        for row in (best_of(values[key], score) if score else ())
    )
    return ReportTable(name, caption, values.reset_index(), ["Estimator", *header], rows, best=best)
