"""Pictures of a fitted model or network, and the page of `python -m bench.identify`."""

from typing import Any

from matplotlib.figure import Figure

from reports.style import styled

from .graph import draw_graph
from .page import render_report
from .responses import draw_responses

__all__ = ["plot", "render_report"]


def plot(result: Any) -> Figure:
    """The graph of `result` if it is a network, or the responses of its links if it is a model.

    A notebook shows the figure as a cell's value; a script calls its `savefig`.
    """
    with styled():
        if hasattr(result, "models"):
            return draw_graph(result)
        if hasattr(result, "impulse_responses"):
            return draw_responses([(result, result.names.index(link["source"])) for link in result.links()])
    raise ValueError(f"plot draws a Model or a Network, not {type(result).__name__}")
