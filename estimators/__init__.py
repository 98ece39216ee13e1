"""Estimators that turn signals into a `Model` of one of them, or a `Network` of all."""

import lazy_loader

# Imported on first use: most of these load SciPy or numba, which a worker or `--help` may never need.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "arx": ["ARX"],
        "base": ["Estimator"],
        "contract": ["check_estimator"],
        "data.doubts": ["DataWarning"],
        "diagnostics": ["assess", "check"],
        "identify": ["identify_network"],
        "lar.glar": ["GLAR"],
        "lar.ssglar": ["SSGLAR"],
        "models.model": ["Model"],
        "models.network": ["Network"],
        "models.loading": ["load"],
        "pem.estimator": ["OraclePEM", "PEM"],
        "spice": ["OnlineSPICE", "SPICE"],
        "ssbma": ["SSBMA"],
        "sseh.estimator": ["SSEH", "SuboptimalSSEH"],
    },
)
