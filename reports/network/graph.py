"""A network as boxes and arrows, and as a matrix."""

import heapq
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from reports.graph import draw_arrows, draw_node, route
from reports.style import BLUE, GREY, ORANGE, PURPLE, VERMILION
from reports.text import plot_text

from .canvas import WIDTH, Canvas, shortened
from .findings import KEY_PITCH, MARK_PITCH, Mark, draw_marks, key_of, marks_of
from .layout import RING, place

MAX_NODES, NEIGHBOURHOOD = 120, 45
"""Of a network with more than the first, the graph shows the second: arrows between all would be a tangle."""
SIGN_BACK, SIGN_SIZE = 0.24, 8.0
"""A sign stands this many inches before its arrow's tip, on a disc of this many points."""
LINKS_PER_NODE = 3
SURE = 0.9
PAIR_BENDS = np.array([0.0, 0.14, -0.2, 0.26, -0.35])
"""Between the bends of arrows, so that a pair and a link of the same two signals stay apart."""
PAIR_LOOK: dict[str, Any] = {"color": PURPLE, "linestyle": (0, (1, 1.3)), "zorder": 1}
FONT_SIZE, LETTER_WIDTH, LINE_HEIGHT = 9, 0.082, 0.15


def ranked_links(network: Any) -> list[tuple[int, int]]:
    """(source, target) columns of the links between signals, strongest first."""
    weights = _weights(network)
    pairs = [(int(s), int(t)) for t, s in np.argwhere(network.adjacency) if s != t]
    return sorted(pairs, key=lambda pair: -weights[pair[1], pair[0]])


def drawn_part(network: Any) -> tuple[list[int], list[tuple[int, int]]]:
    """The nodes and links that arrows can show: all of a small network, and the strongest of a large one."""
    count, links = len(network.names), ranked_links(network)
    if count <= RING:
        return list(range(count)), links
    if len({node for link in links for node in link}) > MAX_NODES:
        near = _neighbourhood(links, np.argsort(-_weights(network).sum(axis=0)).tolist())
        links, count = [link for link in links if near.issuperset(link)], len(near)
    kept = links[: LINKS_PER_NODE * count]
    return sorted({node for link in kept for node in link}) or list(range(min(count, MAX_NODES))), kept


def _neighbourhood(links: list[tuple[int, int]], drivers: list[int]) -> set[int]:
    """Grown from the first of the `drivers` along the strongest links; from the next when those run out."""
    touching: dict[int, list[tuple[int, int]]] = {node: [] for node in drivers}
    for rank, (source, target) in enumerate(links):
        touching[source].append((rank, target))
        touching[target].append((rank, source))
    waiting, near = [(len(links) + rank, node) for rank, node in enumerate(drivers)], set[int]()
    while len(near) < NEIGHBOURHOOD:
        if (node := heapq.heappop(waiting)[1]) not in near:
            near.add(node)
            for entry in touching[node]:
                heapq.heappush(waiting, entry)
    return near


def _signs(network: Any, links: Sequence[tuple[int, int]]) -> np.ndarray:
    return np.array([network.models[target].sign(network.names[source]) for source, target in links], int)


def _weights(network: Any) -> np.ndarray:
    """[target, source] from 0 to 1, rising with the strength, or with the score where there is none."""
    sizes = np.array([m.scores if m.strengths is None else m.strengths for m in network.models])
    sizes = np.sqrt(np.log1p(np.maximum(sizes, 0) * network.adjacency * ~np.eye(len(sizes), dtype=bool)))
    return sizes / (sizes.max() or 1.0)


