"""Cut a text's tokens into equations, and each equation into its sides."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .formula_parser import JOINS, split
from .formula_tokens import FILLER, Token
from .formula_trees import Unreadable

OPERATORS = (*JOINS, "+", "-", "=", "<")

Side = list[Token]  # what stands between two equals signs


def equations(tokens: list[Token]) -> Iterator[list[Side]]:
    """Each equation or lone expression, as its sides. Inequalities and limits are left out."""
    for clause in split(list(_punctuated(tokens)), ";"):
        for statement in _statements(clause):
            for side in split(statement, "=", "<"):
                words = [token.text for token in side if token.kind == "word"]
                if words and side[1:] and side[1].kind != "bracket":
                    raise Unreadable(
                        f"The word `{words[0]}` cannot be read. Give only the formula."
                    )
            head, *remarks = split(statement, "<")
            if not remarks or "=" in [token.text for token in head]:
                yield split(head, "=")
            for sides in (split(remark, "=") for remark in remarks):
                if sides[1:] and [token.kind for token in sides[0]] == ["name"]:
                    yield sides  # the arrow meant "so"


def _punctuated(tokens: Sequence[Token]) -> Iterator[Token]:
    """Open boxed equations, and turn filler words and punctuation into semicolons."""
    for at, token in enumerate(tokens):
        after = [later.text for later in tokens[at + 1 : at + 4] if later.text != "$"][:1]
        before = [earlier.text for earlier in tokens[max(at - 3, 0) : at] if earlier.text != "$"][
            -1:
        ]
        if token.text == "{" and token.is_plain and _has_relation(token.inner):
            yield from _punctuated(token.inner)
        elif token.is_plain and (token.text in (",", ".", ":") or FILLER.fullmatch(token.text)):
            yield Token("sign", ";")
        elif not (token.kind == "name" and before in (["where"], ["and"]) and after == ["is"]):
            yield token  # "where s is the noise" only explains a symbol


def _statements(clause: list[Token]) -> list[list[Token]]:
    """Join the lines and the pieces of mathematics that continue one another."""
    statements: list[list[Token]] = []
    for piece in split(clause, "$"):
        for at, line in enumerate(line for line in split(piece, "\n") if line):
            starts_equation = _has_relation(line) and line[0].text not in ("=", "<")
            is_joined = statements and (
                statements[-1][-1].text in OPERATORS
                or line[0].text in OPERATORS
                or (at and not starts_equation)
            )
            if is_joined and starts_equation and line[0].text in OPERATORS:
                raise Unreadable("It is unclear whether a line continues the one before it.")
            if is_joined:
                statements[-1] += line
            else:
                statements.append(line)
    return statements


def _has_relation(tokens: Sequence[Token]) -> bool:
    return any(token.text in ("=", "<") for token in tokens)
