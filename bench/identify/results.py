"""The files that the command writes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.storage.publish import check_folder, replacing
from reports.text import write_csv

COMMAND = "bench.identify"
FILES = ("report.html", "edges.csv", "graph.graphml", "model.npz", "held_out.csv")


def check_output(folder: Path) -> None:
    check_folder(folder, COMMAND, FILES)


def write_results(
    folder: Path, assessment: Any, target: str | None, title: str, notes: Sequence[str], sample: str | None
) -> list[str]:
    """Replace an earlier result whole or not at all. Returns the names of the files."""
    from reports.network import render_report

    network = assessment.network
    page = render_report(assessment, title, notes, sample)
    with replacing(folder, COMMAND) as stage:
        (stage / "report.html").write_text(page, encoding="utf-8", errors="replace")
        write_csv(assessment.edges(), stage / "edges.csv")
        _write_graphml(network, assessment.edges(), stage / "graph.graphml")
        (network if target is None else network[target]).save(stage / "model.npz")
        if assessment.held_out:
            write_csv(assessment.held_out.scores, stage / "held_out.csv")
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
