"""The decorator for the simulation loops. Generators import nothing from `estimators`, which has its own."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any]) -> Any:
    try:
        return njit(cache=True, nogil=True)(function)
    except RuntimeError:  # there is no folder to cache it in
        return njit(nogil=True)(function)
