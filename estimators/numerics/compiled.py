"""The decorator for every loop that numba compiles."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`@compiled(fastmath=True)` is `njit` with these options, without the GIL, and cached on disk."""

    options.setdefault("nogil", True)

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # neither the installation nor the home folder can be written to
            return njit(**options)(function)

    return decorate
