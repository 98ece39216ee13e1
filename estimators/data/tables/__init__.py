"""What a table means, be it a file's or a frame: a `Table` of cells becomes a `Log` on a `Grid` of time."""
