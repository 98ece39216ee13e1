"""Worker processes, from loky.

A pool of loky's loses all its tasks when one process dies, and cannot stop a single task. So each process
is a pool of its own, which one thread, here or in a Dask worker, drives task by task.
"""

import math
import multiprocessing
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, wait
from contextlib import suppress
from multiprocessing import resource_tracker
from typing import Any

from loky import ProcessPoolExecutor

from . import worker
from .messages import Batch, Outcome, Setup

_THREADS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
# One thread a task, and one order of sets: the same bits on any number of workers.
_ENVIRONMENT = dict.fromkeys(_THREADS, "1") | {
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "PYTHONSAFEPATH": "1",
}
START_SECONDS = 120
POLL_SECONDS = 0.5
IDLE_SECONDS = 600
"""On another machine, a worker whose study has vanished ends after this."""


class WorkerLost(Exception):
    pass


class Worker:
    def __init__(self, setup: Setup) -> None:
        multiprocessing.current_process().daemon = (
            False  # a Dask worker is one, and a daemon may start no process
        )
        resource_tracker.ensure_running()  # its start, if left to loky, would unblock SIGINT in `call`
        self._lifeline = multiprocessing.Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(
            1,
            timeout=IDLE_SECONDS if setup.machine else None,
            initializer=worker.start,
            initargs=(self._lifeline[0], setup),
            env=_ENVIRONMENT,
        )

    def call(self, limit: float | None, function: Callable[..., Any], *arguments: Any) -> Any:
        deadline = time.monotonic() + (limit or math.inf)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # for a process that starts now
        try:
            future = self._executor.submit(function, *arguments)
        except RuntimeError:  # it was stopped, or died while idle
            raise WorkerLost("the worker crashed or was killed") from None
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        processes = list((self._executor._processes or {}).values())
        while not wait([future], max(0, min(POLL_SECONDS, deadline - time.monotonic()))).done:
            if time.monotonic() >= deadline:
                raise WorkerLost(f"timed out: still running after the time limit of {limit:g} s")
            if any(process.exitcode for process in processes):  # unseen by loky while a forked child lives
                break
        if future.done() and not isinstance(future.exception(), BrokenExecutor):
            return future.result()
        self.stop()
        code = next((process.exitcode for process in processes), None) or 0
        how = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit code {code}"
        raise WorkerLost(f"the worker crashed or was killed: {how}")

    def stop(self) -> None:
        for end in reversed(self._lifeline):
            with suppress(OSError):  # another thread got there first
                end.close()
        self._executor.shutdown(kill_workers=True)


class Pool:
    """Starts a worker whenever a thread finds none idle."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._idle: list[Worker] = []
        self._all: set[Worker] = set()
        self._lock = threading.Lock()
        self._closed = False

    def run(self, batch: Batch) -> Iterator[Outcome]:
        """Each task's outcome as it comes. A lost worker costs the task that it was on."""
        tasks, may_retry = list(batch.tasks), True
        while tasks and (process := self._take()):
            started = False
            try:
                process.call(batch.time_limit and batch.time_limit + START_SECONDS, worker.begin, batch)
                started = True
                while tasks:
                    yield process.call(batch.time_limit, worker.run, tasks[0])
                    del tasks[0]
                self._idle.append(process)
            except WorkerLost as loss:
                with self._lock:
                    process.stop()
                    self._all.discard(process)
                # One that died while idle is no fault of the task's; nor is one that we stopped.
                if (started or not may_retry) and not self._closed:
                    yield Outcome.of(batch, tasks.pop(0), {"error": str(loss)})
                may_retry = started

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._all:
                process.stop()

    def _take(self) -> Worker | None:
        with self._lock:
            if self._closed:
                return None
            if self._idle:
                return self._idle.pop()
            self._all.add(process := Worker(self._setup))
        return process
