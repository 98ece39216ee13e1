"""A user's own files as an experiment: fit on the earlier rows, and test on the later."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from generators.draw import Draw
from generators.files.options import Key, Options, as_list

LONGEST_WARMUP = 50


@dataclass(frozen=True)
class Recorded:
    """Every draw is the same, so one run is enough."""

    path: str | Path | Sequence[str | Path]
    target: Key | None = None
    """A name, or an index among the signals. Without one, the whole network is modelled."""
    inputs: Sequence[Key] = ()
    """Signals of a network that are not modelled."""
    edges: str | Path | Sequence[Any] | None = None
    """The true edges: a file, or a list of (source, target) pairs."""
    edges_count_from: int | None = None
    """0 or 1, for edges by number that do not show it."""
    test_fraction: float = 1 / 3
    n_samples: int | None = None
    """Fit only this many rows: the last before the test."""
    read: Mapping[str, Any] = field(default_factory=dict)
    """Keywords of `read_signals`."""

    def __post_init__(self) -> None:
        if not 0 <= self.test_fraction < 1:
            raise ValueError(f"test_fraction must be at least 0 and below 1, not {self.test_fraction}.")
        if self.n_samples is not None and self.n_samples < 1:
            raise ValueError(f"n_samples must be positive, not {self.n_samples}.")
        known = [option.name for option in fields(Options)]
        if unknown := [key for key in self.read if key not in known]:
            raise ValueError(f"read has no option '{unknown[0]}'. The options: {', '.join(known)}.")
        Options(**self.read)

    def fingerprint(self) -> str:
        """Changes whenever the content of a file does."""
        from generators.files.read import naming

        digest = hashlib.sha256()
        for path in as_list(self.path) + ([self.edges] if isinstance(self.edges, str | Path) else []):
            with naming(str(path)), Path(path).expanduser().open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def draw(self, rng: np.random.Generator) -> Draw:
        from generators.files.read import read_signals

        frames = read_signals(self.path, **self.read).records
        return self.split([frame.to_numpy() for frame in frames], tuple(frames[0].columns))

    def split(self, records: list[np.ndarray], names: tuple[str, ...]) -> Draw:
        """The draw of records that have been read."""
        target = None if self.target is None else _place(self.target, names, "target")
        fit, test = _split(records, self.test_fraction)
        if self.n_samples is not None:
            if self.n_samples > (rows := sum(map(len, fit))):
                raise ValueError(f"n_samples is {self.n_samples}, but only {rows} rows come before the test.")
            fit = _cut(fit, rows - self.n_samples)[1]
        if not fit:
            raise ValueError(f"test_fraction={self.test_fraction} leaves no rows to fit.")
        return Draw(
            fit=fit,
            test=test or None,
            target=target,
            support=self._support(names, target),
            warmup=min(LONGEST_WARMUP, max(map(len, test), default=0) // 4),
            names=names,
            inputs=tuple(sorted({_place(key, names, "inputs") for key in as_list(self.inputs)})),
        )

    def _support(self, names: tuple[str, ...], target: int | None) -> np.ndarray | None:
        from generators.files.edges import adjacency, read_edges, split_edge
        from generators.files.read import naming

        if self.edges is None:
            return None
        if isinstance(self.edges, str | Path):
            with naming(str(self.edges)):
                support = read_edges(Path(self.edges).expanduser(), names, self.edges_count_from)
        else:
            pairs = [split_edge(e) if isinstance(e, str) else list(map(str, as_list(e))) for e in self.edges]
            with naming("edges"):
                support = adjacency(list(enumerate(pairs, 1)), names, self.edges_count_from)
        if not support.diagonal().any():  # a list that is silent on signals' own pasts takes them for granted
            np.fill_diagonal(support, True)
        return support if target is None else support[target]


def _place(key: Key, names: tuple[str, ...], setting: str) -> int:
    if str(key) in names:
        return names.index(str(key))
    if isinstance(key, int) and -len(names) <= key < len(names):
        return key % len(names)
    raise ValueError(f"{setting}: there is no signal '{key}'. The signals: {', '.join(names)}.")


def _split(records: list[np.ndarray], test_fraction: float) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The last share of the rows with values is the test, moved to a record's start if one is near."""
    complete = np.flatnonzero(np.concatenate([~np.isnan(record).all(axis=1) for record in records]))
    held_out = round(test_fraction * len(complete))
    if not held_out:
        return _usable(records), []
    row = int(complete[-held_out])
    starts = np.cumsum([0] + [len(record) for record in records[:-1]])
    nearest = int(starts[np.argmin(np.abs(starts - row))])
    return _cut(records, nearest if nearest and abs(nearest - row) <= held_out / 3 else row)


def _cut(records: list[np.ndarray], row: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The records before a row, counted through all of them, and those from it on."""
    before, after = [], []
    for record in records:
        before.append(record[:row])
        after.append(record[row:])
        row = max(row - len(record), 0)
    return _usable(before), _usable(after)


def _usable(records: list[np.ndarray]) -> list[np.ndarray]:
    return [record for record in records if not np.isnan(record).all()]
