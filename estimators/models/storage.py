"""Models and networks on disk: a NumPy archive of plain arrays and one JSON header. Nothing is pickled."""

import dataclasses
import json
import os
import shutil
import uuid
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from estimators.dynamics.noise import Noise

from .model import Model
from .network import Network
from .unmeasured import Finding, Surroundings

FORMAT = "sparse-netid model"
VERSION = 2
"""Version 1 is version 2 without findings, surroundings or noise."""


def save(result: Model | Network, path: str | PathLike[str]) -> None:
    """Write to exactly `path`. An earlier file there is replaced whole, or not at all."""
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


def load(path: str | PathLike[str]) -> Any:
    """The `Model` or `Network` that was saved at `path`."""
    with Path(path).open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(archive["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] in range(1, VERSION + 1):
                return _unpack(header, archive)
        except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(f"{path} is not a saved model, or it is damaged") from error
    raise ValueError(f"{path} has format version {header['version']}, and this release reads 1 to {VERSION}")


def _pack(result: Model | Network) -> dict[str, Any]:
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
    for number, model in enumerate(result.models if isinstance(result, Network) else [result]):
        own = entry(model, number, "names", "findings", "surroundings")
        own["findings"] = [numbers[finding] for finding in model.findings]
        if model.surroundings:
            own["surroundings"] = entry(model.surroundings, f"{number}/surroundings")
        header["models"].append(own)
    if isinstance(result, Network):
        header["inputs"] = result.inputs
        if result.known_noise:
            header["noise"] = entry(result.noise, "noise")
    return arrays | {"header": np.frombuffer(json.dumps(header, default=_plain).encode(), np.uint8)}


def _plain(value: Any) -> Any:
    if not isinstance(value, np.generic | np.ndarray):
        raise ValueError(f"a model's details must be plain JSON values, not {type(value).__name__}")
    return value.tolist()


def _unpack(header: dict[str, Any], archive: Any) -> Model | Network:
    def fields(entry: dict[str, Any], folder: object) -> dict[str, Any]:
        return entry["values"] | {name: archive[f"{folder}/{name}"] for name in entry["arrays"]}

    findings = [
        Finding(
            entry["kind"],
            entry["description"],
            tuple(entry["signals"]),
            tuple(map(tuple, archive[f"findings/{number}"].tolist())),
        )
        for number, entry in enumerate(header.get("findings", []))
    ]
    models = []
    for number, entry in enumerate(header["models"]):
        extras: dict[str, Any] = {"findings": [findings[index] for index in entry.get("findings", [])]}
        if "surroundings" in entry:
            extras["surroundings"] = Surroundings(**fields(entry["surroundings"], f"{number}/surroundings"))
        models.append(Model(names=header["names"], **fields(entry, number), **extras))
    if "inputs" not in header:
        return models[0]
    noise = Noise(**fields(header["noise"], "noise")) if "noise" in header else None
    return Network(models, tuple(header["inputs"]), noise)
