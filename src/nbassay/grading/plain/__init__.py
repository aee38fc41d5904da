"""Plain nbgrader assignments, marked by their own asserts. See docs/plain-nbgrader.md."""
