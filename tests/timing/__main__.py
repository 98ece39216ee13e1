"""Time the product against its budgets, its direct forms and its peers, and write Markdown tables."""

import argparse
import os
import platform
import secrets
import sys
import time
from pathlib import Path
from typing import Any

from .cases import Section
from .isolation import CaseError, isolated
from .sections import SECTIONS
from .tables import HEADERS, cells, markdown_row


def main() -> int:
    arguments = _parser().parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        _parser().error(f"there is no section {unknown[0]!r}; choose from {', '.join(SECTIONS)}")
    seed = secrets.randbelow(10**9) if arguments.seed is None else arguments.seed
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    machine, failures, start = isolated("tests.timing.machine:rates", {}, 120)[0], 0, time.perf_counter()
    with arguments.output.open("w", encoding="utf-8") as file:

        def say(text: str) -> None:
            for stream in (sys.stdout, file):
                print(text, file=stream, flush=True)

        say(_introduction(machine, seed))
        for name in arguments.sections or SECTIONS:
            failures += _run(SECTIONS[name], arguments, seed, machine["unit"], say)
        say(f"\nThe benchmark took {time.perf_counter() - start:.0f} s.")
    return 1 if failures else 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m tests.timing", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; default: all")
    add("--match", default="", metavar="TEXT", help="only the cases whose name holds this text")
    add("--seed", type=int, help="default: a fresh one")
    add("--patience", type=float, default=1.0, metavar="FACTOR", help="multiplies every time limit")
    add("--output", type=Path, default=Path("outputs/benchmark.md"), help="default: %(default)s")
    return parser


def _introduction(machine: dict[str, float], seed: int) -> str:
    return (
        f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, Python "
        f"{platform.python_version()}, seed {seed}. One core multiplies matrices at "
        f"{machine['gflops']:.0f} GFLOP/s.\n"
        f"U, a `dsyrk` of 460 x 640 and its Cholesky factor on one core, is {1e3 * machine['unit']:.2f} ms.\n"
        "Seconds are on the wall clock, and U counts processor time on all cores.\n"
        "Peak memory is that of the largest process, libraries and data included."
    )


def _run(section: Section, arguments: argparse.Namespace, seed: int, unit: float, say: Any) -> int:
    """Print each row as its case ends, and count the cases that raised. Running out of time is a result."""
    cases = [case for case in section.cases if arguments.match.lower() in case.name.lower()]
    header, failures = HEADERS[section.layout], 0
    if cases:
        say(f"\n## {section.title}\n\n{section.method}\n")
        say(f"{markdown_row(header)}\n{markdown_row(['---'] * len(header))}")
    for case in cases:
        limit = case.limit * arguments.patience
        try:
            result, megabytes = isolated(f"tests.timing.{case.function}", case.keywords(seed), limit)
            rows = cells(section.layout, case, result, megabytes, unit)
        except TimeoutError:
            rows = [[case.name, f"stopped after {limit:g} s"]]
        except CaseError as error:
            rows, failures = [[case.name, f"failed: {error}"]], failures + 1
        for row in rows:
            say(markdown_row(row + [""] * (len(header) - len(row))))
    return failures


if __name__ == "__main__":
    sys.exit(main())
