"""The summary that a study prints when it ends."""

from collections.abc import Sequence
from dataclasses import replace

from reports.study.job import Job
from reports.study.scores import COD_1, EXCESS, LINKS, NMSE, SECONDS, ZEROS
from reports.study.study import Study
from reports.study.tables.cases import score_table
from reports.study.tables.leaderboard import leaderboard
from reports.study.view import View

_MOST_ROWS = 100


def summary(jobs: Sequence[Job], view: View | None = None) -> str:
    """Each estimator's main scores, the leaderboard if there is one, and any warnings."""
    study = Study(jobs, view)
    if study.rows.empty:
        return "\n".join(study.warnings)
    scores = score_table(
        study, (EXCESS, COD_1, NMSE, ZEROS, LINKS, SECONDS), {"runs": "Runs", "failed": "Failed"}
    )
    parts = [replace(scores, rows=scores.rows[:_MOST_ROWS]).text()]
    if len(scores.rows) > _MOST_ROWS:
        parts.append(f"{len(scores.rows) - _MOST_ROWS:,} more rows are in tables/scores.csv.")
    parts += [f"Overall:\n{board.text()}" for board in leaderboard(study)[:1]]
    return "\n\n".join([*parts, *study.warnings])
