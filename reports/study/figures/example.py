"""One run's true network beside its estimates: taps (the SPICE paper's Figure 1c), and graphs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from reports.study.figures.canvas import Looks, Plot, legend, line_style, panels, wrapped
from reports.study.figures.recovery import titled
from reports.study.looks import name_of
from reports.study.study import Case, Study
from reports.style import BLUE, GREY, PAGE_WIDTH, VERMILION

_EDGES: dict[str, dict[str, Any]] = {
    "True edge": {"color": BLUE, "linewidth": 1.0, "linestyle": "-"},
    "False edge": {"color": VERMILION, "linewidth": 1.0, "linestyle": "--"},
    "Missed edge": {"color": GREY, "linewidth": 1.0, "linestyle": ":"},
}
_MOST_NODES_ON_A_RING = 20
_MOST_LINKS, _MOST_TAPS = 20, 240
_NODE_RADIUS = 0.11


def example_figures(study: Study, looks: Looks) -> Iterator[Plot]:
    for experiment, cases in study.experiments.items():
        job = cases[0].job
        support = job.arrays.get("example/true/support")
        if support is None or support.ndim != 2:
            continue
        sizes = [case for case in cases if case.job is job]
        largest = sizes[-1]
        # The paper shows the taps at N = JK.
        near = min(sizes, key=lambda case: abs(case.n_samples - (job.unknowns or largest.n_samples)))
        if "example/true/taps" in job.arrays and (taps := _estimates(study, near, "taps")):
            caption = (
                f"True and estimated taps in run 0 ({near.label}), link by link as source→target with nodes "
                f"counted from 1: up to {_MOST_LINKS} of the links with the largest true or estimated taps."
            )
            yield Plot(
                *titled(experiment, "taps", caption), _taps(job.arrays["example/true/taps"], taps, looks)
            )
        if graphs := _estimates(study, largest, "support"):
            caption = f"The true graph of run 0 beside its estimate ({largest.label}), without self links."
            yield Plot(*titled(experiment, "graph", caption), _graphs(support, graphs))


def _estimates(study: Study, case: Case, kind: str) -> dict[str, np.ndarray]:
    names = {key: f"example/{key}/{case.n_samples}/{kind}" for key in study.estimators}
    return {key: case.job.arrays[name] for key, name in names.items() if name in case.job.arrays}


def _taps(truth: np.ndarray, estimates: dict[str, np.ndarray], looks: Looks) -> Figure:
    energy = np.cumsum(np.sum(truth**2, axis=(0, 1)))
    last = int(np.clip(np.searchsorted(energy, 0.99 * energy[-1]), 1, 30))
    lags = np.arange(0 if energy[0] > 0 else 1, last + 1)
    figure, grid = panels(len(estimates), 1, 1.9)
    for axes, (key, taps) in zip(grid.flat, estimates.items(), strict=True):
        true, found = _at_lags(truth, lags), _at_lags(taps, lags)
        size = np.maximum(np.abs(true), np.abs(found)).max(axis=2) * ~np.eye(len(true), dtype=bool)
        count = max(1, min(int(np.count_nonzero(size)), _MOST_LINKS, _MOST_TAPS // len(lags)))
        targets, sources = np.unravel_index(np.sort(np.argsort(-size, axis=None)[:count]), size.shape)
        x = (np.arange(count)[:, None] + (np.arange(len(lags)) + 1) / (len(lags) + 1)).ravel()
        axes.vlines(range(1, count), 0, 1, transform=axes.get_xaxis_transform(), color="#e4e4e4", lw=0.5)
        axes.axhline(0, color=GREY, linewidth=0.5)
        axes.vlines(x, 0, true[targets, sources].ravel(), color="#aaaaaa", linewidth=min(3, 250 / len(x)))
        axes.plot(
            x, found[targets, sources].ravel(), ls="", ms=3 if len(x) < 100 else 2, **line_style(looks[key])
        )
        labels = [f"{source + 1}→{target + 1}" for target, source in zip(targets, sources, strict=True)]
        axes.set_xticks(np.arange(count) + 0.5, labels, size=7, rotation=0 if len(true) < 10 else 45)
        axes.tick_params(axis="x", length=0)
        axes.set(xlim=(0, count), ylabel=f"Taps at lags {lags[0]} to {last}")
    styles = {name_of(key): {**line_style(looks[key]), "linestyle": ""} for key in estimates}
    legend(figure, {"True taps": {"color": "#aaaaaa", "linewidth": 3}, **styles})
    return figure


def _at_lags(taps: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """The taps at these lags: zero past the model's memory."""
    return taps[..., np.minimum(lags, taps.shape[-1] - 1)] * (lags < taps.shape[-1])


