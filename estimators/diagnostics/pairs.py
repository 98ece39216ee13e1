"""Signals that are related within one sample. The data cannot tell which acts on which, or if either does."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from estimators.data.doubts import Doubt
from estimators.models.network import Network

from .wording import listed

STRONG_CORRELATION = 0.3
MOST_LINES = 12
HIDDEN = "both have a hidden driver"


def explained_pairs(network: Network) -> pd.DataFrame:
    """`network.pairs()`, with a `note` on how the model takes each: as a link at lag 0, or a driver."""
    pairs, names = network.pairs(), pd.Index(network.names)
    first, second = (names.get_indexer(pairs[end]) for end in ("first", "second"))
    notes, instant = np.full(len(pairs), "", object), network.instant != 0
    for finding in (finding for finding in network.findings if finding.kind == "hidden driver"):
        driven = names.isin(finding.signals)
        notes[driven[first] & driven[second]] = HIDDEN
    for sources, targets in ((second, first), (first, second)):
        for pair in np.flatnonzero(instant[targets, sources]):
            notes[pair] = f"taken as {names[sources[pair]]} -> {names[targets[pair]]} at lag 0"
    return pairs.assign(note=pd.Series(notes, dtype=str))


def pairs_summary(pairs: pd.DataFrame) -> str:
    lines = [
        f"- {pair.first} -- {pair.second}: correlation {pair.correlation:.2f}"
        + f"; {pair.note}" * bool(pair.note)
        for pair in pairs.head(MOST_LINES).itertuples()
    ]
    lines += [f"- and {len(pairs) - MOST_LINES:,} weaker"] * (len(pairs) > MOST_LINES)
    return "\n".join(["Related within one sample (the data cannot tell the direction):", *lines])


def pair_doubts(pairs: pd.DataFrame, copies: Collection[str]) -> Iterator[Doubt]:
    """The pairs of a signal that is a copy are those of its original, and are not said again."""
    ends = pairs[["first", "second"]]
    strong = pairs[(pairs.correlation.abs() > STRONG_CORRELATION) & ~ends.isin(list(copies)).any(axis=1)]
    texts = {
        "lag_zero": (
            strong.note == "",
            "there is strong correlation at lag 0 that the past does not explain: {}. A hidden signal may "
            "drive both, or one acts within a sample, so their links may be false or point the wrong way",
        ),
        "assumed_direction": (
            ~strong.note.isin(["", HIDDEN]),
            "the direction of a link at lag 0 is assumed, not found: {}. The data would look the same if a "
            "controller set the source from the target within the sample, or a hidden signal drove both",
        ),
    }
    for kind, (which, text) in texts.items():
        if len(chosen := strong[which]):
            named = [
                f"{pair.first} with {pair.second} ({pair.correlation:.2f})"
                for pair in chosen.head(4).itertuples()
            ]
            signals = dict.fromkeys(chosen[["first", "second"]].to_numpy().ravel())
            yield Doubt(kind, text.format(listed(named, 4, len(chosen))), tuple(signals))
