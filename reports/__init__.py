"""Figures, tables and pages, drawn from plain tables and arrays or from a model's public attributes."""

import lazy_loader

# Matplotlib is slow to import, so it waits for the first plot.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"network": ["plot"]})
