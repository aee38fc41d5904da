"""From a student's cells, however damaged, to the release's cells with their answers in place."""
