"""Numerical tools that several methods share. They know nothing of signals or models."""
