"""Whether there are hidden drivers or noisy sensors, and the links beside them.

False links and a signal's own past can stand in for a driver, and then hold each other in place. So the
search starts from fits that a driver has not spoilt, raises the odds that a link must have, and lowers them
step by step. Drivers come one at a time, since a spare one would stand in for true links.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from estimators.numerics.least_squares import ridge_cholesky
from estimators.ssbma.latent.drivers import Drivers
from estimators.ssbma.latent.sensors import Sensors
from estimators.ssbma.latent.spectra import Spectra

from . import starts
from .survey import SLACK, Survey

MOST_DRIVERS, MOST_SENSORS = 4, 40
FIRST_BARS, LAST_BARS = np.array([0.05, 0.13, 0.05, 0.02]), np.array([0.02, 0.007])
"""The share of its target's error that a link must explain, in each sweep."""
BLURRED = 0.3
"""The factor on those where sensors are noisy, since true links then explain less."""
SENSOR_SWEEPS = 3, 2
"""Before sensor noise may be given up, and after."""
CORRELATION = 0.3
"""The prior deviation of a correlation between errors that share their noise."""
SHORTEST_RECORDS = 16
NOISY_SENSORS = 2.5
"""The standard errors by which sensor noise must show, to be tried."""
NEARLY = 30.0
"""In log evidence."""
REDUNDANT = 1e-3
"""A signal is a sum of others if they leave less than this share of its changes."""


def with_drivers(survey: Survey, targets: list[int]) -> Survey | None:
    """The survey with hidden drivers or sensor noise, if the evidence of the whole network is higher so.

    Inputs that are set from outside often move together, which is no sign of anything hidden. Records
    that are hardly longer than a driver's taps cannot tell it from links.
    """
    undriven = {*survey.set_inputs, *_redundant(survey.view.log.values)}
    survey = replace(survey, undriven=tuple(sorted(undriven)))
    if len(survey.driven) < 3 or np.median(survey.view.log.age) < SHORTEST_RECORDS:
        return None
    # One draw of the unknown cells serves all rivals, so that they explain the same numbers.
    in_full = frozenset().union(*(survey.equations[target].in_full for target in targets))
    frozen = replace(survey, view=survey.view.completed(), in_full=in_full)
    errors = frozen.errors()
    related = _are_related(errors, targets)
    if related and len(targets) < len(survey.equations) and survey.is_plain:
        frozen = frozen.sketched()
        errors = frozen.errors()
    spectra = Spectra(errors)
    rival, trials = _Trial.of(frozen, Drivers.none(spectra)), []
    if sensors := _noisy_sensors(frozen, spectra):
        noisy = _Trial.begun(frozen, sensors).swept([0.0] * SENSOR_SWEEPS[0])
        # Sensor noise also mimics a driver a little, but then it spares few links.
        if _is_promising(noisy, rival) and _links_spared(noisy, rival) >= 0:
            trials.append(noisy := noisy.swept([0.0] * SENSOR_SWEEPS[1]))
        white = noisy.drivers.noisy[0]
        is_real = (
            noisy.cost < rival.cost and _links_spared(noisy, rival) > len(white) / 4 and white.mean() >= 0.5
        )
        sensors = noisy.drivers.sensors.among(white) if is_real else None
    if related:
        trials.append(_driven(frozen, sensors, rival))
    best = min((t for t in trials if t.drivers and t.cost < rival.cost), key=_with_tolls, default=None)
    if related and _with_tolls(_with_shared_noise(rival, errors)) < _with_tolls(best or rival):
        return replace(survey, shares_noise=True)
    if best is None:
        return None
    return replace(
        best.survey,
        view=survey.view,
        in_full=None,
        without_drivers=replace(frozen, view=survey.view, in_full=None),
    )


