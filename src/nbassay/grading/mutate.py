"""Small edits of the solutions, to find the errors that no test notices."""

import ast
import copy
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from nbassay.course.assignment import Assignment, Part
from nbassay.course.code import checked_names
from nbassay.grading.workers import Task, Workers

SWAPS: dict[type, type] = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult},
    **{ast.Pow: ast.Mult, ast.FloorDiv: ast.Mult, ast.Mod: ast.FloorDiv},
    **{ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.And: ast.Or, ast.Or: ast.And},
    **{ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Gt: ast.LtE, ast.GtE: ast.Lt},
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In},
}
LOOKS = {"figsize", "alpha", "lw", "linewidth", "s", "ms", "markersize", "zorder", "fontsize"}
CHANGE = 1e-3  # a value that moves by less is the same answer


@dataclass(frozen=True)
class Mutant:
    cell: str
    source: str
    edit: str


@dataclass(frozen=True)
class Survivor:
    part: str
    edit: str
    changed: list[str]  # the checked names whose values differ from the master's


def survivors(
    assignment: Assignment,
    regions: dict[str, list[range]],
    workers: Workers,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[int, list[Survivor]]:
    """How many edits were tried, and those that passed every test."""
    groups: dict[tuple[str, ...], list[Part]] = {}
    for part in assignment.parts:
        if part.automatic:
            groups.setdefault(part.answers, []).append(part)
    tasks: list[Task] = [
        (
            try_mutants,
            parts,
            [m for a in answers for m in mutants(a, assignment.by_id[a].solution, regions[a])],
        )
        for answers, parts in groups.items()
    ]
    found = workers.all(tasks, progress)
    return sum(len(task[2]) for task in tasks), [survivor for group in found for survivor in group]


def mutants(cell: str, source: str, regions: list[range]) -> Iterator[Mutant]:
    try:
        tree = ast.parse(source)
    except SyntaxError:  # it holds lines for IPython
        return
    keywords = (k for k in ast.walk(tree) if isinstance(k, ast.keyword) and k.arg in LOOKS)
    looks = {id(k.value) for k in keywords} if "plt" in source or "ax" in source else set()
    lines = source.encode().splitlines(keepends=True)  # ast counts columns in bytes

    def visit(node: ast.AST) -> Iterator[Mutant]:
        if id(node) in looks or isinstance(node, ast.JoinedStr):
            return
        if isinstance(node, ast.expr) and any(node.lineno - 1 in region for region in regions):
            start = len(b"".join(lines[: node.lineno - 1])) + node.col_offset
            end = len(b"".join(lines[: (node.end_lineno or 0) - 1])) + (node.end_col_offset or 0)
            for new in map(ast.unparse, _variants(node)):
                text = source.encode()[:start] + f"({new})".encode() + source.encode()[end:]
                yield Mutant(
                    cell, text.decode(), f"line {node.lineno}: {ast.unparse(node)} -> {new}"
                )
        for child in ast.iter_child_nodes(node):
            yield from visit(child)

    yield from visit(tree)


def _variants(node: ast.expr) -> Iterator[ast.expr]:
    swapped: Any = copy.copy(node)
    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) if type(op) in SWAPS:
            swapped.op = SWAPS[type(op)]()
            yield swapped
            yield from node.values if isinstance(node, ast.BoolOp) else (node.left, node.right)
        case ast.Compare(ops=[op, *rest]) if type(op) in SWAPS:
            swapped.ops = [SWAPS[type(op)](), *rest]
            yield swapped
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)) if value < 10:
            yield ast.Constant(value + 1)
        case ast.Constant(int(value) | float(value)):
            yield ast.Constant(value * 2 or 1.0)


def try_mutants(grader: Any, parts: list[Part], alive: list[Mutant]) -> list[Survivor]:
    from nbassay.execution.values import decode
    from nbassay.grading.comparing import same
    from nbassay.grading.verdicts import all_passed

    changed: dict[Mutant, list[str]] = {mutant: [] for mutant in alive}
    for part in parts:
        names = checked_names(grader.assignment.by_id[part.id].source)
        edits = [{}, *({mutant.cell: mutant.source} for mutant in changed)]
        scene = functools.partial(grader.sitting.trials, part=part, edits=edits, names=names)
        master, *trials = grader.stage.play(None, scene, timed=False)
        for mutant, trial in zip(list(changed), trials, strict=True):
            if not all_passed(trial.verdicts):
                del changed[mutant]
                continue
            for name, reply in trial.values.items():
                values = (decode(r.get("value")) for r in (reply, master.values[name]))
                changed[mutant] += [name] * (not same(next(values), next(values), CHANGE))
    return [Survivor(parts[0].id, mutant.edit, names) for mutant, names in changed.items()]
