"""Which links are in: single moves and swaps, each judged with the link's own parameters summed out."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from .candidates import Candidates
from .cavity import Cavity
from .kernel import Links
from .products import FilteredProducts
from .scan import Scan
from .tuning import retuning_gain

DOUBTFUL = 8.0
"""A link with lower log odds is also weighed against a kernel that is tuned without it."""
PATIENCE = 3
"""A sweep tries absent links best first, and stops after this many failures."""


@dataclass(frozen=True)
class Verdict:
    """A set of links, weighed against all its neighbours: one link added, dropped or swapped."""

    links: Links
    cavity: Cavity
    log_odds: dict[int, float]
    """Of each allowed source."""
    kept: dict[int, float]
    """For each link, the probability that it or a rival is needed."""
    strengths: dict[int, float]
    scans: dict[int, Scan]
    promising: list[int]
    """Absent sources that would improve the model, best first."""
    unwanted: list[int]
    """Links that only a kernel tuned to them has kept in, worst first."""
    stands: bool
    """Whether no neighbour is better."""


class Search:
    """A local search over the links, under one shared filter."""

    def __init__(self, data: FilteredProducts, links: Links, candidates: Candidates) -> None:
        self.data, self.links, self.candidates = data, dict(links), candidates
        self._latest = Cavity(data, {}, candidates)
        self._given_up: set[int] = set()

    def sweep(self, promising: list[int], bar: float = 0.0, patience: int = PATIENCE) -> None:
        """Links from other signals must have log odds above `bar`."""
        own = {self.candidates.target} & self.candidates.first_lags.keys()
        for source in self._absent([*sorted(self.candidates.required | own), *promising]):
            self._try(source)
        self._revise(bar)
        self._grow(bar, patience)

    def give_up(self, source: int) -> None:
        """Drop a link, and leave it out of the next sweep."""
        del self.links[source]
        self._given_up = {source}

    def weigh(self) -> Verdict:
        full = self._without(None)
        odds = {source: full.log_odds(source) for source in self._absent(self.candidates.first_lags)}
        promising = sorted((source for source in odds if odds[source] > 0), key=lambda source: -odds[source])
        kept, strengths, scans, stands = {}, {}, {}, not promising
        unwanted: list[tuple[float, int]] = []
        for source, link in self.links.items():
            cavity, contest = self._contest(source)
            scan, own = cavity.scan(source), contest.pop(source)
            if 0 < own < DOUBTFUL and source != self.candidates.target:
                own -= retuning_gain(self.data.products, self.data.coefficients, cavity.links)
                if own < 0:
                    unwanted.append((own, source))
            onsets = scan.onset_weights
            stands &= (
                own >= max([0.0, *contest.values()]) and onsets[link.onset - scan.first] > onsets.max() / 3
            )
            scans[source], strengths[source] = scan, max(cavity.residual / full.residual - 1, 0.0)
            kept[source] = float(expit(np.logaddexp.reduce([own, *contest.values()])))
            odds[source] = own - np.logaddexp.reduce([0.0, *contest.values()])
            for rival, rival_odds in contest.items():
                odds[rival] = np.logaddexp(odds[rival], rival_odds - np.logaddexp(0.0, own))
        return Verdict(
            dict(self.links),
            full,
            odds,
            kept,
            strengths,
            scans,
            promising,
            [s for _, s in sorted(unwanted)],
            bool(stands),
        )

    @property
    def cavity(self) -> Cavity:
        return self._without(None)

    def _without(self, source: int | None) -> Cavity:
        links = {other: link for other, link in self.links.items() if other != source}
        if links != self._latest.links:
            self._latest = Cavity(self.data, links, self.candidates)
        return self._latest

    def _absent(self, sources: Iterable[int]) -> list[int]:
        return [
            source for source in dict.fromkeys(sources) if source not in self.links.keys() | self._given_up
        ]

    def _try(self, source: int, bar: float = 0.0) -> bool:
        cavity = self._without(None)
        if source in self.candidates.required or cavity.log_odds(source) > bar:
            self.links[source] = cavity.scan(source).best
        return source in self.links

    def _grow(self, bar: float, patience: int) -> None:
        waiting, failures = self._without(None).rank(self._absent(self.candidates.first_lags)), 0
        while waiting and failures < patience:
            if self._try(waiting.pop(), bar):
                waiting = self._without(None).rank(waiting)
            else:
                failures += 1

    def _contest(self, source: int) -> tuple[Cavity, dict[int, float]]:
        """The log odds of the link, and of each rival in its place, against leaving the place empty."""
        cavity = self._without(source)
        if source in self.candidates.required:
            return cavity, {source: np.inf}
        return cavity, {
            s: cavity.log_odds(s) for s in [source, *self._absent(self.candidates.rivals(source))]
        }

    def _revise(self, bar: float) -> None:
        """Keep, move, swap or drop each link, smallest first."""
        for source in sorted(self.links, key=lambda source: self.links[source].size):
            cavity, odds = self._contest(source)
            winner = max(odds, key=odds.__getitem__)
            del self.links[source]
            if odds[winner] > (0.0 if winner == self.candidates.target else bar):
                self.links[winner] = cavity.scan(winner).best
