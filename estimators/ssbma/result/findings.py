"""What was found beside the links, in plain words. Descriptions count rows from 1."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from estimators.data.signals import Signals
from estimators.models.unmeasured import Finding, Kind
from estimators.ssbma.joint.survey import Survey
from estimators.ssbma.sources.source import Key

NOTICEABLE = 0.03
"""A hidden driver is named with the signals of whose error it is at least this share."""
UNITS = (("days", 86400, 2), ("h", 3600, 1), ("min", 60, 2), ("s", 1, 0))
"""Each with its seconds, and the fewest of them that it is used for."""


def findings_of(survey: Survey, signals: Signals, inputs: list[int]) -> tuple[Finding, ...]:
    """Whatever moves a declared input is the user's doing, so of those only the cells are named."""
    equations = [
        replace(e, chosen={key: size for key, size in e.chosen.items() if size.needed and c not in inputs})
        for c, e in enumerate(survey.equations)
    ]
    changing = survey.view.changing & ~np.isin(np.arange(len(signals)), inputs)
    modelled = replace(survey, equations=equations, view=replace(survey.view, changing=changing))
    finders = (_sources, _drivers, _cells, _scales)
    return tuple(finding for finder in finders for finding in finder(modelled, signals))


def _sources(survey: Survey, signals: Signals) -> Iterator[Finding]:
    def found(what: str, *keys: Key, spans: tuple[tuple[int, int], ...] = ()) -> Iterator[Finding]:
        names = [
            n for n, e in zip(signals.names, survey.equations, strict=True) if e.chosen.keys() & set(keys)
        ]
        if names:
            yield Finding(keys[0][0], f"{what} in {_listed(names)}", tuple(names), spans)

    for cycle in survey.cycles:
        main, whole = (_duration(1 / cycle.frequency / k, signals) for k in (cycle.main_harmonic, 1))
        yield from found(f"a {main} cycle" + f", within a {whole} one," * (main != whole), ("cycle", cycle))
        yield from found(f"a changing strength of the {main} cycle", ("cycle", (cycle, "strength")))
    yield from found("a trend", ("trend", "line"), ("trend", "curve"))
    yield from found("slow drift", ("trend", "drift"))
    yield from found("a level of each record's own", ("record level", "start"), ("record level", "own"))
    for event in survey.events:
        first, last = survey.view.log.origin[list(event)].tolist()
        yield from found(
            f"a step at row {_row_numbers(signals)[first]:,}", ("event", event), spans=((first, last + 1),)
        )


def _drivers(survey: Survey, signals: Signals) -> Iterator[Finding]:
    for number, shares in enumerate(survey.drivers.shares().T if survey.drivers else ()):
        driven = [("hidden driver", number) in equation.chosen for equation in survey.equations]
        if names := [
            signals.names[i] for i in np.flatnonzero(driven & (shares >= NOTICEABLE * shares.max()))
        ]:
            count = f"{len(names)} signals: " if len(names) > 1 else ""
            yield Finding("hidden driver", f"a hidden driver of {count}{_listed(names)}", tuple(names))


