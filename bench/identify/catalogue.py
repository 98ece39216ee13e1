"""The estimators that need no oracle, from the same files as the studies' keys."""

import pkgutil
from pathlib import Path
from typing import Any

import yaml

from bench.paths import CONF, search_last

ORACLES = {"estimators.OraclePEM"}
"""Asking each class would import them all, which `--help` cannot wait for. A test asks them."""


def _entries() -> dict[str, dict[str, Any]]:
    files = [yaml.safe_load(path.read_bytes()) for path in sorted(CONF.glob("estimators/*.yaml"))]
    return {key: entry for file in files for key, entry in file.items() if entry["_target_"] not in ORACLES}


def estimator_keys(config_dir: Path | None = None) -> list[str]:
    """Ours, then the user's."""
    own = sorted(path.stem for path in config_dir.glob("estimators/*.yaml")) if config_dir else []
    return [*_entries(), *own]


def make_estimator(key: str, lags: int | None, config_dir: Path | None = None) -> Any:
    """Settings that a study would take from its experiment keep the class's own defaults."""
    if config_dir and key not in _entries():
        return _plugin(key, lags, config_dir)
    entry = _entries()[key]
    settings = {name: value for name, value in entry.items() if not str(value).startswith("${")}
    return pkgutil.resolve_name(settings.pop("_target_"))(**settings | {"lags": lags})


def _plugin(key: str, lags: int | None, config_dir: Path) -> Any:
    """Built just as a study would build it."""
    from bench.config.components import build
    from bench.config.compose import compose_jobs, config_loader

    search_last(config_dir)
    with config_loader(config_dir) as loader:
        (job,) = compose_jobs(loader, [f"estimators=[{key}]"], multirun=False)
    entries = job.config["estimators"]
    if key not in entries and len(entries) > 1:
        raise ValueError(f"{key}.yaml holds several estimators; give the one to use a file of its own")
    settings = entries.get(key) or next(iter(entries.values()))
    return build(settings | ({"lags": lags} if lags else {}), f"estimators.{key}", ("fit",))
