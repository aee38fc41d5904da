"""Stops an nbgrader converter before it touches anything. Only nbgrader imports this."""

import fnmatch
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import BaseConverter, NbGraderException

from nbassay.course.folder import Course
from nbassay.course.nbgrader_hook import REPLACED
from nbassay.errors import Refusal


class GuardedExporter(NotebookExporter):
    """A converter builds its exporter before it deletes old output. Its hooks come too late."""

    def __init__(self, parent: BaseConverter, **options: Any) -> None:
        command = next(REPLACED[c.__name__] for c in type(parent).mro() if c.__name__ in REPLACED)
        root, pattern = parent.coursedir.root, parent.coursedir.assignment_id
        # nbgrader may release a plain assignment, but never run students' code beside our answers.
        if command == "release" and _all_plain(Path(root), pattern):
            super().__init__(parent=parent, **options)
            return
        message = (
            "This is an nbassay course, and nbgrader knows nothing of its hidden tests, data or "
            f"feedback. Nothing was changed. Run `nbassay {command} {pattern}` in {root} instead."
        )
        parent.log.error("%s", message)
        raise NbGraderException(message)


def _all_plain(root: Path, pattern: str) -> bool:
    try:
        course = Course.find(root)
    except Refusal:
        return False
    names = fnmatch.filter(course.assignments, pattern)
    return bool(names) and all(map(course.is_plain, names))
