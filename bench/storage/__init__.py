"""What a study keeps on disk, and how it knows that a result still holds."""
