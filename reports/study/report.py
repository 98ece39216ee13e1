"""Write a study's results, figures, tables and page."""

import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import matplotlib

from reports.page import image_uri, render
from reports.study.figures.canvas import Plot
from reports.study.figures.comparison import ranking_figures, reliability_figure
from reports.study.figures.example import example_figures
from reports.study.figures.prediction import prediction_figures, prior_figures
from reports.study.figures.recovery import recovery_figures
from reports.study.figures.robustness import robustness_figures
from reports.study.figures.sweeps import sweep_figures
from reports.study.job import Job
from reports.study.study import Study, describe
from reports.study.tables.calibration import coverage_table, reliability, reliability_table
from reports.study.tables.cases import failure_table, link_table, score_table, table_1
from reports.study.tables.latex import latex_files
from reports.study.tables.leaderboard import leaderboard
from reports.study.tables.paired import paired_table
from reports.study.tables.pivot import pivot_tables
from reports.study.tables.table import ReportTable
from reports.study.view import WIDTHS, View
from reports.style import figure_bytes, styled
from reports.text import write_csv

Item = ReportTable | Plot | None

# STIX matches a journal's Times, and embeds in a PDF in a fifth of the time that DejaVu takes.
_JOURNAL_FONT: dict[Any, Any] = {"font.family": ["STIXGeneral", "DejaVu Sans"], "font.size": 9}


def write_report(jobs: Sequence[Job], folder: Path, view: View | None = None) -> None:
    """Fill an empty folder: results.csv, report.html, figures/ (PDF, PNG) and tables/ (CSV, LaTeX)."""
    study = Study(jobs, view)
    for name in ("figures", "tables"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    write_csv(study.results, folder / "results.csv")
    with styled(), matplotlib.rc_context(_JOURNAL_FONT), warnings.catch_warnings():
        # A name in a script that the font lacks is still spelt out in the tables.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        sections = {
            title: [_save(item, folder, study) for item in items if item] for title, items in _sections(study)
        }
    page = render(
        "study.html",
        title=f"Study of {', '.join(dict.fromkeys(job.experiment for job in jobs))}",
        study=study,
        sections={title: items for title, items in sections.items() if items},
        configs=[(job, describe(job.swept), json.dumps(job.config, indent=2, default=str)) for job in jobs],
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _sections(study: Study) -> Iterator[tuple[str, Iterable[Item]]]:
    if study.rows.empty:
        return
    boards = leaderboard(study)
    yield "Robustness", robustness_figures(study)
    yield "Failures", [failure_table(study)]
    yield "Leaderboard", chain(boards[:1], ranking_figures(study))
    yield "Sweeps", chain(sweep_figures(study), pivot_tables(study))
    yield "Scores", [table_1(study), score_table(study), link_table(study)]
    yield "Prediction", prediction_figures(study)
    yield "Networks", chain(recovery_figures(study), example_figures(study))
    yield "By experiment", boards[1:]
    yield "Paired differences", [paired_table(study)]
    bins = reliability(study)
    probabilities: list[Item] = (
        [reliability_figure(study, bins), reliability_table(study, bins)] if len(bins) else []
    )
    yield "Calibration", [*probabilities, coverage_table(study)]
    yield "Priors", prior_figures(study)


def _save(item: ReportTable | Plot, folder: Path, study: Study) -> dict[str, Any]:
    """Write an item's files, and return what the page shows of it."""
    # Files get copied into papers, so each says itself when it covers only part of a study.
    if isinstance(item, ReportTable):
        write_csv(item.numbers, folder / "tables" / f"{item.name}.csv")
        bare, floats = latex_files(item, study.view.width or WIDTHS["text"], study.warnings)
        (folder / "tables" / f"{item.name}.tex").write_text(bare, encoding="utf-8")
        (folder / "tables" / f"{item.name}_float.tex").write_text(floats, encoding="utf-8")
        return {"table": item}
    figure = item.figure
    if study.partial:
        figure.suptitle("Partial study", x=0.99, ha="right", size=8)
    # Saving would otherwise draw the figure once more for each format, only to lay it out.
    figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
    figure.set_layout_engine(None)
    stem = study.free_stem("figures", item.name)
    image = figure_bytes(figure, "png")
    (folder / "figures" / f"{stem}.png").write_bytes(image)
    (folder / "figures" / f"{stem}.pdf").write_bytes(figure_bytes(figure, "pdf"))
    width = round(130 * figure.get_figwidth())
    return {"stem": stem, "caption": item.caption, "image": image_uri(image), "width": width}
