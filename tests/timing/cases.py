"""What the benchmark is made of: sections of cases, each of which returns a timing or rows of its own."""

import resource
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import fmean, geometric_mean
from typing import Any, Literal

Layout = Literal["timings", "ratios", "shares"]
_EXCESS_FLOOR = 0.005


@dataclass(frozen=True)
class Case:
    name: str
    function: str
    """As "module:name" within this package. Only the case's own process imports it."""
    arguments: dict[str, Any] = field(default_factory=dict)
    limit: float = 30
    """Seconds, set-up included."""
    budget: dict[str, float] = field(default_factory=dict)
    """The most that it may take, in any of "s", "U" and "MB"."""
    seeded: bool = True

    def keywords(self, seed: int) -> dict[str, Any]:
        return {**self.arguments, "seed": seed} if self.seeded else self.arguments


@dataclass(frozen=True)
class Section:
    title: str
    method: str
    cases: list[Case]
    layout: Layout = "timings"


@dataclass
class Timing:
    seconds: float = 0.0
    processor_seconds: float = 0.0
    repeats: int = 1
    """Both times are totals over this many."""
    quality: str = ""
    megabytes: float | None = None
    """The peak memory, if the work was done outside the case's own process."""

    @contextmanager
    def running(self) -> Iterator[None]:
        wall, processor = time.perf_counter(), _processor_time()
        yield
        self.seconds += time.perf_counter() - wall
        self.processor_seconds += _processor_time() - processor


def quality(scores: Sequence[dict[str, Any]]) -> str:
    """The quality that stands beside a time, from the scores of its fits."""
    excess = geometric_mean(max(float(each["excess_error"]), _EXCESS_FLOOR) for each in scores)
    wrong = fmean(float(each["false_positives"]) + float(each["false_negatives"]) for each in scores)
    return f"excess error {excess:.3g}, wrong links {wrong:.1f}"


def _processor_time() -> float:
    """With that of the processes that a fit has forked."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
