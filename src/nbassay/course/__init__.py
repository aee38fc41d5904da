"""A course folder: its settings, assignments, submissions and results."""
