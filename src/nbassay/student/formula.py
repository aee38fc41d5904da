"""Read a typed formula: find the result among its equations, and refuse rather than guess."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from .formula_equations import OPERATORS, Side, equations
from .formula_parser import HALF, INDICES, Parser, raised
from .formula_tokens import Token, spelled, tokenize
from .formula_trees import (
    MAX_STEPS,
    VECTOR,
    Node,
    Unreadable,
    item,
    latex,
    node,
    number,
    reindexed,
)

SLOT_KEYS = {"result", "scalars", "indexed", "earlier", "count", "signed", "aliases", "units"}
DERIVATIVE = re.compile(r"(frac)?(d|partial)[A-Za-z]+/?(d|partial)[A-Za-z]+(\|.*)?")


class Blank(Unreadable):
    """The text holds no formula, or only names the result."""


class Reading(NamedTuple):
    latex: str
    forms: list[Node]  # each expression that the result was said to equal; the last is final
    earlier: dict[str, Node]  # the student's own versions of earlier results that the forms use
    asides: list[Node]  # other readable expressions in the text


class Subject(NamedTuple):
    """A side that is only a power of one symbol, such as 1/s^2."""

    name: str
    power: Fraction


def read(text: Any, slot: dict[str, Any]) -> Reading:
    """Read `text` with the symbols that `slot` allows. Nothing here knows the right answer."""
    return Sheet(text, Notation(slot)).reading()


class Notation:
    """The symbols of a slot, each under one spelling."""

    def __init__(self, slot: dict[str, Any]) -> None:
        if not slot.get("result") or set(slot) - SLOT_KEYS:
            raise ValueError(f"A slot needs a result, and may hold only {sorted(SLOT_KEYS)}.")
        if any(isinstance(symbols, str) for symbols in slot.values()):
            raise ValueError("Each entry of a slot is a list, even of one symbol.")
        self.aliases: dict[str, str] = {}
        pairs = slot.get("aliases", {}).items()
        self.aliases = {self._declared(a).name: self._declared(b).name for a, b in pairs}
        self.shown = slot["result"][0]
        self.results = dict(map(self._declared, slot["result"]))
        self.scalars, self.indexed, self.earlier, self.signed = (
            [self._declared(text).name for text in slot.get(key, [])]
            for key in ("scalars", "indexed", "earlier", "signed")
        )
        counts = slot.get("count", ["n", "N"] if self.indexed else [])
        self.counts = [self._declared(text).name for text in counts]
        self.units = slot.get("units", [])

    def name(self, token: Token) -> str:
        return self.aliases.get(token.name, token.name)

    def is_given(self, name: str) -> bool:
        stem, _, index = name.partition("_")
        is_item = stem in self.indexed and index.strip("{}") in (VECTOR, *INDICES)
        return is_item or name in self.scalars or name in self.counts

    def is_known(self, name: str) -> bool:
        return self.is_given(name) or name in self.earlier or name in self.results

    def subject(self, side: Sequence[Token]) -> Subject | None:
        parser = Parser(lambda token: Node("name", text=self.name(token)), [])
        try:
            return _as_subject(parser.expression(side))
        except Unreadable:
            return None

    def _declared(self, text: str) -> Subject:
        with suppress(Unreadable):
            if subject := self.subject(tokenize(text)):
                return subject
        raise ValueError(f"A slot lists symbols, and {text!r} is not one.")


class Sheet:
    """The equations of one answer, and the shorthand that they define."""

    def __init__(self, text: Any, notation: Notation) -> None:
        if not isinstance(text, str):
            raise Unreadable('Type the formula as LaTeX in a raw string: r"...".')
        self.notation = notation
        self.parser = Parser(self._symbol, notation.counts)
        self.tokens = tokenize(text, notation.units)
        self.equations = list(equations(self.tokens))
        self.definitions: dict[str, list[tuple[Fraction, list[Side]]]] = {}
        self.trees: dict[str, Node | Unreadable] = {}
        self.used: set[str] = set()
        for sides in self.equations:
            if len(sides) > 1 and sides[0]:
                self._note_definition(sides)

    def reading(self) -> Reading:
        forms, asides = [], []
        for sides in self._about_the_result():
            scale = self._scale(sides)
            trees = self._chain([side for side in sides if not self._result_power(side)])
            forms += [_to_power(tree, scale) for tree in trees]
            asides += trees
        if not forms and any(token.text == "<" for token in _walk(self.tokens)):
            raise Unreadable(f"Give the result as an equation: `{self.notation.shown} = ...`.")
        if not forms:
            raise Blank("There is no formula yet: only the name of the result, or nothing.")
        earlier: dict[str, Node] = {}
        while pending := self.used & set(self.definitions) - set(earlier):
            earlier.update({name: self.defined(name) for name in sorted(pending)})
        for sides in self.equations:
            with suppress(Unreadable):
                asides.append(self._closed(sides[-1]))
        if sum(tree.steps for tree in [*forms, *earlier.values(), *asides]) > 3 * MAX_STEPS:
            raise Unreadable("The formula is too large. Give only the final result.")
        shown = [" = ".join([self.notation.shown, *map(latex, forms)])]
        shown += [f"{name} = {latex(tree)}" for name, tree in earlier.items()]
        return Reading(r", \quad ".join(shown), forms, earlier, asides)

    def defined(self, name: str) -> Node:
        """The tree of the one definition of `name`."""
        if name not in self.trees:
            (power, sides), *others = self.definitions[name]
            if others or len(sides) != 1:
                raise Unreadable(f"Define `{name}` once, with one equals sign.")
            parse = self._closed if name in self.notation.earlier else self.parser.expression
            self.trees[name] = Unreadable(f"The definition of `{name}` refers to itself.")
            try:
                self.trees[name] = _to_power(parse(sides[0]), 1 / power)
            except Unreadable as error:
                self.trees[name] = error
        tree = self.trees[name]
        if isinstance(tree, Unreadable):
            raise tree
        return tree

    def _note_definition(self, sides: list[Side]) -> None:
        notation = self.notation
        first, last = notation.subject(sides[0]), notation.subject(sides[-1])
        if first and (first.name in notation.earlier or not notation.is_known(first.name)):
            subject, rest = first, sides[1:]
        elif first and first.name in notation.results:
            return
        elif last and not notation.is_known(last.name):
            subject, rest = last, sides[:-1]
        elif first:
            raise Unreadable(f"`{first.name}` is given, so it cannot be defined again.")
        else:
            return
        rest = [side for side in rest if not self._result_power(side)]
        if rest:
            self.definitions.setdefault(subject.name, []).append((subject.power, rest))

    def _about_the_result(self) -> list[list[Side]]:
        named = [sides for sides in self.equations if any(map(self._result_power, sides))]
        stated = [sides for sides in named if len(sides) > 1]
        others = [sides for sides in self.equations if sides not in named]
        unnamed = [sides for sides in others if len(sides) == 1 or not sides[0]]
        if not stated and not unnamed:
            unnamed = [sides[1:] for sides in others if self._is_label(sides)]
        if len(unnamed) + bool(stated) > 1 or (others and not stated and not unnamed):
            shown = self.notation.shown
            raise Unreadable(f"It is unclear what the result is. Write only `{shown} = ...`.")
        return stated or unnamed

    def _is_label(self, sides: list[Side]) -> bool:
        """Whether the equation starts with the student's own name for the result."""
        head, *arguments = sides[0]
        name = self.notation.name(head)
        if DERIVATIVE.fullmatch(spelled(tuple(sides[0]))):
            return True
        starred = spelled(head.sup) == "*"
        rest = [side for other in self.equations if other is not sides for side in other]
        return (
            head.kind in ("name", "word")
            and spelled(head.sup) in ("", "2", "'", "*")
            and [token.kind for token in arguments] in ([], ["bracket"])
            and not self.notation.is_given(name)
            and name not in self.notation.earlier
            and not any(token.name == head.name for side in rest for token in _walk(side))
            and (name not in self.notation.results or "|" in spelled(tuple(arguments)) or starred)
        )

    def _result_power(self, side: Side) -> Fraction | None:
        """The power that turns this side into the result, if there is one."""
        subject = self.notation.subject(side)
        if subject and subject.name in self.notation.results:
            return self.notation.results[subject.name] / subject.power
        return None

    def _scale(self, sides: list[Side]) -> Fraction:
        powers = {power for power in map(self._result_power, sides) if power}
        if len(powers) > 1:
            raise Unreadable("The result stands on both sides of an equation.")
        return powers.pop() if powers else Fraction(1)

    def _chain(self, sides: list[Side]) -> list[Node]:
        """Read a = b = c. The last side counts; an unreadable one before it is working."""
        sides = [side for side in sides if side]
        trees = []
        for side in sides[:-1]:
            try:
                trees.append(self._closed(side))
            except Unreadable:
                if not any(token.kind == "name" for token in _walk(sides[-1])):
                    raise  # only a number follows, so this side was the formula
                ends_in_symbol = side[-1].kind == "name" and "Var" not in side[-1].text
                if side[1:] and ends_in_symbol and side[-2].text not in OPERATORS:
                    raise Unreadable("Put a comma between two equations.") from None
        return trees + [self._closed(side) for side in sides[-1:]]

    def _closed(self, side: Side) -> Node:
        tree = self.parser.expression(side)
        if tree.free:
            raise Unreadable("A symbol with one value per observation stands outside every sum.")
        return tree

    def _symbol(self, token: Token) -> Node:
        notation, name = self.notation, self.notation.name(token)
        if name in notation.results:
            raise Unreadable(f"The formula uses `{name}`, which is what it should give.")
        if name in notation.earlier:
            self.used.add(name)
        if name in notation.scalars or name in notation.earlier:
            return Node("name", text=name)
        if name in notation.counts:
            return Node("count", text=notation.counts[0])
        if name in self.definitions:
            return self.defined(name)
        if name == token.name and token.sub in (VECTOR, *INDICES):
            if token.text in notation.indexed:
                return item(token.text, token.sub)
            for index in (VECTOR, *INDICES):  # w_i was defined, and w_j is used
                other = token._replace(sub=index).name
                if other in self.definitions and index in self.defined(other).free:
                    return reindexed(self.defined(other), index, token.sub)
        items = [f"{symbol}_i" for symbol in notation.indexed]
        allowed = ", ".join(notation.scalars + items + notation.earlier + notation.counts[:1])
        raise Unreadable(f"`{name}` is not a symbol of this problem. You may use {allowed}.")


def _as_subject(tree: Node) -> Subject | None:
    if tree.op == "name":
        return Subject(tree.text, Fraction(1))
    if tree.op == "div" and tree.args[0] == number("1"):
        base, power = tree.args[1], "-1"
    elif tree.op == "pow":
        base, power = tree.args[0], latex(tree.args[1]).replace(" ", "")
    else:
        return None
    subject = _as_subject(base)
    if subject and power in ("2", "-1", "-2"):
        return Subject(subject.name, subject.power * int(power))
    return None


def _to_power(tree: Node, power: Fraction) -> Node:
    if power < 0:
        return _to_power(node("div", number("1"), tree), -power)
    if power == 1:
        return tree
    top, bottom = number(str(power.numerator)), number(str(power.denominator))
    if power == 0.5:
        return raised(tree, HALF)
    return raised(tree, top if power.denominator == 1 else node("div", top, bottom))


def _walk(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from _walk(token.inner + token.sup)
