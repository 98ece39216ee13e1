"""Tables that sum up a network of more signals than a reader can take in one by one."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from reports.study.tables.table import UNKNOWN, ReportTable

FEWEST_SIGNALS = 25
MOST_NAMED = 6


def scores_overview(held_out: Any) -> ReportTable | None:
    scores = held_out.scores.dropna(subset="r2")
    if scores.signal.nunique() < FEWEST_SIGNALS:
        return None
    rows = [
        [
            f"{horizon} ahead" if horizon.isdigit() else horizon,
            *(
                f"{r2:.3f}" if r2 > -99 else "< -99"
                for r2 in np.quantile(group.r2.clip(-99), [0.1, 0.5, 0.9]).round(3) + 0.0
            ),
            f"{(group.rmse < group.last_value_rmse).sum():,} of {len(group):,}",
        ]
        for horizon, group in scores.groupby("horizon", sort=False)
    ]
    header = ["Over all signals", "Worst tenth under", "Median R²", "Best tenth over", "Beat the last value"]
    return ReportTable("overview", "", scores, header, rows)


def signals_table(network: Any, edges: pd.DataFrame) -> ReportTable | None:
    """Each linked signal with its neighbours; first those that drive the others most."""
    if len(network.names) < FEWEST_SIGNALS or edges.empty:
        return None
    sources, targets, influence = defaultdict(list), defaultdict(list), defaultdict[str, float](float)
    for link in edges.sort_values("strength", ascending=False).itertuples():
        sign = "+" if link.sign > 0 else "\N{MINUS SIGN}"
        sources[link.target].append(f"{link.source}\N{NO-BREAK SPACE}({sign})")
        targets[link.source].append(f"{link.target}\N{NO-BREAK SPACE}({sign})")
        influence[link.source] += np.log1p(max(link.strength, 0))
    names = sorted((n for n in network.names if n in sources or n in targets), key=lambda n: -influence[n])
    rows = [[name, _named(targets[name]), _named(sources[name])] for name in names]
    return ReportTable("signals", "", edges, ["Signal", "Drives", "Is driven by"], rows, labels=3)


def _named(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
    return ", ".join(names[:MOST_NAMED]) + more or UNKNOWN
