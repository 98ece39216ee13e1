"""The decorator for every loop that numba compiles."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

IN_PLACE: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
"""Options for a loop that neither allocates nor raises. It compiles sooner without reference counts."""
index = np.uint64
"""Spares numba's test for negative indices, which keeps loops from being vectorised."""


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`@compiled(fastmath=True)` is `njit` with these options, without the GIL, and cached on disk."""

    options = {"nogil": True, "no_cfunc_wrapper": True} | options  # no loop is called from C

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # neither the installation nor the home folder can be written to
            return njit(**options)(function)

    return decorate
