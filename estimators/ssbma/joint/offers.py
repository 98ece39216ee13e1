"""The terms on which a source is offered to each equation, from what all equations have shown of it."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from estimators.ssbma.equation import Equation
from estimators.ssbma.sources.source import Key, Source

CLEAR, PURE = 5.0, 1e-3
"""The log evidence with which a signal needs a source; and the most noise that a test signal has."""
COMMON_LOG_ODDS = -5.0
"""That a source acts on each signal with even odds."""
BESIDE_INPUTS = -60.0
"""Added to the log odds of trends and events. A plant's slow response to its inputs passes for them.
It is waived where links from other outputs would take their place."""


def family(key: Key) -> Hashable:
    return key[0] if key[0] in ("trend", "record level") else key


def common_families(sources: list[Source], equations: list[Equation]) -> set[Hashable]:
    """Those that act on many signals. In each alone, the evidence may be slight."""
    evidence: dict[Hashable, float] = defaultdict(float)
    for equation in equations:
        best: dict[Hashable, float] = defaultdict(lambda: -np.inf)
        for key, factor in equation.log_factors.items():
            best[family(key)] = max(best[family(key)], factor)
        for name, factor in best.items():
            evidence[name] += min(np.logaddexp(0.0, factor) - np.log(2), -COMMON_LOG_ODDS)
    return {family(source.key) for source in sources if evidence[family(source.key)] + COMMON_LOG_ODDS > 0}


def offered(
    sources: list[Source], equations: list[Equation], common: set[Hashable], in_full: frozenset[Key] | None
) -> list[Source]:
    return [
        replace(
            source,
            log_odds=max(source.log_odds, 0.0) if family(source.key) in common else source.log_odds,
            pervasive=_is_pervasive(source, equations) if in_full is None else source.key in in_full,
        )
        for source in sources
    ]


def beside_inputs(source: Source) -> Source:
    odds = source.log_odds + BESIDE_INPUTS * (source.kind in ("trend", "event"))
    return replace(source, log_odds=odds, pervasive=False)


def _is_pervasive(source: Source, equations: list[Equation]) -> bool:
    """Whether several signals that have links need it all the same, so that it is no test signal's own.

    Any signal that carries it is then a cheap copy, and would be linked just to save the source's cost.
    """
    is_cycle = source.kind == "cycle" and min(e.noise for e in equations) >= PURE
    if not (is_cycle or source.kind == "event" or source.name in ("line", "curve")):
        return False
    linked = [equation for signal, equation in enumerate(equations) if equation.links.keys() - {signal}]
    needs = sum(bool(equation.log_factors.get(source.key, 0.0) > CLEAR) for equation in linked)
    return needs >= max(2, len(equations) / 5)
