"""The check of a test's significance level."""

from numbers import Real
from typing import Any


def check_level(name: str, level: Any) -> None:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"{name} must lie between 0 and 1, not {level!r}")
