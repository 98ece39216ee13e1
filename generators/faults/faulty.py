"""Any generator, with faults laid over what it draws."""

import copy
import inspect
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from generators.contract import as_list, checked_draw
from generators.draw import Draw

from .fault import Disturbance, Fault, Rows, Stage


@dataclass(frozen=True)
class Faulty:
    """`Faulty(RandomNetwork(), {"cycle": Cycle(), "missing": Missing(severity=2)})` is a generator.

    One seed gives the same system and noise whatever the faults. A fault's own random numbers depend on the
    seed and its name alone, so it is the same fault at every severity and in every mixture.
    """

    generator: Any
    faults: Mapping[str, Fault]

    def __post_init__(self) -> None:
        for name, fault in self.faults.items():
            if not isinstance(fault, Fault):
                raise ValueError(f"faults.{name} must be a generators.faults.Fault, not {fault!r}")

    @property
    def n_samples(self) -> int | None:
        return getattr(self.generator, "n_samples", None)

    def fingerprint(self) -> str | None:
        return self.generator.fingerprint() if hasattr(self.generator, "fingerprint") else None

    def draw(self, rng: np.random.Generator) -> Draw:
        seed = int(copy.deepcopy(rng).integers(2**63))
        active = {name: fault for name, fault in self.faults.items() if fault.severity}
        inside: dict[str, Fault] = {}
        if "disturb" in inspect.signature(self.generator.draw).parameters:
            inside = {n: f for n, f in active.items() if isinstance(f, Disturbance) and f.enters == "network"}

        def disturb(fit: np.ndarray, test: np.ndarray) -> None:
            fit[:], test[:] = _spoil([fit, test], len(fit), inside, seed)

        drawn = self.generator.draw(rng, disturb=disturb) if inside else self.generator.draw(rng)
        draw = checked_draw(drawn, f"the generator {type(self.generator).__name__}")
        fit, test = as_list(draw.fit), [] if draw.test is None else as_list(draw.test)
        fitted, stages = sum(map(len, fit)), {fault.stage for fault in active.values()}
        records = _spoil(fit + test, fitted, {n: f for n, f in active.items() if n not in inside}, seed)
        cuts = {*np.cumsum([len(record) for record in fit])}
        cuts.update(*(fault.cuts(fitted) for fault in active.values()))
        pieces = np.split(np.vstack(records[: len(fit)]), sorted(cuts - {0, fitted}))
        return replace(
            draw,
            fit=_unwrapped([piece for piece in pieces if not np.isnan(piece).all()]),
            test=_unwrapped(records[len(fit) :]) if test else None,
            impulse_responses=None if Stage.SCALE in stages else draw.impulse_responses,
            innovations=None if any(stage < Stage.LOGGER for stage in stages) else draw.innovations,
        )


def _spoil(records: list[np.ndarray], fitted: int, faults: dict[str, Fault], seed: int) -> list[np.ndarray]:
    """The records follow each other in time. Cells that were missing stay so."""
    values = np.vstack(records)
    missing, signals = np.isnan(values), values.shape[1]
    mean, size = np.nanmean(values[:fitted], axis=0), np.nanstd(values[:fitted], axis=0)
    for name, fault in sorted(faults.items(), key=lambda item: (item[1].stage, item[0])):
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        order = rng.permutation(signals)
        columns = order[size[order] > 0][: max(round(fault.share * signals), 1)]
        reach = values if fault.stage < Stage.LOGGER else values[:fitted]
        reach[:, columns] = fault.spoil(reach[:, columns], Rows(fitted, mean[columns], size[columns]), rng)
        if fault.stage == Stage.SCALE:  # the logger sees the new scale
            mean, size = np.nanmean(values[:fitted], axis=0), np.nanstd(values[:fitted], axis=0)
    values[missing] = np.nan
    return np.split(values, np.cumsum([len(record) for record in records[:-1]], dtype=int))


def _unwrapped(records: list[np.ndarray]) -> np.ndarray | list[np.ndarray]:
    return records[0] if len(records) == 1 else records
