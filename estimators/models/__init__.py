"""What users get back, and what they can do with it."""
