"""One BLAS thread while a fit runs, and the caller's own limits back afterwards."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController


class _ProcessLimit:
    """Set by the first fit to begin and lifted by the last to end, on whichever threads they run."""

    def __init__(self) -> None:
        self._lock, self._fits = threading.Lock(), 0
        self._found: dict[LibController, int] = {}

    def __enter__(self) -> None:
        with self._lock:
            if not self._fits:
                self._found = {lib: lib.num_threads for lib in _libraries(per_thread=False).lib_controllers}
                self._set(dict.fromkeys(self._found, 1))
            self._fits += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._fits -= 1
            if not self._fits:
                self._set(self._found)

    @staticmethod
    def _set(limits: dict[LibController, int]) -> None:
        for library, threads in limits.items():
            library.set_num_threads(threads)
        OpenBLASController.clear_controlling_thread()  # or threadpoolctl would ignore every other thread


_process_limit = _ProcessLimit()


@cache
def _libraries(per_thread: bool) -> ThreadpoolController:
    """MKL and builds on OpenMP keep a limit for each thread; the others keep one for the process."""
    blas = ThreadpoolController().select(user_api="blas")
    return blas.select(
        filepath=[
            library["filepath"]
            for library in blas.info()
            if per_thread == (library["internal_api"] == "mkl" or library.get("threading_layer") == "openmp")
        ]
    )


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our matrices are too small to gain from BLAS threads, and one thread gives the same bits each time."""
    with _process_limit, _libraries(per_thread=True).limit(limits=1):
        yield
