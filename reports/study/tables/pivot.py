"""A sweep or a suite as a paper prints it: settings one way, estimators the other, a block for each score."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reports.study.job import DATA_SET
from reports.study.scores import Score
from reports.study.study import CELL, Case, Study
from reports.study.tables.table import (
    ReportTable,
    best_of,
    caption_of,
    interval_cells,
    interval_columns,
    number,
)


def pivot_tables(study: Study) -> Iterator[ReportTable]:
    for experiment, cases in study.experiments.items():
        if len(cases) > 1 and (scores := study.headline(cases)):
            yield _pivot(study, study.free_stem("tables", f"sweep_{experiment}"), cases, scores)


def _pivot(study: Study, name: str, cases: list[Case], scores: list[Score]) -> ReportTable:
    present = set(study.ok_in(cases).estimator)
    estimators = [key for key in study.estimators if key in present]
    cells = pd.MultiIndex.from_product([[case.index for case in cases], estimators], names=CELL)
    found = {score: study.estimates(score).reindex(cells) for score in scores}
    keys = list(cases[0].setting)
    settings = [[study.name(case.setting[key]) for key in keys] for case in cases]
    suite = keys == [DATA_SET]
    settings += [["Mean"]] * suite
    names = [study.name(key) for key in estimators]
    across = len(estimators) <= max(len(settings), 3)

    rows: list[list[str]] = []
    best: set[tuple[int, int]] = set()
    labels = 1 + len(keys) if across else 2
    for score, estimates in found.items():
        texts = np.reshape(interval_cells(estimates, score, study.view.intervals), (len(cases), -1))
        means = estimates["mean"].to_numpy(float).reshape(texts.shape)
        if suite:
            overall = (
                np.exp(np.log(means).mean(axis=0)) if score.average == "geometric" else means.mean(axis=0)
            )
            texts, means = (
                np.vstack([texts, [number(m, score) for m in overall]]),
                np.vstack([means, overall]),
            )
        for i, j in ((i, j) for i, row in enumerate(means) for j in best_of(row, score)):
            best.add((len(rows) + i, labels + j) if across else (len(rows) + j, labels + i))
        sides = zip(settings, texts, strict=True) if across else zip(np.c_[names], texts.T, strict=True)
        rows += [[study.label(score), *map(str, side), *map(str, row)] for side, row in sides]

    headings = [study.setting_name(key) for key in keys]
    subject = f"{' and '.join(map(study.label, scores)) if len(scores) < 3 else 'Scores'} by estimator and "
    subject += ", ".join(study.setting_name(key, capital=False) for key in keys)
    header = (
        ["Score", *headings, *names] if across else ["Score", ", ".join(headings), *map(", ".join, settings)]
    )
    numbers = pd.concat(
        [interval_columns(estimates, score.key) for score, estimates in found.items()], axis=1
    )
    caption = caption_of(study, subject, cases, scores, bool(best))
    return ReportTable(name, caption, study.identify(numbers), header, rows, labels, True, frozenset(best))
