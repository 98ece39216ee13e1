"""The quick fit of all equations together, which settles what they share."""
