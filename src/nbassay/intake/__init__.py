"""LMS downloads, rosters, and matching a submission's cells to the release's."""
