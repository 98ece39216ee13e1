"""Control of the BLAS libraries."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

from .allocator import keep_freed_memory

_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our matrices are too small to gain from BLAS threads, and one thread gives the same bits each time."""
    keep_freed_memory()
    with _controller().limit(limits=1, user_api="blas"):
        yield
