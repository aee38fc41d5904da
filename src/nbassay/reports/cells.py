"""A notebook's cells and outputs as HTML."""

import html
import re
from collections.abc import Iterable
from typing import Any

from markupsafe import Markup

from nbassay.reports import markup
from nbassay.reports.markup import joined

NotebookCell = dict[str, Any]

FORMATTED_PER_PAGE = 400_000  # characters; text beyond this is shown plain, which takes no time
TERMINAL_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class CellRenderer:
    """Renders the cells of one page, within that page's budget for formatting."""

    def __init__(self) -> None:
        self.budget = FORMATTED_PER_PAGE

    def cell(self, cell: NotebookCell) -> Markup:
        return self.source(cell) + self.outputs(cell.get("outputs", ()))

    def source(self, cell: NotebookCell) -> Markup:
        text = joined(cell.get("source"))
        if cell.get("cell_type") == "markdown" and self._affords(text):
            return _box("prose", markup.markdown(text, cell.get("attachments")))
        if not text.strip():
            return Markup()
        is_python = cell.get("cell_type") == "code" and self._affords(text)
        return _box("code", markup.python(text) if is_python else markup.plain(text))

    def outputs(self, outputs: Iterable[dict[str, Any]]) -> Markup:
        return Markup().join(map(self._output, outputs))

    def _output(self, output: dict[str, Any]) -> Markup:
        if output.get("output_type") == "stream":
            return _box("output", _terminal_text(joined(output.get("text"))))
        if output.get("output_type") == "error":
            summary = f"{output.get('ename')}: {output.get('evalue')}"
            trace = "\n".join(map(str, output.get("traceback") or [summary]))
            return _box("output error", _terminal_text(trace))
        return _box("output", self._bundle(output.get("data") or {}))

    def _bundle(self, data: dict[str, Any]) -> Markup:
        if address := markup.picture_address(data):
            return Markup(f'<img alt="Figure" src="{html.escape(address)}">')
        # Other HTML, such as an estimator's diagram, is a jumble without its scripts and styles.
        page, text = joined(data.get("text/html")), joined(data.get("text/plain"))
        needs_styles = "<style" in page and 'class="dataframe"' not in page and "Styler" not in text
        if page and not (needs_styles and text) and self._affords(page):
            return _box("prose", markup.foreign_html(page))
        rich = joined(data.get("text/markdown") or data.get("text/latex"))
        if rich and self._affords(rich):
            return _box("prose", markup.markdown(rich))
        return _terminal_text(text or rich or page)

    def _affords(self, text: str) -> bool:
        self.budget -= min(len(markup.INLINE_PICTURE.sub("", text)), markup.LONGEST_FORMATTED)
        return self.budget >= 0


def figures_of(cell: NotebookCell) -> list[dict[str, Any]]:
    return [out for out in cell.get("outputs", ()) if markup.picture_address(out.get("data"))]


def _box(kind: str, content: Markup) -> Markup:
    return Markup(f'<div class="{kind}">{content}</div>')


def _terminal_text(text: str) -> Markup:
    return markup.plain(TERMINAL_CODES.sub("", text).rstrip())
