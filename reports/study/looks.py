"""The name, colour and marker that each estimator keeps in every figure."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple


class Look(NamedTuple):
    colour: str
    marker: str
    filled: bool = False


# Okabe and Ito's colours, then Paul Tol's muted ones. Markers differ too, for print without colour.
_BUILT_IN = {
    "pem_oracle": ("PEM + oracle", Look("#000000", "o", True)),
    "ssbma": ("SSBMA", Look("#D55E00", "s", True)),
    "sseh": ("SSEH", Look("#0072B2", "o")),
    "sseh_suboptimal": ("Suboptimal SSEH", Look("#56B4E9", "x")),
    "ssglar": ("SSGLAR", Look("#009E73", "D")),
    "glar": ("GLAR", Look("#E69F00", "*", True)),
    "pem_val": ("PEM + VAL", Look("#CC79A7", "v")),
    "pem_bic": ("PEM + BIC", Look("#882255", "^")),
    "pem_bic_or2": ("PEM + BIC + or2", Look("#AA4499", "^", True)),
    "pem_val_or2": ("PEM + VAL + or2", Look("#999933", "v", True)),
    "spice": ("SPICE", Look("#332288", "D", True)),
    "arx": ("ARX + AIC", Look("#777777", "s")),
    "granger": ("Granger tests", Look("#117733", "P")),
    "pcmci": ("PCMCI", Look("#CC6677", "<")),
    "pcmci_plus": ("PCMCI+", Look("#661100", "<", True)),
    "var_lingam": ("VARLiNGAM", Look("#BBAA33", "p")),
    "group_lasso": ("Group lasso", Look("#44AA99", ">")),
}
_SPARE_COLOURS = ("#EE3377", "#997700", "#6699CC", "#663333", "#EE7733", "#225555", "#004488")
_SPARE_MARKERS = ("P", "X", "p", "h", "d", "8")


def name_of(estimator: str) -> str:
    return _BUILT_IN[estimator][0] if estimator in _BUILT_IN else estimator


def in_order(estimators: Iterable[str]) -> list[str]:
    """The built-in estimators in their fixed order, then plugins by name."""
    present = set(estimators)
    return [key for key in _BUILT_IN if key in present] + sorted(present - _BUILT_IN.keys())


def looks_of(estimators: Iterable[str]) -> dict[str, Look]:
    """A plugin's look follows from its name, and moves on only if another plugin has its colour."""
    looks = {}
    taken: list[int] = []
    colours, markers = len(_SPARE_COLOURS), len(_SPARE_MARKERS)
    for key in in_order(estimators):
        if key in _BUILT_IN:
            looks[key] = _BUILT_IN[key][1]
            continue
        start = zlib.crc32(key.encode())
        slot = min(
            ((start + step) % (colours * markers) for step in range(colours * markers)),
            key=lambda slot: (taken.count(slot), sum(slot % colours == other % colours for other in taken)),
        )
        taken.append(slot)
        looks[key] = Look(_SPARE_COLOURS[slot % colours], _SPARE_MARKERS[slot % markers], True)
    return looks
