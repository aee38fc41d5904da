"""Gets each answer to its check: from a cell further down, and past stubs that would erase it."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

from nbassay.course.assignment import Cell, Part, Role
from nbassay.intake.repair import code
from nbassay.intake.repair.matching import answered_names
from nbassay.intake.repair.notes import Notes
from nbassay.intake.repair.pieces import FIXED, Piece

BELOW = "Answers found below their check were graded"


@dataclass
class Gatherer:
    pieces: list[Piece]
    notes: Notes

    def gather(self, part: Part) -> list[Piece]:
        """Gets what the part asks for above its check. Returns cells that were found to hold it."""
        check = self._piece(part.id)
        cells = (self.notes.assignment.by_id[name] for name in part.answers)
        asked = {name: cell for cell in cells for name in sorted(code.asked_for(cell.source))}
        if asked and all(self._is_plainly_answered(name, cell) for name, cell in asked.items()):
            return []
        settled = {name for name, cell in asked.items() if self._answer_above(name, cell, check)}
        found = [
            self._answer_above(name, cell, check) or self._answer_below(name, cell, check, settled)
            for name, cell in asked.items()
        ]
        if not asked:
            self._gather_unnamed(part, check)
        return [piece for piece in found if piece]

    def mend_order(self) -> None:
        """After reordering: brings up what the student had defined above the cell that uses it."""
        for piece in list(self.pieces):
            if _is_students_code(piece):
                self._bring_needs(piece)

    def _piece(self, name: str) -> Piece:
        return next(piece for piece in self.pieces if piece.cell and piece.cell.id == name)

    def _is_plainly_answered(self, name: str, cell: Cell) -> bool:
        """The usual case, told without parsing: defined in its own cell, with no stub after it."""
        own = self._piece(cell.id)
        following = self.pieces[self.pieces.index(own) + 1 :]
        added = takewhile(lambda piece: not piece.stands_for((Role.CHECK,)), following)
        if any("..." in piece.source for piece in (own, *added)):
            return False
        return bool(
            re.search(rf"^(?:def {name}\(|(?:\w+, )*{name}(?:, \w+)* *=)", own.source, re.M)
        )

    def _answer_above(self, name: str, cell: Cell, check: Piece) -> Piece | None:
        above, _ = self._where_name_means_this(name, cell, check)
        answers = [piece for piece in above if _defines(piece, name, cell)]
        if not answers:
            return None
        for piece in above[above.index(answers[0]) :]:
            self._remove_stale_stub(piece, name, cell, is_first=piece is answers[0])
        return answers[-1]

    def _answer_below(self, name: str, cell: Cell, check: Piece, settled: set[str]) -> Piece | None:
        """Unless bringing it up would overwrite an answer that is in its place."""
        _, below = self._where_name_means_this(name, cell, check)
        piece = next((piece for piece in below if _defines(piece, name, cell)), None)
        names = frozenset([name])
        if piece is None or settled & code.binds(_portable(piece, names)):
            return None
        self.notes.add(BELOW, cell)
        brought = self._bring_up(piece, names, check)
        self._bring_needs(brought)
        return brought

    def _where_name_means_this(
        self, name: str, cell: Cell, check: Piece
    ) -> tuple[list[Piece], list[Piece]]:
        """The cells above the check and below it, as far as the master's other uses of the name."""
        own, at = self.pieces.index(self._piece(cell.id)), self.pieces.index(check)
        others = [
            place
            for place, piece in enumerate(self.pieces)
            if piece.cell and piece.cell is not cell and piece.cell.type == "code"
            if name in piece.cell.solution and name in code.binds(piece.cell.solution)
        ]
        start = max((place + 1 for place in others if place < own), default=0)
        if start and self.pieces[start - 1].stands_for((Role.ANSWER,)):
            while start < own and not self.pieces[start].cell:  # still the earlier answer
                start += 1
        stop = min((place for place in others if place > at), default=len(self.pieces))
        return self.pieces[start:at], self.pieces[at:stop]

    def _remove_stale_stub(self, piece: Piece, name: str, cell: Cell, is_first: bool) -> None:
        if not _is_students_code(piece):
            return
        stubs = {s.key for s in code.statements(cell.source) if name in s.gaps}
        kept, is_answered = [], not is_first
        for statement in code.statements(piece.source):
            if not (is_answered and statement.key in stubs):
                kept.append(statement)
                is_answered |= name in statement.binds and statement.key not in stubs
        if len(kept) < len(code.statements(piece.source)):
            piece.source = code.joined(kept)
            self.notes.add("Placeholders that would have erased an answer were removed", cell)

    def _gather_unnamed(self, part: Part, check: Piece) -> None:
        """Where no name is asked for, as for a plot, code just below the check is the answer."""
        if part.answers and all(self._piece(name).is_untouched for name in part.answers):
            below = self.pieces[self.pieces.index(check) + 1 :]
            for piece in filter(_is_students_code, takewhile(lambda p: not p.cell, below)):
                self.notes.add(BELOW, check.cell)
                self._move(piece, check)

    def _bring_up(self, piece: Piece, names: code.Names, target: Piece) -> Piece:
        """Moves an added cell above the target, or copies from an answer what defines the names."""
        brought = piece
        if piece.cell:
            brought = replace(piece, cell=None, source=_portable(piece, names))
            self.pieces.insert(self.pieces.index(target), brought)
        else:
            self._move(piece, target)
        return brought

    def _bring_needs(self, first: Piece) -> None:
        """Brings above it what stood above it and defines a name that it lacks, and so on."""
        users = [first]
        while users:
            user = users.pop()
            at, place = self.pieces.index(user), user.place or 0
            later = (piece for piece in self.pieces[at:] if (piece.place or 0) < place)
            if sunk := sorted(filter(_is_students_code, later), key=lambda p: p.place or 0):
                above = (piece.source for piece in self.pieces[:at] if piece.type == "code")
                names = code.needs(user.source).difference(*map(code.binds, above))
                useful = [piece for piece in sunk if names & code.binds(piece.source)]
                users += [self._bring_up(piece, names, user) for piece in useful]

    def _move(self, piece: Piece, target: Piece) -> None:
        self.pieces.remove(piece)
        self.pieces.insert(self.pieces.index(target), piece)


def _is_students_code(piece: Piece) -> bool:
    return piece.type == "code" and not piece.stands_for(FIXED) and not piece.inherited


def _defines(piece: Piece, name: str, cell: Cell) -> bool:
    return (
        _is_students_code(piece)
        and name in piece.source
        and name in answered_names(piece.source, cell)
    )


def _portable(piece: Piece, names: code.Names) -> str:
    """All of an added cell. Of an answer, the statements that these names rest on."""
    if not piece.cell:
        return piece.source
    kept: list[code.Statement] = []
    for statement in reversed(code.statements(piece.source)):
        if (statement.binds | statement.changes) & names:
            kept.append(statement)
            names |= statement.reads
    return code.joined(kept[::-1])
