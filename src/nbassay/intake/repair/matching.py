"""Which of the student's cells is which of the release's: by id, then text, then position."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from nbassay.course.assignment import SETUP, Assignment, Cell, Role
from nbassay.errors import NeedsAttention
from nbassay.intake.repair import code
from nbassay.intake.repair.pieces import ANSWERING, FIXED, Piece, lines_of

FENCED = re.compile(r"\A\s*```\w*\n(.*)```\s*\Z", re.DOTALL)
DATA_LINE = re.compile(r"^# data: (.+) ([0-9a-f]{64})[ \t]*$", re.MULTILINE)
COMPARED_CHARACTERS = 20_000
# The share of a released cell's word pairs that an edited one must keep: less in its own place.
ALIKE_IN_PLACE, ALIKE_ELSEWHERE = 0.4, 0.75

Rule = Callable[[Piece, Cell], float]  # how well they fit; 0 for not at all


@dataclass
class Matcher:
    """Sets `cell` on at most one piece for each released cell, and `copy_of` on its copies."""

    pieces: list[Piece]
    assignment: Assignment

    def __post_init__(self) -> None:
        self.index = {cell.id: at for at, cell in enumerate(self.assignment.cells)}
        for piece in self.pieces:
            piece.is_retired = "grade_id" in piece.marks and not self.index.keys() & piece.labels

    def match_by_content(self) -> None:
        self._settle(self._claims())
        self._match_in_gaps(_same_text)
        self._match_in_gaps(_same_names)
        self._match(self._free(self.pieces), self.missing(), _same_names)
        self._match_in_gaps(lambda piece, cell: _alike(piece, cell, ALIKE_IN_PLACE))
        anywhere = self._free(self.pieces), self.missing()
        self._match(*anywhere, lambda piece, cell: _alike(piece, cell, ALIKE_ELSEWHERE))

    def match_by_position(self) -> None:
        """Answers that nothing else gives away, where the count of cells leaves no choice."""
        self._match(self._free(self.pieces), self.missing(), _like_the_solution)
        for pieces, cells in list(self._gaps()):
            answers = [cell for cell in cells if cell.role in ANSWERING]
            free = [piece for piece in pieces if not piece.is_blank and not piece.is_retired]
            for kind in ("code", "markdown"):
                alike = [piece for piece in free if piece.type == kind]
                wanted = [cell for cell in answers if cell.type == kind]
                if len(alike) == len(wanted):
                    for piece, cell in zip(alike, wanted, strict=True):
                        piece.cell, piece.is_guess = cell, True
            if len(free) == len(answers) == 1:  # whatever its type
                free[0].cell, free[0].is_guess = answers[0], True

    def missing(self) -> list[Cell]:
        found = {piece.cell.id for piece in self.pieces if piece.cell}
        return [cell for cell in self.assignment.cells if cell.id not in found]

    def in_order(self) -> list[tuple[int, int]]:
        """The longest run of matched cells in the release's order, as (place, released index)."""
        ends: list[int] = []
        runs: list[tuple[tuple[int, int], ...]] = [()]
        for place, piece in enumerate(self.pieces):
            if piece.cell:
                index = self.index[piece.cell.id]
                length = bisect_left(ends, index)
                ends[length : length + 1] = [index]
                runs[length + 1 : length + 2] = [(*runs[length], (place, index))]
        return [(-1, -1), *runs[-1], (len(self.pieces), len(self.index))]

    def _claims(self) -> dict[str, list[Piece]]:
        by_text = defaultdict(list)
        for cell in self.assignment.cells:
            by_text[lines_of(cell.source)].append(cell)
        claims = defaultdict(list)
        for piece in self.pieces:
            known = [self.assignment.by_id[name] for name in piece.labels if name in self.index]
            twins = by_text.get(lines_of(piece.source), [])
            # Text outranks a supplied cell's id, which may have shifted between releases.
            if len(twins) == 1 and not (known and known[0].role is not Role.SUPPLIED):
                known = twins if twins[0].role in FIXED or not piece.is_retired else []
            if known:
                claims[known[0].id].append(piece)
        return claims

    def _settle(self, claims: dict[str, list[Piece]]) -> None:
        for name, (first, *rivals) in claims.items():
            if not rivals:
                first.cell = self.assignment.by_id[name]
        anchors = self.in_order()
        for name, rivals in claims.items():
            if len(rivals) > 1:
                cell = self.assignment.by_id[name]
                placed = [piece for piece in rivals if self._is_in_place(piece, cell, anchors)]
                if cell.role is Role.ANSWER:
                    self._refuse_two_answers(placed or rivals, cell, claims)
                for piece in rivals:
                    piece.copy_of = cell
                max(placed or rivals, key=lambda piece: _standing(piece, cell)).cell = cell

    def _is_in_place(self, piece: Piece, cell: Cell, anchors: list[tuple[int, int]]) -> bool:
        after = bisect_left(anchors, (piece.place or 0, -1))
        return anchors[after - 1][1] < self.index[cell.id] < anchors[after][1]

    def _refuse_two_answers(
        self, rivals: list[Piece], cell: Cell, claims: dict[str, list[Piece]]
    ) -> None:
        """Two different answers with a check between them: either may be the one meant."""
        answers = [piece for piece in rivals if answered_names(piece.source, cell)]
        for part in self.assignment.parts:
            checks = claims.get(part.id, []) if cell.id in part.answers else []
            for one, other in pairwise(answers):
                between = self.pieces[one.place : other.place]
                shared = answered_names(one.source, cell) & answered_names(other.source, cell)
                differ = _keys(one.source) != _keys(other.source)
                if shared and differ and any(check in between for check in checks):
                    raise NeedsAttention(
                        f"The notebook answers “{part.title or part.id}” twice, differently, in "
                        f"cells {self.pieces.index(one) + 1} and {self.pieces.index(other) + 1}. "
                        "Delete the one that should not count, and grade again."
                    )

    def _free(self, pieces: list[Piece]) -> list[Piece]:
        return [piece for piece in pieces if not piece.cell]

    def _gaps(self) -> Iterator[tuple[list[Piece], list[Cell]]]:
        """The unmatched cells of both notebooks, between each two matched ones."""
        missing = {cell.id for cell in self.missing()}
        for (start, first), (stop, last) in pairwise(self.in_order()) if missing else ():
            cells = [c for c in self.assignment.cells[first + 1 : last] if c.id in missing]
            if cells:
                yield self._free(self.pieces[start + 1 : stop]), cells

    def _match_in_gaps(self, rule: Rule) -> None:
        for pieces, cells in list(self._gaps()):
            self._match(pieces, cells, rule)

    def _match(self, pieces: list[Piece], cells: list[Cell], rule: Rule) -> None:
        fits = [(rule(piece, cell), piece, cell) for cell in cells for piece in pieces]
        taken = set()
        for fit, piece, cell in sorted(fits, key=lambda fit: -fit[0]):
            if fit and not piece.cell and cell.id not in taken:
                piece.cell = cell
                taken.add(cell.id)


