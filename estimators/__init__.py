"""Estimators that turn signals into a `Model` of one of them, or a `Network` of all."""

from importlib import import_module
from typing import Any

# Imported on first use: most of these load SciPy or numba, which a worker or `--help` may never need.
_EXPORTS = {
    "ARX": "arx",
    "DataWarning": "data.doubts",
    "Estimator": "base",
    "GLAR": "lar.glar",
    "Model": "models.model",
    "Network": "models.network",
    "OnlineSPICE": "spice",
    "OraclePEM": "pem.estimator",
    "PEM": "pem.estimator",
    "SPICE": "spice",
    "SSBMA": "ssbma",
    "SSEH": "sseh.estimator",
    "SSGLAR": "lar.ssglar",
    "SuboptimalSSEH": "sseh.estimator",
    "assess": "diagnostics",
    "check_estimator": "contract",
    "identify_network": "identify",
    "load": "models.storage",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
