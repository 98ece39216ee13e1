"""A network as boxes and arrows, and as a matrix."""

import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from reports.graph import draw_arrows, draw_node, route
from reports.style import BLUE, GREY, ORANGE, PURPLE
from reports.text import plot_text

from .canvas import WIDTH, Canvas, shortened
from .findings import KEY_PITCH, MARK_PITCH, Mark, draw_marks, key_of, marks_of
from .layout import RING, place

MAX_NODES = 120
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
    nodes: set[int] = set()
    kept = []
    for link in links[: LINKS_PER_NODE * min(count, MAX_NODES)]:
        if len(nodes | set(link)) <= MAX_NODES:
            nodes.update(link)
            kept.append(link)
    return sorted(nodes) or list(range(min(count, MAX_NODES))), kept


def _weights(network: Any) -> np.ndarray:
    """[target, source] from 0 to 1, rising with the strength, or with the score where there is none."""
    sizes = np.array([m.scores if m.strengths is None else m.strengths for m in network.models])
    sizes = np.sqrt(np.log1p(np.maximum(sizes, 0) * network.adjacency * ~np.eye(len(sizes), dtype=bool)))
    return sizes / (sizes.max() or 1.0)


def drawn_pairs(network: Any, nodes: Sequence[int]) -> list[tuple[int, int, float]]:
    """The strongest pairs among these nodes, as their columns and correlation: at most one a node."""
    columns = {network.names[node]: node for node in nodes}
    pairs = network.pairs().itertuples(index=False)
    return [(columns[a], columns[b], size) for a, b, size in pairs if a in columns and b in columns][
        : len(nodes)
    ]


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
    draw_arrows(axes, arcs, [_link_look(weights[t, s], unsure[t, s]) for s, t in links])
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


def _link_look(weight: float, unsure: bool) -> dict[str, Any]:
    grey = (0.62 - 0.45 * weight,) * 3
    return {"color": grey, "linewidth": 0.6 + 1.6 * weight, "linestyle": "--" if unsure else "-"}


def draw_matrix(network: Any) -> Canvas:
    """Every link as a square: sources across, targets down."""
    count = len(network.names)
    labels = [shortened(name, 22) for name in network.names] if count <= MAX_NODES else []
    margin = 0.45 + 0.07 * max(map(len, labels), default=0)
    side = min(WIDTH - margin - 0.1, 0.22 * count)
    figure = Canvas(figsize=(margin + side + 0.1, margin + side + 0.1))
    axes = figure.panel(margin, margin, side, side)
    axes.set(xlim=(-0.5, count - 0.5), ylim=(count - 0.5, -0.5), xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    rules = np.arange(0, count, 1 if count <= 30 else 5 if labels else count) - 0.5
    axes.hlines(rules, -0.5, count - 0.5, color="#dddddd", lw=0.4)
    axes.vlines(rules, -0.5, count - 0.5, color="#dddddd", lw=0.4)
    sources, targets = np.array(ranked_links(network), int).reshape(-1, 2).T
    points, shades = 72 * side / count, _weights(network)[targets, sources]
    axes.scatter(
        sources, targets, (0.9 * points) ** 2, shades, marker="s", cmap="Blues", vmin=-0.6, vmax=1, lw=0
    )
    for position, label in enumerate(map(plot_text, labels)):
        size = min(8, 0.95 * points)
        axes.text(-0.9, position, label, ha="right", va="center", fontsize=size)
        axes.text(position, -0.9, label, ha="center", va="bottom", rotation=90, fontsize=size)
    middle = (margin + side / 2) / (margin + side + 0.1)
    figure.text(middle, 0.997, "source", ha="center", va="top", color=GREY, fontsize=10)
    figure.text(0.003, 1 - middle, "target", va="center", rotation=90, color=GREY, fontsize=10)
    return figure
