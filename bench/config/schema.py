"""The types of a study's config. The defaults, and what each value means, are in conf/study.yaml."""

from dataclasses import dataclass, field
from typing import Any

from omegaconf import MISSING

BACKENDS = ("local", "dask")
MAX_HORIZONS = 20
MAX_RUNS = 1_000_000
SHARED = ("output", "store", "jobs", "backend", "address")
"""What all jobs of a multirun have in common."""


@dataclass
class Settings:
    spline_lags: int | None = MISSING
    highest_order: int | None = MISSING
    screen: bool = MISSING
    sseh_start: str = MISSING
    spice_lags: int | None = MISSING
    spice_threshold: float | None = MISSING
    peer_lags: int | None = MISSING


@dataclass
class StudyConfig:
    name: str | None = MISSING
    runs: int = MISSING
    seed: int = MISSING
    n_samples: Any = MISSING
    horizons: int = MISSING
    generator: dict[str, Any] = field(default_factory=dict)
    estimators: dict[str, Any] = field(default_factory=dict)
    faults: dict[str, Any] = field(default_factory=dict)
    severity: float = MISSING
    settings: Settings = field(default_factory=Settings)
    unknowns: list[int] = field(default_factory=list)
    output: str | None = MISSING
    store: str = MISSING
    jobs: int | None = MISSING
    time_limit: float | None = MISSING
    backend: str = MISSING
    address: str | None = MISSING


def check_values(config: dict[str, Any]) -> None:
    """What the types alone cannot say."""
    jobs, limit = config["jobs"], config["time_limit"]
    rules = {
        "runs": (1 <= config["runs"] <= MAX_RUNS, f"from 1 to {MAX_RUNS}"),
        "seed": (config["seed"] >= 0, "0 or more"),
        "horizons": (1 <= config["horizons"] <= MAX_HORIZONS, f"from 1 to {MAX_HORIZONS}"),
        "jobs": (jobs is None or jobs >= 1 or jobs == -1, "1 or more, or null for all cores"),
        "time_limit": (limit is None or limit > 0, "a positive number of seconds, or null"),
        "backend": (config["backend"] in BACKENDS, f"one of {', '.join(BACKENDS)}"),
        "address": (config["address"] is None or config["backend"] == "dask", "null unless backend=dask"),
    }
    for key, (holds, wanted) in rules.items():
        if not holds:
            raise ValueError(f"{key} must be {wanted}, not {config[key]!r}")
    if not config["estimators"]:
        raise ValueError("no estimator is chosen; give some, as in 'estimators=[sseh,glar]'")
    for key, entry in config["estimators"].items():
        if key == "_target_":
            raise ValueError(
                "an estimator's file estimators/KEY.yaml needs the line 'KEY:' above its _target_"
            )
        if not isinstance(entry, dict) or "_target_" not in entry:
            raise ValueError(f"estimators.{key} has no _target_: is {key} among the estimators chosen?")
    for key, entry in config["faults"].items():
        if not isinstance(entry, dict) or "_target_" not in entry:
            raise ValueError(f"faults.{key} has no _target_: is {key} among the faults chosen?")
    if "_target_" not in config["generator"]:
        raise ValueError("the generator has no _target_")
