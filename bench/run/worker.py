"""What runs in a worker process: `start` once, `begin` for each batch, and `run` for each of its tasks."""

import fcntl
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
import warnings
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cloudpickle
from loky import process_executor

from bench.storage.files import Files, digest, stamp
from bench.storage.fingerprint import differing_libraries, our_code
from bench.storage.sources import is_users

from .messages import Batch, Outcome, Setup, Task

ERROR_LENGTH = 500


@dataclass
class _State:
    setup: Setup = field(init=False)
    batch: Batch = field(init=False)
    draw: Any = None
    sharing: ExitStack = field(default_factory=ExitStack)
    files: Files = field(default_factory=Files)
    modules_checked: int = 0
    our_code_changed: bool = False


_state = _State()


def start(lifeline: Connection, setup: Setup) -> None:
    os.setsid()  # Ctrl-C is the parent's to handle
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)  # drops one that came before
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    signal.signal(signal.SIGINT, usual)
    _die_with_parent(lifeline)
    # Leave a plugin Python's usual ways of starting processes, and keep this one however large it grows.
    multiprocessing.set_start_method(None, force=True)
    del os.environ["PYTHONSAFEPATH"]
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
    _state.setup = setup
    setup.sources.install()


def _die_with_parent(lifeline: Connection) -> None:
    """End this process group, with all that a plugin started, when the parent's end of the pipe closes."""

    def watch() -> None:
        os.read(lifeline.fileno(), 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    # A plugin stuck in C code may never let that thread run. On Linux, SIGIO ends the group without it.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def begin(batch: Batch) -> None:
    """Do the imports, which the time limit leaves out."""
    from bench.allocator import keep_freed_memory
    from estimators.data.sharing import share

    from . import task, timing  # noqa: F401

    keep_freed_memory()
    timing.leave_out_loading()
    _state.batch, _state.draw = batch, batch.draw
    _state.sharing.close()
    _state.sharing.enter_context(share())
    for pickled in (batch.generator, *(each.estimator for each in batch.tasks)):
        with suppress(Exception):  # it fails again in its own task
            pickle.loads(pickled)
    _check_code()


def run(task: Task) -> Outcome:
    from .task import draw_run, run_task

    batch, data = _state.batch, None
    with warnings.catch_warnings(record=True) as caught:
        try:
            _state.draw = draw = _state.draw or draw_run(pickle.loads(batch.generator), batch.seed, batch.run)
            data = task.data_key and digest(cloudpickle.dumps(draw))
            earlier = batch.earlier.get(task.key, {}).get(data or "")
            fields = earlier or run_task(
                pickle.loads(task.estimator), draw, batch.seed, batch.run, batch.horizons
            )
        except BaseException as error:
            fields, earlier = {"error": describe(error)}, None
    _check_code()
    _check_files()
    doubt = "sparse-netid's own code changed during the study" if _state.our_code_changed else None
    if not task.built_in and (stray := next(iter(_state.setup.sources.files.stamps), None)):
        doubt = f"{stray} was loaded, and lies outside the folders that are checked for changes"
    messages = [f"{task.name}: {warning.message}" for warning in caught]
    return Outcome.of(batch, task, fields, warnings=messages, doubt=doubt, data=data, reused=bool(earlier))


def _check_code() -> None:
    """After any import. Results are stored under the study's fingerprints, so its code must be ours."""
    setup = _state.setup
    if len(sys.modules) != _state.modules_checked:
        _state.our_code_changed |= our_code() != setup.our_code
        if setup.machine:
            differing = ["sparse-netid"] * _state.our_code_changed + differing_libraries(setup.libraries)
            if differing:
                raise ValueError(
                    f"{setup.machine} has another version of {', '.join(differing)}; install the same"
                )
        _state.modules_checked = len(sys.modules)


def _check_files() -> None:
    """A Dask worker reads its own copy of an estimator's files."""
    for path, expected in _state.setup.files.items():
        if _state.files.digest(path) != expected or _state.files.stamps[path] != stamp(path):
            raise ValueError(f"{_state.setup.machine} lacks {path}, or has another version of it")


def describe(error: BaseException) -> str:
    """One line, with the last place in the user's own code that the error passed through."""
    text = " ".join(f"{type(error).__name__}: {error}".split())[:ERROR_LENGTH]
    frames = ((frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__))
    places = [
        f" ({Path(file).name}, line {line})"
        for file, line in frames
        if file.endswith(".py") and is_users(file)
    ]
    return text + "".join(places[-1:])
