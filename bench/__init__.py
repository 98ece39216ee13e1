"""The command line: studies (`python -m bench`), their reports, and identification from a user's file."""
