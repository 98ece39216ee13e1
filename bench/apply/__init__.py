"""`python -m bench.apply`: hold a saved model to another day's files, and forecast what follows them."""
