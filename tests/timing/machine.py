"""The speed of the machine, in which budgets are stated."""

import time
import timeit
from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack
from threadpoolctl import threadpool_limits


def rates() -> dict[str, float]:
    """The seconds of one U, and the GFLOP/s of `dgemm`, both on one core."""
    rng = np.random.default_rng(0)
    wide, square = (np.asfortranarray(rng.standard_normal(shape)) for shape in [(460, 640), (1500, 1500)])
    with threadpool_limits(1):
        unit = _times(lambda: lapack.dpotrf(blas.dsyrk(1.0, wide), overwrite_a=1), 60)
        product = _times(lambda: blas.dgemm(1.0, square, square), 4)
    return {"unit": float(np.median(unit)), "gflops": 2e-9 * len(square) ** 3 / min(product)}


def _times(work: Callable[[], object], repeats: int) -> list[float]:
    return timeit.repeat(work, timer=time.process_time, number=1, repeat=repeats)
