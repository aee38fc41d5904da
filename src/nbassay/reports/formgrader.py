"""How formgrader shows a notebook. Left alone, it would run a student's scripts as the TA."""

from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context

from nbassay.course.assignment import IDENTITY, SETUP
from nbassay.reports import markup


def hide_cells(notebook: Any, resources: Any) -> tuple[Any, Any]:
    """The set-up cell is pages of data, and formgrader has its own switch for names."""
    notebook.cells = [cell for cell in notebook.cells if cell.get("id") not in (SETUP, IDENTITY)]
    return notebook, resources


@pass_context
def markdown2html(context: Context, source: str) -> str:
    return str(markup.markdown(source, context.get("cell", {}).get("attachments")))


def clean_html(source: str) -> str:
    return str(markup.foreign_html(source))
