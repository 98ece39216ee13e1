"""From a user's records to the regression that a method solves."""
