"""Figures, tables and pages, drawn from plain tables and arrays or from a model's public attributes."""

from typing import Any

__all__ = ["plot"]


def __getattr__(name: str) -> Any:
    # matplotlib is slow to import, so it waits for the first plot.
    if name == "plot":
        from reports.network import plot

        return plot
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
