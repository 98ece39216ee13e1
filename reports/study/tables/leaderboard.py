"""All estimators side by side, over the experiments that compare them."""

import numpy as np
import pandas as pd

from reports.study.looks import name_of
from reports.study.scores import AUROC, COD_1, EXCESS, F1, PRECISION, RANKING, SECONDS, WRONG, Score
from reports.study.study import Study
from reports.study.tables.table import ReportTable, number

_SCORES = (EXCESS, COD_1, WRONG, F1, AUROC, PRECISION, SECONDS)
_OVERALL = "All experiments"


def leaderboard(study: Study) -> list[ReportTable]:
    """The overall table, then one for each score by experiment; nothing if there is no second experiment."""
    cells = study.cells[study.cells.groupby("case").runs.transform("size") > 1]
    if len({study.cases[case].experiment for case in cells.index.unique("case")}) < 2:
        return []
    boards = {score: _by_experiment(study, score, cells.index) for score in _SCORES}
    boards = {score: board for score, board in boards.items() if board.shape[1] > 1}
    overall = cells.groupby("estimator").sum()
    overall = overall.assign(**{score.key: board[_OVERALL] for score, board in boards.items()})
    ranking = [score for score in RANKING if score in boards]
    overall = overall.sort_values(
        [score.key for score in ranking], ascending=[not score.higher_is_better for score in ranking]
    )
    caption = (
        "Every experiment weighs the same, as does every setting within one. Excess error and seconds are "
        "geometric means. An estimator has an overall score only if it has that score in every experiment."
    )
    rows = [
        [name_of(key), str(runs), str(failed), *map(number, means, boards)]
        for key, runs, failed, *means in overall.itertuples()
    ]
    header = ["Estimator", "Fits", "Failed", *(score.label for score in boards)]
    return [
        ReportTable("leaderboard", caption, overall.reset_index(), header, rows),
        *(_score_board(score, board.reindex(overall.index)) for score, board in boards.items()),
    ]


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


def _score_board(score: Score, board: pd.DataFrame) -> ReportTable:
    rows = [[name_of(key), *(number(mean, score) for mean in means)] for key, *means in board.itertuples()]
    caption = f"{score.label} by experiment: {'higher' if score.higher_is_better else 'lower'} is better."
    return ReportTable(
        f"leaderboard_{score.key}", caption, board.reset_index(), ["Estimator", *board.columns], rows
    )
