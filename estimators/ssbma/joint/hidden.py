"""Whether there are hidden drivers or noisy sensors, and the links beside them.

False links and a signal's own past can stand in for a driver, and then hold each other in place. So the
search starts from fits that a driver has not spoilt, raises the odds that a link must have, and lowers them
step by step. Drivers come one at a time, since a spare one would stand in for true links.
"""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from estimators.numerics.least_squares import ridge_cholesky
from estimators.ssbma.latent.drivers import Drivers
from estimators.ssbma.latent.spectra import Spectra

from . import starts
from .survey import Survey
from .trial import Trial

FIRST_BAR, HIGH_BAR, LAST_BARS = 0.01, 0.05, np.array([0.02, 0.007])
"""The share of its target's error that a link must explain, in each sweep."""
NOISY_BARS, BLURRED = (0.0, 0.01, 0.02), 0.3
"""The first bars where sensors are noisy, and the factor on the last, since true links then explain less."""
SENSOR_SWEEPS = 3, 2
"""Before sensor noise may be given up, and after."""
DRIVER_TOLLS = 4
"""Between the starts, a driver pays the toll of this many links, since it may have replaced them."""
MOSTLY = 0.5
"""The share of the sensors that must be noisy, for their noise to stay beside drivers."""
SHORTEST_RECORDS = 16
NOISY_SENSORS, BESIDE_DRIVERS = 2.5, 1.5
"""The standard errors by which sensor noise must show to be tried: alone, and where drivers absorb some."""
NEARLY = 30.0
"""In log evidence."""
REDUNDANT = 1e-3
"""A signal is a sum of others if they leave less than this share of its changes."""


def with_drivers(survey: Survey, targets: list[int]) -> Survey | None:
    """The survey with hidden drivers, sensor noise or shared noise, if the whole network's evidence rises.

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
    rival = Trial.of(frozen, Drivers.none(Spectra(errors)))
    trials = [_noisy(rival), _driven(rival) if related else None]
    best = min((t for t in trials if t and t.cost < rival.cost), key=Trial.with_tolls, default=None)
    if related and rival.with_shared_noise(errors).with_tolls() < (best or rival).with_tolls():
        return replace(survey, shares_noise=True)
    if best is None:
        return None
    plain = replace(frozen, view=survey.view, in_full=None)
    return replace(best.survey, view=survey.view, in_full=None, without_drivers=plain)


def _noisy(rival: Trial) -> Trial | None:
    """With sensor noise alone, if it shows."""
    if rival.drivers.score(sensors := rival.guessed_sensors()) < NOISY_SENSORS:
        return None
    trial = Trial.begun(rival.survey).beside(sensors).swept([0.0] * SENSOR_SWEEPS[0])
    # Sensor noise also mimics a driver a little, but then it spares no links.
    if not _is_promising(trial, rival) or trial.links > rival.links:
        return None
    return trial.swept([0.0] * SENSOR_SWEEPS[1])


def _driven(rival: Trial) -> Trial | None:
    """With drivers, from the better of two starts: one for any kind, and one for slow ones."""
    trials = [
        _annealed(Trial.begun(start(rival.survey)).resized(count), rival)
        for start, count in ((starts.without_common_parts, 2), (starts.without_slow_parts, 1))
    ]
    best = min(filter(None, trials), key=lambda trial: trial.with_tolls(DRIVER_TOLLS), default=None)
    if best is None or not _is_promising(best, rival):
        return None
    best = best.swept(LAST_BARS * (BLURRED if best.drivers.sensors else 1.0))
    best = best.resized(len(best.drivers) + 1).swept([0.0])
    return best if len(best.drivers) else None


def _annealed(start: Trial, rival: Trial) -> Trial | None:
    """Beside noisy sensors true links explain less, so a high bar would give them to the drivers."""
    if not len(start.drivers):
        return None
    trial = start.swept([FIRST_BAR])
    shows_noise = trial.drivers.score(trial.guessed_sensors()) > BESIDE_DRIVERS
    noisy = start.beside(rival.guessed_sensors()).swept(NOISY_BARS) if shows_noise else None
    trial = noisy if noisy and noisy.drivers.noisy[0].mean() >= MOSTLY else trial.swept([HIGH_BAR])
    trial = trial.resized(len(trial.drivers) + 1)
    return trial if len(trial.drivers) else None


def _is_promising(trial: Trial, rival: Trial) -> bool:
    """Whether it is near the rival's cost, or explains many of its links away."""
    return trial.cost < rival.cost + NEARLY or rival.links - trial.links > len(rival.survey.equations)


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
