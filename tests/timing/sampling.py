"""Where processor time goes, by the library that the program counter is in at each tick of the kernel.

This uses glibc's `sprofil`, so it needs Linux. Unlike a Python profiler, it sees the BLAS calls that NumPy
operators and compiled loops make.
"""

import ctypes
from collections import Counter
from collections.abc import Callable
from pathlib import Path

BLAS, LOOPS = "BLAS and LAPACK", "Compiled loops (numba)"
_PLACES = {
    "blas": BLAS,
    "lapack": BLAS,
    "mkl": BLAS,
    "/numpy/": "NumPy's and SciPy's other compiled code",
    "/scipy/": "NumPy's and SciPy's other compiled code",
    "/libc.so": "The C library: allocating, clearing and copying memory",
    "/libpython": "The interpreter",
    "/bin/python": "The interpreter",
}
_PAGE, _COUNTER_BYTES, _PROF_UINT = 4096, 4, 1


class _Region(ctypes.Structure):
    _fields_ = (
        ("counters", ctypes.c_void_p),
        ("bytes", ctypes.c_size_t),
        ("start", ctypes.c_size_t),
        ("scale", ctypes.c_ulong),
    )


def shares_of_time(work: Callable[[], object]) -> dict[str, float]:
    """The share of the ticks in each place, largest first. All of `work`'s code must be loaded already.

    Call it once in a process: glibc frees its regions twice, and aborts, if `sprofil` is started again.
    """
    places, regions = [], []
    for line in Path("/proc/self/maps").read_text().splitlines():
        addresses, permissions, _, _, _, *path = line.split(maxsplit=5)
        if "x" in permissions:
            start, end = (int(address, 16) for address in addresses.split("-"))
            counters = (ctypes.c_uint * ((end - start) // _PAGE))()
            places.append((_place("".join(path)), counters))
            scale = 65536 * _COUNTER_BYTES // _PAGE  # one counter a page
            regions.append(_Region(ctypes.addressof(counters), ctypes.sizeof(counters), start, scale))
    sprofil = ctypes.CDLL(None).sprofil
    if sprofil((_Region * len(regions))(*regions), len(regions), None, _PROF_UINT):
        raise OSError("sprofil could not start")
    try:
        work()
    finally:
        sprofil(None, 0, None, _PROF_UINT)
    ticks: Counter[str] = Counter()
    for place, counters in places:
        ticks[place] += sum(counters)
    return {place: count / ticks.total() for place, count in ticks.most_common()}


def _place(path: str) -> str:
    if not path:
        return LOOPS  # code that no file holds
    return next((place for part, place in _PLACES.items() if part in path), "Other libraries")
