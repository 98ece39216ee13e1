"""What passes between a study and its workers."""

from dataclasses import dataclass, field
from typing import Any

from bench.storage.sources import Sources


@dataclass(frozen=True)
class Setup:
    """What a worker gets once: the user's code, and what its own must be."""

    sources: Sources = field(default_factory=Sources)
    our_code: str = ""
    libraries: dict[str, str] = field(default_factory=dict)
    machine: str = ""
    """What to call it, if it may not be the one that planned the study."""
    files: dict[str, str] = field(default_factory=dict)
    """The digests of files that it must have its own copy of."""


@dataclass(frozen=True)
class Task:
    key: str
    """The series in the store that it belongs to."""
    name: str
    estimator: bytes
    built_in: bool
    """Whether no code of the user's takes part."""
    data_key: str | None
    """For our estimator on a user's generator: a series that holds results by the digest of their data."""


@dataclass(frozen=True)
class Batch:
    """The tasks of one run at one size. They share the draw, and whatever work they can."""

    label: str
    generator: bytes
    reads_files: bool
    seed: int
    run: int
    horizons: int
    time_limit: float | None
    tasks: list[Task]
    draw: Any = None
    """The data, drawn beforehand for a worker that cannot read the generator's files."""
    earlier: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For a task's key, the entries of this run under its `data_key`, by the digest of their data."""


@dataclass(frozen=True)
class Outcome:
    key: str
    label: str
    entry: dict[str, Any]
    warnings: list[str] = field(default_factory=list)
    doubt: str | None = None
    """Why no later study may reuse it."""
    data: str | None = None
    """The digest of its data, for a task with a `data_key`."""
    reused: bool = False

    @classmethod
    def of(cls, batch: Batch, task: Task, fields: dict[str, Any], **more: Any) -> Outcome:
        label = f"{task.name} on run {batch.run} ({batch.label})"
        return cls(task.key, label, {"run": batch.run, **fields}, **more)
