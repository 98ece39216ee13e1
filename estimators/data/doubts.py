"""Reasons not to trust a result. Each is a value; only one that nobody collects becomes a warning."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


class DataWarning(UserWarning):
    """The data can be fitted, but part of the answer should not be trusted."""


@dataclass(frozen=True)
class Doubt:
    kind: str
    """A fixed word for programs, such as "copies" or "drift"."""
    text: str
    """The reason in plain words, for people."""
    signals: tuple[str, ...] = ()
    """The names of all the signals that it concerns."""


_collected: ContextVar[list[Doubt] | None] = ContextVar("doubts", default=None)


def raise_doubt(kind: str, text: str, *signals: str) -> None:
    if (collected := _collected.get()) is None:
        warnings.warn(text, DataWarning, stacklevel=2)
    elif (doubt := Doubt(kind, text, signals)) not in collected:
        collected.append(doubt)


@contextmanager
def collecting_doubts() -> Iterator[list[Doubt]]:
    """The doubts raised within this block, each once. Fits on other threads of the caller are unaffected."""
    collected: list[Doubt] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)
