"""Models and networks on disk: a NumPy archive of plain arrays and one JSON header. Nothing is pickled."""

import dataclasses
import io
import json
import os
import shutil
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from estimators.data.memory import require_memory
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
    """The `Model` or `Network` that was saved at `path`.

    Raises:
        ValueError: If the file is damaged, is from a later release, or would not fit in memory.
    """
    with Path(path).open("rb") as file:
        with _damage(path):
            archive = zipfile.ZipFile(file)
        require_memory(2 * sum(member.file_size for member in archive.infolist()), f"the arrays in {path}")
        with _damage(path):
            arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in archive.namelist()}
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] in range(1, VERSION + 1):
                return _unpack(header, arrays)
    raise ValueError(f"{path} has format version {header['version']}, and this release reads 1 to {VERSION}")


@contextmanager
def _damage(path: str | PathLike[str]) -> Iterator[None]:
    """A flipped bit can make zipfile, zlib or NumPy's parser raise nearly any kind of error."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"{path} is not a saved model, or it is damaged") from error


def _array(content: bytes) -> np.ndarray:
    """The bytes have passed their checksum. NumPy would allocate whatever size their header claims."""
    stream, npy = io.BytesIO(content), np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, by_column, dtype = read_header(stream)
    values = np.frombuffer(content, dtype, offset=stream.tell()).copy()
    return values.reshape(shape, order="F" if by_column else "C")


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
