"""Reading a cell's code without running it."""

import ast
import functools
import re
import warnings
from collections.abc import Iterable

MAGIC = re.compile(r"^([ \t]*)[%!](?!=).*$", re.MULTILINE)


@functools.lru_cache(512)
def parse(source: str) -> ast.Module | None:
    """None if it is not Python. Lines for IPython, such as `%time`, count as `pass`."""
    for text in (source, MAGIC.sub(r"\1pass", source)):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def nodes(source: str) -> Iterable[ast.AST]:
    tree = parse(source)
    return ast.walk(tree) if tree else ()


def bound_names(node: ast.AST) -> list[str]:
    """The names that this code gives a value in its own scope, in order."""
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
            return [name]
        case ast.alias(name, alias):
            return [alias or name.partition(".")[0]]
        case ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return []
    found = (name for child in ast.iter_child_nodes(node) for name in bound_names(child))
    return list(dict.fromkeys(found))


def read_names(source: str) -> set[str]:
    names = (node for node in nodes(source) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def imported_modules(source: str) -> list[str]:
    found = []
    for node in nodes(source):
        if isinstance(node, ast.Import):
            found += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found.append(node.module)
    return found


def checked_names(source: str) -> list[str]:
    """The answers that a cell's visible checks look at."""
    found = []
    for node in nodes(source):
        match node:
            case ast.Call(ast.Attribute(ast.Name("check"), kind), [ast.Constant(str(name)), *_]):
                found += [name] * (kind != "ready")
    return list(dict.fromkeys(found))


def only_calls(source: str, modules: Iterable[str]) -> bool:
    """Whether a cell does nothing but call these modules, perhaps under `if check.ready(...)`."""

    def plain(statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(module)))):
                return module in modules
            case ast.If(ast.Call(ast.Attribute(ast.Name("check"), "ready")), body, []):
                return all(map(plain, body))
        return False

    tree = parse(source)
    return bool(tree and tree.body and all(map(plain, tree.body)))
