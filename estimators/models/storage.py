"""Models and networks on disk: a NumPy archive of plain arrays and one JSON header. Nothing is pickled."""

import dataclasses
import json
import os
import shutil
import uuid
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

FORMAT = "sparse-netid model"
VERSION = 2
"""Version 1 is version 2 without findings, surroundings or noise."""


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
            np.savez_compressed(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(destination)
    finally:
        scratch.unlink(missing_ok=True)


def _pack(result: Any) -> dict[str, Any]:
    arrays: dict[str, Any] = {}

    def entry(item: Any, folder: object, *without: str) -> dict[str, Any]:
        """A dataclass's arrays go to `folder` in the archive, and its other fields to the header."""
        values = {f.name: getattr(item, f.name) for f in dataclasses.fields(item) if f.name not in without}
        stored = [name for name, value in values.items() if isinstance(value, np.ndarray)]
        arrays.update({f"{folder}/{name}": values.pop(name) for name in stored})
        return {"arrays": stored, "values": values}

    # All models share the names and the findings, so the header holds those once.
    header: dict[str, Any] = {"format": FORMAT, "version": VERSION, "names": result.names}
    header |= {"models": [], "findings": []}
    numbers = {finding: number for number, finding in enumerate(dict.fromkeys(result.findings))}
    for finding, number in numbers.items():
        header["findings"].append(entry(finding, "findings", "spans")["values"])
        arrays[f"findings/{number}"] = np.array(finding.spans, int).reshape(-1, 2)
    for number, model in enumerate(getattr(result, "models", [result])):
        own = entry(model, number, "names", "findings", "surroundings")
        own["findings"] = [numbers[finding] for finding in model.findings]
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
