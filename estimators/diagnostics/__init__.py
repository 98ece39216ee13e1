"""How far a fitted network can be trusted."""

from .assessment import Assessment, assess
from .checking import Check, check

__all__ = ["Assessment", "Check", "assess", "check"]
