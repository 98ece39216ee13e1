"""Work that several fits have in common is done once."""

import hashlib
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np


class Work:
    """One piece of shared work, done by the first thread that asks for it."""

    def __init__(self) -> None:
        self._lock, self._results = threading.Lock(), list[Any]()

    def result[T](self, compute: Callable[[], T]) -> T:
        with self._lock:
            if not self._results:
                self._results.append(compute())
        return self._results[0]


ask: ContextVar[Callable[[Work, Callable[[], Any]], Any]] = ContextVar("ask", default=Work.result)
"""How shared work is asked for. A caller that accounts for it sets a wrapper of `Work.result`."""


class Memo:
    """A thread-safe cache. Values are handed out as they are, so callers must not change them."""

    def __init__(self) -> None:
        self._work: dict[Hashable, Work] = {}

    def get[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        return ask.get()(self._work.setdefault(key, Work()), compute)


_workspace: ContextVar[Memo | None] = ContextVar("workspace", default=None)


@contextmanager
def share() -> Iterator[None]:
    """Within this block, fits on equal data share their Gram matrices and partial results."""
    token = _workspace.set(Memo())
    try:
        yield
    finally:
        _workspace.reset(token)


def once_per_content[T](arrays: list[np.ndarray], key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, or inside `share()` its earlier result for the same key and array contents."""
    if (workspace := _workspace.get()) is None:
        return compute()
    contents = tuple(
        (array.shape, hashlib.sha256(np.ascontiguousarray(array).data).digest()) for array in arrays
    )
    return workspace.get((key, contents), compute)
