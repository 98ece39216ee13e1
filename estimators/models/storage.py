"""Models and networks on disk: a NumPy archive of plain arrays and one JSON header. Nothing is pickled."""

import dataclasses
import json
import os
import shutil
import uuid
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from .compact import Compact

FORMAT = "sparse-netid model"
VERSION = 2
"""Version 1 is version 2 without findings, surroundings, noise or compact arrays."""


def save(result: Any, path: str | PathLike[str]) -> None:
    """Write a model or network to exactly `path`. An earlier file there is replaced whole, or not at all."""
    arrays = _pack(result)
    destination = Path(path).resolve()
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {destination.parent} to save {destination.name} in")
    scratch = destination.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with scratch.open("xb") as file:
            if destination.is_file():
                shutil.copymode(destination, scratch)
            _write_archive(file, arrays)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(destination)
    finally:
        scratch.unlink(missing_ok=True)


def _write_archive(file: Any, arrays: dict[str, np.ndarray]) -> None:
    """As `numpy.savez_compressed`, but for the draws: they are most of the bytes, and do not compress."""
    with zipfile.ZipFile(file, "w", compresslevel=1) as archive:
        for name, array in arrays.items():
            archive.compression = zipfile.ZIP_STORED if name.endswith("/draws") else zipfile.ZIP_DEFLATED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _pack(result: Any) -> dict[str, Any]:
    arrays: dict[str, Any] = {}

    def entry(item: Any, folder: object, *without: str) -> dict[str, Any]:
        """A dataclass's arrays go to `folder` in the archive, and its other fields to the header."""
        values = {f.name: vars(item)[f.name] for f in dataclasses.fields(item) if f.name not in without}
        stored = [name for name, value in values.items() if isinstance(value, np.ndarray)]
        arrays.update({f"{folder}/{name}": values.pop(name) for name in stored})
        compact = {name: values.pop(name) for name in list(values) if isinstance(values[name], Compact)}
        for name, lines in compact.items():
            arrays.update(
                {f"{folder}/{name}/signals": lines.signals, f"{folder}/{name}/values": lines.values}
            )
        return {"arrays": stored, "values": values} | ({"compact": list(compact)} if compact else {})

    # All models share the names and the findings, so the header holds those once.
    header: dict[str, Any] = {"format": FORMAT, "version": VERSION, "names": result.names}
    header |= {"models": [], "findings": []}
    every = tuple(dict.fromkeys(result.findings))
    numbers = {finding: number for number, finding in enumerate(every)}
    for finding, number in numbers.items():
        header["findings"].append(entry(finding, "findings", "spans")["values"])
        arrays[f"findings/{number}"] = np.array(finding.spans, int).reshape(-1, 2)
    for number, model in enumerate(getattr(result, "models", [result])):
        own = entry(model, number, "names", "findings", "surroundings")
        own["findings"] = "all" if model.findings == every else [numbers[f] for f in model.findings]
        if model.surroundings:
            own["surroundings"] = entry(model.surroundings, f"{number}/surroundings")
        header["models"].append(own)
    if hasattr(result, "models"):
        header["inputs"] = result.inputs
        if result.known_noise:
            header["noise"] = entry(result.noise, "noise")
    return arrays | {"header": np.frombuffer(json.dumps(header, default=_plain).encode(), np.uint8)}


def _plain(value: Any) -> Any:
    if not isinstance(value, np.generic | np.ndarray):
        raise ValueError(f"a model's details must be plain JSON values, not {type(value).__name__}")
    return value.tolist()
