"""How far a fitted network can be trusted."""

from .assessment import Assessment, assess

__all__ = ["Assessment", "assess"]
