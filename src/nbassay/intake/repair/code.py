"""What a code cell's statements define and use. Nothing here runs them."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from nbassay.course.code import parse

# An IPython escape, perhaps assigned: `%time`, `!ls`, `files = !ls`, `np.sum?`.
ESCAPE = re.compile(r"^([ \t]*)((?:\w+ *= *)?(?:[%?]|!(?!\[)).*|[\w.]+\?+)$", re.MULTILINE)
TIMED = re.compile(r"^([ \t]*)%time +", re.MULTILINE)
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension)
CACHED_CELLS = 4096  # more than one notebook may have
Names = frozenset[str]


@dataclass(frozen=True)
class Statement:
    """Whole lines of a cell: the statements that share them, or the comments between."""

    text: str
    key: str  # equal for statements that differ only in layout; empty for comments
    binds: Names = frozenset()
    changes: Names = frozenset()  # as in `name[0] = 1` and `name.sort()`
    reads: Names = frozenset()
    is_import: bool = False
    gaps: Names = frozenset()  # bound to `...`, or to a function with `...` for its body


@lru_cache(maxsize=CACHED_CELLS)
def statements(source: str) -> tuple[Statement, ...]:
    """Empty if the text is not Python."""
    tree = _parse(source)
    if tree is None:
        return ()
    lines = source.split("\n")
    found, done = [], 0
    for first, last, nodes in _grouped_by_lines(tree.body):
        if first > done:
            found.append(Statement("\n".join(lines[done:first]), ""))
        found.append(_statement("\n".join(lines[first:last]), nodes))
        done = last
    if done < len(lines):
        found.append(Statement("\n".join(lines[done:]), ""))
    return tuple(found)


def is_python(source: str) -> bool:
    return bool(statements(source))


@lru_cache(maxsize=CACHED_CELLS)
def binds(source: str) -> Names:
    return frozenset(name for statement in statements(source) for name in statement.binds)


def needs(*sources: str) -> Names:
    """The names that these cells use before they have defined them."""
    bound: set[str] = set()
    needed: set[str] = set()
    for statement in (each for source in sources for each in statements(source)):
        needed |= statement.reads - bound
        bound |= statement.binds
    return frozenset(needed)


def asked_for(stub: str) -> Names:
    """The names that a released answer cell leaves to the student."""
    return frozenset(name for statement in statements(stub) for name in statement.gaps)


def joined(kept: list[Statement]) -> str:
    return "\n".join(statement.text for statement in kept).strip("\n")


def _parse(source: str) -> ast.Module | None:
    """IPython's escapes are read as strings, so that each keeps a key of its own."""
    masked = ESCAPE.sub(lambda escape: f"{escape[1]}{escape[2]!r}", TIMED.sub(r"\1", source))
    # A continued line may begin with `%` too. Such a cell parses as it stands.
    return parse(masked) or parse(source)


def _grouped_by_lines(body: list[ast.stmt]) -> list[tuple[int, int, list[ast.stmt]]]:
    groups: list[tuple[int, int, list[ast.stmt]]] = []
    for node in body:
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
        nodes: list[ast.stmt] = []
        if groups and first < groups[-1][1]:
            first, _, nodes = groups.pop()
        nodes.append(node)
        groups.append((first, node.end_lineno or node.lineno, nodes))
    return groups


def _statement(text: str, nodes: list[ast.stmt]) -> Statement:
    names: dict[str, set[str]] = defaultdict(set)
    shape = []
    for node, is_global in _walk(nodes):
        name = _name_bound_by(node)
        shape.append((type(node).__name__, name, *_leaves(node)))
        if name:
            names["binds" if is_global else "locals"].add(name)
        elif isinstance(node, ast.Name | ast.AugAssign):
            names["reads"].add(_root(getattr(node, "target", node)))
        if is_global:
            names["changes"].add(_name_changed_by(node))
            names["gaps"].update(_names_left_open_by(node) if "..." in text else ())
    names["reads"] -= names["locals"]
    if hasattr(nodes[0], "body"):  # a loop reads its own variables
        names["reads"] -= names["binds"]
    binds, changes, reads, gaps = (
        frozenset(names[kind] - {""}) for kind in ("binds", "changes", "reads", "gaps")
    )
    is_import = all(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes)
    return Statement(text, repr(shape), binds, changes, reads, is_import, gaps)


def _walk(nodes: list[ast.stmt]) -> Iterator[tuple[ast.AST, bool]]:
    """Each node, and whether it is in the notebook's own scope. A loop, since code may be deep."""
    waiting: list[tuple[ast.AST, bool]] = [(node, True) for node in nodes]
    while waiting:
        node, is_global = waiting.pop()
        yield node, is_global
        inside = is_global and not isinstance(node, SCOPES)
        waiting += [(child, inside) for child in ast.iter_child_nodes(node)]


def _leaves(node: ast.AST) -> list[object]:
    """What tells a node from another of its type, apart from its children."""
    if isinstance(node, ast.Constant):
        return [hex(node.value) if isinstance(node.value, int) else node.value]  # repr has a limit
    return [value for _, value in ast.iter_fields(node) if isinstance(value, str)]


def _name_bound_by(node: ast.AST) -> str:
    match node:
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return node.id
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.arg():
            return node.arg
    return ""


def _name_changed_by(node: ast.AST) -> str:
    match node:
        case (
            ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del())
        ):
            return _root(node)
        case ast.Expr(value=ast.Call(func=ast.Attribute() as method)):
            return _root(method)
    return ""


def _names_left_open_by(node: ast.AST) -> list[str]:
    def is_gap(each: ast.AST) -> bool:
        value = getattr(each, "value", None) if isinstance(each, ast.stmt) else None
        return isinstance(value, ast.Constant) and value.value is ...

    if isinstance(node, ast.FunctionDef | ast.ClassDef) and any(map(is_gap, ast.walk(node))):
        return [node.name]
    return list(map(_name_bound_by, ast.walk(node))) if is_gap(node) else []


def _root(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
