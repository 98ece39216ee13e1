"""From settings to scores: the plan of a study, its tasks, and the places where they run."""
