"""NumPy and MATLAB files. Nothing here unpickles."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from generators.files.cells import parse_cells
from generators.files.memory import BYTES_PER_NUMBER, require_memory, unpacked_size
from generators.files.options import Options
from generators.files.table import Column, Table, listing, split_keys

Variables = dict[str, np.ndarray]

SAMPLE_TIME_POWERS = {"ts": 1, "dt": 1, "sample_time": 1, "fs": -1}
MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint")


def read_arrays(path: Path, options: Options) -> Table:
    load = {".mat": _load_matlab, ".npy": _load_npy, ".npz": _load_npz}[path.suffix.lower()]
    variables = {name: np.squeeze(array) for name, array in load(path).items()}
    chosen = _choose(variables, options)
    columns = [
        column
        for name in chosen
        for column in _columns(name, variables[name], len(chosen), options.transpose)
    ]
    if len({len(column.numbers) for column in columns}) > 1:
        raise ValueError(
            f"its variables differ in length: {_shapes(variables, chosen)}. Choose with --variable."
        )
    notes = [f"used {_shapes(variables, chosen)}."] if "" not in variables else []
    unused = [name for name in variables if name not in chosen]
    for name in list(unused):
        if (
            variables[name].dtype.kind in "US"
            and variables[name].shape == (len(columns),)
            and len(chosen) == 1
        ):
            for column, header in zip(columns, variables[name].astype(str), strict=True):
                column.header = str(header)
            unused.remove(name)
    if unused:
        notes.append(f"left out the variables {listing(unused)}.")
    return Table(columns, np.arange(len(columns[0].numbers)) + 1, notes, sample_time=_sample_time(variables))


def _load_npy(path: Path) -> Variables:
    try:
        # Mapped, not read, so that its size is known before it takes any memory.
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError) as error:
        raise ValueError(
            "is damaged, or holds pickled objects, which are never loaded because they can run code. "
            "Save plain numbers: numpy.save(path, array.astype(float))."
        ) from error
    _require_memory(array.size * len(array.dtype.names or [None]))
    return {"": np.asarray(array)}


def _load_npz(path: Path) -> Variables:
    variables = {}
    try:
        _require_memory(unpacked_size(path) // 8)
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            for name in archive.files:
                try:
                    variables[name] = np.asarray(archive[name])
                except ValueError:  # pickled objects stay unread, and are listed as left out
                    variables[name] = np.array(None)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"cannot be opened as a NumPy archive: {error}") from error
    return variables


def _load_matlab(path: Path) -> Variables:
    import scipy.io

    try:
        if scipy.io.matlab.matfile_version(path)[0] == 2:
            return _load_matlab_hdf5(path)
        _require_memory(sum(math.prod(shape) for _, shape, _ in scipy.io.whosmat(path)))
        content = scipy.io.loadmat(path, simplify_cells=True)
    except (scipy.io.matlab.MatReadError, OSError, TypeError, IndexError, zlib.error) as error:
        raise ValueError(f"cannot be opened as a MATLAB file: {error}") from error
    return dict(_flatten(content))


def _flatten(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, value in struct.items():
        if name.startswith("__"):
            continue
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif type(value) is np.ndarray or np.isscalar(value):
            array = np.asarray(value)
            is_cell_of_names = array.dtype == object and all(isinstance(item, str) for item in array.flat)
            yield prefix + name, array.astype(str) if is_cell_of_names else array
        else:  # a table, an object or a sparse matrix
            yield prefix + name, np.array(None)


def _load_matlab_hdf5(path: Path) -> Variables:
    """Version 7.3, which stores each array transposed."""
    import h5py

    with h5py.File(path, "r") as file:
        names: list[str] = []
        file.visit(names.append)
        arrays = {n: file[n] for n in names if not n.startswith("#") and isinstance(file[n], h5py.Dataset)}
        _require_memory(sum(array.size for array in arrays.values()))
        variables = {}
        for name, array in arrays.items():
            kind = np.asarray(array.attrs.get("MATLAB_class", "")).astype(str).item()
            plain = kind.startswith(MATLAB_NUMBERS) and not array.dtype.names
            variables[name.replace("/", ".")] = array[()].T if plain else np.array(None)
        return variables


def _require_memory(numbers: int) -> None:
    require_memory(numbers * BYTES_PER_NUMBER, f"its {numbers:,} numbers")


def _choose(variables: Variables, options: Options) -> list[str]:
    """The variables asked for, or else all that are long enough to be signals."""
    arrays = [n for n, a in variables.items() if a.size > 1 and (a.dtype.kind in "biufcMm" or a.dtype.names)]
    if not arrays:
        raise ValueError(
            "holds no array of numbers. Save a plain matrix or vectors; MATLAB tables and objects, and "
            "pickled NumPy objects, are not read."
        )
    if options.variable:
        wanted = [str(key) for key in split_keys(options.variable, arrays)]
        found = [[n for n in arrays if n == key or n.startswith(key + ".")] for key in wanted]
        if not all(found):
            absent = wanted[found.index([])]
            raise ValueError(f"has no array '{absent}' (--variable). It has {_shapes(variables, arrays)}.")
        return [name for names in found for name in names]
    longest = max(max(variables[name].shape) for name in arrays)
    chosen = [name for name in arrays if 10 * max(variables[name].shape) > longest]
    matrices = [variables[name].shape for name in chosen if variables[name].ndim > 1]
    if len(set(matrices)) < len(matrices):  # equal shapes may be two experiments, or inputs and outputs
        raise ValueError(
            f"holds {_shapes(variables, chosen)}. Name those to read side by side with --variable."
        )
    return chosen


def _columns(name: str, array: np.ndarray, variable_count: int, transpose: bool) -> list[Column]:
    if array.ndim > (1 if array.dtype.names else 2):
        raise ValueError(
            f"{name or 'its array'} has the shape {array.shape}. Save a (time, signals) matrix; records "
            "stacked in it are told apart by --record-length."
        )
    if array.dtype.names:
        return [_column(array[field], field) for field in array.dtype.names]
    name = name.rpartition(".")[2]
    if array.ndim == 1:
        return [_column(array, name)]
    vectors = array if transpose else array.T
    return [
        _column(vector, f"{name}{i}" if variable_count > 1 else "") for i, vector in enumerate(vectors, 1)
    ]


def _column(vector: np.ndarray, header: str) -> Column:
    kind = vector.dtype.kind
    if vector.ndim > 1 or kind not in "biufMmUS":
        raise ValueError(f"'{header or 'array'}' holds {vector.dtype} values. Signals must be real numbers.")
    if kind in "biuf":
        return Column(vector.astype(float), header=header)
    cells = pd.Series(vector).astype(str) if kind == "m" else pd.Series(vector.astype(str), dtype=object)
    column = parse_cells(cells, ".", ())
    column.header = header
    return column


def _sample_time(variables: Variables) -> float | None:
    for name, value in variables.items():
        power = SAMPLE_TIME_POWERS.get(name.rpartition(".")[2].lower())
        if power and value.ndim == 0 and value.dtype.kind in "iuf" and 0 < value < np.inf:
            return float(value) ** power
    return None


def _shapes(variables: Variables, names: list[str]) -> str:
    return listing([f"{name} ({' x '.join(map(str, variables[name].shape))})" for name in names])
