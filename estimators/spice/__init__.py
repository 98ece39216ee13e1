"""SPICE for dynamic networks (Venkitaraman, Hjalmarsson and Wahlberg, 2020), in batch and online."""

from .batch import SPICE
from .online import OnlineSPICE

__all__ = ["SPICE", "OnlineSPICE"]
