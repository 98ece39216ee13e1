"""Refuse, before reading it, a file that cannot fit."""

import psutil

BYTES_PER_NUMBER = 32  # as parsed, stacked, put in order, and with its gaps
BYTES_PER_OBJECT = 100  # a cell held as a Python string or float


def require_memory(needed: float, content: str) -> None:
    free = psutil.virtual_memory().available
    if needed > free:
        raise ValueError(
            f"is too large: {content} need about {needed / 1e9:.3g} GB to read, and {free / 1e9:.3g} GB is "
            f"free. About {100 * free / needed:.2g}% of it would fit: save fewer rows or columns."
        )
