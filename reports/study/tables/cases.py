"""Tables of each case's scores and failures, and the first paper's Table 1."""

from collections.abc import Sequence

import pandas as pd

from reports.study.looks import in_order, name_of
from reports.study.scores import (
    AUROC,
    COD_1,
    EXCESS,
    EXCESS_FLOOR,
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
from reports.study.tables.table import UNKNOWN, ReportTable, interval_cells, interval_columns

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
    caption: str,
    cells: pd.DataFrame,
    scores: Sequence[Score],
    headings: dict[str, str],
) -> ReportTable:
    """One row for each (case, estimator) of `cells`: its own columns, under `headings`, then the scores."""
    known = {score: study.estimates(score).reindex(cells.index) for score in scores}
    known = {score: estimates for score, estimates in known.items() if estimates["mean"].notna().any()}
    numbers = pd.concat([cells, *(interval_columns(e, score.key) for score, e in known.items())], axis=1)
    columns = [
        [study.cases[case].label for case, _ in cells.index],
        [name_of(estimator) for _, estimator in cells.index],
        *([UNKNOWN if pd.isna(value) else str(value) for value in cells[key]] for key in headings),
        *(interval_cells(estimates, score) for score, estimates in known.items()),
    ]
    header = ["Experiment", "Estimator", *headings.values(), *(score.label for score in known)]
    return ReportTable(
        name, caption, study.identify(numbers), header, list(map(list, zip(*columns, strict=True))), 2
    )


def score_table(study: Study, scores: Sequence[Score] = (EXCESS, COD_1, NMSE, SECONDS)) -> ReportTable:
    caption = (
        "Averages over runs with 95% intervals, best first. Excess error is the test error over the true "
        f"predictor's, less 1, and at least {EXCESS_FLOOR} a run; it and the seconds of a fit are geometric "
        "means."
    )
    # Where the true predictor is not known, repeating the last value is the only yardstick.
    if len(study.estimates(EXCESS)) < len(study.estimates(LAST_VALUE)):
        after = scores.index(COD_1) + 1
        scores = [*scores[:after], LAST_VALUE, *scores[after:]]
    return cell_table(study, "scores", caption, study.cells, scores, {"runs": "Runs", "failed": "Failed"})


def link_table(study: Study) -> ReportTable | None:
    if study.estimates(WRONG).empty:
        return None
    caption = "The links found, with 95% intervals over runs. Wrong links are false plus missed, in a run."
    scores = (WRONG, ZEROS, LINKS, F1, AUROC, PRECISION)
    return cell_table(study, "links", caption, study.cells[["runs"]], scores, {"runs": "Runs"})


def table_1(study: Study) -> ReportTable | None:
    found = study.estimates(ZEROS).index
    published = {
        (case.index, estimator): PUBLISHED_ZEROS[case.experiment].get(estimator)
        for case in study.unswept
        if case.experiment in PUBLISHED_ZEROS
        for estimator in in_order(set(study.estimators) - _NEVER_SPARSE)
        if (case.index, estimator) in found
    }
    if not published:
        return None
    index = pd.MultiIndex.from_tuples(published, names=CELL)
    cells = study.cells.loc[index, ["runs"]].assign(published_zeros_found=list(published.values()))
    caption = (
        "Table 1 of Chiuso and Pillonetto: the share of zero impulse responses that are estimated as zero, "
        "as published for the paper's set-up and as measured here, with a 95% interval over runs. The paper "
        "does not give the share of true links found."
    )
    headings = {"runs": "Runs", "published_zeros_found": "Published zeros found, %"}
    return cell_table(study, "chiuso_table_1", caption, cells, [ZEROS, LINKS], headings)


def failure_table(study: Study) -> ReportTable | None:
    failed = study.rows[study.rows.status != "ok"]
    if failed.empty:
        return None
    groups = failed.assign(error=failed.error.fillna("").astype(str)).groupby([*CELL, "error"])
    counts = groups.run.agg(fits="size", first_run="min").sort_values("fits", ascending=False, kind="stable")
    rows = [
        [study.cases[case].label, name_of(estimator), " ".join(error.split()), str(fits), str(first)]
        for (case, estimator, error), fits, first in counts.itertuples()
    ]
    header = ["Experiment", "Estimator", "Error", "Fits", "First run"]
    return ReportTable(
        "failures", "The fits that failed, by their error.", study.identify(counts), header, rows, 3
    )