class _Trial(NamedTuple):
    survey: Survey
    drivers: Drivers
    cost: float
    """The negative log evidence of the network."""

    @classmethod
    def of(cls, survey: Survey, drivers: Drivers) -> "_Trial":
        white = drivers.spectra.rows * float(np.log(drivers.spectra.scales).sum())
        # What every trial takes out in full is no matter of evidence between them.
        cost = white + drivers.cost + sum(e.complexity - e.in_full_cost for e in survey.equations)
        return cls(replace(survey, drivers=drivers or None), drivers, cost)

    @classmethod
    def begun(cls, survey: Survey, sensors: Sensors | None, steps: int = 0) -> "_Trial":
        """Drift that several signals share is a slow driver, which must be seen in all of them."""
        survey = replace(survey, equations=[equation.without("drift") for equation in survey.equations])
        drivers = Drivers.none(Spectra(survey.errors(with_drivers=True)), sensors)
        return cls.of(survey, survey.refitted(drivers, steps))

    def resized(self, most: int) -> "_Trial":
        """Drivers must be fewer than half the signals."""
        most = min(most, MOST_DRIVERS, (len(self.survey.driven) - 1) // 2)
        return _Trial.of(self.survey, self.drivers.resized(most))

    def swept(self, bars: Iterable[float]) -> "_Trial":
        trial = self
        for bar in bars if self.drivers else ():
            survey = trial.survey.sketched(bar)
            trial = _Trial.of(survey, survey.refitted(trial.drivers))
        return trial


def _noisy_sensors(survey: Survey, spectra: Spectra) -> Sensors | None:
    """If their noise shows. Among many signals, those with the most children."""
    children = np.bincount([s for e in survey.equations for s in e.links], minlength=len(survey.equations))
    signals = np.sort(survey.driven[np.argsort(-children[survey.driven], kind="stable")[:MOST_SENSORS]])
    sensors = Sensors.guessed(spectra, signals).behind([e.taps for e in survey.equations], survey.undriven)
    return sensors if sensors.score(spectra) > NOISY_SENSORS else None


def _driven(survey: Survey, sensors: Sensors | None, rival: _Trial) -> _Trial:
    """From the better of two starts: one for drivers of any kind, and one for slow ones."""
    factor, trials = BLURRED if sensors else 1.0, []
    for start, count in ((starts.without_common_parts, 2), (starts.without_slow_parts, 1)):
        if len((trial := _Trial.begun(start(survey), sensors, 2).resized(count)).drivers):
            trial = trial.swept(factor * FIRST_BARS)
            trial = trial.resized(len(trial.drivers) + 1)
        trials.append(trial)
    best = min(trials, key=lambda trial: _with_tolls(trial) if len(trial.drivers) else np.inf)
    if not (len(best.drivers) and _is_promising(best, rival)):
        return best
    best = best.swept(LAST_BARS)
    return best.resized(len(best.drivers) + 1).swept([0.0])


def _with_shared_noise(rival: _Trial, errors: np.ndarray) -> _Trial:
    """If the errors are related only within a sample, in any way, as under many quick drivers.

    A few drivers would spend themselves on those correlations, and take true links along.
    """
    errors = errors[~np.isnan(errors[:, 0])][:, rival.survey.driven]
    rows, count = errors.shape
    if rows < 3 * count:
        return rival
    occam = count * (count - 1) / 2 * np.log1p(rows * CORRELATION**2)
    return rival._replace(cost=rival.cost + (rows * np.linalg.slogdet(np.corrcoef(errors.T))[1] + occam) / 2)


def _is_promising(trial: _Trial, rival: _Trial) -> bool:
    """Whether it is near the rival's cost, or explains many of its links away."""
    return bool(trial.cost < rival.cost + NEARLY) or _links_spared(trial, rival) > len(rival.survey.equations)


def _links_spared(trial: _Trial, rival: _Trial) -> int:
    pairs = zip(trial.survey.equations, rival.survey.equations, strict=True)
    return sum(len(theirs.links) - len(ours.links) for ours, theirs in pairs)


def _with_tolls(trial: _Trial) -> float:
    links = sum(len(equation.links) for equation in trial.survey.equations)
    return trial.cost + links * SLACK * trial.drivers.spectra.rows / 2


def _redundant(values: np.ndarray) -> list[int]:
    """Signals that are sums of earlier ones, such as copies and totals."""
    changes = np.nan_to_num(np.diff(values, axis=0))
    changes = (changes - changes.mean(axis=0)) / (changes.std(axis=0) + 1e-150)
    return np.flatnonzero(
        ridge_cholesky(changes.T @ changes / len(changes), 1e-9).diagonal() ** 2 < REDUNDANT
    ).tolist()


def _are_related(errors: np.ndarray, targets: list[int]) -> bool:
    """Whether the targets' errors correlate with any others within a sample, as under a hidden driver."""
    errors = errors[~np.isnan(errors[:, 0])]
    scaled = (errors - errors.mean(axis=0)) / (errors.std(axis=0) + 1e-150)
    modelled = np.isin(np.arange(errors.shape[1]), targets)
    correlations = scaled.T @ scaled / len(scaled)
    tested, others = (
        correlations[np.triu(modelled | modelled[:, None], 1)],
        correlations[~modelled][:, ~modelled],
    )
    # Other signals that move together are fewer tests than they seem (Satterthwaite).
    alike = max((others**2).sum() / max(len(others), 1), 1.0)
    return bool(chdtrc(len(tested) / alike, len(scaled) * tested @ tested / alike) < 1e-4)
