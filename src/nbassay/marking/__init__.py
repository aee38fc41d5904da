"""The TAs' marking page."""
