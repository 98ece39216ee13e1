"""Work that several fits have in common is done once, and its time is charged to each of them."""

import hashlib
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


@dataclass(eq=False)
class Stopwatch:
    """Times a block as if it had done all the shared work that it used."""

    elapsed: float = 0.0
    used: set["_Entry"] = field(default_factory=set)
    computed: set["_Entry"] = field(default_factory=set)

    @property
    def seconds(self) -> float:
        return self.elapsed + sum(entry.own_seconds for entry in self.used - self.computed)


@dataclass(eq=False)
class _Entry:
    value: Any
    own_seconds: float
    needs: set["_Entry"]


_clock: ContextVar[Stopwatch | None] = ContextVar("clock", default=None)
_workspace: ContextVar["Workspace | None"] = ContextVar("workspace", default=None)


@contextmanager
def _timed() -> Iterator[Stopwatch]:
    clock, start = Stopwatch(), time.perf_counter()
    token = _clock.set(clock)
    try:
        yield clock
    finally:
        clock.elapsed = time.perf_counter() - start
        _clock.reset(token)
        if outer := _clock.get():
            outer.used |= clock.used
            outer.computed |= clock.computed


class Memo:
    """A thread-safe cache. Values are handed out as they are, so callers must not change them."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if new := key not in self._entries:
                with _timed() as inner:
                    value = compute()
                own_seconds = inner.elapsed - sum(entry.own_seconds for entry in inner.computed)
                self._entries[key] = _Entry(value, own_seconds, inner.used)
        entry = self._entries[key]
        if clock := _clock.get():
            clock.used |= entry.needs | {entry}
            if new:
                clock.computed.add(entry)
        return entry.value


class Workspace(Memo):
    timed = staticmethod(_timed)


@contextmanager
def share() -> Iterator[Workspace]:
    """Within this block, fits on equal data share their Gram matrices and partial results."""
    token = _workspace.set(workspace := Workspace())
    try:
        yield workspace
    finally:
        _workspace.reset(token)


def once_per_content(arrays: list[np.ndarray], key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, or inside `share()` its earlier result for the same key and array contents."""
    if (workspace := _workspace.get()) is None:
        return compute()
    contents = tuple(
        (array.shape, hashlib.sha256(np.ascontiguousarray(array).data).digest()) for array in arrays
    )
    return workspace.get((key, contents), compute)
