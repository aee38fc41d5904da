"""Commands that run student code."""
