"""Draw a study's report again, without fitting. An unfinished study is marked as partial."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from .command import command, run_command

if TYPE_CHECKING:
    from reports.study import Job


def report(folder: Path, jobs: list["Job"]) -> int:
    """Write the report and print its summary. The exit code is 1 if any task failed or is missing."""
    from reports.study import summary

    from .storage.jobs import publish

    print(summary(jobs), flush=True)
    publish(folder, jobs)
    print(f"Report: {folder / 'report.html'}")
    planned = sum(job.planned for job in jobs)
    failed = sum(int((job.table["status"] != "ok").sum()) for job in jobs)
    if failed:
        print(f"{failed} of {planned} tasks failed; python -m bench.replay runs one again", file=sys.stderr)
    return int(failed > 0 or sum(len(job.table) for job in jobs) < planned)


@command()
def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.report", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="the study's output folder")
    folder = parser.parse_args().folder

    from .storage.jobs import load_jobs

    report(folder, load_jobs(folder))
    return 0


if __name__ == "__main__":
    run_command(main)