def _cells(survey: Survey, signals: Signals) -> Iterator[Finding]:
    log = survey.view.log

    numbers = _row_numbers(signals)

    def found(kind: Kind, rows: np.ndarray, name: str, one: str, many: str) -> Iterator[Finding]:
        if len(rows):
            runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
            spans = tuple((int(run[0]), int(run[-1]) + 1) for run in runs)
            where = _listed(
                [
                    f"{numbers[a]:,}" if b == a + 1 else f"{numbers[a]:,} to {numbers[b - 1]:,}"
                    for a, b in spans[:4]
                ],
                3,
                len(runs),
            )
            text = f"1 {one}" if len(rows) == 1 else f"{len(rows):,} {many}"
            yield Finding(kind, f"{text} ({'row' if len(rows) == 1 else 'rows'} {where})", (name,), spans)

    for column, name in enumerate(signals.names):
        if log.scant[column] or signals.constant[column]:
            continue
        given = np.concatenate([record.values[:, column] for record in signals.records])
        unread, values = np.isnan(log.readings[:, column]), given[log.origin]
        missing, held, on_line = (cells[:, column] for cells in (log.missing, log.held, log.interpolated))
        wild = survey.view.wild[:, column] | (unread & ~(missing | held | on_line))
        if not (wild | missing | held | on_line).any() and not np.isnan(given).any():
            continue
        levels, counts = np.unique(values[wild], return_counts=True)
        repeated = levels[(counts > 1) | np.isin(levels, log.codes[log.codes[:, 0] == column, 1])]
        for level in repeated[np.argsort(-counts[np.isin(levels, repeated)])][:3]:
            same = (values == level) & (wild | (held & unread))
            what = f"of {float(level)!r} in {name}"
            yield from found(
                "wild",
                log.origin[same],
                name,
                f"reading {what} was set aside",
                f"readings {what} were set aside",
            )
            wild, held = wild & ~same, held & ~same
        yield from found(
            "wild",
            log.origin[wild],
            name,
            f"wild reading in {name} was set aside",
            f"wild readings in {name} were set aside",
        )
        yield from found(
            "missing",
            np.flatnonzero(np.isnan(given) & (numbers > 0)),
            name,
            f"cell of {name} is missing",
            f"cells of {name} are missing",
        )
        if unread[held].any():
            yield from found(
                "held",
                log.origin[held],
                name,
                f"cell of {name} repeats a reading",
                f"cells of {name} only repeat a reading",
            )
        elif held.any() and survey.is_slow(column):
            every = len(held) / (~held).sum()
            text = f"{name} changes only every {every:.3g} rows, and is taken as held between"
            yield Finding("held", text, (name,))
        between = "interpolated between readings"
        yield from found(
            "interpolated",
            log.origin[on_line],
            name,
            f"cell of {name} is {between}",
            f"cells of {name} are {between}",
        )


def _scales(survey: Survey, signals: Signals) -> Iterator[Finding]:
    if drivers := survey.drivers:
        for what, noisy in zip(("sensor noise", "a drifting sensor"), drivers.noisy, strict=True):
            if names := [signals.names[column] for column in drivers.sensors.signals[noisy]]:
                yield Finding("sensor noise", f"{what} in {_listed(names)}", tuple(names))
    if names := [signals.names[column] for column in np.flatnonzero(survey.view.changing)]:
        yield Finding("changing noise", f"a changing noise level in {_listed(names)}", tuple(names))
    if names := [signals.names[column] for column in np.flatnonzero(survey.view.log.log_centres)]:
        yield Finding("logarithm", f"the logarithm is modelled for {_listed(names)}", tuple(names))


def _row_numbers(signals: Signals) -> np.ndarray:
    """From 1, through the user's tables in turn; 0 for a row that only fills a gap in a clock."""
    numbers, before = [], 0
    lengths: dict[int, int] = {}
    for place, record in enumerate(signals.records):
        table, length, rows = record.origin or (-1 - place, len(record.values), np.arange(len(record.values)))
        if table not in lengths:
            before, lengths[table] = sum(lengths.values()), length
        numbers.append(np.where(rows >= 0, before + rows + 1, 0))
    return np.concatenate(numbers)


def _duration(samples: float, signals: Signals) -> str:
    if signals.time_unit != "s" or not signals.sample_time:
        return f"{_rounded(samples)}-sample"
    seconds = samples * signals.sample_time
    unit, size, _ = next(unit for unit in UNITS if seconds >= 0.99 * unit[1] * unit[2])
    return f"{_rounded(seconds / size)}{'-day' if unit == 'days' else ' ' + unit}"


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"


def _listed(items: Sequence[str], most: int = 8, count: int = 0) -> str:
    if (more := (count or len(items)) - most) > 1:
        return f"{', '.join(items[:most])} and {more:,} more"
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