def drawn_pairs(network: Any, nodes: Sequence[int]) -> list[tuple[int, int, float]]:
    """The strongest pairs among these nodes, as their columns and correlation."""
    columns = {network.names[node]: node for node in nodes}
    pairs = network.pairs()
    most = len(nodes) if len(nodes) <= RING else max(RING, len(nodes) // 4)
    among = pairs[pairs["first"].isin(columns) & pairs["second"].isin(columns)].head(most)
    return [(columns[a], columns[b], size) for a, b, size in among.itertuples(index=False)]


def draw_graph(network: Any, findings: Sequence[Any] | None = None) -> Canvas:
    """`findings` are marked on the boxes; by default they are the network's own."""
    nodes, links = drawn_part(network)
    names, pairs = [network.names[node] for node in nodes], drawn_pairs(network, nodes)
    findings = network.findings if findings is None else findings
    labels = [textwrap.fill(shortened(name, 36), 14) for name in names]
    marks, key = [marks_of(findings, name) for name in names], key_of(findings, names)
    boxes = np.array([_box(label, len(own)) for label, own in zip(labels, marks, strict=True)])
    ends = np.searchsorted(nodes, np.array([*links, *(pair[:2] for pair in pairs)], int).reshape(-1, 2))
    centres = place(len(nodes), ends, boxes.max(axis=0))
    arcs = [route(centres, boxes, source, target) for source, target in ends[: len(links)]]
    ties = [route(centres, boxes, first, second, bends=PAIR_BENDS) for first, second in ends[len(links) :]]
    extent = np.vstack([centres - boxes / 2, centres + boxes / 2, *arcs, *ties])
    low, high = extent.min(axis=0) - 0.2, extent.max(axis=0) + 0.2
    words = [mark.words for mark in key] + ["related within one sample"] * bool(pairs)
    corner = low + np.array([0.2, -0.05])
    if words:
        low[1] -= KEY_PITCH * len(words)
        high[0] = max(high[0], corner[0] + 0.25 + 0.07 * max(map(len, words)))
    figure = Canvas(figsize=tuple(high - low))
    axes = figure.panel(0, 0, *(high - low))
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    weights, unsure = _weights(network), network.probabilistic & (network.scores < SURE)
    signs = _signs(network, links)
    looks = [_link_look(weights[t, s], unsure[t, s], sign) for (s, t), sign in zip(links, signs, strict=True)]
    draw_arrows(axes, arcs, looks)
    _draw_signs(axes, arcs, signs, centres, boxes)
    for tie, (_, _, size) in zip(ties, pairs, strict=True):
        axes.plot(*tie.T, linewidth=0.8 + 1.6 * abs(size), **PAIR_LOOK)
    for node, label, centre, box, own in zip(nodes, labels, centres, boxes, marks, strict=True):
        rounding, fill, rim = (0.0, "#fdf3dc", ORANGE) if node in network.inputs else (0.09, "#e6f1f8", BLUE)
        # An empty last line leaves room for the marks, inside the box, where no arrow can end on them.
        draw_node(axes, label + "\n" * bool(own), centre, box, rounding, FONT_SIZE, fc=fill, ec=rim, lw=0.9)
        if own:
            across = MARK_PITCH * (np.arange(len(own)) - (len(own) - 1) / 2)
            draw_marks(axes, own, centre + np.column_stack([across, np.full(len(own), 0.11 - box[1] / 2)]))
    _draw_key(axes, key, words, corner)
    return figure


def _draw_signs(
    axes: Axes, arcs: Sequence[np.ndarray], signs: np.ndarray, centres: np.ndarray, boxes: np.ndarray
) -> None:
    """Each on its arrow, as near the tip as the boxes and the signs before it leave room."""
    size, places = SIGN_SIZE / 72, np.zeros((0, 2))
    for arc in arcs:
        behind = np.hypot(*(arc - arc[-1]).T)
        crowded = (np.abs(arc[:, None] - centres) < (boxes + size) / 2).all(axis=2).any(axis=1)
        crowded |= (np.linalg.norm(arc[:, None] - places, axis=2) < 1.15 * size).any(axis=1)
        places = np.vstack([places, arc[np.argmin(abs(behind - SIGN_BACK) + 9 * crowded + (behind < 0.17))]])
    for chosen, marker, colour in ((signs > 0, "+", "#333333"), (signs <= 0, "_", VERMILION)):
        x, y = places[chosen].T
        axes.scatter(x, y, SIGN_SIZE**2, "white", edgecolors=colour, linewidths=0.6, zorder=5.5)
        axes.scatter(x, y, (0.6 * SIGN_SIZE) ** 2, colour, marker=marker, linewidths=1.1, zorder=5.6)


def _draw_key(axes: Axes, key: list[Mark], words: list[str], corner: np.ndarray) -> None:
    """A line for each mark, and a last one for the pairs if there are more `words`."""
    places = corner - np.outer(np.arange(len(words)), [0, KEY_PITCH])
    if key:
        draw_marks(axes, key, places[: len(key)])
    for x, y in places[len(key) :]:
        axes.plot([x - 0.09, x + 0.1], [y, y], linewidth=1.6, **PAIR_LOOK)
    for (x, y), line in zip(places, words, strict=True):
        axes.text(x + 0.15, y, plot_text(line), va="center", size=8)


def _box(label: str, marks: int) -> tuple[float, float]:
    lines = label.split("\n")
    letters = max(sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line) for line in lines)
    width = max(letters * LETTER_WIDTH, marks * MARK_PITCH - 0.06)
    return width + 0.16, (len(lines) + bool(marks)) * LINE_HEIGHT + 0.1


