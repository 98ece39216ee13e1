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

from .model import Model
from .network import Network

FORMAT = "sparse-netid model"
VERSION = 1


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
            if header["version"] == VERSION:
                return _unpack(header, archive)
        except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(f"{path} is not a saved model, or it is damaged") from error
    raise ValueError(f"{path} has format version {header['version']}, and this sparse-netid reads {VERSION}")


def _pack(result: Model | Network) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    entries = []
    for number, model in enumerate(result.models if isinstance(result, Network) else [result]):
        values = {field.name: getattr(model, field.name) for field in dataclasses.fields(model)}
        del values["names"]  # the same for all models, so the header holds them once
        stored = [name for name, value in values.items() if isinstance(value, np.ndarray)]
        arrays |= {f"{number}/{name}": values.pop(name) for name in stored}
        entries.append({"arrays": stored, "values": values})
    header = {"format": FORMAT, "version": VERSION, "names": result.names, "models": entries}
    if isinstance(result, Network):
        header["inputs"] = result.inputs
    return arrays | {"header": np.frombuffer(json.dumps(header, default=_plain).encode(), np.uint8)}


def _plain(value: Any) -> Any:
    if not isinstance(value, np.generic | np.ndarray):
        raise ValueError(f"a model's details must be plain JSON values, not {type(value).__name__}")
    return value.tolist()


def _unpack(header: dict[str, Any], archive: Any) -> Model | Network:
    models = [
        Model(
            names=header["names"],
            **entry["values"],
            **{name: archive[f"{number}/{name}"] for name in entry["arrays"]},
        )
        for number, entry in enumerate(header["models"])
    ]
    return Network(models, tuple(header["inputs"])) if "inputs" in header else models[0]
