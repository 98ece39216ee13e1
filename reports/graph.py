"""Nodes and the arrows between them, for every picture of a graph. Sizes are in the axes' units."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import FancyBboxPatch

from reports.text import plot_text

BENDS = np.array([0.08, 0.2, -0.14, 0.32, -0.28, 0.46, -0.42])


def ring(count: int) -> np.ndarray:
    """(count, 2) places on the unit circle, clockwise from the left."""
    angles = np.pi - 2 * np.pi * np.arange(count) / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def route(
    centres: np.ndarray,
    boxes: np.ndarray,
    source: int,
    target: int,
    discs: bool = False,
    bends: np.ndarray = BENDS,
) -> np.ndarray:
    """(points, 2) along the arc from one node's rim to the other's that passes behind the fewest others.

    `boxes` are the nodes' widths and heights. `discs` says that the nodes are round.
    """
    start, end = centres[source], centres[target]
    # The bend is to the left of the direction of travel, so links both ways stay apart.
    sideways = (end - start)[::-1] * [-1, 1]
    along = np.linspace(0, 1, 120)[:, None]
    arcs = start + along * (end - start) + 2 * along * (1 - along) * bends[:, None, None] * sideways
    covered = (np.abs(arcs[:, ::3, None] - centres) < boxes / 2 + 0.03).all(axis=3).any(axis=1)
    arc, ends = arcs[covered.sum(axis=1).argmin()], [source, target]
    offsets = (arc[:, None] - centres[ends]) / (boxes[ends] / 2 + 0.02)
    return arc[(np.linalg.norm(offsets, 2 if discs else np.inf, axis=2) > 1).all(axis=1)]


def draw_node(
    axes: Axes, label: str, centre: np.ndarray, box: np.ndarray, rounding: float, size: float, **look: Any
) -> None:
    """A box with corners of radius `rounding`, around a label of `size` points."""
    style = f"round,pad=0,rounding_size={rounding}" if rounding else "square,pad=0"
    (left, bottom), (width, height) = centre - box / 2, box
    axes.add_artist(FancyBboxPatch((left, bottom), width, height, style, zorder=3, in_layout=False, **look))
    text = "\n".join(map(plot_text, label.split("\n")))
    axes.text(centre[0], centre[1], text, ha="center", va="center", size=size, zorder=4, in_layout=False)


def draw_arrows(axes: Axes, arcs: Sequence[np.ndarray], looks: Sequence[dict[str, Any]]) -> None:
    """Each look has a `color`, a `linewidth` and a `linestyle`. Wider lines get longer heads."""
    shafts, heads = [], []
    for arc, look in zip(arcs, looks, strict=True):
        length = 0.06 + 0.032 * look["linewidth"]
        shaft = arc[: max(1, int((np.hypot(*(arc - arc[-1]).T) > length).sum()))]
        back = (shaft[-1] - arc[-1]) / np.hypot(*(shaft[-1] - arc[-1])) * length
        wing = 0.38 * back[::-1] * [-1, 1]
        shafts.append(np.vstack([shaft[::4], arc[-1] + 0.9 * back]))
        heads.append([arc[-1], arc[-1] + back + wing, arc[-1] + back - wing])
    colours, widths, styles = ([look[key] for look in looks] for key in ("color", "linewidth", "linestyle"))
    axes.add_collection(
        LineCollection(shafts, colors=colours, linewidths=widths or 1, linestyles=styles or "-"),
        autolim=False,
    )
    axes.add_collection(PolyCollection(heads, facecolors=colours, linewidths=0, zorder=5), autolim=False)
