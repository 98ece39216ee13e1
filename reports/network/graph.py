"""A network as boxes and arrows, and as a matrix."""

import textwrap
import unicodedata
from typing import Any

import numpy as np

from reports.graph import draw_arrows, draw_node, route
from reports.style import BLUE, GREY, ORANGE
from reports.text import plot_text

from .canvas import WIDTH, Canvas, shortened
from .layout import RING, place

MAX_NODES = 120
LINKS_PER_NODE = 3
SURE = 0.9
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


def draw_graph(network: Any) -> Canvas:
    nodes, links = drawn_part(network)
    labels = [textwrap.fill(shortened(network.names[node], 36), 14) for node in nodes]
    boxes = np.array([_box(label) for label in labels])
    ends = np.searchsorted(nodes, np.array(links, int).reshape(-1, 2))
    centres = place(len(nodes), ends, boxes.max(axis=0))
    arcs = [route(centres, boxes, source, target) for source, target in ends]
    extent = np.vstack([centres - boxes / 2, centres + boxes / 2, *arcs])
    low, high = extent.min(axis=0) - 0.2, extent.max(axis=0) + 0.2
    figure = Canvas(figsize=tuple(high - low))
    axes = figure.panel(0, 0, *(high - low))
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    weights, unsure = _weights(network), network.probabilistic & (network.scores < SURE)
    draw_arrows(axes, arcs, [_link_look(weights[t, s], unsure[t, s]) for s, t in links])
    for node, label, centre, box in zip(nodes, labels, centres, boxes, strict=True):
        rounding, fill, rim = (0.0, "#fdf3dc", ORANGE) if node in network.inputs else (0.09, "#e6f1f8", BLUE)
        draw_node(axes, label, centre, box, rounding, FONT_SIZE, fc=fill, ec=rim, lw=0.9)
    return figure


def _box(label: str) -> tuple[float, float]:
    lines = label.split("\n")
    letters = max(sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line) for line in lines)
    return letters * LETTER_WIDTH + 0.16, len(lines) * LINE_HEIGHT + 0.1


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
