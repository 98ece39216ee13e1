"""NumPy and MATLAB files. Nothing here unpickles."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from estimators.data.forms import holds_trials
from estimators.data.memory import require_memory
from estimators.data.tables.cells import parse_cells
from estimators.data.tables.table import (
    BYTES_PER_NUMBER,
    Column,
    Table,
    check_width,
    listing,
    split_keys,
    unique_names,
)

from ..options import Options

Variables = dict[str, np.ndarray]

SAMPLE_TIME_POWERS = {"ts": 1, "dt": 1, "sample_time": 1, "fs": -1}
MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint")


def read_arrays(path: Path, options: Options) -> Table:
    load = {".npy": _load_numpy, ".npz": _load_numpy}.get(path.suffix.lower(), _load_matlab)
    try:
        variables = {name: np.squeeze(array) for name, array in load(path)}
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, TypeError, IndexError) as error:
        raise ValueError(f"is damaged: {error}") from error
    chosen = _choose(variables, options)
    notes = [f"used {_shapes(variables, chosen)}."] if "" not in variables else []
    texts = {name: array for name, array in variables.items() if array.dtype.kind in "US" and array.ndim == 1}
    columns, breaks = list[Column](), []
    for name in chosen:
        array = variables[name].T if options.transpose else variables[name]
        if array.ndim > (1 if array.dtype.names else 2):
            array = _trials(array, options, list(map(len, texts.values())), load is _load_matlab)
            notes.append(f"{len(array):,} records of {array.shape[1]:,} rows; --axes changes that.")
            breaks, array = list(range(1, array[..., 0].size, array.shape[1])), np.concatenate(array)
        columns += _columns(array, name.rpartition(".")[2], numbered=len(chosen) > 1)
    if len({len(column.numbers) for column in columns}) > 1:
        raise ValueError(
            f"its variables differ in length: {_shapes(variables, chosen)}. Choose with --variable."
        )
    for name, text in texts.items():
        if len(chosen) == 1 and len(text) == len(columns):
            chosen.append(name)
            for column, header in zip(columns, text.astype(str), strict=True):
                column.header = str(header)
    if unused := [name for name in variables if name not in chosen]:
        notes.append(f"left out the variables {listing(unused)}.")
    return Table(columns, np.arange(len(columns[0].numbers)) + 1, notes, breaks, _sample_time(variables))


def _require_memory(numbers: int) -> None:
    require_memory(numbers * BYTES_PER_NUMBER, f"its {numbers:,} numbers")


def _load_numpy(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    if path.suffix.lower() == ".npz":
        with zipfile.ZipFile(path) as members, np.load(path, allow_pickle=False) as archive:
            _require_memory(sum(member.file_size for member in members.infolist()) // 8)
            for name in archive.files:
                try:
                    yield name, np.asarray(archive[name])
                except ValueError:  # pickled objects stay unread, and are listed as left out
                    yield name, np.array(None)
        return
    _require_memory(path.stat().st_size // 8)
    try:
        yield "", np.asarray(np.lib.format.open_memmap(path, "r"))
    except ValueError as error:
        raise ValueError(
            "is damaged, or holds pickled objects, which could run code. Save plain numbers."
        ) from error


def _load_matlab(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    import h5py
    import scipy.io

    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            sizes: list[int] = []
            file.visititems(lambda _, node: sizes.append(getattr(node, "size", 0) or 0))
            _require_memory(sum(sizes))
            return _flatten(_from_hdf5(file), "")
    try:
        _require_memory(sum(math.prod(shape) for _, shape, _ in scipy.io.whosmat(path)))
        return _flatten(scipy.io.loadmat(path, simplify_cells=True), "")
    except scipy.io.matlab.MatReadError as error:
        raise OSError(error) from error


def _from_hdf5(node: Any) -> Any:
    """A value of version 7.3, as SciPy gives those of earlier versions. Arrays are stored transposed."""
    kind = np.asarray(node.attrs.get("MATLAB_class", "")).astype(str).item()
    if hasattr(node, "keys"):
        struct = {name: _from_hdf5(node[name]) for name in node if not name.startswith("#")}
        if isinstance(struct.get("values"), list):  # an array of structs is stored field by field
            return [dict(zip(struct, each, strict=True)) for each in zip(*struct.values(), strict=True)]
        return None if "MATLAB_sparse" in node.attrs else struct
    if node.attrs.get("MATLAB_empty") or "MATLAB_object_decode" in node.attrs or node.dtype.names:
        return None
    if node.dtype == object:
        return [_from_hdf5(node.file[reference]) for reference in node[()].flat]
    if kind == "char":
        return "".join(map(chr, node[()].flat))
    return node[()].T if kind.startswith(MATLAB_NUMBERS) else None


def _flatten(value: Any, name: str) -> Iterator[tuple[str, np.ndarray]]:
    """Fields of structs by their dotted names. Tables, objects and sparse matrices stay unread."""
    if isinstance(value, dict):
        for key, part in _with_simulink_signals(value).items():
            yield from () if key.startswith("__") else _flatten(part, f"{name}.{key}".lstrip("."))
    elif type(value) in (list, np.ndarray) and len(value) and all(isinstance(item, str) for item in value):
        yield name, np.array(value, str)
    else:
        yield name, np.asarray(value if type(value) is np.ndarray or np.isscalar(value) else None)


def _with_simulink_signals(struct: dict[str, Any]) -> dict[str, Any]:
    """A "Structure With Time" with each signal as a field, named by its label."""
    signals = struct.get("signals")
    signals = [signals] if isinstance(signals, dict) else signals
    if not isinstance(signals, list) or not all(
        isinstance(each, dict) and "values" in each for each in signals
    ):
        return struct
    labels = [
        label.strip("<>").replace(".", "_") if isinstance(label := each.get("label"), str) else ""
        for each in signals
    ]
    names = unique_names([label or "signal" for label in labels])
    return {"time": struct.get("time")} | {
        name: each["values"] for name, each in zip(names, signals, strict=True)
    }


def _choose(variables: Variables, options: Options) -> list[str]:
    """The variables asked for, or else all that are long enough to be signals."""
    arrays = [n for n, a in variables.items() if a.size > 1 and (a.dtype.kind in "biufcMm" or a.dtype.names)]
    if not arrays:
        raise ValueError(
            "holds no array of numbers. MATLAB tables and objects, and pickled objects, are not read."
        )
    found = {
        key: [n for n in arrays if f"{n}.".startswith(f"{key}.")]
        for key in split_keys(options.variable, arrays)
    }
    if absent := [key for key in found if not found[key]]:
        raise ValueError(f"has no array '{absent[0]}' (--variable). It has {_shapes(variables, arrays)}.")
    longest = max(max(variables[name].shape) for name in arrays)
    chosen = [name for name in arrays if 10 * max(variables[name].shape) > longest]
    matrices = [variables[name].shape for name in chosen if variables[name].ndim > 1]
    if not found and len(set(matrices)) < len(matrices):  # two experiments, or inputs and outputs?
        raise ValueError(
            f"holds {_shapes(variables, chosen)}. Name those to read side by side with --variable."
        )
    return [name for names in found.values() for name in names] or chosen


def _trials(array: np.ndarray, options: Options, name_counts: list[int], matlab: bool) -> np.ndarray:
    """As (records, time, signals). The axes are clear from a list of names, or in NumPy's usual order."""
    named = [axis for axis, size in enumerate(array.shape) if size in name_counts]
    if array.ndim == 3 and options.axes:
        return array.transpose([options.axes.index(axis) for axis in ("records", "time", "signals")])
    if by_names := array.ndim == 3 and len(named) == 1:
        moved = np.moveaxis(array, named[0], 2)
        array = moved if moved.shape[1] >= moved.shape[0] else moved.swapaxes(0, 1)
    if holds_trials(array.shape) and (by_names or not matlab):
        return array
    raise ValueError(f"holds an array of shape {array.shape}. Name three axes: --axes records,time,signals.")


