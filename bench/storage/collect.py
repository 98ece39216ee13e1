"""From the store's entries to the tables that the report draws."""

from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .store import Store, Stored

if TYPE_CHECKING:
    from reports.study import Job


class Series(NamedTuple):
    estimator: str
    n_samples: int | None
    """None if only the data tell."""
    key: str


@dataclass(frozen=True)
class Outline:
    """All that is needed, beside the store, to report on a job."""

    config: dict[str, Any]
    swept: dict[str, Any]
    versions: dict[str, str]
    series: list[Series]
    study: str = ""
    """A name for this one start of the study."""

    @property
    def store(self) -> Store:
        return Store(Path(self.config["store"]), self.study)


def read_stored(store: Store, outlines: list[Outline]) -> dict[str, Stored]:
    by_runs = sorted(outlines, key=lambda outline: outline.config["runs"])
    runs = {series.key: outline.config["runs"] for outline in by_runs for series in outline.series}
    return {key: store.read(key, count) for key, count in runs.items()}


def collect(outline: Outline, stored: dict[str, Stored]) -> Job:
    import pandas as pd

    from reports.study import Job

    config = outline.config
    tables = [pd.DataFrame(_columns(series, stored[series.key], outline)) for series in outline.series]
    table = pd.concat(tables, ignore_index=True).sort_values("run", kind="stable", ignore_index=True)
    # A failed task has no data to tell its size by, so it takes that of the others.
    table["n_samples"] = table["n_samples"].fillna(table["n_samples"].max()).fillna(0).astype(int)
    arrays = {}
    for series in outline.series:
        result = stored[series.key]
        for name, values in result.example.items():
            size = series.n_samples or int(result.scores["n_samples"][0])
            owner = "" if name.startswith("true/") else f"{series.estimator}/{size}/"
            arrays[name if name.startswith("prior/") else f"example/{owner}{name}"] = np.array(values)
    planned = config["runs"] * len(outline.series)
    unknowns = prod(config["unknowns"]) if config["unknowns"] else None
    return Job(config["name"], config, outline.swept, table, arrays, planned, outline.versions, unknowns)


def _columns(series: Series, stored: Stored, outline: Outline) -> dict[str, Any]:
    from reports.study.job import DATA_SET

    config = outline.config
    finished = stored.done.copy()
    finished[list(stored.errors)] = True
    runs = np.flatnonzero(finished[: config["runs"]])
    columns = {
        "experiment": config["name"],
        "run": runs,
        "estimator": series.estimator,
        "n_samples": np.nan,
        "status": np.where(stored.done[runs], "ok", "failed"),
        "error": np.array([stored.errors.get(run, "") for run in runs.tolist()], object),
        "seconds": np.nan,
        **{name: values[runs] for name, values in stored.scores.items()},
    }
    if DATA_SET in outline.swept:
        columns["data_file"] = np.array([files[0] for files in config["generator"]["files"]], object)[runs]
    return columns | ({"n_samples": series.n_samples} if series.n_samples else {})
