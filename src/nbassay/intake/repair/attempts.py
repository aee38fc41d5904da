"""Which parts a student attempted, and in which cells. In doubt, a part was attempted."""

import re
from dataclasses import dataclass
from functools import cached_property

from nbassay.course.assignment import SUMMARY, Assignment, Cell, Part, Role
from nbassay.intake.repair.pieces import ANSWERING, Piece, lines_of

HEADING_MARKS = re.compile(r"^(#{1,6}) +\S", re.MULTILINE)
# Code can hold a written answer: a sentence in a comment or a string, or a displayed picture.
COMMENT_OR_STRING = re.compile(r"""#.*|(?s:"{3}.*?"{3}|'{3}.*?'{3})|"[^"\n]*"|'[^'\n]*'""")
PICTURE = re.compile(r"\b(?:Image|SVG|Latex|Math|Markdown|HTML|imread)\(|%%(?:latex|markdown|html)")
SENTENCE_WORDS = 6


@dataclass
class Attempts:
    pieces: list[Piece]
    assignment: Assignment

    @cached_property
    def place(self) -> dict[str, int]:
        return {piece.cell.id: at for at, piece in enumerate(self.pieces) if piece.cell}

    def of_automatic(self, part: Part, found_elsewhere: list[Piece]) -> tuple[int, ...]:
        own = [self.place[name] for name in part.answers]
        added = [at for at in self._stretch(part) if _is_added(self.pieces[at])]
        added += [self.pieces.index(piece) for piece in found_elsewhere]
        # A check with no answer cell of its own cannot be shown to be untouched.
        if own and not any(_is_written_in(self.pieces[at]) for at in own + added):
            return ()
        return tuple(sorted({*own, *added})) or (self.place[part.id],)

    def of_written(self, part: Part) -> tuple[int, ...]:
        at = self.place[part.id]
        own, cell = self.pieces[at], self.assignment.by_id[part.id]
        near = [i for i in self._stretch(part) if _is_added(self.pieces[i])]
        near += [i for i, p in enumerate(self.pieces) if p.copy_of is cell and not p.cell]
        section = [i for i in self._section(cell) if _holds_prose(self.pieces[i])]
        if (
            cell.type == "code"
            or _is_written_in(own)
            or any(_holds_prose(self.pieces[i]) for i in near)
        ):
            section = [i for i in section if i in self._unclaimed]
        else:
            section += self._strays(own)
        if not (_is_written_in(own) or near or section):
            return ()
        return tuple(sorted({at, *near, *section}))

    @cached_property
    def _levels(self) -> list[list[int]]:
        return [_heading_levels(cell) for cell in self.assignment.cells]

    @cached_property
    def _unclaimed(self) -> set[int]:
        """Added prose that lies beside no written part."""
        written = [part for part in self.assignment.parts if not part.automatic]
        added = {at for at, p in enumerate(self.pieces) if _is_added(p) and p.type != "code"}
        return added.difference(*map(self._stretch, written))

    def _strays(self, own: Piece) -> list[int]:
        """Prose at the very end may answer anything; if the part's cell is gone, so may any."""
        start = 0 if own.place is None else self.place.get(SUMMARY, max(self.place.values()))
        return [
            at
            for at, piece in enumerate(self.pieces)
            if at >= start and _is_added(piece) and _holds_prose(piece)
        ]

    def _stretch(self, part: Part) -> range:
        """From the part's heading, or the previous part's end, to the next question or answer."""
        start = min(self.place[name] for name in (*part.answers, part.id))
        asked = None  # the highest supplied Markdown since the previous part
        while start > 0 and not self.pieces[start - 1].stands_for((*ANSWERING, Role.CHECK)):
            start -= 1
            if _is_question(self.pieces[start]):
                asked = start
                if _heading_levels(self.pieces[start].cell):
                    break
        stop = self.place[part.id] + 1
        while stop < len(self.pieces) and not _begins_another(self.pieces[stop]):
            stop += 1
        return range(start if asked is None else asked, stop)

    def _section(self, cell: Cell) -> list[int]:
        """From the heading above the cell to the next one that is not beneath it."""
        cells = self.assignment.cells
        index = cells.index(cell)
        levels = self._levels
        first = max((i for i in range(index) if levels[i]), default=0)
        level = levels[first][-1] if levels[first] else 6
        ends = (i for i in range(index + 1, len(cells)) if min(levels[i], default=7) <= level)
        last = next(ends, len(cells))
        stop = self.place[cells[last].id] if last < len(cells) else len(self.pieces)
        inside = range(self.place[cells[first].id], stop)
        return [
            at
            for at, piece in enumerate(self.pieces)
            # With its heading deleted, a cell may have been laid out in the next section.
            if at in inside
            or (not piece.cell and piece.between[0] < last and piece.between[1] > first)
        ]


def _heading_levels(cell: Cell | None) -> list[int]:
    if not cell or cell.role is not Role.SUPPLIED or cell.type != "markdown":
        return []
    prose = "".join(cell.source.split("```")[::2])  # `#` in code is a comment
    return [len(marks) for marks in HEADING_MARKS.findall(prose)]


def _is_question(piece: Piece) -> bool:
    return piece.stands_for((Role.SUPPLIED,)) and piece.type == "markdown"


def _begins_another(piece: Piece) -> bool:
    return _is_question(piece) or piece.stands_for((*ANSWERING, Role.CHECK))


def _is_added(piece: Piece) -> bool:
    """An answer to a written part that was withdrawn is not added to its neighbours."""
    return not (piece.cell or piece.inherited or (piece.is_retired and piece.type != "code"))


def _is_written_in(piece: Piece) -> bool:
    """Whether it holds anything of the student's."""
    if not piece.cell:
        return not piece.inherited
    return piece.stands_for(ANSWERING) and not piece.is_untouched


def _holds_prose(piece: Piece) -> bool:
    if not _is_written_in(piece):
        return False
    if piece.type != "code":
        return True
    given = set(lines_of(f"{piece.cell.source}\n{piece.cell.solution}")) if piece.cell else set()
    new = "\n".join(line for line in lines_of(piece.source) if line not in given)
    texts = COMMENT_OR_STRING.findall(new)
    comments = " ".join(text for text in texts if text[0] == "#")
    words = max(
        len(re.findall(r"\b[^\W\d_]{2,}[,.;:]?(?:\s|$)", text)) for text in [comments, *texts]
    )
    return words >= SENTENCE_WORDS or bool(PICTURE.search(new))
