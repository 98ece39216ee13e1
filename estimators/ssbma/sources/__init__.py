"""Unmeasured sources, which compete with the links: cycles, trends, events, levels and hidden drivers."""
