"""Open a model or network that `storage` wrote, in this release or any before it."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from estimators.data.memory import require_memory
from estimators.dynamics.noise import Noise

from .compact import Compact
from .model import Model
from .network import Network
from .storage import FORMAT, VERSION
from .unmeasured import Finding, Surroundings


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


def _unpack(header: dict[str, Any], archive: Any) -> Model | Network:
    def fields(entry: dict[str, Any], folder: object) -> dict[str, Any]:
        arrays = {name: archive[f"{folder}/{name}"] for name in entry["arrays"]}
        for name in entry.get("compact", []):
            signals, values = (archive[f"{folder}/{name}/{part}"] for part in ("signals", "values"))
            arrays[name] = Compact(len(header["names"]), signals, values).dense()
        return entry["values"] | arrays

    findings = tuple(
        Finding(
            entry["kind"],
            entry["description"],
            tuple(entry["signals"]),
            tuple(map(tuple, archive[f"findings/{number}"].tolist())),
        )
        for number, entry in enumerate(header.get("findings", []))
    )
    models = []
    for number, entry in enumerate(header["models"]):
        own = entry.get("findings", [])
        extras: dict[str, Any] = {"findings": findings if own == "all" else [findings[i] for i in own]}
        if "surroundings" in entry:
            extras["surroundings"] = Surroundings(**fields(entry["surroundings"], f"{number}/surroundings"))
        models.append(Model(names=header["names"], **fields(entry, number), **extras))
    if "inputs" not in header:
        return models[0]
    noise = Noise(**fields(header["noise"], "noise")) if "noise" in header else None
    return Network(models, tuple(header["inputs"]), noise)
