import itertools

import pytest

from generators.files import read_signals


@pytest.fixture
def write(tmp_path):
    """Save text, or a DataFrame as CSV, and give the path."""
    numbers = itertools.count(1)

    def write(content, name=None, encoding="utf-8"):
        path = tmp_path / (name or f"log{next(numbers)}.csv")
        path.parent.mkdir(exist_ok=True)
        text = content if isinstance(content, str) else content.to_csv(index=False, lineterminator="\n")
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def read(write):
    return lambda content, **options: read_signals(write(content), **options)
