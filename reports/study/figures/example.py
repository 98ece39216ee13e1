"""One run's true network beside its estimates: taps (the SPICE paper's Figure 1c), and graphs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from reports.graph import draw_arrows, draw_node, ring, route
from reports.study.figures.canvas import Plot, legend, line_style, panels, wrapped
from reports.study.figures.recovery import titled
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


def example_figures(study: Study) -> Iterator[Plot]:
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
                f"True and estimated taps in run 0 ({study.title(near)}), link by link as source→target with "
                "nodes counted from 1: the links with the largest true or estimated taps."
            )
            yield Plot(
                *titled(experiment, "taps", caption), _taps(study, job.arrays["example/true/taps"], taps)
            )
        if graphs := _estimates(study, largest, "support"):
            caption = f"Run 0's true graph beside its estimate ({study.title(largest)}), without self links."
            yield Plot(*titled(experiment, "graph", caption), _graphs(study, support, graphs))


def _estimates(study: Study, case: Case, kind: str) -> dict[str, np.ndarray]:
    names = {key: f"example/{key}/{case.n_samples}/{kind}" for key in study.estimators}
    return {key: case.job.arrays[name] for key, name in names.items() if name in case.job.arrays}


def _taps(study: Study, truth: np.ndarray, estimates: dict[str, np.ndarray]) -> Figure:
    energy = np.cumsum(np.sum(truth**2, axis=(0, 1)))
    last = int(np.clip(np.searchsorted(energy, 0.99 * energy[-1]), 1, 30))
    lags = np.arange(0 if energy[0] > 0 else 1, last + 1)
    figure, grid = panels(study, len(estimates), 1.9)
    for axes, (key, taps) in zip(grid, estimates.items(), strict=True):
        true, found = _at_lags(truth, lags), _at_lags(taps, lags)
        size = np.maximum(np.abs(true), np.abs(found)).max(axis=2) * ~np.eye(len(true), dtype=bool)
        room = int(min(_MOST_LINKS, _MOST_TAPS / len(lags)) * figure.get_figwidth() / PAGE_WIDTH)
        count = max(1, min(int(np.count_nonzero(size)), room))
        targets, sources = np.unravel_index(np.sort(np.argsort(-size, axis=None)[:count]), size.shape)
        x = (np.arange(count)[:, None] + (np.arange(len(lags)) + 1) / (len(lags) + 1)).ravel()
        axes.vlines(range(1, count), 0, 1, transform=axes.get_xaxis_transform(), color="#e4e4e4", lw=0.5)
        axes.axhline(0, color=GREY, linewidth=0.5)
        axes.vlines(x, 0, true[targets, sources].ravel(), color="#aaaaaa", linewidth=min(3, 250 / len(x)))
        axes.plot(
            x,
            found[targets, sources].ravel(),
            ls="",
            ms=3 if len(x) < 100 else 2,
            **line_style(study.looks[key]),
        )
        labels = [f"{source + 1}→{target + 1}" for target, source in zip(targets, sources, strict=True)]
        axes.set_xticks(np.arange(count) + 0.5, labels, size=7, rotation=0 if len(true) < 10 else 45)
        axes.tick_params(axis="x", length=0)
        axes.set(xlim=(0, count), ylabel=f"Taps at lags {lags[0]} to {last}")
    styles = [(study.name(key), {**line_style(study.looks[key]), "linestyle": ""}) for key in estimates]
    legend(figure, [("True taps", {"color": "#aaaaaa", "linewidth": 3}), *styles])
    return figure


def _at_lags(taps: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """The taps at these lags: zero past the model's memory."""
    return taps[..., np.minimum(lags, taps.shape[-1] - 1)] * (lags < taps.shape[-1])


def _graphs(study: Study, truth: np.ndarray, estimates: dict[str, np.ndarray]) -> Figure:
    between = ~np.eye(len(truth), dtype=bool)
    true = truth.astype(bool) & between
    graphs = [
        ("True graph", true),
        *((study.name(k), s.astype(bool) & between) for k, s in estimates.items()),
    ]
    width = min(PAGE_WIDTH, study.view.width or PAGE_WIDTH)
    columns = 2 if len(graphs) in (2, 4) or width < 5 else 3
    side = min(2.8, width / columns)
    figure, grid = panels(study, len(graphs), side, columns, side * columns, narrowest=1)
    few = len(truth) <= _MOST_NODES_ON_A_RING
    for axes, (title, found) in zip(grid, graphs, strict=True):
        (_ring if few else _matrix)(axes, [found & true, found & ~true, true & ~found])
        axes.set_title(wrapped(title, int(13 * side)))
    square = {} if few else {"marker": "s", "linestyle": ""}
    legend(figure, [(label, style | square) for label, style in _EDGES.items()])
    return figure


def _ring(axes: Axes, kinds: list[np.ndarray]) -> None:
    radius = max(1.0, len(kinds[0]) / 14)  # leaves room for an arrow between neighbours
    centres, edge = radius * ring(len(kinds[0])), radius + 0.15
    boxes = np.full(centres.shape, 2 * _NODE_RADIUS)
    for edges, look in zip(kinds, _EDGES.values(), strict=True):
        arcs = [route(centres, boxes, source, target, discs=True) for target, source in np.argwhere(edges)]
        draw_arrows(axes, arcs, [look] * len(arcs))
    size = (8 if axes.figure.bbox.width / axes.figure.dpi > 4 else 6) / radius**0.5
    for number, (centre, box) in enumerate(zip(centres, boxes, strict=True), 1):
        draw_node(axes, str(number), centre, box, _NODE_RADIUS, size, fc="white", ec="black", lw=0.6)
    axes.set(xlim=(-edge, edge), ylim=(-edge, edge), aspect="equal")
    axes.set_axis_off()


def _matrix(axes: Axes, kinds: list[np.ndarray]) -> None:
    image = np.ones((*kinds[0].shape, 3))
    for edges, style in zip(kinds, _EDGES.values(), strict=True):
        image[edges] = to_rgb(style["color"])
    axes.imshow(image, interpolation="none", extent=(0.5, len(image) + 0.5, len(image) + 0.5, 0.5))
    axes.spines[:].set_visible(True)
    axes.set(xlabel="Source", ylabel="Target")
