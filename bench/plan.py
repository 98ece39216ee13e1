"""What a study consists of: jobs, their series, and the batches of tasks that the store lacks."""

import json
import platform
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .components import Component, prepare
from .fingerprint import Code, code_of
from .messages import Batch, Task
from .results import Outline, Series
from .sources import Snapshot, digest, file_digest
from .store import Stored

GENERATOR_METHODS = ("draw",)
ESTIMATOR_METHODS = ("fit", "fit_with_truth")


@dataclass
class Group:
    """The tasks that share a draw: one generator at one size, and each estimator."""

    config: dict[str, Any]
    label: str
    generator: Component
    tasks: list[Task]
    missing: dict[str, np.ndarray] = field(default_factory=dict)
    """For each task's key, which runs are to be computed."""


@dataclass
class Plan:
    outline: Outline
    groups: list[Group]
    code: list[Code]


def sized_generators(config: dict[str, Any]) -> list[dict[str, Any]]:
    """The generator's config at each sample size."""
    generator = config["generator"]
    if not isinstance(sizes := generator.get("n_samples"), list):
        return [generator]
    if not sizes or not all(type(size) is int for size in sizes):
        raise ValueError(f"n_samples must be a whole number or a list of them, not {sizes!r}")
    return [generator | {"n_samples": size} for size in dict.fromkeys(sizes)]


def plan_job(config: dict[str, Any], swept: dict[str, Any], snapshot: Snapshot) -> Plan:
    """Build and fingerprint all that the job names, which is also where a wrong value shows."""
    scoring = code_of(["bench.task"], snapshot, without="estimators.ssbma")  # a default that no task uses
    common = [
        platform.python_version_tuple()[:2],
        config["seed"],
        config["horizons"],
        scoring.sources,
        scoring.libraries,
    ]
    estimators = {
        name: prepare(settings, f"estimators.{name}", ESTIMATOR_METHODS, snapshot)
        for name, settings in config["estimators"].items()
    }
    # A file that an estimator only writes to, such as a log, has no bearing on its results.
    identities = {
        name: [config["estimators"][name], each.identity, *map(file_digest, snapshot.opened(each.files))]
        for name, each in estimators.items()
    }
    groups, series = [], []
    for settings in sized_generators(config):
        generator = prepare(settings, "generator", GENERATOR_METHODS, snapshot)
        data = [settings, generator.identity, *map(file_digest, generator.files)]
        size = settings.get("n_samples")
        tasks = [
            Task(
                _key([common, data, identities[name]]),
                name,
                each.pickled,
                each.files,
                each.is_ours and generator.is_ours,
            )
            for name, each in estimators.items()
        ]
        label = ", ".join(
            [config["name"], *(f"{k}={v}" for k, v in ({"n_samples": size} | swept).items() if v is not None)]
        )
        groups.append(Group(config, label, generator, tasks))
        series += [Series(task.name, size if isinstance(size, int) else None, task.key) for task in tasks]
    code = [scoring, groups[0].generator.code, *(each.code for each in estimators.values())]
    versions = {"python": platform.python_version()} | {
        k: v for part in code for k, v in part.libraries.items()
    }
    return Plan(Outline(config, swept, versions, series), groups, code)


def mark_missing(plans: list[Plan], stored: dict[str, Stored]) -> int:
    """Give each task that is not `stored` to the first job that needs it, and count them."""
    claimed: dict[str, int] = defaultdict(int)
    count = 0
    for group in (group for plan in plans for group in plan.groups):
        runs = group.config["runs"]
        for task in group.tasks:
            if claimed[task.key] < runs:
                group.missing[task.key] = missing = ~stored[task.key].done[:runs]
                missing[: claimed[task.key]] = False
                claimed[task.key] = runs
                count += int(missing.sum())
    return count


def batches(plans: list[Plan]) -> Iterator[Batch]:
    """One batch for each run and size. Runs go in order, so that a partial study covers every size."""
    for plan in plans:
        config = plan.outline.config
        for run in range(config["runs"]):
            for group in plan.groups:
                wanted = {
                    t.key: t for t in group.tasks if t.key in group.missing and group.missing[t.key][run]
                }
                if wanted:
                    yield Batch(
                        label=group.label,
                        generator=group.generator.pickled,
                        reads_files=bool(group.generator.files or group.generator.fingerprint),
                        seed=config["seed"],
                        run=run,
                        horizons=config["horizons"],
                        time_limit=config["time_limit"],
                        tasks=list(wanted.values()),
                    )


def _key(parts: list[Any]) -> str:
    return digest(json.dumps(parts, sort_keys=True, default=repr).encode())[:32]
