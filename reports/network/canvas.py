"""Figures laid out in inches. Matplotlib's automatic layouts would double the time to draw a page."""

import warnings
from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reports.page import image_uri
from reports.style import figure_bytes, styled
from reports.text import one_line

WIDTH = 10.5
ROW_HEIGHT = 1.75


class Canvas(Figure):
    def _repr_png_(self) -> bytes:
        """Lets a notebook show the figure without pyplot."""
        return figure_bytes(self, "png", dpi=110)

    def panel(self, left: float, top: float, width: float, height: float) -> Axes:
        across, down = self.get_size_inches()
        return self.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))

    def chart(self, left: float, row: int, width: float, title: str, xlabel: str) -> Axes:
        """Axes with their labels in a cell of `width` by `ROW_HEIGHT`."""
        axes = self.panel(left + 0.65, row * ROW_HEIGHT + 0.3, width - 0.8, ROW_HEIGHT - 0.75)
        axes.set_title(title, loc="left", y=1.0)
        axes.set_xlabel(xlabel)
        axes.xaxis.set_label_coords(0.5, -0.24)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter("{x:.6g}")
        return axes


def picture(draw: Callable[..., Figure], *arguments: Any) -> str:
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph|Matplotlib currently does not support"
        )  # the browser draws text
        return image_uri(figure_bytes(draw(*arguments), "svg"), "svg")


def shortened(name: str, length: int) -> str:
    """Without its middle, since plant tags tend to differ at their ends."""
    name = one_line(name)
    return name if len(name) <= length else f"{name[: length // 2]}…{name[-((length - 1) // 2) :]}"
