"""Supervised worker processes.

joblib's own process pool loses all its tasks when one worker dies, and cannot stop a single task. So each
joblib thread, or Dask worker, drives a process from this pool instead, and watches it task by task.
"""

import dataclasses
import json
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

from bench.storage.sources import Source

from .messages import Batch, Outcome

_START = """import json, sys
sys.path[:], pipes = json.loads(sys.argv[1])
from bench.run.worker import serve
serve(*pipes)"""
_THREADS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
# One thread a task, and one order of sets: the same bits on any number of workers.
_ENVIRONMENT = dict.fromkeys(_THREADS, "1") | {"PYTHONHASHSEED": "0"}
START_SECONDS = 120
POLL_SECONDS = 0.5


class WorkerLost(Exception):
    pass


class Worker:
    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        lifeline, self._lifeline = Pipe(duplex=False)
        pipes = [theirs.fileno(), lifeline.fileno()]
        with theirs, lifeline:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-P", "-c", _START, json.dumps([list(map(str, sys.path)), pipes])],
                stdin=subprocess.DEVNULL,
                pass_fds=pipes,
                env=os.environ | _ENVIRONMENT,
                start_new_session=True,  # Ctrl-C is the parent's to handle
            )

    def send(self, message: Any) -> None:
        with suppress(ConnectionError):  # `receive` says how it ended
            self._connection.send(message)

    def receive(self, limit: float | None) -> Any:
        deadline = time.monotonic() + (limit or math.inf)
        with suppress(EOFError, OSError):
            while not self._connection.poll(max(0, min(POLL_SECONDS, deadline - time.monotonic()))):
                if time.monotonic() >= deadline:
                    raise WorkerLost(f"timed out: still running after the time limit of {limit:g} s")
                if self._process.poll() is not None:  # a child of the plugin's holds the pipe open
                    raise EOFError
            return self._connection.recv()
        self.stop()
        code = self._process.returncode
        how = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit code {code}"
        raise WorkerLost(f"the worker crashed or was killed: {how}")

    def stop(self) -> None:
        if not self._lifeline.closed:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            with suppress(OSError):  # another thread got there first
                self._lifeline.close()


class Pool:
    """Starts a worker whenever a thread finds none idle."""

    def __init__(self, modules: dict[str, Source]) -> None:
        self._modules = modules
        self._idle: list[Worker] = []
        self._all: set[Worker] = set()
        self._lock = threading.Lock()
        self._closed = False

    def run(self, batch: Batch) -> Iterator[Outcome]:
        """Each task's outcome as it comes. A lost worker costs the task that it was on."""
        tasks, may_retry = list(batch.tasks), True
        while tasks and (worker := self._take()):
            started = False
            try:
                worker.send(dataclasses.replace(batch, tasks=tasks))
                worker.receive(batch.time_limit and batch.time_limit + START_SECONDS)
                started = True
                while tasks:
                    yield worker.receive(batch.time_limit)
                    del tasks[0]
                self._idle.append(worker)
            except WorkerLost as loss:
                with self._lock:
                    worker.stop()
                    self._all.discard(worker)
                # One that died while idle is no fault of the task's; nor is one that we stopped.
                if (started or not may_retry) and not self._closed:
                    yield Outcome.of(batch, tasks.pop(0), {"error": str(loss)}, [])
                may_retry = started

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._all:
                worker.stop()

    def _take(self) -> Worker | None:
        with self._lock:
            if self._closed:
                return None
            if self._idle:
                return self._idle.pop()
            self._all.add(worker := Worker())
        worker.send(self._modules)
        return worker
