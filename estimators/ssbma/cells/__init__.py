"""What each cell of a log is worth: a true reading, an unknown one, or one with more noise than most."""
