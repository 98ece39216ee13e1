"""What a study consists of: jobs, their series, and the batches of tasks that the store lacks."""

import json
import pickle
import platform
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from bench.config.components import Component, build, prepare
from bench.storage.collect import Outline, Series
from bench.storage.files import digest
from bench.storage.fingerprint import PROJECT, Basis, Fingerprints
from bench.storage.store import Store, Stored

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
    bases: dict[str, tuple[Basis, Basis]]
    """For each task's key, what its generator and its estimator rest on."""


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


def plan_job(
    config: dict[str, Any], swept: dict[str, Any], fingerprints: Fingerprints, our_code: str, study: str
) -> Plan:
    """Build and fingerprint all that the job names, which is also where a wrong value shows."""
    common = [sys.version_info[:2], config["seed"], config["horizons"], our_code]
    estimators = {
        name: prepare(settings, f"estimators.{name}", ESTIMATOR_METHODS, fingerprints)
        for name, settings in config["estimators"].items()
    }
    groups, series, bases = [], [], {}
    for settings in sized_generators(config):
        generator, size = _generator(settings, config, fingerprints), settings.get("n_samples")
        tasks = []
        for name, estimator in estimators.items():
            key = _key(common, generator.identity, estimator.identity)
            # Any edit in the user's folders gives their generator a new key. Its data may well be the same.
            by_data = estimator.is_ours and not generator.is_ours
            data_key = _key(common, settings, config.get("faults"), estimator.identity) if by_data else None
            tasks.append(
                Task(key, name, estimator.pickled, estimator.is_ours and generator.is_ours, data_key)
            )
            bases[key] = generator.basis, estimator.basis
        values = (
            f"{key}={value}" for key, value in ({"n_samples": size} | swept).items() if value is not None
        )
        groups.append(Group(config, ", ".join([config["name"], *values]), generator, tasks))
        series += [Series(task.name, size if isinstance(size, int) else None, task.key) for task in tasks]
    libraries = max((basis.libraries for pair in bases.values() for basis in pair), key=len)
    versions = {"python": platform.python_version(), PROJECT: _our_version(), **libraries}
    return Plan(Outline(config, swept, versions, series, study), groups, bases)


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
        config, earlier = plan.outline.config, _by_data(plan, plan.outline.store)
        for run in range(config["runs"]):
            for group in plan.groups:
                wanted = {
                    t.key: t for t in group.tasks if t.key in group.missing and group.missing[t.key][run]
                }
                if wanted:
                    yield Batch(
                        label=group.label,
                        generator=group.generator.pickled,
                        reads_files=bool(
                            any(group.generator.basis.named.values()) or group.generator.fingerprint
                        ),
                        seed=config["seed"],
                        run=run,
                        horizons=config["horizons"],
                        time_limit=config["time_limit"],
                        tasks=list(wanted.values()),
                        earlier={key: earlier.pop((key, run), {}) for key in wanted},
                    )


def _by_data(plan: Plan, store: Store) -> dict[tuple[str, int], dict[str, Any]]:
    """For each missing task and run, what was stored by the digest of its data."""
    found: dict[tuple[str, int], dict[str, Any]] = defaultdict(dict)
    for group in plan.groups:
        for task in group.tasks:
            if task.data_key and task.key in group.missing and group.missing[task.key].any():
                for entry in store.entries(task.data_key, {}):
                    found[task.key, entry["run"]][entry.pop("data")] = entry
    return found


def _generator(settings: dict[str, Any], config: dict[str, Any], fingerprints: Fingerprints) -> Component:
    generator = prepare(settings, "generator", GENERATOR_METHODS, fingerprints)
    if generator.fingerprint is not None:  # it reads data, and a file that cannot be used is a wrong value
        pickle.loads(generator.pickled).draw(np.random.default_rng(0))
    if (spoilt := with_faults(settings, config)) is not settings:
        faulty = prepare(spoilt, "faults", GENERATOR_METHODS, fingerprints)
        faulty.basis.named |= generator.basis.named
        return replace(
            faulty, fingerprint=generator.fingerprint, identity=[generator.identity, faulty.identity]
        )
    return generator


def _key(*parts: Any) -> str:
    return digest(json.dumps(parts, sort_keys=True, default=repr).encode())[:32]


@cache
def _our_version() -> str:
    return next((found.version for found in metadata.distributions(name=PROJECT)), "not installed")
