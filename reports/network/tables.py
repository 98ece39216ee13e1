"""A network's gains, links, scores and departures as tables: for the page, the terminal, CSV and LaTeX."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reports.study.tables.latex import latex_files
from reports.study.tables.table import UNKNOWN, ReportTable, number
from reports.style import PAGE_WIDTH
from reports.text import write_csv

from .times import unit_for

ONE = {"samples": "sample", "time units": "time unit", "days": "day", "years": "year"}
MOST_ROWS = 200
"""That are typeset. The CSV file has them all."""
RAMP = 50
"""An integrator is ranked by how far it rises in this many samples."""


def ranked_gains(network: Any, gains: pd.DataFrame) -> pd.DataFrame:
    """Those from the inputs first; then by how far a usual move of the source moves the target."""
    spreads = pd.Series(network.noise.spreads, network.names)
    moves = gains.gain.fillna(gains.slope * RAMP * (network.sample_time or 1))
    sizes = moves.abs() * gains.source.map(spreads) / gains.target.map(spreads)
    inner = ~gains.source.isin([network.names[column] for column in network.inputs])
    unclear = (gains.lower * gains.upper <= 0) | (gains.slope_lower * gains.slope_upper <= 0)
    return gains.iloc[np.lexsort([-sizes.fillna(0), unclear | (gains.kind == "unstable"), inner])]


def gains_table(network: Any, gains: pd.DataFrame, most: int = MOST_ROWS) -> ReportTable:
    shown = gains.loc[ranked_gains(network, gains).index[:most].sort_values()]
    unit, size = unit_for(np.nan_to_num(shown.time_constant.median()), network)
    per = ONE.get(unit, unit)
    rows = []
    for path in shown.itertuples():
        gain, ends = _signed(path.gain), (path.lower, path.upper)
        if path.kind == "integrator":
            gain, ends = (
                f"{_signed(path.slope * size)} per {per}",
                (path.slope_lower * size, path.slope_upper * size),
            )
        times = [
            f"{time / size:.3g}" if 0 <= time / size < 999 else number(time / size)
            for time in (path.time_constant, path.dead_time)
        ]
        rows.append(
            [
                path.source,
                path.target,
                "unstable" if path.kind == "unstable" else gain,
                _interval(*ends),
                *times,
            ]
        )
    header = ["Source", "Target", "Gain", "95% interval", f"Time constant ({unit})", f"Dead time ({unit})"]
    caption = "What a step of 1 in the source does to the target in the end, with the loops closed."
    caption += " The other signals that are not modelled stay still." * (len(network.inputs) > 1)
    caption += " A target that integrates has a slope in place of a gain." * bool(
        (shown.kind == "integrator").any()
    )
    caption += f" These are the {most} largest of {len(gains):,}." * (len(gains) > most)
    linked = (network.adjacency & ~np.eye(len(network.names), dtype=bool)).any(axis=0).sum()
    if (sources := gains.source.nunique()) < linked:
        caption += f" They start from {sources} of the {linked:,} sources: those that drive the others most"
        caption += ", and inputs first." if network.inputs else "."
    return ReportTable("gains", caption, gains, header, rows, labels=2)


def links_table(network: Any, edges: pd.DataFrame) -> ReportTable:
    step = network.sample_time or 1
    unit, size = unit_for(np.nan_to_num(edges.dead_time.max()) * step, network)
    rows = [
        [
            link.source,
            link.target,
            "+" if link.sign > 0 else "-",
            format(link.score, ".3f" if network.probabilistic else ".4g"),
            number(link.strength),
            f"{link.dead_time * step / size:.4g}",
        ]
        for link in edges.head(MOST_ROWS).itertuples()
    ]
    evidence = "Probability" if network.probabilistic else "Score"
    caption = "The links between signals." + f" The best {MOST_ROWS} of {len(edges):,}." * (
        len(edges) > MOST_ROWS
    )
    header = ["Source", "Target", "Sign", evidence, "Strength", f"Dead time ({unit})"]
    return ReportTable("edges", caption, edges, header, rows, labels=3)


def scores_table(network: Any, held_out: Any, name: str) -> ReportTable:
    table, header = held_out.table(), ["Signal"]
    for head in table.columns:
        if network.sample_time and head[0].isdigit():
            span = int(head.split()[0]) * network.sample_time
            unit, size = unit_for(3 * span if span % 3600 == 0 else span / 2, network)
            head += f" ({span / size:.4g} {ONE.get(unit, unit) if span == size else unit})"
        header.append(head)
    caption = f"{held_out.description} R2 by horizon in samples; in brackets, {held_out.baselines}."
    return ReportTable(name, caption, held_out.scores, header, table.reset_index().to_numpy().tolist())


def departures_table(departures: pd.DataFrame, most: int = MOST_ROWS) -> ReportTable:
    shown = departures.loc[departures.evidence.nlargest(most).index.sort_values()]
    rows = [
        [s.signal, s.time or UNKNOWN, str(s.first_row), str(s.last_row), number(s.size), number(s.evidence)]
        for s in shown.itertuples()
    ]
    header = ["Signal", "From", "First row", "Last row", "Size", "Evidence"]
    caption = (
        "Spells of large one-step errors. Rows count from 1, through all the records. Size is their root "
        "mean square over what the model expects."
    ) + f" These are the {most} clearest of {len(departures):,}." * (len(departures) > most)
    return ReportTable("departures", caption, departures, header, rows, labels=2)


def write_tables(tables: Sequence[ReportTable], folder: Path) -> None:
    for table in tables:
        write_csv(table.numbers, folder / f"{table.name}.csv")
        if table.rows:
            (folder / f"{table.name}.tex").write_text(latex_files(table, PAGE_WIDTH, ())[0], encoding="utf-8")


def _interval(lower: float, upper: float) -> str:
    if np.isnan([lower, upper]).any():
        return UNKNOWN
    if np.isinf(lower):
        return "any" if np.isinf(upper) else f"below {number(upper)}"
    return f"above {number(lower)}" if np.isinf(upper) else f"{number(lower)} to {number(upper)}"


def _signed(value: float) -> str:
    return "+" * bool(value > 0) + number(value)
