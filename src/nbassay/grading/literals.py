"""Finding answers that were typed in and not computed."""

import ast
import functools
from collections.abc import Iterable

from nbassay.course.code import bound_names, parse

CONVERSIONS = {
    *("float", "int", "bool", "round", "abs", "list", "tuple", "dict", "sqrt", "item"),
    *("array", "asarray", "tensor", "as_tensor", "float32", "float64", "Series", "astype"),
}
LIBRARIES = {"np", "numpy", "math", "torch", "pd", "pandas"}
STRUCTURE = (ast.BinOp, ast.UnaryOp, ast.Tuple, ast.List, ast.Dict, ast.Subscript, ast.Slice)


def typed_in(sources: Iterable[str], afterwards: Iterable[str] = ()) -> set[str]:
    """The names whose value comes from literals alone. `afterwards` only supplies missing names."""
    typed: set[str] = set()
    above = _statements(sources)
    for statement in above:
        _follow(statement, typed)
    later = set(typed)
    for statement in _statements(afterwards):
        _follow(statement, later)
    for statement in above if later - typed else ():
        if not ast.unparse(statement).endswith("= ..."):
            later -= _changed(statement)
    return typed | later


def _statements(sources: Iterable[str]) -> list[ast.stmt]:
    return [statement for tree in map(parse, sources) if tree for statement in tree.body]


def _follow(statement: ast.stmt, typed: set[str]) -> None:
    match statement:
        case ast.Assign(targets, value):
            pairs = [pair for target in targets for pair in _paired(target, value)]
        case ast.AnnAssign(target, _, ast.expr() as value):
            pairs = [(target, value)]
        case ast.AugAssign(ast.Name(name) as target, _, value):
            pairs = [(target, ast.Tuple([ast.Name(name), value]))]
        case _:
            pairs = []
    literal = [target for target, value in pairs if _is_literal(value, typed)]
    typed -= _changed(statement) - {_root(t) for t in literal if isinstance(t, ast.Subscript)}
    typed |= {name for target in literal for name in bound_names(target)}


def _paired(target: ast.expr, value: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
    match target, value:
        case ast.Tuple(names), ast.Tuple(values) if len(names) == len(values):
            return list(zip(names, values, strict=True))
    return [(target, value)]


@functools.lru_cache(2048)  # each part looks at every statement above it
def _changed(statement: ast.stmt) -> set[str]:
    """Names that are bound, or whose value may be changed in place."""
    changed = set(bound_names(statement))
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(ctx=ast.Store()) | ast.Expr(ast.Call(ast.Attribute())):
                changed.add(_root(node))
            case ast.Global(names):
                changed.update(names)
    return changed


def _root(node: ast.AST) -> str:
    match node:
        case ast.Subscript(inner) | ast.Attribute(inner) | ast.Call(inner) | ast.Expr(inner):
            return _root(inner)
    return getattr(node, "id", "")


def _is_literal(node: ast.AST, typed: set[str]) -> bool:
    match node:
        case ast.Constant(value):
            return value is not ...
        case ast.Name(name):
            return name in typed
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name) as function, arguments, keywords):
            owner = getattr(function, "value", None)
            inputs = [*arguments, *(k.value for k in keywords if k.arg != "dtype")]
            inputs += [owner] if owner and getattr(owner, "id", "") not in LIBRARIES else []
            return name in CONVERSIONS and all(_is_literal(item, typed) for item in inputs)
    operands = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    return isinstance(node, STRUCTURE) and all(_is_literal(child, typed) for child in operands)
