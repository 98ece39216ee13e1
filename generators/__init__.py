"""Sources of signals: from a seed or a file to records, and whatever truth lies behind them."""

from importlib import import_module
from typing import Any

_MODULES = {
    "CommonDriverNetwork": "synthetic.common_driver",
    "ControlSystem": "synthetic.control_system",
    "Draw": "draw",
    "check_generator": "contract",
    "RandomARMAX": "synthetic.armax",
    "RandomNetwork": "synthetic.networks",
    "Recorded": "recorded",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
