"""Where the boxes of a graph go, in inches, so that none overlap."""

import networkx as nx
import numpy as np

from reports.graph import ring

from .canvas import WIDTH

RING = 12
"""Up to this many nodes stand in a ring, where no link has to pass a node."""
CELLS_PER_NODE = 3
MAX_WIDTH = 1.3 * WIDTH
"""The page shrinks a wider graph, and its text can still be read at this much."""


def place(count: int, links: np.ndarray, box: np.ndarray) -> np.ndarray:
    """(count, 2) centres for boxes of at most `box` = (width, height), with linked nodes near each other."""
    graph = nx.empty_graph(count)
    graph.add_edges_from(links.tolist())
    return _on_ring(graph, box) if count <= RING else _on_grid(graph, box)


def _on_ring(graph: nx.Graph, box: np.ndarray) -> np.ndarray:
    count = len(graph)
    places = ring(count)[np.argsort(list(nx.dfs_preorder_nodes(graph)))]
    radii = (box + 0.45) * max(1.1, count / 4.2) * [0.85, 1.0]
    crowding = np.clip(graph.number_of_edges() / count, 1, 2.2) ** 0.7
    return places * np.minimum(np.maximum(radii, [1.5, 0.8]) * crowding, np.maximum(radii, [4.2, 3.0]))


def _on_grid(graph: nx.Graph, box: np.ndarray) -> np.ndarray:
    """A stress layout, with each node then given its own cell of a brick pattern."""
    from scipy.optimize import linear_sum_assignment

    hops = nx.floyd_warshall_numpy(graph)
    hops[np.isinf(hops)] = 0.7 * hops[np.isfinite(hops)].max() + 1.5  # keeps separate parts in sight
    wanted = nx.kamada_kawai_layout(graph, dist={i: dict(enumerate(row)) for i, row in enumerate(hops)})
    points = np.array([wanted[node] for node in graph])
    cell, cells = box + np.array([0.42, 0.4]), CELLS_PER_NODE * len(graph)
    columns = max(3, int(min(MAX_WIDTH / cell[0] - 0.5, np.sqrt(1.5 * cells * cell[1] / cell[0]))))
    row, column = np.divmod(np.arange(columns * int(np.ceil(cells / columns))), columns)
    centres = np.column_stack([column + row % 2 / 2, row]) * cell
    # Ranks spread the crowded middle of a stress layout over the whole page.
    points = points.argsort(axis=0).argsort(axis=0) / (len(graph) - 1) * centres.max(axis=0)
    return centres[linear_sum_assignment(((points[:, None] - centres) ** 2).sum(axis=2))[1]]
