"""What lies beside the links: said briefly, said as doubts, and traced through the signals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from estimators.data.doubts import Doubt
from estimators.data.signals import Signals
from estimators.dynamics.equations import Equations
from estimators.dynamics.noise import BAD_CELLS
from estimators.dynamics.poles import largest_pole
from estimators.dynamics.recursion import run, wire
from estimators.dynamics.stretches import stretches
from estimators.forecasting.tracking import bridged
from estimators.models.model import Model
from estimators.models.unmeasured import Finding

from .readings import LEVELS, Readings
from .wording import listed

MOST_OF_A_KIND = 6


def models_the_log(models: Sequence[Model]) -> bool:
    """Whether the estimator itself allows for cycles, trends, hidden drivers and bad cells."""
    return any(model.findings or model.method == "SSBMA" for model in models)


def unheeded(signals: Signals, inputs: Sequence[int]) -> Iterator[Finding]:
    """What SSBMA finds, worded for a fit by another estimator, which has set nothing aside.

    How `inputs` move is the user's doing, so only their bad cells count.
    """
    from estimators.ssbma import find_unmeasured

    values = np.concatenate([record.values for record in signals.records])
    given = {signals.names[column] for column in inputs}
    for finding in find_unmeasured(signals):
        if finding.kind not in (*BAD_CELLS, "missing") and set(finding.signals) <= given:
            continue
        text, names = finding.description, listed(finding.signals)
        if finding.kind == "logarithm":
            text = f"skewed readings in {names}, whose logarithms would fit better"
        elif finding.kind == "wild" and finding.spans:
            rows = np.concatenate([np.arange(*span) for span in finding.spans])
            levels, several = np.unique(values[rows, signals.names.index(finding.signals[0])]), len(rows) > 1
            level = f" of {float(levels[0])!r}" * (len(levels) == 1)
            places = listed([f"{row + 1}" for row in rows], 3)
            text = (
                f"{len(rows):,} wild reading{'s' * several}{level} in {names} (row{'s' * several} {places})"
            )
        yield replace(finding, description=text)


def findings_summary(findings: Sequence[Finding]) -> str:
    lines = []
    for kind, found in _by_kind(findings).items():
        shown = found if len(found) <= MOST_OF_A_KIND else found[: MOST_OF_A_KIND // 2]
        lines += [finding.description for finding in shown]
        if rest := found[len(shown) :]:
            lines.append(f'and {len(rest)} more of the kind "{kind}", in {listed(_signals(rest))}')
    return "\n- ".join(["Found beside the links, and allowed for:", *lines])


def finding_doubts(findings: Sequence[Finding], method: str) -> Iterator[Doubt]:
    for kind, found in _by_kind(findings).items():
        if kind != "missing":  # the fit has said what it did about those
            what = "; ".join(finding.description for finding in found[:3])
            more = f"; and {len(found) - 3} more" * (len(found) > 3)
            text = (
                f"{what}{more}. {method} does not allow for that, so links may be false or missed; SSBMA does"
            )
            yield Doubt(kind.replace(" ", "_"), text, _signals(found))


def baselines(readings: Readings, models: Sequence[Model]) -> np.ndarray | None:
    """(rows, signals): how the fitted cycles and levels alone move each signal, through the network.

    None if the `models` have neither, or would run away within these rows.
    There is no noise, and the inputs stand still.
    """
    if not readings.having("cycle", *LEVELS) or not any(model.surroundings for model in models):
        return None
    equations, paths = Equations.of(models), np.full(readings.values.shape, np.nan)
    if largest_pole(equations.taps) > 1 + 1 / len(paths):
        return None
    wiring, free = wire(equations.taps, equations.modelled), np.flatnonzero(equations.modelled)
    good = np.split(readings.good, readings.starts[1:])
    records = [replace(record, values=v) for record, v in zip(readings.records, good, strict=True)]
    for stretch in stretches(records, equations.lags):
        z, times = bridged(equations.inward(stretch.values)), np.arange(len(stretch.values))
        path = np.tile(equations.constants[:, None], equations.lags + len(z))
        path[free, : equations.lags] = z[:1, free].T
        for target, around in enumerate(equations.surroundings):
            if around:
                ticks = times + ((stretch.first_tick or 0) if around.timed else stretch.rows[0])
                path[target, equations.lags :] += around.cycles(ticks) + around.level(ticks)
        with np.errstate(over="ignore", invalid="ignore"):  # an unstable model runs away
            path = run(wiring, path[None], equations.lags)[0, :, equations.lags :].T
            path += (z - path).mean(axis=0)  # a record's own level is not stored
            paths[stretch.rows] = equations.outward(path[stretch.places])
    return np.where(np.isfinite(paths) & equations.modelled, paths, np.nan)


def _by_kind(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    kinds: dict[str, list[Finding]] = {}
    for finding in findings:
        kinds.setdefault(finding.kind, []).append(finding)
    return kinds


def _signals(findings: Sequence[Finding]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for finding in findings for name in finding.signals))
