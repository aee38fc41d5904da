"""Running notebook code in a sandbox. Knows nothing of points."""
