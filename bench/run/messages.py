"""What passes between a study and its workers."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Task:
    key: str
    """The series in the store that it belongs to."""
    name: str
    estimator: bytes
    files: list[str]
    """Files that its settings name."""
    built_in: bool
    """Whether no code of the user's takes part."""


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


@dataclass(frozen=True)
class Outcome:
    key: str
    label: str
    entry: dict[str, Any]
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, batch: Batch, task: Task, fields: dict[str, Any], warnings: list[str]) -> "Outcome":
        label = f"{task.name} on run {batch.run} ({batch.label})"
        return cls(task.key, label, {"run": batch.run, **fields}, warnings)
