"""Run a function in a new process under a time limit, so that it shares no cache or memory with another."""

import multiprocessing
import os
import pkgutil
import resource
import sys
import tempfile
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil


class CaseError(Exception):
    """The function raised, or its process died."""


def megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def isolated(function: str, keywords: dict[str, Any], limit: float | None) -> tuple[Any, float]:
    """The result of "module:name", and the process's peak megabytes. It runs in a temporary folder."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, receiver:
        process = context.Process(target=_serve, args=(function, keywords, folder, sender))
        process.start()
        sender.close()
        try:
            if not receiver.poll(limit):
                raise TimeoutError
            outcome = receiver.recv()
            process.join(5)
        except EOFError:
            raise CaseError("its process died") from None
        finally:
            if process.is_alive():
                _kill_tree(psutil.Process(process.pid))
            process.join()
    if isinstance(outcome, CaseError):
        raise outcome
    return outcome


def _serve(function: str, keywords: dict[str, Any], folder: str, sender: Connection) -> None:
    os.chdir(folder)
    os.dup2(2, 1)  # what a peer prints must not land among the tables
    try:
        result = pkgutil.resolve_name(function)(**keywords)
        sender.send((result, megabytes(resource.getrusage(resource.RUSAGE_SELF))))
    except Exception as error:
        traceback.print_exc()
        sender.send(CaseError(f"{type(error).__name__}: {error}"))


def _kill_tree(root: psutil.Process) -> None:
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
