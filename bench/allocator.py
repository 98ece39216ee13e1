"""A hint to the C allocator. It lasts as long as the process, so only our own processes take it."""

from functools import cache

import numpy as np


@cache
def keep_freed_memory() -> None:
    """Let temporaries of a few megabytes be reused, at a cost of at most 50 MB kept.

    glibc hands such arrays back to the system, and faulting their pages in again took a quarter of
    SSGLAR's time. It keeps any that are smaller than the largest block freed so far (mallopt(3), "dynamic
    mmap threshold"), so one untouched block is freed here. Other allocators are unaffected.
    """
    np.empty(24 << 20, np.uint8)
