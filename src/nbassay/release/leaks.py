"""Finding solution text that students could still read."""

import ast
import re
from collections.abc import Iterator

from nbassay.course.assignment import Assignment, Cell
from nbassay.course.code import bound_names, parse
from nbassay.errors import Refusal
from nbassay.release.markers import Marked
from nbassay.release.stubs import region_text, regions_of

# Shorter text turns up by chance. White space is not counted.
SHORTEST_CODE, SHORTEST_PROSE = 20, 60


def refuse_leaks(outline: Assignment, marked: dict[str, Marked], released: list[str]) -> None:
    readable = _squeezed("\n".join(released))
    for cell in outline.cells:
        if cell.metadata.get("nbgrader", {}).get("solution"):
            shortest = SHORTEST_CODE if cell.type == "code" else SHORTEST_PROSE
            for passage in _passages(cell, marked[cell.id], outline.checked_names(cell.id)):
                if len(_squeezed(passage)) >= shortest and _squeezed(passage) in readable:
                    raise Refusal(
                        f"The solution of {cell.id!r} in {outline.name} would be released, because "
                        f"this also stands outside it: {passage.strip()[:200]!r}. Remove that copy."
                    )


def _passages(cell: Cell, marked: Marked, checked: list[str]) -> Iterator[str]:
    for region in regions_of(marked):
        solution = region_text(marked.lines, region)
        if cell.type != "code":
            yield from re.split(r"\n\s*\n", solution)
            continue
        yield solution
        tree = parse(solution)
        for statement in tree.body if tree else ():
            if isinstance(statement, ast.Return) or set(bound_names(statement)) & set(checked):
                line = ast.get_source_segment(solution, statement) or ""
                # An exercise that mends supplied code shares its lesser lines with it.
                yield from [line] * (3 * len(line) > len(solution))


def _squeezed(text: str) -> str:
    return "".join(text.split())
