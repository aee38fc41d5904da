"""Master notebook to student and solution notebooks."""
