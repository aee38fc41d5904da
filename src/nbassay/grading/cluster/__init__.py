"""Grading on a Dask cluster that shares no files with this machine. See docs/cluster.md."""
