"""Whether link probabilities and credible bands mean what they say."""

import pandas as pd

from reports.study.job import BINS, RELIABILITY
from reports.study.scores import COVERAGE, Score, estimate
from reports.study.study import Study
from reports.study.tables.cases import cell_table, counts
from reports.study.tables.table import ReportTable, interval_cells, interval_columns

_TRUE = Score("true", "True links, %", out_of=lambda rows: rows.links)


def reliability(study: Study) -> pd.DataFrame:
    """By estimator and bin: its `links`, their mean `probability`, and the share that is true, in percent."""
    rows = study.ok.dropna(subset=RELIABILITY["links"])
    bins = pd.concat(
        rows[["estimator", "run"]].assign(bin=i, **{kind: rows[c[i]] for kind, c in RELIABILITY.items()})
        for i in range(BINS)
    ).reset_index(drop=True)
    totals = bins.groupby(["estimator", "bin"])[["links", "probability"]].sum()
    return estimate(_TRUE, bins, ["estimator", "bin"]).join(
        totals.assign(links=totals.links.astype(int), probability=100 * totals.probability / totals.links)
    )


def reliability_table(study: Study, bins: pd.DataFrame) -> ReportTable:
    rows = [
        [study.name(key), f"{100 * i // BINS} to {100 * (i + 1) // BINS}", str(links), f"{stated:.1f}", true]
        for (key, i), links, stated, true in zip(
            bins.index,
            bins.links,
            bins.probability,
            interval_cells(bins, _TRUE, study.view.intervals),
            strict=True,
        )
    ]
    numbers = bins[["links", "probability"]].join(interval_columns(bins, "true")).reset_index()
    header = ["Estimator", "Bin, %", "Links", "Mean probability, %", _TRUE.label]
    caption = "Links by their stated probability, over all experiments"
    caption += ", with 95% intervals over runs." if study.view.intervals else "."
    return ReportTable(
        "reliability", caption, numbers, header, rows, 2, len(bins.index.unique("estimator")) > 1
    )


def coverage_table(study: Study) -> ReportTable | None:
    cells = study.estimates(COVERAGE)
    if cells.empty:
        return None
    caption = "The share of true taps inside the 95% credible bands"
    return cell_table(study, "band_coverage", caption, cells[["runs"]], [COVERAGE], counts(cells))
