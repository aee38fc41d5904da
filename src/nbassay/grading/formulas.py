"""Decide whether a typed formula is the expected one, by evaluating both at fixed points."""

import decimal
import functools
import json
import math
import random
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from nbassay.grading.verdicts import Undecided, Wrong
from nbassay.student.formula import Blank, Notation, Reading, Sheet
from nbassay.student.formula_trees import Node, Unreadable

# With 60 digits, equivalent forms agree to far more places than any two different ones.
ARITHMETIC = decimal.Context(prec=60, Emax=300, Emin=-300)
SAME = Decimal("1e-35")
ROUNDED = Decimal("5e-3")
OBSERVATIONS = (3, 4, 5)
SIGNS = ((1,), (-1,), (1, -1), (-1, 1))  # for signed symbols: positive, negative, twice mixed

Values = list[Decimal | None]  # one per point; None where the formula is undefined


def expect_formula(
    actual: Any, expected: str, slot: dict[str, Any], definitions: Sequence[str] | None = None
) -> None:
    """Pass if `actual` is equivalent to `expected`; otherwise raise `Wrong` or `Undecided`.

    `definitions` are the master's equations for the slot's `earlier` results.
    """
    notation, points, target, right = _reference(expected, json.dumps(slot), *definitions or ())
    reading = _read_answer(actual, notation)
    *working, final = [points.values(form) for form in reading.forms]
    for name, tree in reading.earlier.items():
        if not _agree(points.values(tree), points.values(Node("name", text=name))):
            raise Undecided("The answer restates an earlier result, and not as the master has it.")
    if not all(_agree(form, final) for form in working):
        raise Undecided("The answer gives several formulas that are not equivalent.")
    if _agree(final, right):
        return
    if all(value is None or _agree([value], [right[n]]) for n, value in enumerate(final)):
        raise Undecided("The formula is undefined for some values, and not wrong for any others.")
    if _agree(final, right, ROUNDED):
        raise Undecided("The formula is nearly right; it may hold a rounded constant.")
    if any(_agree(points.values(aside), right) for aside in reading.asides):
        raise Undecided("The right expression is there, but is not given as the result.")
    if _has_numbers_for_symbols(reading.forms[-1], target):
        raise Undecided("The formula seems to have numbers in place of some symbols.")
    raise Wrong(
        "The formula was read as the visible check shows, and is not equivalent to the result.",
        evidence=[math.inf if value is None else float(value) for value in final],
    )


class Points:
    """Values for a slot's symbols. They depend on nothing but the symbols' names."""

    def __init__(self, notation: Notation, earlier: dict[str, Node]) -> None:
        self.points = []
        for count in OBSERVATIONS:
            for signs in SIGNS:
                draws = {}
                for name in notation.scalars + notation.indexed:
                    generator = random.Random(f"{name} {count} {signs}")
                    allowed = signs if name in notation.signed else (1,)
                    draws[name] = [
                        Decimal(generator.choice(allowed) * generator.uniform(0.3, 3))
                        for _ in range(count)
                    ]
                self.points.append(Point(count, draws, earlier))

    def values(self, tree: Node) -> Values:
        values: Values = []
        with decimal.localcontext(ARITHMETIC):
            for point in self.points:
                try:
                    value = point.value(tree, {})
                    values.append(value if value.is_finite() else None)
                except ArithmeticError:
                    values.append(None)
        return values


class Point:
    """One value for every scalar, and `count` for every indexed symbol."""

    def __init__(
        self, count: int, draws: dict[str, list[Decimal]], earlier: dict[str, Node]
    ) -> None:
        self.count = count
        self.draws = draws
        self.earlier = earlier

    def value(self, tree: Node, indices: dict[str, int]) -> Decimal:
        if tree.op == "sum":
            rows = ({**indices, tree.subscript: row} for row in range(self.count))
            return sum((self.value(tree.args[0], row) for row in rows), Decimal(0))
        args = [self.value(arg, indices) for arg in tree.args]
        match tree.op:
            case "number":
                return +Decimal(tree.text)
            case "count":
                return Decimal(self.count)
            case "item":
                return self.draws[tree.text][indices[tree.subscript]]
            case "name":
                if tree.text not in self.draws:
                    self.draws[tree.text] = [self.value(self.earlier[tree.text], {})]
                return self.draws[tree.text][0]
            case "add":
                return sum(args, Decimal(0))
            case "mul":
                return math.prod(args, start=Decimal(1))
            case "neg":
                return -args[0]
            case "abs":
                return abs(args[0])
            case "exp":
                return args[0].exp()
            case "ln":
                return args[0].ln()
            case "div":
                return args[0] / args[1]
            case _:
                return args[0].sqrt() if args[1] == Decimal("0.5") else args[0] ** args[1]


@functools.cache
def _reference(
    expected: str, slot: str, *definitions: str
) -> tuple[Notation, Points, Node, Values]:
    """A fault here is the author's, so it is neither `Wrong` nor the student's to mend."""
    notation = Notation(json.loads(slot))
    try:
        sheet = Sheet("; ".join(definitions), notation)
        if missing := [name for name in notation.earlier if name not in sheet.definitions]:
            raise ValueError(f"Pass `definitions` with an equation for each of {missing}.")
        points = Points(notation, {name: sheet.defined(name) for name in notation.earlier})
        target = Sheet(expected, notation).reading().forms[-1]
    except Unreadable as error:
        raise ValueError(f"The master's formula cannot be read. {error}") from error
    if None in (right := points.values(target)):
        raise ValueError("The master's formula is undefined for some values. Check `signed`.")
    return notation, points, target, right


def _read_answer(actual: Any, notation: Notation) -> Reading:
    if actual is None or actual is ... or isinstance(actual, int | float):
        raise Wrong("A formula was asked for, typed as LaTeX in a string.", evidence=[])
    try:
        return Sheet(actual, notation).reading()
    except Blank:
        raise Wrong("No formula is given for the result.", evidence=[]) from None
    except Unreadable as error:
        raise Undecided(f"The formula could not be read. {error}") from None


def _agree(first: Values, second: Values, tolerance: Decimal = SAME) -> bool:
    return all(
        a is b if a is None or b is None else abs(a - b) <= tolerance * abs(b) + SAME
        for a, b in zip(first, second, strict=True)
    )


def _has_numbers_for_symbols(answer: Node, target: Node) -> bool:
    """Whether a symbol is missing and a number that algebra would not produce has appeared."""
    given, wanted = _texts(answer, "name", "item"), _texts(target, "name", "item")
    numbers = {float(text) for text in _texts(answer, "number") - _texts(target, "number")}
    return bool(given and wanted - given and numbers - {0, 0.5, 1, 2, 3, 4})


def _texts(tree: Node, *ops: str) -> set[str]:
    own = {tree.text} if tree.op in ops else set()
    return own.union(*(_texts(arg, *ops) for arg in tree.args))
