"""One dynamic network, w = G w + H e."""

from dataclasses import dataclass, replace

import numpy as np

from generators.systems.modules import Modules
from generators.systems.state_space import spectral_radius


@dataclass(frozen=True)
class Loop:
    """G: module m leads from node sources[m] to node targets[m]."""

    n_nodes: int
    sources: np.ndarray
    targets: np.ndarray
    modules: Modules

    def is_stable(self, radius: float) -> bool:
        """Whether all poles of the closed loop lie inside the radius."""
        # det(I - G(z)) is 1 at infinity. A change of sign on the real axis settles most cases cheaply.
        points = radius * np.array([1.0, 1.25, 1.6, 2.0, 3.0, -1.0])
        difference = np.tile(np.eye(self.n_nodes), (len(points), 1, 1))
        difference[:, self.targets, self.sources] = -self.modules.at(points).T
        return bool((np.linalg.det(difference) > 0).all()) and spectral_radius(self._transition()) < radius

    def with_gain_at_most(self, limit: float) -> Loop:
        """Scale each node's incoming modules so that their peak gains sum to at most the limit.

        Below 1 the loop is then stable by the small-gain theorem, whatever its size.
        """
        incoming = np.bincount(self.targets, self.modules.peak_gains(), self.n_nodes)
        return replace(self, modules=self.modules.scaled(limit / np.maximum(incoming, limit)[self.targets]))

    def _transition(self) -> np.ndarray:
        """The closed loop's A, with each module in observer form: its first state is its output."""
        count, order = self.modules.b.shape
        each = np.arange(count)
        blocks = np.zeros((count, order, count, order))
        blocks[each, :, each, :] = np.eye(order, k=1)
        blocks[each, :, each, 0] = -self.modules.a
        feeds = self.sources[:, None] == self.targets
        blocks[..., 0] += self.modules.b[:, :, None] * feeds[:, None, :]
        return blocks.reshape(count * order, count * order)


@dataclass(frozen=True)
class DynamicNetwork:
    loop: Loop
    colour: Modules
    """H - 1, one module a node; zero for white noise."""
    whitener: Modules
    """1 / H - 1."""

    def simulate(self, noise: np.ndarray) -> np.ndarray:
        """w (time, nodes), from rest, given e."""
        signals = noise + self.colour.filter(noise)
        self.loop.modules.add_outputs(signals, self.loop.sources, signals, self.loop.targets)
        return signals

    def support(self) -> np.ndarray:
        links = np.diag(self.whitener.b.any(axis=1))
        links[self.loop.targets, self.loop.sources] = True
        return links

    def predictor(self, lags: int) -> np.ndarray:
        """[target, source, lag]: G_ij / H_i off the diagonal, and 1 - 1 / H_i on it."""
        loop, nodes = self.loop, np.arange(self.loop.n_nodes)
        responses = loop.modules.impulse_responses(lags)
        responses += self.whitener[loop.targets].filter(responses)
        taps = np.zeros((loop.n_nodes, loop.n_nodes, lags + 1))
        taps[loop.targets, loop.sources] = responses.T
        taps[nodes, nodes] -= self.whitener.impulse_responses(lags).T
        return taps