def _columns(array: np.ndarray, name: str, numbered: bool) -> Iterator[Column]:
    check_width(math.prod(array.shape[1:]))
    vectors = [(field, array[field]) for field in array.dtype.names or ()] or [(name, array)]
    if array.ndim == 2:
        vectors = [(f"{name}{i}" if numbered else "", vector) for i, vector in enumerate(array.T, 1)]
    for header, vector in vectors:
        if vector.ndim > 1 or vector.dtype.kind not in "biufMmUS":
            raise ValueError(
                f"'{header or name or 'array'}' holds {vector.dtype} values. Signals must be real numbers."
            )
        kind = vector.dtype if vector.dtype.kind in "Mm" else str if vector.dtype.kind in "US" else float
        yield parse_cells(pd.Series(vector.astype(kind), copy=False), header)


def _sample_time(variables: Variables) -> float | None:
    for name, value in variables.items():
        power = SAMPLE_TIME_POWERS.get(name.rpartition(".")[2].lower())
        if power and value.ndim == 0 and value.dtype.kind in "iuf" and 0 < value < np.inf:
            return float(value) ** power
    return None


def _shapes(variables: Variables, names: list[str]) -> str:
    return listing([f"{name} ({' x '.join(map(str, variables[name].shape))})" for name in names])
