"""Other people's benchmarks: a folder of data sets whose graphs are known."""

import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from generators.draw import Draw
from generators.files.edges import read_edges, split_edge
from generators.files.formats.lines import numbered_lines
from generators.files.read import naming
from generators.recorded import Recorded

MOST_FILES = 100_000
_TABLES = {".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xls", ".ods", ".npy", ".npz", ".mat", ".h5"}
_NOTES = re.compile(r"readme|licen[cs]e|citation|~\$", re.IGNORECASE)
_TRUTH = re.compile(
    r"(^|[-_. ])(edges|links|(ground[-_]?)?truth|gold[-_]?standard|graph|adjacency)$", re.IGNORECASE
)
_DATA = re.compile(r"(^|[-_. ])(data|(time[-_]?)?series)$", re.IGNORECASE)
_REPEAT = re.compile(r"([-_ ](seed|run|rep)?|/)\d+$")


@dataclass(frozen=True)
class Suite:
    """Files whose names differ only in a last number, as in noisy_0 and noisy_1, are runs of one data set."""

    path: str | Path
    """The folder."""
    data: str = "data"
    """The array of an .npz file that holds the signals: (time, signals), or (records, time, signals)."""
    truth: str = "truth"
    """The array that holds the graph."""
    truth_rows: Literal["targets", "sources"] = "targets"
    """What the rows of a graph's matrix are."""
    edges_count_from: int | None = None
    """0 or 1, for edges by number that do not show it."""
    test_fraction: float = 0.0
    """The last share of each file's rows, held out to score predictions."""
    read: Mapping[str, Any] = field(default_factory=dict)
    """Keywords of `read_signals`."""
    files: Sequence[Sequence[str]] = ()
    """For each run, its file and any file of its graph. By default, all in the folder."""

    untracked = ("path",)  # a study hashes each of `files` instead

    def __post_init__(self) -> None:
        self._recorded(self.path)  # checks the settings that the two share

    def data_sets(self) -> dict[str, list[list[str]]]:
        """The `files` of each data set. A study makes a job of each."""
        folder = Path(self.path).expanduser()
        groups: dict[str, list[list[str]]] = {}
        for name, files in sorted(_pairs(folder).items(), key=lambda pair: _natural(pair[0])):
            group = _REPEAT.sub("", name) if not name.isdecimal() else ""
            groups.setdefault(group or folder.resolve().name, []).append(list(map(str, files)))
        return groups

    def draw(self, rng: np.random.Generator) -> Draw:
        """A file, as a whole network. The i-th generator spawned from a seed, as run i's is, gets file i."""
        files, key = self._files(), getattr(rng.bit_generator.seed_seq, "spawn_key", ())
        data, *graph = map(Path, files[key[-1] % len(files) if key else 0])
        if graph:
            draw = self._recorded(data).draw(rng)
            with naming(str(graph[0])):
                return replace(draw, support=self._graph(graph[0], draw.names or ()))
        with naming(str(data)):
            return self._archive(data)

    def _graph(self, path: Path, names: Sequence[str]) -> np.ndarray:
        matrix = np.load(path, allow_pickle=False) if path.suffix.lower() == ".npy" else _matrix(path, names)
        return (
            read_edges(path, names, self.edges_count_from)
            if matrix is None
            else self._links(matrix, len(names))
        )

    def _files(self) -> Sequence[Sequence[str]]:
        return self.files or [files for group in self.data_sets().values() for files in group]

    def _recorded(self, path: str | Path) -> Recorded:
        return Recorded(path, test_fraction=self.test_fraction, read=self.read)

    def _archive(self, path: Path) -> Draw:
        if not zipfile.is_zipfile(path):
            raise ValueError("it is not a NumPy archive, or it is cut short.")
        with np.load(path, allow_pickle=False) as archive:
            for setting, name in (("data", self.data), ("truth", self.truth)):
                if name not in archive:
                    raise ValueError(
                        f"there is no array '{name}'. Set {setting} to one of {', '.join(archive)}."
                    )
            values, truth = archive[self.data].astype(float), archive[self.truth]
        if values.ndim not in (2, 3):
            raise ValueError(f"'{self.data}' has the shape {values.shape}, not (time, signals).")
        records, names = list(values) if values.ndim == 3 else [values], range(1, values.shape[-1] + 1)
        return replace(
            self._recorded(path).split(records, tuple(f"x{n}" for n in names)),
            support=self._links(truth, len(names)),
        )

    def _links(self, truth: Any, signals: int) -> np.ndarray:
        """[target, source], from a matrix with any last axis over the lags."""
        if truth.shape[:2] != (signals, signals) or truth.ndim > 3:
            raise ValueError(f"the graph has the shape {truth.shape}, but the data have {signals} columns.")
        if truth.dtype.kind not in "biuf" or np.isnan(truth).any():
            raise ValueError("the graph must hold numbers, with 0 for no link.")
        links = truth.reshape(signals, signals, -1).any(axis=2)
        return links if self.truth_rows == "targets" else links.T


