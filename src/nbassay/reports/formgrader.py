"""Template filters for formgrader, which would otherwise run a student's scripts as the TA."""

from jinja2 import pass_context
from jinja2.runtime import Context

from nbassay.reports import markup


@pass_context
def markdown2html(context: Context, source: str) -> str:
    return str(markup.markdown(source, context.get("cell", {}).get("attachments")))


def clean_html(source: str) -> str:
    return str(markup.foreign_html(source))
