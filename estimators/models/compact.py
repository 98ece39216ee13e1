"""Responses that are zero for nearly all signals, kept as the few lines that are not.

Among a thousand signals, each model's dense responses and bands would take a megabyte, and a network's a
gigabyte.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

FEWEST_VALUES = 4096
"""Smaller arrays stay as they are."""


class Compact(NamedTuple):
    """An array (..., signals, lags + 1)."""

    length: int
    signals: np.ndarray
    values: np.ndarray

    def dense(self) -> np.ndarray:
        array = np.zeros((*self.values.shape[:-2], self.length, self.values.shape[-1]))
        array[..., self.signals, :] = self.values
        array.flags.writeable = False  # a change to it would be lost
        return array


def used_lines(array: np.ndarray | Compact) -> Compact:
    if isinstance(array, Compact):
        return array
    signals = np.flatnonzero(array.any(axis=(*range(array.ndim - 2), -1)))
    return Compact(array.shape[-2], signals, array[..., signals, :])


def compacted(array: Any) -> Any:
    if not isinstance(array, np.ndarray) or array.size < FEWEST_VALUES:
        return array
    lines = used_lines(array)
    return lines if 4 * len(lines.signals) < lines.length else array


def mostly_zero[T: type](*names: str) -> Callable[[T], T]:
    """These fields of a dataclass may be held `compacted`, and still read as arrays."""

    def attribute(name: str) -> property:
        def read(self: Any) -> Any:
            held = self.__dict__[name]
            return held.dense() if isinstance(held, Compact) else held

        return property(read, lambda self, array: self.__dict__.update({name: compacted(array)}))

    def decorate(cls: T) -> T:
        for name in names:
            setattr(cls, name, attribute(name))
        return cls

    return decorate
