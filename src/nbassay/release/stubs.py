"""What students find in place of a solution: a TODO for each thing to fill in."""

import ast
import re
import textwrap

from nbassay.course.code import bound_names, parse
from nbassay.release.markers import Marked

DRAWING = re.compile(r"\b(plt|sns|ax|axes)\.\w+\(")
TEXT_STUB = "*Replace this text with your answer.*"


def stubbed(marked: Marked, is_code: bool, checked: list[str]) -> str:
    """`checked` are the names that the visible checks look at."""
    lines = list(marked.lines)
    for region in reversed(regions_of(marked)):
        stub = _code_stub(marked, region, checked) if is_code else [TEXT_STUB]
        lines[region.start : region.stop] = stub
    return "\n".join(lines)


def regions_of(marked: Marked) -> list[range]:
    """An answer without markers is a solution from top to bottom, as in nbgrader."""
    return marked.regions or [range(len(marked.lines))]


def region_text(lines: list[str], region: range) -> str:
    return textwrap.dedent("\n".join(lines[region.start : region.stop]))


def _code_stub(marked: Marked, region: range, checked: list[str]) -> list[str]:
    lines = marked.lines
    first = next((lines[index] for index in region if lines[index].strip()), "")
    indent = first[: len(first) - len(first.lstrip())]
    solution = parse(region_text(lines, region))
    stub = []
    if solution and _gives_result(solution):
        stub = ["return ...  # TODO"]
    elif solution:
        wanted = _read_below(marked, region) | set(checked)
        functions = {node.name: node for node in solution.body if isinstance(node, ast.FunctionDef)}
        for name in filter(wanted.__contains__, bound_names(solution)):
            if name in functions:
                stub += [
                    f"def {name}({ast.unparse(functions[name].args)}):",
                    "    return ...  # TODO",
                ]
            else:
                stub += [f"{name} = ...  # TODO"]
    if solution and not indent and DRAWING.search(region_text(lines, region)):
        stub += ["# TODO: draw the figure"]
    bare = "...  # TODO: your code here" if indent else "# TODO: your code here"
    return [indent + line for line in stub or [bare]]


def _gives_result(node: ast.AST) -> bool:
    inner = (
        x for x in ast.iter_child_nodes(node) if not isinstance(x, ast.FunctionDef | ast.Lambda)
    )
    return isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) or any(
        map(_gives_result, inner)
    )


def _read_below(marked: Marked, region: range) -> set[str]:
    """The names that the cell's supplied lines go on to use."""
    tree = parse("\n".join(marked.lines))
    supplied = set(range(region.stop, len(marked.lines))).difference(*marked.regions)
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name)) if tree else ()
    return {n.id for n in names if n.lineno - 1 in supplied and isinstance(n.ctx, ast.Load)}
