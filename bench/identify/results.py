"""The files that the command writes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.storage.publish import check_folder, replacing

COMMAND = "bench.identify"
TABLES = ("gains", "edges", "held_out")
FILES = (
    "report.html",
    "model.npz",
    "graph.graphml",
    *(f"{n}.{kind}" for kind in ("csv", "tex") for n in TABLES),
)
MOST_LINES = 20


def check_output(folder: Path) -> None:
    check_folder(folder, COMMAND, FILES)


def gains_text(assessment: Any) -> str:
    from reports.network.tables import gains_table

    table = gains_table(assessment.network, assessment.gains, MOST_LINES)
    return f"\n{table.caption}\n{table.text()}" * bool(table.rows)


def write_results(
    folder: Path, assessment: Any, target: str | None, title: str, notes: Sequence[str], sample: str | None
) -> list[str]:
    """Replace an earlier result whole or not at all. Returns the names of the files."""
    from reports.network import render_report
    from reports.network.tables import gains_table, links_table, scores_table, write_tables

    network, edges = assessment.network, assessment.edges()
    tables = [gains_table(network, assessment.gains), links_table(network, edges)]
    if assessment.held_out:
        tables.append(scores_table(network, assessment.held_out, "held_out"))
    page = render_report(assessment, title, notes, sample)
    with replacing(folder, COMMAND) as stage:
        (stage / "report.html").write_text(page, encoding="utf-8", errors="replace")
        write_tables(tables, stage)
        _write_graphml(network, edges, stage / "graph.graphml")
        (network if target is None else network[target]).save(stage / "model.npz")
        return [name for name in FILES if (stage / name).exists()]


def _write_graphml(network: Any, edges: Any, path: Path) -> None:
    import networkx as nx

    # XML cannot hold most control characters, so they are spelt out.
    ids = {
        name: re.sub("[\0-\x08\x0b-\x1f\ufffe\uffff]", lambda m: ascii(m[0])[1:-1], name)
        for name in network.names
    }
    graph = nx.DiGraph()
    for column, name in enumerate(network.names):
        graph.add_node(ids[name], label=ids[name], modelled=column not in network.inputs)
    for edge in edges.to_dict("records"):
        graph.add_edge(ids[edge.pop("source")], ids[edge.pop("target")], **edge)
    nx.write_graphml(graph, path)
