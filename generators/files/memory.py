"""Refuse, before reading it, a file that cannot fit."""

import zipfile
from pathlib import Path

import psutil

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
BYTES_PER_NUMBER = 32  # as parsed, stacked, put in order, and with its gaps
BYTES_PER_OBJECT = 100  # a cell held as a Python string or float


def free_memory() -> int:
    """Bytes that the machine has free, or that a container or `ulimit -v` leaves to this process."""
    process = psutil.Process()
    used, free = process.memory_info(), psutil.virtual_memory().available
    if CONTAINER_LIMIT.is_file() and (limit := CONTAINER_LIMIT.read_text().strip()).isdigit():
        free = min(free, int(limit) - used.rss)
    if psutil.LINUX and (addresses := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, addresses - used.vms)
    return free


def unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def require_memory(needed: float, content: str) -> None:
    free = free_memory()
    if needed > free:
        raise ValueError(
            f"is too large: {content} need about {needed / 1e9:.3g} GB to read, and {free / 1e9:.3g} GB is "
            f"free. About {100 * free / needed:.2g}% of it would fit: save fewer rows or columns."
        )
