"""One notebook of a student's, with its locked cells as released.

As in nbgrader, the order and every unlocked cell are the student's.
"""

from dataclasses import replace
from itertools import takewhile

from nbassay.course.assignment import Cell, Notebook, Part, Role
from nbassay.course.work import Work, WorkCell
from nbassay.grading.plain.sheets import Sheet
from nbassay.intake.repair import origin
from nbassay.intake.repair.matching import Matcher
from nbassay.intake.repair.notes import Notes
from nbassay.intake.repair.pieces import Piece, read_pieces, same_text


def mend(notebook: Notebook, sheet: Sheet) -> Work:
    notes = Notes(sheet.released)
    pieces = _identified(notebook, sheet, notes)
    pieces = [each for piece in pieces for each in _as_released(piece, sheet, notes)]
    gone = sheet.names.keys() - {piece.cell.id for piece in pieces if piece.cell}
    for cell in sheet.released.cells:
        if cell.id in gone:
            _restore(cell, pieces, sheet, notes)
    given = {cell.source for cell in sheet.released.cells if cell.id not in sheet.names}
    for piece in pieces:
        if piece.cell and piece.cell.id not in sheet.names:
            piece.cell = None
        piece.inherited = not piece.cell and (piece.is_blank or piece.source in given)
    parts = sheet.released.parts
    return Work(
        tuple(map(_work_cell, pieces)),
        {part.id: cells for part in parts if (cells := _attempt(part, pieces, gone))},
        notes.sentences(),
        frozenset(part.id for part in parts if gone & set(part.answers)),
    )


def _work_cell(piece: Piece) -> WorkCell:
    return WorkCell(
        piece.cell.id if piece.cell else None, piece.type, piece.source, piece.attachments
    )


def _identified(notebook: Notebook, sheet: Sheet, notes: Notes) -> list[Piece]:
    pieces = read_pieces(notebook)
    for piece in pieces:
        piece.labels = tuple(sheet.aliases[x] for x in piece.labels if x in sheet.aliases)
    named = [p for p in pieces if p.labels and _has_its_name(p, p.labels[0], sheet)]
    if sorted(piece.labels[0] for piece in named) == sorted(sheet.names):
        for piece in named:
            piece.cell = sheet.released.by_id[piece.labels[0]]
        return pieces
    # A blank cell would pass for any test cell whose tests are all hidden.
    pieces = [piece for piece in pieces if piece.labels or not piece.is_blank]
    for place, piece in enumerate(pieces):
        piece.place = place
    matcher = Matcher(pieces, sheet.released)
    matcher.match_by_content()
    origin.check_recognised({}, pieces, sheet.released)
    matcher.match_by_position()
    for at, piece in enumerate(pieces):
        if (cell := piece.cell) and cell.id in sheet.names:
            if not _has_its_name(piece, cell.id, sheet):
                notes.add("Cells without their metadata were recognised by id, text or position")
            if cell.role is Role.CHECK:
                _prefer_last_copy(piece, pieces[at + 1 :])
        elif piece.copy_of and piece.copy_of.id in sheet.names:
            notes.add("Copies of cells were run as ordinary cells", piece.copy_of)
    return pieces


def _has_its_name(piece: Piece, id: str, sheet: Sheet) -> bool:
    return id in sheet.names and piece.marks.get("grade_id") == sheet.names[id]


def _prefer_last_copy(test: Piece, below: list[Piece]) -> None:
    """Someone who copies an answer together with its test means the later pair."""
    for piece in takewhile(lambda piece: not piece.cell, below):
        if test.cell and piece.copy_of is test.cell and piece.is_same_as(test.cell):
            piece.cell, test.cell = test.cell, None
            return


def _as_released(piece: Piece, sheet: Sheet, notes: Notes) -> list[Piece]:
    cell = piece.cell
    if not cell or cell.id not in sheet.names:
        return [piece]
    if piece.type != cell.type:
        notes.add("Cells whose type had been changed were changed back", cell)
    mended = replace(piece, type=cell.type)
    if cell.id not in sheet.locked or same_text(piece.source, cell.source):
        return [mended]
    notes.add("Locked cells that differed from the release were restored", cell)
    # A cell that merely looks like a locked one may be the student's own work.
    own = [] if cell.id in piece.labels else [replace(piece, cell=None)]
    return [*own, replace(mended, source=cell.source)]


def _restore(cell: Cell, pieces: list[Piece], sheet: Sheet, notes: Notes) -> None:
    if cell.role is Role.ANSWER:  # its stub could overwrite an answer that is somewhere else
        notes.add("An answer cell was missing", cell)
        return
    notes.add("Missing cells were restored", cell)
    order = {each.id: index for index, each in enumerate(sheet.released.cells)}
    earlier = [(order[p.cell.id], at) for at, p in enumerate(pieces) if p.cell]
    _, last = max((pair for pair in earlier if pair[0] < order[cell.id]), default=(0, -1))
    at = last + 1
    if cell.role is not Role.SUPPLIED or (at and pieces[last].stands_for((Role.ANSWER,))):
        at += len(list(takewhile(lambda piece: not piece.cell, pieces[at:])))
    pieces.insert(at, Piece(cell.type, cell.source if cell.id in sheet.locked else "", cell=cell))


def _attempt(part: Part, pieces: list[Piece], gone: set[str]) -> tuple[int, ...]:
    """The positions of the part's answer: empty if it is as it was released."""
    place = {piece.cell.id: at for at, piece in enumerate(pieces) if piece.cell}
    own = [place[id] for id in part.answers if id in place]
    start = min([*own, place[part.id]])
    stop = place[part.id] + 1
    while start and _is_added(pieces[start - 1]):
        start -= 1
    while not part.automatic and stop < len(pieces) and _is_added(pieces[stop]):
        stop += 1
    added = [at for at in range(start, stop) if _is_added(pieces[at]) and not pieces[at].is_blank]
    is_stub = all(pieces[at].is_untouched for at in own)
    if own and is_stub and not added and not gone & set(part.answers):
        return ()
    return tuple(sorted({*own, *added})) or (place[part.id],)


def _is_added(piece: Piece) -> bool:
    return not piece.cell and (piece.is_blank or not piece.inherited)
