"""One task for each target, on several cores."""

import multiprocessing
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

from .threads import one_blas_thread

Task = Callable[[Any], Any]
WORTH_A_PROCESS = 0.04
"""Seconds of work."""
CHUNKS = 12
"""For each process: enough to end together."""

_adopted: list[tuple[Task, Sequence[Any]]] = []


@dataclass(frozen=True)
class Workers:
    """`workers(task, items)` maps in order.

    A task that spends its time in the interpreter gains nothing from threads. With `forks`, it runs in
    copies of this process, so only its results come back.
    """

    count: int
    progress: bool = False
    forks: bool = False

    def __call__(self, task: Task, items: Sequence[Any]) -> list[Any]:
        if min(self.count, len(items)) < 2:
            results = (task(item) for item in items)
        else:
            results = (_forked if self.forks and _may_fork() else _threaded)(task, items, self.count)
        with closing(results):
            if not self.progress:
                return list(results)
            from tqdm import tqdm

            bar = type("Bar", (tqdm,), {"monitor_interval": 0})  # a monitor's thread would rule out forks
            return list(bar(results, total=len(items), unit="signal", leave=False))


def _may_fork() -> bool:
    """A copy would wait for ever on a lock that another thread held."""
    alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return alone and sys.platform == "linux"


def _threaded(task: Task, items: Sequence[Any], count: int) -> Generator[Any]:
    # A thread starts with neither the caller's context nor, under MKL, its BLAS limit.
    context, limited = copy_context(), one_blas_thread()(task)
    with ThreadPoolExecutor(count) as pool:
        yield from pool.map(lambda item: context.copy().run(limited, item), items)


def _forked(task: Task, items: Sequence[Any], count: int) -> Generator[Any]:
    """The first tasks run here, to do once what all need, and to show whether the rest are worth copies."""
    for done, item in enumerate(items, 1):
        start = time.perf_counter()
        yield task(item)
        left = range(done, len(items))
        processes = min(count, len(left), int((time.perf_counter() - start) * len(left) / WORTH_A_PROCESS))
        if processes > 1:
            context = multiprocessing.get_context("fork")
            with ProcessPoolExecutor(processes, context, _adopt, (task, items)) as pool:
                yield from pool.map(_run_adopted, left, chunksize=1 + len(left) // (CHUNKS * processes))
            return


def _adopt(task: Task, items: Sequence[Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the work
    _adopted.append((task, items))


def _run_adopted(number: int) -> Any:
    task, items = _adopted[-1]
    return task(items[number])
