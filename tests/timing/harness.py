"""The harness's own overhead, through the command line, on the tasks in trivial/."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from bench.storage.store import Store

STUDY = [sys.executable, "-m", "bench", "--config-dir", "conf", "generator=noise"]
WORK = 10_000_000
"""About 0.2 s a task, as for SSEH or PEM."""


def measure() -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(Path(__file__).with_name("trivial"), Path(scratch, "trivial")))
        cases = (_beside_benchopt, _two_workers, _resume, _parent_memory)
        return [row for case in cases for row in case(folder)]


def _beside_benchopt(folder: Path) -> Iterator[dict[str, Any]]:
    if "PEER_PYTHON" in os.environ:
        benchopt = str(Path(os.environ["PEER_PYTHON"]).with_name("benchopt"))
        theirs, _ = _run([benchopt, "run", "benchopt", "-r", "100", "--no-display"], folder)
        ours, _ = _run([*STUDY, "estimators=[mean]", "runs=100", "horizons=1", "store=trivial"], folder)
        yield _row("100 trivial runs with their report", ours, "benchopt", theirs, 2)


def _two_workers(folder: Path) -> Iterator[dict[str, Any]]:
    study = [*STUDY, "estimators=[mean]", f"estimators.mean.work={WORK}", "runs=200", "horizons=1"]
    one, two = (_run([*study, f"jobs={jobs}", f"store=on{jobs}"], folder)[0] for jobs in (1, 2))
    yield _row("200 runs on two workers, with start-up and report", two, "one worker", one, 1.8)


def _resume(folder: Path, runs: int = 10_000) -> Iterator[dict[str, Any]]:
    """Ten estimators. Most entries are copies of the first 100 runs', which spares computing them."""
    study = [*STUDY, "estimators=[ten]", "store=large"]
    _run([*study, "runs=100"], folder)
    store = Store(folder / "large")
    for log in list(store.folder.rglob("*.log")):
        scores = [json.loads(line.partition(" ")[2])["scores"] for line in log.read_text().split("\n")[1:]]
        for run in range(len(scores), runs - 1):
            store.add(log.parent.name, {"run": run, "scores": scores[run % len(scores)]})
    seconds, memory = _run([*study, f"runs={runs}"], folder)
    row = _row(f"Resume {10 * runs:,} tasks, with the report", seconds, "the budget", 15, 1)
    yield row | {"ours_quality": memory, "quality": "parent's peak memory, MB"}


def _parent_memory(folder: Path) -> Iterator[dict[str, Any]]:
    study = [*STUDY, "estimators=[mean]", "runs=20"]
    small, large = (_run([*study, f"n_samples={size}"], folder) for size in (500, 2_000_000))
    row = _row("20 runs of 2,000,000 samples", large[0], "500 samples", small[0], None)
    yield row | {"ours_quality": large[1], "peer_quality": small[1], "quality": "parent's peak memory, MB"}


def _run(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the peak memory in MB of the first process alone."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak / 1e6


def _row(case: str, ours: float, peer: str, theirs: float, target: float | None) -> dict[str, Any]:
    times = {"case": case, "ours_seconds": ours, "peer": peer, "peer_seconds": theirs, "target": target}
    return times | {"ours_quality": None, "peer_quality": None, "quality": ""}
