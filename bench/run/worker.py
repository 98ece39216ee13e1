"""The process that runs tasks. It is expendable: its supervisor in `pool` replaces it."""

import fcntl
import os
import pickle
import signal
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from bench.storage.sources import OURS, Snapshot, file_digest, is_installed

from .messages import Batch, Outcome

IDLE_SECONDS = 60
ERROR_LENGTH = 500


def serve(channel: int, lifeline: int) -> None:
    _die_with_parent(lifeline)
    os.set_inheritable(channel, False)
    connection = Connection(channel)
    with suppress(EOFError, ConnectionError):
        snapshot = Snapshot(connection.recv()).install()
        while connection.poll(IDLE_SECONDS):
            for message in _run(connection.recv(), snapshot):
                connection.send(message)


def _die_with_parent(lifeline: int) -> None:
    """End this process group, with all that a plugin started, when the parent's end of the pipe closes."""

    def watch() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    # A plugin stuck in C code may never let that thread run. On Linux, SIGIO ends the group without it.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _run(batch: Batch, snapshot: Snapshot) -> Iterator[Outcome | None]:
    """None once the imports are done, which the time limit leaves out; then each task's outcome."""
    from bench.allocator import keep_freed_memory
    from estimators.data.sharing import share

    from .task import draw_run, run_task

    keep_freed_memory()
    for pickled in (batch.generator, *(task.estimator for task in batch.tasks)):
        with suppress(Exception):  # it fails again below, as its own task
            pickle.loads(pickled)
    yield None
    try:
        draw = batch.draw or draw_run(pickle.loads(batch.generator), batch.seed, batch.run)
    except BaseException as error:
        failure = {"error": _describe(error)}
        yield from (Outcome.of(batch, task, failure, []) for task in batch.tasks)
        return
    with share():
        for task in batch.tasks:
            with warnings.catch_warnings(record=True) as caught:
                try:
                    estimator = pickle.loads(task.estimator)
                    fields = run_task(estimator, draw, batch.seed, batch.run, batch.horizons)
                except BaseException as error:
                    fields = {"error": _describe(error)}
            if "scores" in fields and not task.built_in:
                files = {path: file_digest(path) for path in snapshot.opened(task.files)}
                fields["files"] = snapshot.late_modules() | files
            yield Outcome.of(batch, task, fields, [f"{task.name}: {warning.message}" for warning in caught])


def _describe(error: BaseException) -> str:
    """One line, with the last place in the user's own code that the error passed through."""
    text = " ".join(f"{type(error).__name__}: {error}".split())[:ERROR_LENGTH]
    places: list[Any] = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in OURS
        and frame.f_code.co_filename.endswith(".py")
        and not is_installed(frame.f_code.co_filename)
    ]
    return text + "".join(places[-1:])
