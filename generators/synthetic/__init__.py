"""Generators that simulate a system, so that the truth is known."""
