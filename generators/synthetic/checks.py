"""Checks of a generator's settings, so that a bad recipe is refused before any work."""

import math


def check_between(recipe: object, low: float, high: float, *names: str, whole: bool = False) -> None:
    """Refuse the first named field that is not a finite number in [low, high]."""
    for name in names:
        value = getattr(recipe, name)
        fits = hasattr(value, "__index__" if whole else "__float__") and math.isfinite(value)
        if not (fits and low <= value <= high):
            kind = "a whole number" if whole else "a number"
            span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            raise ValueError(f"{name} must be {kind} {span}, not {value!r}")


def check_ordered(recipe: object, smaller: str, larger: str) -> None:
    low, high = getattr(recipe, smaller), getattr(recipe, larger)
    if low > high:
        raise ValueError(f"{smaller} ({low}) must not exceed {larger} ({high})")
