"""From fitted equations to what the user gets: models in their units, and findings in words."""