def _link_look(weight: float, unsure: bool, sign: int) -> dict[str, Any]:
    colour = _shade(weight, "#222222" if sign > 0 else VERMILION)
    return {"color": colour, "linewidth": 0.6 + 1.6 * weight, "linestyle": "--" if unsure else "-"}


def _shade(weight: float, colour: str) -> tuple[float, ...]:
    return tuple(1 - (0.45 + 0.55 * weight) * (1 - np.array(to_rgb(colour))))


def draw_matrix(network: Any) -> Canvas:
    """Every link as a square: sources across, targets down."""
    count = len(network.names)
    every = 1 if count <= MAX_NODES else -(-count // 40)
    labels = [shortened(name, 22) for name in network.names[::every]]
    margin = 0.45 + 0.07 * max(map(len, labels), default=0)
    side = min(WIDTH - margin - 0.1, 0.22 * count)
    figure = Canvas(figsize=(margin + side + 0.1, margin + side + 0.1))
    axes = figure.panel(margin, margin, side, side)
    axes.set(xlim=(-0.5, count - 0.5), ylim=(count - 0.5, -0.5), xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    rules = np.arange(0, count, 1 if count <= 30 else 5 if every == 1 else 2 * every) - 0.5
    axes.hlines(rules, -0.5, count - 0.5, color="#dddddd", lw=0.4)
    axes.vlines(rules, -0.5, count - 0.5, color="#dddddd", lw=0.4)
    links, weights, points = ranked_links(network)[::-1], _weights(network), 72 * side / count
    shades = [
        _shade(weights[target, source], BLUE if sign > 0 else VERMILION)
        for (source, target), sign in zip(links, _signs(network, links), strict=True)
    ]
    across, down = np.reshape(links, (-1, 2)).T
    squares = axes.scatter(across, down, max(0.9 * points, 2.5) ** 2, shades, marker="s", lw=0)
    squares.set_rasterized(len(links) > 5000)
    for position, label in zip(range(0, count, every), map(plot_text, labels), strict=True):
        size = min(8, 0.95 * points * every)
        axes.text(-0.5 - 0.4 * every, position, label, ha="right", va="center", fontsize=size)
        axes.text(position, -0.5 - 0.4 * every, label, ha="center", va="bottom", rotation=90, fontsize=size)
    middle = (margin + side / 2) / (margin + side + 0.1)
    figure.text(middle, 0.997, "source", ha="center", va="top", color=GREY, fontsize=10)
    figure.text(0.003, 1 - middle, "target", va="center", rotation=90, color=GREY, fontsize=10)
    return figure
