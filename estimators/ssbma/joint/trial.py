"""One account of the whole network's errors, with the evidence for it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from estimators.ssbma.latent.drivers import Drivers
from estimators.ssbma.latent.sensors import Sensors
from estimators.ssbma.latent.spectra import Spectra

from .survey import SLACK, Survey

MOST_DRIVERS, MOST_SENSORS = 4, 40
CORRELATION = 0.3
"""The prior deviation of a correlation between errors that share their noise."""


class Trial(NamedTuple):
    survey: Survey
    drivers: Drivers
    cost: float
    """The negative log evidence of the network."""

    @classmethod
    def of(cls, survey: Survey, drivers: Drivers) -> Trial:
        white = drivers.spectra.rows * float(np.log(drivers.spectra.scales).sum())
        # What every trial takes out in full is no matter of evidence between them.
        cost = white + drivers.cost + sum(e.complexity - e.in_full_cost for e in survey.equations)
        return cls(replace(survey, drivers=drivers or None), drivers, cost)

    @classmethod
    def begun(cls, survey: Survey) -> Trial:
        """Drift that several signals share is a slow driver, which must be seen in all of them."""
        survey = replace(survey, equations=[equation.without("drift") for equation in survey.equations])
        return cls.of(survey, Drivers.none(Spectra(survey.errors(with_drivers=True))))

    def guessed_sensors(self) -> Sensors:
        """Among many signals, in those with the most children."""
        equations, driven = self.survey.equations, self.survey.driven
        children = np.bincount([s for e in equations for s in e.links], minlength=len(equations))
        signals = np.sort(driven[np.argsort(-children[driven], kind="stable")[:MOST_SENSORS]])
        sensors = Sensors.guessed(self.drivers.spectra, signals)
        return sensors.behind([equation.taps for equation in equations], self.survey.undriven)

    def beside(self, sensors: Sensors) -> Trial:
        return Trial.of(self.survey, self.survey.refitted(replace(self.drivers, sensors=sensors), 0))

    def resized(self, most: int) -> Trial:
        """Drivers must be fewer than half the signals."""
        most = min(most, MOST_DRIVERS, (len(self.survey.driven) - 1) // 2)
        return Trial.of(self.survey, self.drivers.resized(most))

    def swept(self, bars: Iterable[float]) -> Trial:
        trial = self
        for bar in bars if self.drivers else ():
            survey = trial.survey.sketched(bar)
            trial = Trial.of(survey, survey.refitted(trial.drivers))
        return trial

    def with_shared_noise(self, errors: np.ndarray) -> Trial:
        """If these errors are related only within a sample, in any way, as under many quick drivers.

        A few drivers would spend themselves on those correlations, and take true links along.
        """
        errors = errors[~np.isnan(errors[:, 0])][:, self.survey.driven]
        rows, count = errors.shape
        if rows < 3 * count:
            return self
        occam = count * (count - 1) / 2 * np.log1p(rows * CORRELATION**2)
        return self._replace(
            cost=self.cost + (rows * np.linalg.slogdet(np.corrcoef(errors.T))[1] + occam) / 2
        )

    @property
    def links(self) -> int:
        return sum(len(equation.links) for equation in self.survey.equations)

    def with_tolls(self, for_each_driver: int = 0) -> float:
        """The cost, and the toll on each link in an imperfect log."""
        tolls = self.links + for_each_driver * len(self.drivers)
        return self.cost + tolls * SLACK * self.drivers.spectra.rows / 2
