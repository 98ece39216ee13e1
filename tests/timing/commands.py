"""The commands, from start to exit. Imports stay light: a child's peak memory starts at its parent's."""

import csv
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from .cases import Timing, quality
from .isolation import isolated, megabytes


def command(arguments: Sequence[str], **environment: str) -> Timing:
    """`python -m ...`, with the processor time and peak memory of the workers that it waited for."""
    root = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
    log, start = Path("command.log"), time.perf_counter()
    with log.open("wb") as file:
        process = subprocess.Popen(
            [sys.executable, "-m", *arguments],
            stdout=file,
            stderr=file,
            env={**os.environ, "PYTHONPATH": root, **environment},
        )
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{arguments[0]} ended with {process.returncode}: {log.read_text()[-200:]}")
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes=megabytes(usage))


def _rows(path: str) -> list[dict[str, str]]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def study(seed: int, arguments: Sequence[str], **environment: str) -> Timing:
    timing = command(["bench", *arguments, f"seed={seed}", "output=out"], **environment)
    timing.quality = quality(_rows("out/results.csv"))
    return timing


def redraw(seed: int, arguments: Sequence[str]) -> Timing:
    study(seed, arguments)
    return command(["bench.report", "out"])


def compiling(seed: int, arguments: Sequence[str]) -> Timing:
    """What a study takes more with an empty cache of compiled loops than with a full one."""
    cache = str(Path("numba").absolute())
    cold, warm = (
        study(seed, [*arguments, f"store={name}"], NUMBA_CACHE_DIR=cache) for name in ("cold", "warm")
    )
    return Timing(
        cold.seconds - warm.seconds,
        cold.processor_seconds - warm.processor_seconds,
        quality=f"first study {cold.seconds:.1f} s, second {warm.seconds:.1f} s",
        megabytes=cold.megabytes,
    )


def identify(seed: int, rows: int, signals: int) -> Timing:
    path = Path("signals.csv").absolute()
    size = {"seed": seed, "rows": rows, "signals": signals}
    (_, true), _ = isolated("tests.timing.files:write", {**size, "path": path}, None)
    timing = command(["bench.identify", str(path), "--output", "out"])
    found = {(row["source"], row["target"]) for row in _rows("out/edges.csv")}
    timing.quality = f"{len(found & true)} of {len(true)} edges found, {len(found - true)} false"
    return timing
