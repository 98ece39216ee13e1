"""Linear systems and networks: how they are drawn and how they are run."""
