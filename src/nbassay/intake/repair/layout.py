"""Every released cell once and in order, with the student's own cells between them."""

import textwrap
from dataclasses import replace
from itertools import pairwise

from nbassay.course.assignment import SETUP, Cell, Role
from nbassay.intake.repair import code, supplied
from nbassay.intake.repair.matching import Matcher, as_code
from nbassay.intake.repair.notes import Notes
from nbassay.intake.repair.pieces import ANSWERING, FIXED, Piece, lines_of, same_text

COLAB_BADGE = "view-in-github"  # the id of a cell that Colab adds
DUPLICATED = "Duplicated cells were removed"
SPLIT = "Split or copied cells were put together"


def lay_out(matcher: Matcher, notes: Notes) -> list[Piece]:
    anchors = matcher.in_order()
    for (start, first), (stop, last) in pairwise(anchors):
        for piece in matcher.pieces[max(start, 0) : stop]:
            piece.between = first, last
    in_order = {matcher.pieces[place] for place, _ in anchors[1:-1]}
    pieces = _without_leftovers(_rejoined(matcher.pieces, notes), notes)
    before, after = _added_cells(pieces, in_order, matcher)
    found = {piece.cell.id: piece for piece in pieces if piece.cell}
    laid = []
    for index, cell in enumerate(matcher.assignment.cells):
        if cell.id in found:
            if found[cell.id] not in in_order:
                notes.add("Cells were put back in the released order", cell)
            own = _as_released(found[cell.id], cell, notes)
        else:
            notes.add("Missing cells were restored", cell)
            own = [Piece(cell.type, cell.source, cell=cell)]
        laid += [*before[index], *own, *after[index]]
    return laid + before[-1]


def _rejoined(pieces: list[Piece], notes: Notes) -> list[Piece]:
    """Joins the parts of a supplied cell, and code that was cut in the middle of a statement."""
    whole: list[Piece] = []
    for piece in pieces:
        if not piece.cell and (piece.is_blank or COLAB_BADGE in piece.labels):
            continue
        whole.append(piece)
        while len(whole) > 1 and _belong_together(*whole[-2:]):
            one, other = whole[-2:]
            kept = other if other.cell else one
            if same_text(one.source, other.source):
                notes.add(DUPLICATED, kept.cell)
            else:
                notes.add(SPLIT, kept.cell)
                kept.source = one.source.removesuffix("\n") + "\n" + other.source
            kept.attachments = one.attachments | other.attachments
            whole[-2:] = [kept]
    return whole


def _belong_together(one: Piece, other: Piece) -> bool:
    if one.cell and other.cell:
        return False
    main, rest = (other, one) if other.cell else (one, other)
    origin = main.cell or main.copy_of
    related = origin is not None and rest.copy_of is origin
    if origin and origin.role in FIXED:
        absent = set(lines_of(origin.source)) - set(lines_of(main.source))
        is_rest = same_text(f"{one.source}\n{other.source}", origin.source)
        if is_rest or set(lines_of(rest.source)) <= absent:
            return True
        return related and same_text(one.source, other.source)
    if related and same_text(one.source, other.source):
        return True
    if origin.type != "code" if origin else "markdown" in (one.type, other.type):
        return False
    if rest.type != "code" and not related:
        return False
    # IPython runs an indented cell as if it were not, so indentation alone proves nothing.
    second = other.source if related else textwrap.dedent(other.source)
    is_cut = not code.is_python(one.source) or not code.is_python(second)
    is_cut |= _continues(one.source, other.source)
    return is_cut and code.is_python(f"{one.source}\n{other.source}")


def _continues(block: str, indented: str) -> bool:
    """Whether indented code can be the rest of the block above it: not if that has returned."""
    last, first = "".join(lines_of(block)[-1:]), "".join(lines_of(indented)[:1])
    depth, next_depth = (len(line) - len(line.lstrip()) for line in (last, first))
    has_returned = depth <= next_depth and last.lstrip().startswith("return")
    return depth > 0 and next_depth > 0 and not has_returned


