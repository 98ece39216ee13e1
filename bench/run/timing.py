"""The time of a fit, as if it had done by itself all the shared work that it used, and loaded no code."""

import builtins
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from estimators.data.sharing import Work, ask


class _Clock:
    """It stands still between `stop` and `go` on the main thread. Such spells may nest."""

    def __init__(self) -> None:
        self._depth, self._stopped_at, self._lost = 0, 0.0, 0.0

    def now(self) -> float:
        return (self._stopped_at if self._depth else time.perf_counter()) - self._lost

    def stop(self, *_: Any) -> None:
        if threading.current_thread() is threading.main_thread():
            self._stopped_at = self._stopped_at if self._depth else time.perf_counter()
            self._depth += 1

    def go(self, *_: Any) -> None:
        if threading.current_thread() is threading.main_thread():
            self._depth -= 1
            self._lost += 0 if self._depth else time.perf_counter() - self._stopped_at


_clock = _Clock()


@cache
def leave_out_loading() -> None:
    """Stop the clock for imports and numba's compiler, which only a process's first fit would pay."""
    usual = builtins.__import__

    def untimed_import(*arguments: Any, **keywords: Any) -> Any:
        _clock.stop()
        try:
            return usual(*arguments, **keywords)
        finally:
            if hasattr(events := sys.modules.get("numba.core.event"), "install_listener"):
                _leave_out_compiling(events)
            _clock.go()

    builtins.__import__ = untimed_import


@cache
def _leave_out_compiling(events: Any) -> None:
    listener = type("Pause", (events.Listener,), {"on_start": _clock.stop, "on_end": _clock.go})
    events.register("numba:compiler_lock", listener())


@dataclass(eq=False)
class _Cost:
    own_seconds: float
    needs: set[_Cost]


_costs: WeakKeyDictionary[Work, _Cost] = WeakKeyDictionary()


@dataclass(eq=False)
class Stopwatch:
    elapsed: float = 0.0
    used: set[_Cost] = field(default_factory=set)
    computed: set[_Cost] = field(default_factory=set)

    @property
    def seconds(self) -> float:
        return self.elapsed + sum(cost.own_seconds for cost in self.used - self.computed)

    def charge(self, work: Work, compute: Callable[[], Any]) -> Any:
        def measured() -> Any:
            with timed() as inner:
                try:
                    value = compute()
                finally:
                    self.computed |= inner.computed
            own_seconds = inner.elapsed - sum(cost.own_seconds for cost in inner.computed)
            _costs[work] = _Cost(own_seconds, inner.used)
            self.computed.add(_costs[work])
            return value

        value = work.result(measured)
        if cost := _costs.get(work):
            self.used |= cost.needs | {cost}
        return value


@contextmanager
def timed() -> Iterator[Stopwatch]:
    watch, start = Stopwatch(), _clock.now()
    token = ask.set(watch.charge)
    try:
        yield watch
    finally:
        watch.elapsed = _clock.now() - start
        ask.reset(token)
