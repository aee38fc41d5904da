"""Gets each answer to its check: from a cell further down, and past stubs that would erase it."""

from dataclasses import dataclass, replace

from nbassay.course.assignment import Cell, Part, Role
from nbassay.intake.repair import code
from nbassay.intake.repair.matching import answered_names
from nbassay.intake.repair.notes import Notes
from nbassay.intake.repair.pieces import FIXED, Piece


@dataclass
class Gatherer:
    pieces: list[Piece]
    notes: Notes

    def gather(self, part: Part) -> list[Piece]:
        """Returns the cells, besides the part's own, that define what it asks for."""
        found = []
        for name in part.answers:
            cell = self.notes.assignment.by_id[name]
            for asked in sorted(code.asked_for(cell.source)):
                found += self._gather_name(asked, cell, self._piece(part.id))
        self._gather_from_below(part)
        return found

    def mend_order(self) -> None:
        """After reordering: brings up what the student had defined above the cell that uses it."""
        for piece in list(self.pieces):
            if _is_students_code(piece):
                self._bring_needs(piece)

    def _piece(self, name: str) -> Piece:
        return next(piece for piece in self.pieces if piece.cell and piece.cell.id == name)

    def _gather_name(self, name: str, cell: Cell, check: Piece) -> list[Piece]:
        above, below = self._where_name_means_this(name, cell, check)
        answers = [piece for piece in above if _defines(piece, name, cell)]
        if answers:
            for piece in above[above.index(answers[0]) :]:
                self._remove_stale_stub(piece, name, cell, is_first=piece is answers[0])
            return answers[-1:]
        for piece in below:
            if _defines(piece, name, cell):
                self.notes.add("Answers found below their check were graded", cell)
                return [self._bring_up(piece, frozenset([name]), check)]
        return []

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
        stubs = {s.key for s in code.statements(cell.source) if s.has_gap and name in s.binds}
        kept, is_answered = [], not is_first
        for statement in code.statements(piece.source):
            if not (is_answered and statement.key in stubs):
                kept.append(statement)
                is_answered |= name in statement.binds and statement.key not in stubs
        if len(kept) < len(code.statements(piece.source)):
            piece.source = code.joined(kept)
            self.notes.add("Placeholders that would have erased an answer were removed", cell)

    def _gather_from_below(self, part: Part) -> None:
        """Where no name is asked for, as for a plot, code just below the check is the answer."""
        own = [self._piece(name) for name in part.answers]
        if not own or not all(p.cell and (p.is_blank or p.is_same_as(p.cell)) for p in own):
            return
        if any(piece.cell and code.asked_for(piece.cell.source) for piece in own):
            return
        check = self._piece(part.id)
        for piece in self.pieces[self.pieces.index(check) + 1 :]:
            if piece.cell:
                break
            if _is_students_code(piece):
                self.notes.add("Answers found below their check were graded", check.cell)
                self._move(piece, check)

    def _bring_up(self, piece: Piece, names: code.Names, target: Piece) -> Piece:
        """Moves an added cell above the target, or copies from an answer what defines the names."""
        brought = piece
        if piece.cell:
            brought = replace(piece, cell=None, source=_definitions(piece.source, names))
            self.pieces.insert(self.pieces.index(target), brought)
        else:
            self._move(piece, target)
        self._bring_needs(brought)
        return brought

    def _bring_needs(self, target: Piece) -> None:
        at = self.pieces.index(target)
        above = (piece.source for piece in self.pieces[:at] if piece.type == "code")
        names = code.needs(target.source).difference(*map(code.binds, above))
        earlier = [
            piece
            for piece in self.pieces[at + 1 :]
            if _is_students_code(piece) and (piece.place or 0) < (target.place or 0)
        ]
        for piece in sorted(earlier, key=lambda piece: piece.place or 0):
            is_below = self.pieces.index(piece) > self.pieces.index(target)
            if is_below and (used := names & _made(piece.source)):
                self._bring_up(piece, used, target)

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


def _made(source: str) -> code.Names:
    return frozenset(name for s in code.statements(source) if not s.has_gap for name in s.binds)


def _definitions(source: str, names: code.Names) -> str:
    """The statements that make these names, and those that they rest on."""
    kept: list[code.Statement] = []
    for statement in reversed(code.statements(source)):
        if (statement.binds | statement.changes) & names:
            kept.insert(0, statement)
            names |= statement.reads
    return code.joined(kept)
