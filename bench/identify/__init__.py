"""`python -m bench.identify`: from a user's own files to a network, a saved model and a report."""
