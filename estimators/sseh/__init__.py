"""Stable splines with an exponential hyperprior (Chiuso and Pillonetto, Section 6)."""
