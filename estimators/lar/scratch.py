"""Memory that the many paths of one fit take turns with. Fresh pages took a third of SSGLAR's time."""

from math import prod

import numpy as np


class Scratch:
    def __init__(self) -> None:
        self._blocks: dict[str, np.ndarray] = {}

    def empty(self, use: str, *shape: int) -> np.ndarray:
        """An array that holds until the next one is asked for with the same `use`."""
        size = prod(shape)
        if use not in self._blocks or len(self._blocks[use]) < size:
            self._blocks[use] = np.empty(size)
        return self._blocks[use][:size].reshape(shape)
