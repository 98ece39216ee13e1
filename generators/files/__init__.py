"""Signals from users' files: text, Excel, NumPy and MATLAB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from generators.files.read import Recording, read_signals

__all__ = ["Recording", "read_signals"]


def __getattr__(name: str) -> Any:
    # Lazy, so that a command line can list the options without loading pandas.
    if name in __all__:
        return getattr(import_module("generators.files.read"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
