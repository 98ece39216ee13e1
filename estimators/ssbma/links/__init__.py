"""The links into one signal: their prior, the search for them, and the average over them."""
