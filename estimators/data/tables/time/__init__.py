"""The time of a table's rows: its columns, its order and its grid."""
