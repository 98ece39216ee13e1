"""The report of a study: `write_report(jobs, folder)`, and `summary(jobs)` for the terminal."""

from importlib import import_module
from typing import Any

_MODULES = {"Job": "job", "View": "view", "summary": "terminal", "write_report": "report"}
__all__ = ["Job", "View", "summary", "write_report"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
