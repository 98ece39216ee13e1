"""Digests of files and folders, and whether they have been touched since."""

import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

MOST_ENTRIES = 100_000
"""A folder that holds more, such as a whole home folder, is not gone through."""

Stamp = tuple[int, int, int] | None
"""Size and times, or None for no file. Restoring a file's content and date still moves its change time."""


class TooManyFiles(Exception):
    pass


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_digest(path: str | Path) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116, which would take four times as long, after every task
    except OSError, ValueError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Files:
    """Each file is hashed once, and stamped just before."""

    def __init__(self) -> None:
        self.stamps: dict[str, Stamp] = {}
        self.digests: dict[str, str] = {}

    def read(self, path: str) -> bytes:
        self.stamps.setdefault(path, stamp(path))
        content = Path(path).read_bytes()
        self.digests[path] = digest(content)
        return content

    def digest(self, path: str) -> str:
        if path not in self.digests:
            self.stamps[path] = stamp(path)
            self.digests[path] = (
                file_digest(path) if self.stamps[path] and Path(path).is_file() else "no file"
            )
        return self.digests[path]


def walk(folder: str, enter: Callable[[str], bool] = lambda _: True) -> Iterator[str]:
    """The files and folders at any depth, through links, but none that is hidden or a cache of Python's."""
    count = 0
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (count := count + len(folders) + len(files)) > MOST_ENTRIES:
            raise TooManyFiles(f"{folder} holds over {MOST_ENTRIES:,} files")
        folders[:] = [
            name for name in sorted(folders) if _is_new(Path(parent, name)) and enter(f"{parent}/{name}")
        ]
        yield from (f"{parent}/{name}" for name in (*folders, *sorted(files)) if not name.startswith("."))


def _is_new(folder: Path) -> bool:
    loops = folder.is_symlink() and any(folder.resolve() == above.resolve() for above in folder.parents)
    return not (loops or folder.name.startswith(".") or folder.name == "__pycache__")
