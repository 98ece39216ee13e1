"""Stable-spline Bayesian model averaging; docs/ssbma.md gives the method."""

from .estimator import SSBMA

__all__ = ["SSBMA"]
