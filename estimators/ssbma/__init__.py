"""Stable-spline Bayesian model averaging; docs/ssbma.md gives the method."""

from .estimator import SSBMA, find_unmeasured

__all__ = ["SSBMA", "find_unmeasured"]