def _without_leftovers(pieces: list[Piece], notes: Notes) -> list[Piece]:
    """Drops copies with nothing of the student's, and an earlier release's prose and checks."""
    released = {lines_of(cell.source): cell for cell in notes.assignment.cells}
    held = {piece.cell.id: piece for piece in pieces if piece.cell}
    kept: list[Piece] = []
    for piece in pieces:
        twin = released.get(lines_of(piece.source)) if not piece.attachments else None
        original = held.get(piece.copy_of.id) if piece.copy_of else None
        if piece.cell:
            kept.append(piece)
        elif twin and _may_be_run_again(twin, piece, held.get(twin.id)):
            kept.append(replace(piece, inherited=True))
        elif twin or (original and same_text(original.source, piece.source)):
            notes.add(DUPLICATED, twin or piece.copy_of)
        elif piece.is_pristine or piece.is_retired:
            notes.add("Cells that the assignment no longer has earn no points")
            kept += _retired(piece)
        elif original and original.cell and _is_edited_copy(piece, original):
            kept += [p for p in supplied.restore(piece, original.cell, notes) if not p.cell]
        else:
            kept.append(_added(piece, notes))
    return kept


def _may_be_run_again(cell: Cell, copy: Piece, original: Piece | None) -> bool:
    """Students copy supplied code further down, to load the data or seed a generator afresh."""
    is_code = cell.type == copy.type == "code" and cell.role is Role.SUPPLIED and cell.id != SETUP
    return is_code and original is not None and copy.between[0] > original.between[0]


def _is_edited_copy(piece: Piece, original: Piece) -> bool:
    """A copy of a worked example, taken to an exercise and changed there, is the student's own."""
    index = original.between[0]
    return original.stands_for(FIXED) and (index in piece.between or piece.type != "code")


def _retired(piece: Piece) -> list[Piece]:
    """Code stays, since later answers may build on it."""
    is_check = piece.marks.get("grade") and not piece.marks.get("solution")
    if piece.is_pristine and (piece.type != "code" or is_check or piece.marks.get("solution")):
        return []
    piece.inherited = piece.is_pristine
    return [piece]


def _added(piece: Piece, notes: Notes) -> Piece:
    if piece.copy_of and piece.copy_of.role in ANSWERING:
        notes.add("Split or copied answer cells all count, in their order", piece.copy_of)
        _restore_type(piece, piece.copy_of, notes)
    else:
        notes.add("Added cells were kept")
    return piece


def _added_cells(
    pieces: list[Piece], in_order: set[Piece], matcher: Matcher
) -> tuple[list[list[Piece]], list[list[Piece]]]:
    """Those that go before each released cell (or the end), and those that go after it."""
    cells = matcher.assignment.cells
    before: list[list[Piece]] = [[] for _ in range(len(cells) + 1)]
    after: list[list[Piece]] = [[] for _ in cells]
    unanswered = {
        matcher.index[piece.cell.id]
        for piece in in_order
        if piece.cell and piece.cell.role is Role.ANSWER and piece.is_untouched
    }
    moved: Piece | None = None  # an answer out of order, which takes its sequel with it
    for piece in pieces:
        if piece.cell:
            if piece in in_order or piece.stands_for(ANSWERING):
                moved = None if piece in in_order else piece
            continue
        first, last = piece.between
        if moved and moved.cell and _is_sequel(piece, moved, moved.cell):
            after[matcher.index[moved.cell.id]].append(piece)
        elif piece.type == "code" and last in unanswered and first < last - 1:
            # Whatever stood between the previous part and this answer is gone.
            before[last].append(piece)
        elif first >= 0 and cells[first].role in (*ANSWERING, Role.CHECK):
            after[first].append(piece)
        else:  # below restored cells, whose values it may use, but above any restored check
            checks = (i for i in range(first + 1, last) if cells[i].role is Role.CHECK)
            before[next(checks, last)].append(piece)
    return before, after


def _is_sequel(piece: Piece, answer: Piece, cell: Cell) -> bool:
    if piece.copy_of is cell or piece.type == cell.type == "markdown":
        return True
    names = code.binds(answer.source) | code.asked_for(cell.source)
    return piece.type == "code" and bool(
        names & (code.needs(piece.source) | code.binds(piece.source))
    )


def _as_released(piece: Piece, cell: Cell, notes: Notes) -> list[Piece]:
    if cell.role in ANSWERING and piece.is_pristine and not piece.is_same_as(cell):
        piece.source = cell.source  # an earlier release's stub
    prose = _restore_type(piece, cell, notes)
    if cell.role in FIXED:
        return supplied.restore(piece, cell, notes)
    if prose:
        return [Piece(cell.type, cell.source, cell=cell), replace(piece, cell=None)]
    return [piece]


def _restore_type(piece: Piece, cell: Cell, notes: Notes) -> bool:
    """Leaves prose in a code cell's place as it is, and says so."""
    if piece.type == cell.type:
        return False
    notes.add("Cells whose type had been changed were changed back", cell)
    if cell.type == "code":
        if piece.attachments or not code.is_python(as_code(piece)):
            return True
        piece.source = as_code(piece)
    piece.type = cell.type
    return False
