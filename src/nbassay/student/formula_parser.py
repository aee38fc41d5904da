"""From the tokens of one expression to its tree."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .formula_tokens import MAX_NESTING, Token, spelled
from .formula_trees import VECTOR, Node, Unreadable, node, number, summed

INDICES = tuple("ijklmnpqrt")
JOINS = ("*", "·", "@", "/")
SUMS = (r"\sum", r"\sumof")
HALF = node("div", number("1"), number("2"))


class Factor(NamedTuple):
    join: str  # the sign before it; "" if it just stands beside the previous factor
    token: Token
    tree: Node


class Parser:
    """Recursive descent. `symbol` gives the tree that a name stands for."""

    def __init__(self, symbol: Callable[[Token], Node], counts: list[str]) -> None:
        self.symbol = symbol
        self.counts = counts
        self.depth = 0

    def expression(self, tokens: Sequence[Token]) -> Node:
        self.depth += 1
        try:
            if self.depth > MAX_NESTING:
                raise Unreadable("The formula is nested too deeply.")
            return self._terms([token for token in tokens if token.text not in ("\n", "$")])
        finally:
            self.depth -= 1

    def _terms(self, tokens: list[Token]) -> Node:
        sides = split(tokens, r"\over")
        if len(sides) == 2:
            return node("div", *map(self.expression, sides))
        starts = [
            at
            for at, token in enumerate(tokens)
            if at and token.text in ("+", "-") and tokens[at - 1].text not in (*JOINS, "+", "-")
        ]
        edges = [0, *starts, len(tokens)]
        terms = [self._product(tokens[edges[n] : edges[n + 1]]) for n in range(len(starts) + 1)]
        return node("add", *terms) if starts else terms[0]

    def _product(self, tokens: list[Token]) -> Node:
        factors: list[Factor] = []
        join, negative = "", False
        for token in tokens:
            if token.text in ("+", "-") and token.is_plain:
                if token.text == "-" and negative and not factors:  # as when a new line repeats it
                    raise Unreadable("Two minus signs stand together. Add brackets.")
                negative ^= token.text == "-"
            elif token.text in JOINS and token.is_plain and factors and not join:
                join = token.text
            else:
                tree = number("1") if token.text in SUMS else self._power(token)
                if factors and not join and tree.op == "number" and token.text not in SUMS:
                    raise Unreadable(r"A number follows a symbol. Write a power or \cdot.")
                factors.append(Factor(join, token, tree))
                join = ""
        if not factors or tokens[-1].text in (*JOINS, "+", "-"):
            raise Unreadable("A term is missing.")
        factors = _with_dot_products(factors)
        for at in reversed(range(len(factors))):
            if factors[at].token.text in SUMS:
                factors[at:] = self._sum(factors[at], factors[at + 1 :])
        return node("neg", _multiplied(factors)) if negative else _multiplied(factors)

    def _sum(self, sign: Factor, after: list[Factor]) -> list[Factor]:
        """A sum reaches as far as the last factor of its term that holds its index."""
        free = {index for factor in after for index in factor.tree.free}
        index = self._index(sign.token, free)
        end = max(at for at, factor in enumerate(after) if index in factor.tree.free) + 1
        first, is_call = after[0], sign.token.text == r"\sumof"
        if first.join or (is_call and (first.token.sup or end > 1)):
            raise Unreadable("It is unclear what is summed. Put brackets round the whole sum.")
        is_closed = end == 1 and first.token.text == "("
        has_more = after[end:] or any(factor.join == "/" for factor in after)
        if sign.join == "/" and has_more and not is_closed:
            raise Unreadable(r"It is unclear where the denominator ends. Use \frac{...}{...}.")
        total = summed(_multiplied(after[:end]), index)
        return [Factor(sign.join, Token("bracket", "("), total), *after[end:]]

    def _index(self, sign: Token, free: set[str]) -> str:
        lower = re.fullmatch(r"([a-z]?)=?([01]?)", sign.sub)
        upper = spelled(sign.sup)
        last = [count + "-1" * bool(lower and lower[2] == "0") for count in self.counts]
        if not lower or (upper and upper not in last):
            raise Unreadable(r"A sum must run over all observations, as \sum_{i=1}^n does.")
        if lower[1] in free and VECTOR not in free - {lower[1]}:
            return lower[1]
        if len(free) == 1 and (not lower[1] or VECTOR in free):
            return min(free)
        raise Unreadable(r"Give a sum and the symbols in it the same index, as in \sum_i x_i.")

    def _power(self, token: Token) -> Node:
        base = self._atom(token)
        if not token.sup or (is_transposed(token) and VECTOR in base.free):
            return base
        return raised(base, self.expression(token.sup))

    def _atom(self, token: Token) -> Node:
        if token.kind in ("name", "word"):
            return self.symbol(token)
        if token.sub and (token.text, token.sub) != ("⟦", "2"):
            raise Unreadable("Only a symbol can have a subscript.")
        if token.kind == "number":
            return number(token.text)
        if token.kind == "bracket":
            return self._bracket(token)
        arguments = [self.expression([argument]) for argument in token.inner]
        if token.text == r"\frac":
            if token.sup:
                raise Unreadable("Put brackets round a fraction that has a power.")
            return node("div", *arguments)
        if token.text == r"\sqrt" and token.inner[0].text != "[":
            return raised(arguments[0], HALF)
        if token.text in (r"\exp", r"\ln"):
            if token.sup or token.inner[0].kind != "bracket":
                raise Unreadable(r"Bracket a function's argument and its power: (\ln(x))^2.")
            return node(token.text[1:], arguments[0])
        if token.text == r"\bar":
            return self._mean(arguments[0])
        if token.text == r"\underbrace":
            return arguments[0]
        if token.text == "?":
            raise Unreadable("Put a long or fractional power in braces, as in x^{1/2}.")
        raise Unreadable(f"`{token.text}` cannot be read here.")

    def _bracket(self, token: Token) -> Node:
        if token.text == "⟨":
            sides = [self.expression(side) for side in split(token.inner, ",")]
            return _dot(*sides) if len(sides) > 1 else self._mean(sides[0])
        inner = self.expression(token.inner)
        if token.text == "⟦" or (token.text == "⦃" and VECTOR in inner.free):
            return raised(_dot(inner, inner), HALF)
        return node("abs", inner) if token.text == "⦃" else inner

    def _mean(self, body: Node) -> Node:
        if len(body.free) != 1:
            raise Unreadable("A bar or a mean needs a symbol with one value per observation.")
        return node("div", summed(body, min(body.free)), Node("count", text=self.counts[0]))


def raised(base: Node, exponent: Node) -> Node:
    if base.op == "pow" and base.args[1] is HALF and exponent == number("2"):
        return base.args[0]
    return node("pow", base, exponent)


def split(tokens: Sequence[Token], *signs: str) -> list[list[Token]]:
    pieces: list[list[Token]] = [[]]
    for token in tokens:
        if token.text in signs and token.is_plain:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces


def is_transposed(token: Token) -> bool:
    return spelled(token.sup) in ("T", "t", "'")


def _with_dot_products(factors: list[Factor]) -> list[Factor]:
    joined: list[Factor] = []
    in_sum = False
    for factor in factors:
        in_sum = in_sum or factor.token.text in SUMS
        is_dot = factor.join == "@" or (factor.join == "·" and not in_sum)
        if joined and VECTOR in joined[-1].tree.free & factor.tree.free and factor.join != "/":
            left = joined[-1]
            if (is_dot or is_transposed(left.token)) and not factor.token.sup:
                joined[-1] = Factor(left.join, Token("bracket", "("), _dot(left.tree, factor.tree))
                continue
        joined.append(factor)
    if any(is_transposed(factor.token) or factor.join == "@" for factor in joined):
        raise Unreadable("A transposed vector must stand directly before another vector.")
    return joined


def _dot(*vectors: Node) -> Node:
    if len(vectors) != 2 or any(vector.free != {VECTOR} for vector in vectors):
        raise Unreadable("A norm or an inner product needs vectors, written without an index.")
    left, right = vectors
    return summed(
        node("pow", left, number("2")) if left == right else node("mul", *vectors), VECTOR
    )


def _multiplied(factors: list[Factor]) -> Node:
    trees: list[Node] = []
    for at, factor in enumerate(factors):
        if at and factors[at - 1].join == "/" and not factor.join:
            raise Unreadable(r"A form like a/bc has two readings. Use \frac{...}{...}.")
        if factor.join == "/":
            trees = [node("div", node("mul", *trees) if trees[1:] else trees[0], factor.tree)]
        else:
            trees.append(factor.tree)
    return node("mul", *trees) if trees[1:] else trees[0]
