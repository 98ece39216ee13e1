"""What a study consists of: jobs, their series, and the batches of tasks that the store lacks."""

import json
import pickle
import platform
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib import metadata
from typing import Any

import numpy as np

from bench.config.components import Component, build, prepare
from bench.storage.collect import Outline, Series
from bench.storage.fingerprint import Code, code_of
from bench.storage.sources import Snapshot, digest, file_digest
from bench.storage.store import Stored

from .messages import Batch, Task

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


def with_faults(generator: dict[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    """The generator's config under the job's faults. At severity 0 it is itself, and shares its results."""
    faults = {
        name: fault
        for name, fault in config.get("faults", {}).items()
        if build(fault, f"faults.{name}", ("spoil",)).severity
    }
    faulty = {"_target_": "generators.faults.Faulty", "generator": generator, "faults": faults}
    return faulty if faults else generator


def plan_job(config: dict[str, Any], swept: dict[str, Any], snapshot: Snapshot) -> Plan:
    """Build and fingerprint all that the job names, which is also where a wrong value shows."""
    # SSBMA is only the default of `identify_network`, which a task never falls back on.
    scoring = code_of(["bench.run.task"], snapshot, without="estimators.ssbma")
    common = [sys.version_info[:2], config["seed"], config["horizons"], scoring.sources, scoring.libraries]
    estimators = {
        name: prepare(settings, f"estimators.{name}", ESTIMATOR_METHODS, snapshot)
        for name, settings in config["estimators"].items()
    }
    groups, series = [], []
    for settings in sized_generators(config):
        generator, size = _generator(settings, config, snapshot), settings.get("n_samples")
        data = [common, generator.identity, *map(file_digest, generator.files)]
        tasks = [_task(name, each, data, generator.is_ours) for name, each in estimators.items()]
        values = (
            f"{key}={value}" for key, value in ({"n_samples": size} | swept).items() if value is not None
        )
        groups.append(Group(config, ", ".join([config["name"], *values]), generator, tasks))
        series += [Series(task.name, size if isinstance(size, int) else None, task.key) for task in tasks]
    code = [scoring, groups[0].generator.code, *(each.code for each in estimators.values())]
    libraries = sorted(item for part in code for item in part.libraries.items())
    versions = {"python": platform.python_version(), "sparse-netid": _our_version(), **dict(libraries)}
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


def _generator(settings: dict[str, Any], config: dict[str, Any], snapshot: Snapshot) -> Component:
    generator = prepare(settings, "generator", GENERATOR_METHODS, snapshot)
    if generator.fingerprint is not None:  # it reads data, and a file that cannot be used is a wrong value
        pickle.loads(generator.pickled).draw(np.random.default_rng(0))
    if (spoilt := with_faults(settings, config)) is not settings:
        faulty = prepare(spoilt, "faults", GENERATOR_METHODS, snapshot)
        return replace(faulty, identity=[generator.identity, faulty.identity])
    return generator


def _task(name: str, estimator: Component, data: list[Any], our_generator: bool) -> Task:
    key = digest(json.dumps([data, estimator.identity], sort_keys=True, default=repr).encode())[:32]
    return Task(key, name, estimator.pickled, estimator.files, estimator.is_ours and our_generator)


def _our_version() -> str:
    return next((found.version for found in metadata.distributions(name="sparse-netid")), "not installed")