def _pairs(folder: Path) -> dict[str, list[Path]]:
    """By name: each file of signals, and that of its graph unless it holds its own."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder.")
    data: dict[str, Path] = {}
    graphs: dict[str, Path] = {}
    for count, path in enumerate(folder.rglob("*")):
        if count > MOST_FILES:
            raise ValueError(
                f"{folder} holds over {MOST_FILES:,} files; give the folder of the suite itself."
            )
        inner = path.relative_to(folder)
        hidden = any(part.startswith((".", "__MACOSX")) for part in inner.parts) or _NOTES.match(path.name)
        if path.suffix.lower() in _TABLES and path.is_file() and not hidden:
            kind, ending = (graphs, _TRUTH) if _TRUTH.search(path.stem) else (data, _DATA)
            name = (inner.parent / ending.sub("", path.stem)).as_posix()
            if kind.setdefault(name, path) != path:
                raise ValueError(f"{kind[name]} and {path} belong to the same data set; keep one of them.")
    pairs = {}
    for name, path in data.items():
        graph = graphs.get(name) or graphs.get(path.parent.relative_to(folder).as_posix())
        if not graph and path.suffix.lower() != ".npz":
            stem = Path(name).name
            raise ValueError(
                f"{path} has no graph. Put {stem + '_' * bool(stem)}edges.csv beside it, or move it."
            )
        pairs["" if name == "." else name] = [path, graph] if graph else [path]
    if not pairs:
        raise ValueError(
            f"{folder} holds no data set: .npz files, or tables with a file of edges beside each."
        )
    return pairs


def _natural(name: str) -> list[Any]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name))]


def _matrix(path: Path, names: Sequence[str]) -> np.ndarray | None:
    """A text file's square of numbers, put in the order of `names`; None for a list of edges."""
    lines = (line.rstrip(",;\t ") for _, line in numbered_lines(path) if not line.startswith("#"))
    if not (rows := [split_edge(line) for line in lines if line]):
        raise ValueError("it is empty.")
    size, named = len(names), path.stem.lower().endswith("adjacency")
    if len(rows) not in (size, size + 1) or {len(cells) for cells in rows} - {size, size + 1}:
        if named or min(map(len, rows)) >= len(rows) - 1 > 3:
            raise ValueError(f"it is no matrix of {size} by {size}, as the data's columns need.")
        return None
    matrix = pd.DataFrame([cells[-size:] for cells in rows[-size:]]).replace(",", ".", regex=True)
    matrix = matrix.replace({"(?i)^true$": "1", "(?i)^false$": "0"}, regex=True).apply(
        pd.to_numeric, errors="coerce"
    )
    if not named and (size <= 3 or matrix.iloc[:, :2].isna().all(axis=None)):  # as rows of edges would be
        if matrix.isin([0, 1]).all(axis=None) and not path.stem.lower().endswith(("edges", "links")):
            raise ValueError(
                "it may be a matrix or a list of edges. End its name with adjacency, or with edges."
            )
        return None
    above = rows[0][-size:] if len(rows) > size else names
    beside = [cells[0] for cells in rows[-size:]] if len(rows[-1]) > size else above
    order = [
        [list(labels).index(name) for name in names] if set(labels) == set(names) else range(size)
        for labels in (beside, above)
    ]
    return matrix.to_numpy(float)[np.ix_(*order)]
