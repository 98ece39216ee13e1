"""Refusals and doubts about data that no estimator can do justice to."""

import numpy as np

from .doubts import raise_doubt
from .memory import require_memory

COPY_CORRELATION = 0.9999
FEWEST_TO_COMPARE = 6
"""Slow sensors may leave only a row or two complete, over which any signals are copies."""
EXCITATION_WINDOW = 9
LONG_MEMORY = 400
LARGEST_VALUE = 1e150
"""A variance in the user's units must fit a float."""
WIDEST_SCALES = 1e300
"""So must a tap, which grows with the ratio of two signals' scales."""
MOST_SIGNALS = 5000
"""In a whole network, which holds a few numbers for every pair of them."""
BYTES_A_PAIR = 250
GRAM_COPIES = 6
"""A fit holds a few arrays the size of the Gram matrix at once."""


def check_orientation(rows: int, signals: int) -> None:
    message = f"the data have {rows} rows and {signals} signals; rows must be time, so is a transpose needed?"
    if signals > 5 * rows:
        raise ValueError(message)
    if signals > rows:
        raise_doubt("orientation", message)


def check_width(signals: int) -> None:
    if signals > MOST_SIGNALS:
        raise ValueError(
            f"the data have {signals:,} signals, and a network may have {MOST_SIGNALS:,}. Choose among them; "
            "or, if each row is a signal, transpose the data"
        )
    require_memory(
        BYTES_A_PAIR * signals**2,
        f"the pairs of {signals:,} signals",
        lambda free: f"{int((free / BYTES_A_PAIR) ** 0.5):,} signals would fit",
    )


def check_sizes(values: np.ndarray, names: tuple[str, ...]) -> None:
    peaks = np.fmax(np.fmax.reduce(values), -np.fmin.reduce(values))
    for column in np.flatnonzero(peaks > LARGEST_VALUE):
        raise ValueError(
            f"{names[column]} has a value of size {peaks[column]:.3g}, and the most is {LARGEST_VALUE:g}. "
            "Give it in a larger unit, or make the value a gap if it is an error code"
        )


def check_scales(scales: np.ndarray, names: tuple[str, ...]) -> None:
    small, large = scales.argmin(), scales.argmax()
    if np.log(scales[large]) - np.log(scales[small]) > np.log(WIDEST_SCALES):
        raise ValueError(
            f"{names[large]} varies by {scales[large]:.3g} and {names[small]} by {scales[small]:.3g}, and "
            f"scales may differ by a factor of {WIDEST_SCALES:g} at most. Give them in other units"
        )


def check_lags(lags: int, rows: int) -> None:
    """`rows` have a whole past of `lags` rows."""
    if lags > max(rows, LONG_MEMORY):
        raise ValueError(f"lags={lags} leaves {rows} rows to fit; over {LONG_MEMORY} lags need as many rows")


def check_memory(signals: int, lags: int) -> None:
    def what_fits(free: int) -> str:
        columns = int((free / (GRAM_COPIES * 8)) ** 0.5)
        fewer_lags = f", or {columns // signals - 1} lags of them all" if columns >= 2 * signals else ""
        return f"{columns // (lags + 1)} signals would fit{fewer_lags}"

    require_memory(
        GRAM_COPIES * 8 * (signals * (lags + 1)) ** 2, f"{signals} signals with {lags} lags", what_fits
    )


def find_copies(products: np.ndarray, correlation: float = COPY_CORRELATION) -> np.ndarray:
    """[i, j]: whether signal j repeats an earlier signal i up to scale, from their products at lag 0."""
    norms = np.sqrt(products.diagonal())
    return np.triu(np.abs(products) > correlation * np.outer(norms, norms), 1)


def doubt_copies(values: np.ndarray, names: tuple[str, ...]) -> None:
    if len(values) < FEWEST_TO_COMPARE:
        return
    copies = find_copies(values.T @ values)
    for copy in np.flatnonzero(copies.any(axis=0)):
        first, second = names[copies[:, copy].argmax()], names[copy]
        text = (
            f"{first} and {second} cannot be told apart: one is a copy of the other up to scale, so a link "
            "from either may belong to the other"
        )
        raise_doubt("copies", text, first, second)


def doubt_weak_excitation(values: np.ndarray, age: np.ndarray, names: tuple[str, ...]) -> None:
    """A sum of n sinusoids has lagged copies of rank 2n + 1, however many lags are taken."""
    rows = np.flatnonzero(age >= EXCITATION_WINDOW - 1)
    if len(rows) < 3 * EXCITATION_WINDOW:
        return
    # A few rows clear nearly every signal; only the rest are looked at in full.
    probe = rows[:: len(rows) // (3 * EXCITATION_WINDOW)]
    for column in np.flatnonzero(_rank_deficient(values, probe)):
        if values[:, column].any() and _rank_deficient(values[:, [column]], rows)[0]:
            text = (
                f"{names[column]} excites too little: it holds only a few frequencies, so the shape and dead "
                "time of its links cannot be found"
            )
            raise_doubt("weak_excitation", text, names[column])


def _rank_deficient(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    windows = values[rows[:, None] - np.arange(EXCITATION_WINDOW)].transpose(2, 0, 1)
    spectrum = np.linalg.eigvalsh(windows.transpose(0, 2, 1) @ windows)
    return spectrum[:, 1] <= 1e-8 * spectrum[:, -1]
