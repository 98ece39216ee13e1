"""Tables of each case's scores and failures, and the first paper's Table 1."""

from collections.abc import Sequence

import pandas as pd

from reports.study.scores import (
    AUROC,
    COD_1,
    EXCESS,
    F1,
    LAST_VALUE,
    LINKS,
    NMSE,
    PRECISION,
    SECONDS,
    WRONG,
    ZEROS,
    Score,
)
from reports.study.study import CELL, Study
from reports.study.tables.table import (
    UNKNOWN,
    ReportTable,
    best_of,
    caption_of,
    interval_cells,
    interval_columns,
)

PUBLISHED_ZEROS = {
    "mc1": {"sseh": 98.8, "sseh_suboptimal": 99.1, "ssglar": 45.93, "glar": 63.41},
    "mc2": {"sseh": 98.64, "sseh_suboptimal": 98.39, "ssglar": 49.76, "glar": 70.09},
    "mc3": {"sseh": 95.05, "sseh_suboptimal": 92.70, "ssglar": 56.58, "glar": 67.16},
}
"""Table 1 of Chiuso and Pillonetto: the percentage of zero impulse responses that are estimated as zero."""

_NEVER_SPARSE = {"pem_bic", "pem_val", "pem_oracle", "pem_bic_or2", "pem_val_or2", "arx"}


def cell_table(
    study: Study,
    name: str,
    subject: str,
    cells: pd.DataFrame,
    scores: Sequence[Score],
    headings: dict[str, str],
) -> ReportTable:
    """One row for each (case, estimator) of `cells`: its own columns, under `headings`, then the scores."""
    known = {score: study.estimates(score).reindex(cells.index) for score in scores}
    known = {score: estimates for score, estimates in known.items() if estimates["mean"].notna().any()}
    numbers = pd.concat([cells, *(interval_columns(e, score.key) for score, e in known.items())], axis=1)
    columns = [
        [study.title(study.cases[case]) for case, _ in cells.index],
        [study.name(estimator) for _, estimator in cells.index],
        *([UNKNOWN if pd.isna(value) else str(value) for value in cells[key]] for key in headings),
        *(interval_cells(estimates, score, study.view.intervals) for score, estimates in known.items()),
    ]
    places = cells.groupby("case").indices
    best = frozenset(
        (int(rows[place]), column)
        for column, (score, estimates) in enumerate(known.items(), 2 + len(headings))
        for rows in places.values()
        for place in best_of(estimates["mean"].to_numpy(float)[rows], score)
    )
    caption = caption_of(study, subject, [study.cases[case] for case in places], list(known), bool(best))
    header = ["Experiment", "Estimator", *headings.values(), *map(study.label, known)]
    rows = list(map(list, zip(*columns, strict=True)))
    return ReportTable(name, caption, study.identify(numbers), header, rows, 2, True, best)


def counts(cells: pd.DataFrame) -> dict[str, str]:
    """Headings for the counts of runs and failures, unless the caption can say it all."""
    headings = {"runs": "Runs"} if cells.runs.nunique() > 1 else {}
    return headings | ({"failed": "Failed"} if "failed" in cells and cells.failed.any() else {})


def score_table(
    study: Study,
    usual: Sequence[Score] = (EXCESS, COD_1, NMSE, SECONDS),
    headings: dict[str, str] | None = None,
) -> ReportTable:
    # Where the true predictor is not known, repeating the last value is the only yardstick.
    if len(study.estimates(EXCESS)) < len(study.estimates(LAST_VALUE)):
        after = usual.index(COD_1) + 1
        usual = [*usual[:after], LAST_VALUE, *usual[after:]]
    headings = headings or counts(study.cells)
    return cell_table(study, "scores", "The estimators' scores", study.cells, study.scores or usual, headings)


def link_table(study: Study) -> ReportTable | None:
    if study.estimates(WRONG).empty:
        return None
    subject = "The links found. Wrong links are false plus missed, in a run"
    scores, cells = (WRONG, ZEROS, LINKS, F1, AUROC, PRECISION), study.cells[["runs"]]
    return cell_table(study, "links", subject, cells, scores, counts(cells))


def table_1(study: Study) -> ReportTable | None:
    found = study.estimates(ZEROS).index
    published = {
        (case.index, estimator): PUBLISHED_ZEROS[case.experiment].get(estimator)
        for case in study.unswept
        if case.experiment in PUBLISHED_ZEROS
        for estimator in study.in_order(set(study.estimators) - _NEVER_SPARSE)
        if (case.index, estimator) in found
    }
    if not published:
        return None
    index = pd.MultiIndex.from_tuples(published, names=CELL)
    cells = study.cells.loc[index, ["runs"]].assign(published_zeros_found=list(published.values()))
    caption = (
        "Table 1 of Chiuso and Pillonetto: the share of zero impulse responses that are estimated as zero, "
        "as published for the paper's set-up and as measured here. The paper "
        "does not give the share of true links found"
    )
    headings = counts(cells) | {"published_zeros_found": "Published zeros found, %"}
    return cell_table(study, "chiuso_table_1", caption, cells, [ZEROS, LINKS], headings)


def failure_table(study: Study) -> ReportTable | None:
    failed = study.rows[study.rows.status != "ok"]
    if failed.empty:
        return None
    groups = failed.assign(error=failed.error.fillna("").astype(str)).groupby([*CELL, "error"])
    errors = groups.run.agg(fits="size", first_run="min").sort_values("fits", ascending=False, kind="stable")
    rows = [
        [
            study.title(study.cases[case]),
            study.name(estimator),
            " ".join(error.split()),
            str(fits),
            str(first),
        ]
        for (case, estimator, error), fits, first in errors.itertuples()
    ]
    header = ["Experiment", "Estimator", "Error", "Fits", "First run"]
    setting = study.constants([study.cases[case] for case in failed.case.unique()])
    return ReportTable(
        "failures",
        f"The fits that failed, by their error. {setting}",
        study.identify(errors),
        header,
        rows,
        3,
        True,
    )