def _graphs(truth: np.ndarray, estimates: dict[str, np.ndarray]) -> Figure:
    between = ~np.eye(len(truth), dtype=bool)
    true = truth.astype(bool) & between
    graphs = [("True graph", true), *((name_of(k), s.astype(bool) & between) for k, s in estimates.items())]
    columns = 2 if len(graphs) in (2, 4) else 3
    side = min(2.8, PAGE_WIDTH / columns)
    figure, grid = panels(-(-len(graphs) // columns), columns, side, side * columns)
    ring = len(truth) <= _MOST_NODES_ON_A_RING
    for axes, (title, found) in zip(grid.flat, graphs, strict=False):
        (_ring if ring else _matrix)(axes, [found & true, found & ~true, true & ~found])
        axes.set_title(wrapped(title, 30))
    for axes in grid.flat[len(graphs) :]:
        axes.remove()
    square = {} if ring else {"marker": "s", "linestyle": ""}
    legend(figure, {label: {**style, **square} for label, style in _EDGES.items()})
    return figure


def _ring(axes: Axes, kinds: list[np.ndarray]) -> None:
    """Nodes on a circle, as complex numbers. Each arrow keeps to its right, so opposite ones stay apart."""
    nodes = 1j * np.exp(-2j * np.pi * np.arange(len(kinds[0])) / len(kinds[0]))
    for edges, style in zip(kinds, _EDGES.values(), strict=True):
        end, start = (nodes[index][:, None] for index in np.nonzero(edges))
        along = (end - start) / np.abs(end - start)
        tail, tip = start + along * (_NODE_RADIUS - 0.03j), end - along * (_NODE_RADIUS + 0.03j)
        shafts = np.hstack([tail, tip - 0.08 * along])
        heads = tip - along * np.array([0, 0.1 + 0.032j, 0.1 - 0.032j])
        axes.add_collection(LineCollection(list(np.dstack([shafts.real, shafts.imag])), **style))
        axes.add_collection(
            PolyCollection(list(np.dstack([heads.real, heads.imag])), color=style["color"], lw=0)
        )
    circles = nodes[:, None] + _NODE_RADIUS * np.exp(2j * np.pi * np.arange(36) / 36)
    outlines = list(np.dstack([circles.real, circles.imag]))
    axes.add_collection(PolyCollection(outlines, facecolor="white", edgecolor="black", lw=0.6, zorder=3))
    for number, node in enumerate(nodes, 1):
        axes.text(
            node.real, node.imag, str(number), ha="center", va="center_baseline", size=8, in_layout=False
        )
    axes.set(xlim=(-1.15, 1.15), ylim=(-1.15, 1.15), aspect="equal")
    axes.set_axis_off()


def _matrix(axes: Axes, kinds: list[np.ndarray]) -> None:
    image = np.ones((*kinds[0].shape, 3))
    for edges, style in zip(kinds, _EDGES.values(), strict=True):
        image[edges] = to_rgb(style["color"])
    axes.imshow(image, interpolation="none", extent=(0.5, len(image) + 0.5, len(image) + 0.5, 0.5))
    axes.spines[:].set_visible(True)
    axes.set(xlabel="Source", ylabel="Target")
