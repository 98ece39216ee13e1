"""The estimators that need no oracle, from the same files as the studies' keys."""

import pkgutil
from typing import Any

import yaml

from bench.paths import CONF

ORACLES = {"estimators.OraclePEM"}
"""Asking each class would import them all, which `--help` cannot wait for. A test asks them."""


def _entries() -> dict[str, dict[str, Any]]:
    files = [yaml.safe_load(path.read_bytes()) for path in sorted(CONF.glob("estimators/*.yaml"))]
    return {key: entry for file in files for key, entry in file.items() if entry["_target_"] not in ORACLES}


def estimator_keys() -> list[str]:
    return list(_entries())


def make_estimator(key: str, lags: int | None) -> Any:
    """Settings that a study would take from its experiment keep the class's own defaults."""
    entry = _entries()[key]
    settings = {name: value for name, value in entry.items() if not str(value).startswith("${")}
    return pkgutil.resolve_name(settings.pop("_target_"))(**settings | {"lags": lags})
