"""The time of a fit, as if it had done by itself all the shared work that it used."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from estimators.data.sharing import Work, ask


@dataclass(eq=False)
class _Cost:
    own_seconds: float
    needs: set["_Cost"]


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
    watch, start = Stopwatch(), time.perf_counter()
    token = ask.set(watch.charge)
    try:
        yield watch
    finally:
        watch.elapsed = time.perf_counter() - start
        ask.reset(token)
