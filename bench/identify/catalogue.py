"""The estimators that need no oracle, from the same files as the studies' keys."""

import pkgutil
from pathlib import Path
from typing import Any

import yaml

FOLDER = Path(__file__).parents[2] / "conf" / "estimators"


def _entries() -> dict[str, dict[str, Any]]:
    files = [yaml.safe_load(path.read_bytes()) for path in sorted(FOLDER.glob("*.yaml"))]
    return {key: entry for file in files for key, entry in file.items() if "Oracle" not in entry["_target_"]}


def estimator_keys() -> list[str]:
    return list(_entries())


def make_estimator(key: str, lags: int | None) -> Any:
    """Settings that a study would take from its experiment keep the class's own defaults."""
    entry = _entries()[key]
    settings = {name: value for name, value in entry.items() if not str(value).startswith("${")}
    return pkgutil.resolve_name(settings.pop("_target_"))(**settings | {"lags": lags})
