"""Lists in sentences."""

from collections.abc import Sequence


def listed(items: Sequence[str], most: int = 6, count: int = 0) -> str:
    """`count` is their number, if only the first `items` are given."""
    more = (count or len(items)) - most
    return ", ".join(items[:most]) + (f" and {more:,} more" if more > 0 else "")
