"""Draw a study's report again without fitting, with the scores, names and width that a paper needs."""

import argparse
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .command import command, run_command, say

if TYPE_CHECKING:
    from reports.study import Job


def report(folder: Path, jobs: list[Job]) -> int:
    """Write the report and print its summary. The exit code is 1 if any task failed or is missing."""
    from reports.study import summary

    from .storage.jobs import publish

    say(summary(jobs))
    publish(folder, jobs)
    say(f"Report: {folder / 'report.html'}")
    planned = sum(job.planned for job in jobs)
    failed = sum(int((job.table["status"] != "ok").sum()) for job in jobs)
    if failed:
        print(f"{failed} of {planned} tasks failed; python -m bench.replay runs one again", file=sys.stderr)
    return int(failed > 0 or sum(len(job.table) for job in jobs) < planned)


@command()
def main() -> int:
    arguments = _parser().parse_args()

    from reports.study import summary
    from reports.study.view import View, inches

    from .storage.jobs import export, load_jobs, publish

    width = None if arguments.width is None else inches(arguments.width)
    scores, estimators = _keys(arguments.scores), _keys(arguments.estimators)
    view = View(scores, estimators, dict(arguments.names), width, not arguments.no_intervals)
    jobs, folder = load_jobs(arguments.folder), arguments.output or arguments.folder
    say(summary(jobs, view))
    (publish if folder.resolve() == arguments.folder.resolve() else export)(folder, jobs, view)
    say(f"Report: {folder / 'report.html'}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m bench.report", usage="%(prog)s DIR [options]", description=__doc__
    )
    add = parser.add_argument
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add("folder", type=Path, metavar="DIR", help="the study's output folder")
    add("--scores", metavar="KEY", help="in this order, such as excess_error f1 auroc seconds", **several)
    add("--estimators", metavar="KEY", help="in this order; default: all, best first", **several)
    names = "what to call an estimator, a score, an experiment, a swept key or a value"
    add("--names", type=_name, metavar="KEY=TEXT", help=names, **several)
    add("--width", help="of figures and tables: column, text, page, or a length such as 8.4cm")
    add("--no-intervals", action="store_true", help="show the means alone")
    add("--output", type=Path, metavar="OTHER", help="write the report there, and leave DIR as it is")
    return parser


def _keys(words: list[str]) -> list[str]:
    """Also as a study takes them: [a,b]."""
    return re.findall(r"[^,\s\[\]]+", " ".join(words))


def _name(word: str) -> tuple[str, str]:
    key, _, text = word.partition("=")
    if not text.strip():
        raise argparse.ArgumentTypeError(f"{word!r} is not KEY=TEXT; put a name with spaces in quotes")
    return key.strip(), text.strip()


if __name__ == "__main__":
    run_command(main)
