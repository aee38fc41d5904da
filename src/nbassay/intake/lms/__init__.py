"""From an LMS download and its roster to submitted/."""
