"""Commands that make and release a course."""
