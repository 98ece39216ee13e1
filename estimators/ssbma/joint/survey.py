"""A quick fit of the whole network, to settle what all equations share: cells, noise and sources."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from estimators.base import Run
from estimators.ssbma.cells import repeats
from estimators.ssbma.cells.log import Log
from estimators.ssbma.cells.noise import SHOCK
from estimators.ssbma.cells.replay import replay
from estimators.ssbma.cells.view import View
from estimators.ssbma.equation import Equation, joined
from estimators.ssbma.latent.conditional import Conditional
from estimators.ssbma.latent.drivers import STEPS, TAPS, Drivers
from estimators.ssbma.latent.spectra import Spectra
from estimators.ssbma.latent.spectral import SpectralRegression
from estimators.ssbma.links.candidates import Candidates
from estimators.ssbma.regression import Regression
from estimators.ssbma.selection import sketch
from estimators.ssbma.shortlist import shortlist
from estimators.ssbma.sources import levels
from estimators.ssbma.sources.cycles import Cycle, changing_strength
from estimators.ssbma.sources.lines import find_cycles
from estimators.ssbma.sources.source import UNSEEN, Key, Source

from . import offers
from .own_pasts import own_pasts

LAGS, FIRST_ORDER = 12, 6
MOST_ROUNDS = 4
SLACK = 0.01
"""What spoils a log is never fitted exactly. The rest lets a false link explain about this share of an
error, however long the log, so only what a link explains beyond it is evidence."""
SHARED_SLACK = 0.03
"""The same, where drivers act that are not fitted."""


@dataclass(frozen=True, eq=False)
class Survey:
    view: View
    """Through the equations as they were before their last fit."""
    equations: list[Equation]
    candidates: list[Candidates]
    memory: int
    reach: int
    """The lags that a full fit starts with, and may grow to."""
    run: Run
    set_inputs: tuple[int, ...] = ()
    """The signals that are known to be set from outside."""
    cycles: list[Cycle] = field(default_factory=list)
    waves: list[Source] = field(default_factory=list)
    """Of the cycles, and of the changes in their strength."""
    events: list[levels.Event] = field(default_factory=list)
    drivers: Drivers | None = None
    """With the sensors' noise."""
    predicts: bool = False
    """Whether any link that helps to predict will do, while trends and events beside inputs get no waiver."""
    undriven: tuple[int, ...] = ()
    """Signals that neither have hidden drivers nor show them."""
    shares_noise: bool = False
    """Whether too many quick drivers act for any to be fitted."""
    in_full: frozenset[Key] | None = None
    """The pervasive sources, while they are held fixed for fits to be compared."""
    slowest: float = 0.0
    """The share of the frequencies that fits beside `drivers` leave out."""
    without_drivers: Survey | None = None
    """As it was before there were drivers."""

    @classmethod
    def first(
        cls,
        log: Log,
        candidates: list[Candidates],
        memory: int,
        reach: int,
        targets: list[int],
        set_inputs: tuple[int, ...],
        run: Run,
    ) -> Survey:
        """Each signal by its own past, and then one sweep for links. No reading is judged before that."""
        equations = own_pasts(log, min(FIRST_ORDER, memory))
        survey = cls(
            _view(log, equations, None), equations, candidates, memory, reach, run, set_inputs
        )._with_sources(None)
        survey = survey.sketched(only=targets)
        # Where the targets see a plain log, the other signals' own pasts will do for their equations.
        others = [signal for signal in range(len(equations)) if signal not in targets]
        return survey if survey.is_plain else survey.sketched(only=others)

    @cached_property
    def lags(self) -> int:
        return max(map(self._lags_for, self.equations))

    @property
    def driven(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.equations)), self.undriven)

    def _lags_for(self, equation: Equation) -> int:
        """Enough for its latest link; in a few steps, so that equations can share their products."""
        latest = max((link.onset for link in equation.links.values()), default=0)
        return min(self.memory, LAGS * -(-(latest + LAGS // 2) // LAGS))

    @property
    def cost(self) -> float:
        """The negative log evidence, in the user's units."""
        log = self.view.log
        units = (~np.isnan(log.values) & (log.age >= self.lags)[:, None]).sum(axis=0) @ np.log(log.scales)
        return float(units) + sum(equation.cost for equation in self.equations)

    @cached_property
    def is_plain(self) -> bool:
        """Whether the log is as a simulation would give it."""
        view, found = (
            self.view,
            self.drivers or self._common or any(equation.chosen for equation in self.equations),
        )
        return not (found or view.unknown or view.changing.any() or (view.trust < 0.7).any())

    @cached_property
    def shared_sources(self) -> list[Source]:
        log = self.view.log
        return [
            *levels.record_levels(log.record, log.age < min(LAGS, self.memory), self.view.filled),
            *levels.trends(log.ticks),
            *self.waves,
            *(levels.event_source(event, log.record) for event in self.events),
        ]

    @property
    def used_sources(self) -> list[Source]:
        used = {key for equation in self.equations for key in equation.chosen}
        return [source for source in self.shared_sources if source.key in used]

    @cached_property
    def _common(self) -> set[Hashable]:
        return offers.common_families(self.shared_sources, self.equations)

    @cached_property
    def _offers(self) -> list[Source]:
        return offers.offered(self.shared_sources, self.equations, self._common, self.in_full)

    def candidates_of(self, target: int) -> Candidates:
        if self.predicts:
            return self.candidates[target]
        imperfect = self.drivers or self._common or self.view.changing.any() or self.view.log.is_sparse.any()
        slack = SHARED_SLACK if self.shares_noise else SLACK * bool(imperfect)
        toll = slack * np.count_nonzero(self.view.errors[:, target]) / 2
        return replace(self.candidates[target], toll=toll, toll_free=frozenset(self.set_inputs))

    def sources(self, target: int) -> list[Source]:
        if not self.drivers or target in self.undriven:
            return self._offers
        return self._offers + Conditional(self.drivers, target).sources(self.view.row_sizes)

    def errors(self, with_drivers: bool = False) -> np.ndarray:
        """Of the filled log, evened out over the rows; NaN where the past is not whole."""
        view = self.view
        dynamics = joined(self.equations, len(view.filled), not with_drivers)
        errors = replay(dynamics, view.filled, view.log.age, view.variances).errors
        hiss = 1e-7 * np.random.default_rng(0).standard_normal(errors.shape)  # an exact fit is white too
        evened = (errors + hiss) * np.sqrt(view.trust) / view.row_sizes[:, None]
        whole = view.log.age >= self.lags
        middle, reach = evened[whole].mean(axis=0), SHOCK * evened[whole].std(axis=0)
        evened = np.clip(evened, middle - reach, middle + reach)
        evened[:, list(self.undriven)] = 1e7 * hiss[:, list(self.undriven)]
        return np.where(whole[:, None], evened, np.nan)

    def refitted(self, drivers: Drivers, steps: int = STEPS) -> Drivers:
        sensors = drivers.sensors.behind([equation.taps for equation in self.equations], self.undriven)
        return replace(drivers, sensors=sensors).fitted(Spectra(self.errors(with_drivers=True)), steps)

    def seen_through(self, equations: list[Equation]) -> Survey:
        survey = replace(self, view=_view(self.view.log, equations, self.view.wild), equations=equations)
        if self.drivers:
            survey = replace(
                survey, drivers=replace(survey, view=survey.view.completed()).refitted(self.drivers)
            )
        return survey._with_sources(self.view)

    def iterated(self, inputs: list[int], rounds: int = MOST_ROUNDS) -> Survey:
        survey = self
        for round_ in range(rounds):
            earlier = survey
            survey = survey.without_stale(inputs)
            survey = survey.seen_through(survey.equations).sketched()
            pairs = zip(earlier.equations, survey.equations, strict=True)
            moved = sum(a.structure != b.structure or abs(a.noise / b.noise - 1) > 0.05 for a, b in pairs)
            if moved <= len(survey.equations) // 8 and (round_ or not survey.view.unknown):
                break
        return survey

    def without_stale(self, inputs: list[int]) -> Survey:
        """A signal in steps is a slow sensor's, and no set point, if others can foresee its steps."""
        log = self.view.log
        standing = log.held & ~np.isnan(log.readings)
        slow = [
            c for c in np.flatnonzero(standing.any(axis=0)).tolist() if c not in inputs and self.is_slow(c)
        ]
        foreseen = [log.held[:, column] for column in slow if self.equations[column].links.keys() - {column}]
        # Signals that change on the same rows come from the same scan.
        stale = [c for c in slow if any((log.held[:, c] == rows).mean() > 0.95 for rows in foreseen)]
        standing &= np.isin(np.arange(standing.shape[1]), stale)
        if not standing.any():
            return self
        log = log.without(standing)
        afresh = zip(own_pasts(log, 1), self.equations, strict=True)
        equations = [new if standing[:, column].any() else old for column, (new, old) in enumerate(afresh)]
        return replace(self, view=replace(self.view, log=log), equations=equations)

    def is_slow(self, column: int) -> bool:
        """Whether a signal is held for only a few rows at a time, as by a slow sensor."""
        return repeats.is_bridged(self.view.log.held[:, column])

    def may_have_misjudged(self) -> bool:
        """Whether any cell was filled, or any row discounted, on the word of the equations."""
        return self.view.unknown is not None or bool((self.view.trust < 0.5).any())

    def _with_sources(self, earlier: View | None) -> Survey:
        view, cycles, waves = self.view, self.cycles, self.waves
        if earlier is None or np.count_nonzero(view.wild != earlier.wild) > 2 + view.wild.sum() / 5:
            cycles = find_cycles(view.filled, view.log.ticks, view.log.age)
            # Without a clock, what repeats more slowly than a record is only the way that they were stacked.
            cycles = [
                c for c in cycles if view.log.timed or c.frequency * c.main_harmonic * view.log.age.max() > 2
            ]
            waves = [cycle.source(view.log.ticks) for cycle in cycles]
            waves += [s for cycle in waves[:2] for s in changing_strength(cycle, view.filled, view.log.age)]
        used = [
            event
            for event in self.events
            if ("event", event) in self._common.union(*(e.chosen for e in self.equations))
        ]
        own = np.array(
            [np.resize(np.append(e.taps[i], np.zeros(LAGS)), LAGS + 1) for i, e in enumerate(self.equations)]
        )
        return replace(
            self,
            cycles=cycles,
            waves=waves,
            events=levels.find_events(view.errors * (view.log.age >= LAGS)[:, None], own, used),
        )

    def sketched(self, bar: float = 0.0, lags: int | None = None, only: list[int] | None = None) -> Survey:
        """One sweep. A link must explain the share `bar` of its target's error."""
        wanted = range(len(self.equations)) if only is None else only
        targets = [target for target in wanted if self.candidates[target].first_lags]
        sketch_one = partial(self._sketch, bar, lags)
        fits = dict(zip(targets, self.run(sketch_one, targets), strict=True))
        return replace(self, equations=[fits.get(t, earlier) for t, earlier in enumerate(self.equations)])

    def _regression(self, target: int, lags: int, signals: np.ndarray) -> Regression:
        if self.drivers is None or self.view.unknown or target in self.undriven:
            return Regression(self.view, target, lags, signals, self.sources(target))
        sources, earlier = self._offers, self.equations[target]
        return SpectralRegression(
            self.view, target, lags, signals, sources, self.drivers, earlier, self.slowest
        )

    def _sketch(self, bar: float, lags: int | None, target: int) -> Equation:
        candidates = replace(self.candidates_of(target), first_order=self.view.log.is_sparse[target])
        starts = [earlier := self.equations[target]]
        lags = lags or self._lags_for(earlier)
        signals = shortlist(self.view, candidates, earlier, lags)
        regression = self._regression(target, lags, signals)
        # Links may be standing in for a source that is common elsewhere, and then keep it out.
        lacking = self._common - set(map(offers.family, earlier.chosen))
        if lacking and len(earlier.links) > 1 and not (self.drivers or bar):
            starts.append(replace(earlier, links={}))
        listed, bar = (
            candidates.among(regression.places),
            max(bar * regression.contest.bare.rows / 2 - candidates.toll, 0.0),
        )
        fit = min((sketch(regression, listed, start, bar) for start in starts), key=lambda fit: fit.cost)
        if not (self.set_inputs and fit.has("trend", "event")):
            return fit
        regression.contest.change_terms(offers.beside_inputs)
        wary = sketch(regression, listed, fit, bar)
        return fit if wary.links.keys() - fit.links.keys() - set(self.set_inputs) else wary


def _view(log: Log, equations: Sequence[Equation], wild: np.ndarray | None) -> View:
    noise = np.array([equation.noise for equation in equations]) + 1e-12
    # Hidden drivers are estimated from whole windows only.
    hidden = [
        (e.offset(len(log.age)) - e.offset(len(log.age), False)).var() if e.has(*UNSEEN) else 0.0
        for e in equations
    ]
    blind = np.outer(log.age < max(e.lags for e in equations) + TAPS, hidden)
    fitted = np.zeros(blind.shape, bool)
    for column, equation in enumerate(equations):
        for kind, event in equation.chosen:
            if kind == "event":
                fitted[levels.rows_of(event), column] = True
    return View.of(log, joined(equations, len(log.age)), noise, wild, blind, fitted)
