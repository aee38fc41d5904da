"""Stops an nbgrader converter before it touches anything. Only nbgrader imports this."""

from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.converters import BaseConverter, NbGraderException

from nbassay.course.nbgrader_hook import REPLACED


class RefusingExporter(Exporter):
    """A converter builds its exporter before it deletes old output. Its hooks come too late."""

    def __init__(self, parent: BaseConverter, **_: Any) -> None:
        command = next(REPLACED[c.__name__] for c in type(parent).mro() if c.__name__ in REPLACED)
        message = (
            "This is an nbassay course, and nbgrader knows nothing of its hidden tests, data or "
            f"feedback. Nothing was changed. Run `nbassay {command} "
            f"{parent.coursedir.assignment_id}` in {parent.coursedir.root} instead."
        )
        parent.log.error("%s", message)
        raise NbGraderException(message)
