"""Hidden tests, scores, follow-through, named mistakes and the audit."""
