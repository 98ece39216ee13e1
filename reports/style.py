"""The look of every figure: print sizes, colour-blind-safe colours, and files that repeat byte for byte."""

import io
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, without the yellow that is lost on white.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#777777"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK)

PAGE_WIDTH = 7.0
"""Inches across both columns of a journal's page."""

_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.5,
    "axes.axisbelow": True,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "text.usetex": False,  # LaTeX would run users' names as commands
    "text.parse_math": True,  # `plot_text` escapes for this setting
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",  # the browser's fonts cover every script
    "svg.hashsalt": "sparse-netid",
    "savefig.bbox": "standard",
}
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},
}


def styled() -> AbstractContextManager[None]:
    """Make and save figures inside this context. The user's own settings come back after it."""
    return matplotlib.rc_context(_SETTINGS)


def figure_bytes(figure: Figure, kind: str = "png", dpi: int = 200) -> bytes:
    """The figure as a "png", "svg" or "pdf" file."""
    buffer = io.BytesIO()
    with styled():
        figure.savefig(buffer, format=kind, dpi=dpi, **_SAVE_OPTIONS[kind])
    return buffer.getvalue()
