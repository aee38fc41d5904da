"""A formula as a tree, and the LaTeX that shows it."""

from __future__ import annotations

from typing import NamedTuple

MAX_STEPS = 3000
MAX_DEPTH = 60
VECTOR = ""  # the index of an indexed symbol that was written without one


class Unreadable(Exception):
    """The text has no single meaning as a formula. The message tells the student why."""


class Node(NamedTuple):
    op: str  # number, name, item, count, add, neg, mul, div, pow, abs, exp, ln or sum
    args: tuple[Node, ...] = ()
    text: str = ""  # of a number, name or item
    subscript: str = ""  # the index of an item or sum
    free: frozenset[str] = frozenset()  # the indices that no sum binds yet
    steps: int = 1  # to evaluate it
    depth: int = 1
    sums: int = 0  # how deeply sums nest in it


def node(op: str, *args: Node) -> Node:
    steps = 1 + sum(arg.steps for arg in args)
    depth = 1 + max(arg.depth for arg in args)
    if steps > MAX_STEPS or depth > MAX_DEPTH:
        raise Unreadable("The formula is too large. Give only the final result.")
    free = frozenset(index for arg in args for index in arg.free)
    return Node(op, args, free=free, steps=steps, depth=depth, sums=max(a.sums for a in args))


def number(text: str) -> Node:
    return Node("number", text=text)


def item(name: str, index: str) -> Node:
    return Node("item", text=name, subscript=index, free=frozenset([index]))


def reindexed(tree: Node, old: str, new: str) -> Node:
    if old not in tree.free:
        return tree
    if tree.op == "item":
        return item(tree.text, new)
    args = tuple(reindexed(arg, old, new) for arg in tree.args)
    return tree._replace(args=args, free=tree.free - {old} | {new})


def summed(body: Node, index: str) -> Node:
    # A bound index is the sum's nesting level, so it clashes with no letter the student chose.
    level = str(body.sums)
    total = node("sum", reindexed(body, index, level)._replace(steps=5 * body.steps))
    return total._replace(subscript=level, free=body.free - {index}, sums=body.sums + 1)


def latex(tree: Node) -> str:
    """Write the tree with every fraction stacked and every scope in brackets."""
    op, args = tree.op, tree.args
    if op in ("number", "name", "count"):
        return tree.text
    if op == "item":
        return f"{tree.text}_{{{_letter(tree)}}}"
    if op == "add":
        terms = [("" if arg.op == "neg" else "+ ") + _bracketed(arg, "add") for arg in args]
        return " ".join(terms).removeprefix("+ ")
    if op == "neg":
        return "- " + _bracketed(args[0], "add", "neg")
    if op == "mul":
        factors = [_bracketed(arg, "add", "neg", "sum", "mul") for arg in args[:-1]]
        return r" \cdot ".join([*factors, _bracketed(args[-1], "add", "neg", "mul")])
    if op == "div":
        return rf"\frac{{{latex(args[0])}}}{{{latex(args[1])}}}"
    if op == "pow":
        base = _bracketed(args[0], "add", "neg", "sum", "mul", "div", "pow", "abs", "exp", "ln")
        return f"{base}^{{{latex(args[1])}}}"
    if op in ("exp", "ln"):
        return rf"\{op}\left({latex(args[0])}\right)"
    if op == "abs":
        return rf"\left|{_bracketed(args[0], 'abs')}\right|"
    return rf"\sum_{{{_letter(tree)}}} {_bracketed(args[0], 'add', 'neg')}"


def _bracketed(tree: Node, *loose: str) -> str:
    return rf"\left({latex(tree)}\right)" if tree.op in loose else latex(tree)


def _letter(tree: Node) -> str:
    return "ijkpq"[int(tree.subscript)]  # MAX_STEPS allows no deeper nesting
