"""The figures of a study. Each function yields only those that the study has results for."""
