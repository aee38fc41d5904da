"""Feedback, the class report, status and exports."""
