"""Finished tasks on disk, so that a study resumes.

A series (one estimator on one generator at one size, named by a digest of their settings and code) is a
folder of logs. Each study appends to a log of its own, one checksummed line a task. Studies therefore need
no lock, also on a network file system, and a torn or damaged line costs that task alone.
"""

import json
import os
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

FORMAT = 1
SYNC_SECONDS = 2.0

Entry = dict[str, Any]
"""`run`, and `scores` or `error`; perhaps `example`, and `study` if only that one may use it."""


@dataclass
class Stored:
    """What the store holds of the first runs of a series."""

    done: np.ndarray
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    """The runs that have only ever failed. They are reported, and tried again by the next study."""
    example: dict[str, list[Any]] = field(default_factory=dict)
    read_to: dict[Path, int] = field(default_factory=dict)
    """In each log, the end of the last whole entry."""


class Store:
    def __init__(self, folder: Path, study: str = "") -> None:
        self.folder, self.study = folder, study
        self._log = f"{time.time_ns()}-{uuid.uuid4().hex[:12]}.log"
        self._unsynced: set[Path] = set()
        self._synced_at = time.monotonic()

    def read(self, key: str, runs: int) -> Stored:
        return self.catch_up(key, Stored(np.zeros(runs, bool)))

    def catch_up(self, key: str, stored: Stored) -> Stored:
        """Add to `stored` the entries that were written since it was read."""
        runs = len(stored.done)
        for entry in self.entries(key, stored.read_to):
            run = entry["run"]
            if run >= runs or stored.done[run] or entry.get("study", self.study) != self.study:
                continue
            if "error" in entry:
                stored.errors[run] = entry["error"]
                continue
            stored.done[run] = True
            stored.errors.pop(run, None)
            stored.example |= entry.get("example", {})
            for name, value in entry["scores"].items():
                if name not in stored.scores:
                    stored.scores[name] = np.full(runs, np.nan)
                stored.scores[name][run] = value
        return stored

    def add(self, key: str, entry: Entry) -> None:
        text = json.dumps(entry, separators=(",", ":")).encode()
        path = self._series(key) / self._log
        with self._explaining():
            if path not in self._unsynced:
                path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as log:
                log.write(b"\n%s %s" % (_checksum(key, text), text))  # the newline ends any torn line
        self._unsynced.add(path)
        if time.monotonic() - self._synced_at > SYNC_SECONDS:
            self.sync()

    def sync(self) -> None:
        """A written entry outlives this process at once, and a power cut from here on."""
        with self._explaining():
            while self._unsynced:
                with self._unsynced.pop().open("ab") as log:
                    os.fsync(log.fileno())
        self._synced_at = time.monotonic()

    def prepare(self) -> None:
        with self._explaining():
            (self.folder / f"v{FORMAT}").mkdir(parents=True, exist_ok=True)

    def _series(self, key: str) -> Path:
        return self.folder / f"v{FORMAT}" / key

    def entries(self, key: str, read_to: dict[Path, int]) -> Iterator[Entry]:
        """Those past the places in `read_to`, which it moves on."""
        for path in sorted(self._series(key).glob("*.log")):
            with path.open("rb") as log:
                position = log.seek(read_to.get(path, 0))
                for line in log:
                    position += len(line)
                    checksum, _, text = line.rstrip(b"\n").partition(b" ")
                    if checksum == _checksum(key, text):
                        read_to[path] = position
                        yield json.loads(text.decode())

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OSError(
                f"cannot write to the store {self.folder}: {error.strerror}. What it holds is intact; "
                "mend that and run the same command to resume"
            ) from error


def _checksum(key: str, text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(key.encode() + text)