def as_code(piece: Piece) -> str:
    """Without the fence that code gains when it is shown as Markdown."""
    fenced = piece.type != "code" and FENCED.match(piece.source)
    return fenced[1] if fenced else piece.source


def answered_names(source: str, cell: Cell) -> code.Names:
    """Those of the names that the answer cell asks for which this code really defines."""
    stub = _keys(cell.source)
    own = [s for s in code.statements(source) if s.key not in stub]
    return code.asked_for(cell.source) & {name for statement in own for name in statement.binds}


def _keys(source: str) -> list[str]:
    return [statement.key for statement in code.statements(source) if statement.key]


def _standing(piece: Piece, cell: Cell) -> tuple[float, ...]:
    """Among copies, the truest stands for a supplied cell, and a filled one for an answer."""
    if cell.role in FIXED:
        return piece.is_same_as(cell), _overlap(piece.source, cell.source)
    return (not piece.is_same_as(cell) and not piece.is_blank,)


def _same_text(piece: Piece, cell: Cell) -> float:
    if cell.id == SETUP:
        return bool(DATA_LINE.search(piece.source))
    if cell.role is Role.IDENTITY:
        return "**Name:**" in piece.source
    return piece.is_same_as(cell)


def _same_names(piece: Piece, cell: Cell) -> float:
    asked = code.asked_for(cell.source) if cell.role is Role.ANSWER else frozenset()
    if not any(name in piece.source for name in asked):
        return 0
    source = as_code(piece)
    return (len(asked & code.binds(source)) + len(answered_names(source, cell))) / len(asked)


def _alike(piece: Piece, cell: Cell, least: float) -> float:
    released = _word_pairs(cell.source[:COMPARED_CHARACTERS])
    kept = released & _word_pairs(piece.source[:COMPARED_CHARACTERS])
    if cell.role is Role.WRITTEN or len(kept) < least * len(released):
        return 0
    return _overlap(piece.source, cell.source) * (1 if piece.type == cell.type else 0.5)


def _like_the_solution(piece: Piece, cell: Cell) -> float:
    """For a moved answer whose stub asks for no name."""
    if cell.role is not Role.ANSWER or code.asked_for(cell.source) or piece.marks:
        return 0
    overlap = _overlap(piece.source, cell.solution)
    return overlap if overlap > ALIKE_IN_PLACE else 0


def _overlap(*texts: str) -> float:
    one, other = (_word_pairs(text[:COMPARED_CHARACTERS]) for text in texts)
    return len(one & other) / max(len(one | other), 1)


@lru_cache(maxsize=4096)
def _word_pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(["", *re.findall(r"\w+|=", text)]))
