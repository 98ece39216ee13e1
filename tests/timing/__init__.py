"""One benchmark of the whole product: `python -m tests.timing`."""
