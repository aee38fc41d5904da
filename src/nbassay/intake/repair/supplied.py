"""What a student added to a supplied cell, which is then restored exactly."""

import difflib
import textwrap
from dataclasses import replace

from nbassay.course.assignment import Assignment, Cell, Role
from nbassay.intake.repair import code
from nbassay.intake.repair.notes import Notes
from nbassay.intake.repair.pieces import Piece, lines_of

REWORDED = 0.6  # the likeness at which a line is a changed supplied one, not a new one
COMPARED_CHARACTERS = 300


def restore(piece: Piece, cell: Cell, notes: Notes) -> list[Piece]:
    """The released cell, with what the student added to it in cells of their own beside it."""
    theirs = piece.attachments_beyond(cell.source)
    given = {name: file for name, file in piece.attachments.items() if name not in theirs}
    restored = replace(piece, type=cell.type, source=cell.source, attachments=given, cell=cell)
    if piece.is_same_as(cell):
        return [restored]
    added = replace(
        piece,
        attachments=theirs,
        cell=None,
        copy_of=None,
        is_retired=False,
        inherited=piece.is_pristine,
    )
    if added.inherited:
        notes.add("Supplied cells of an earlier release were brought up to date", cell)
    else:
        notes.add("Edited supplied cells were restored; what was added to them was kept", cell)
    if cell.type != "code":
        released = {line.strip() for line in lines_of(cell.source)}
        new = [line for line in piece.source.split("\n") if line.strip() not in released]
        prose = replace(added, type="markdown", source="\n".join(new).strip("\n"))
        return [restored] if added.inherited or prose.is_blank else [restored, prose]
    before, after, unread = _added_code(added, cell, notes)
    beside = [
        replace(added, type="code", source=before, attachments={}),
        restored,
        replace(added, type="code", source=after, attachments={}),
        replace(added, type="raw", source=unread),
    ]
    return [each for each in beside if each is restored or not each.is_blank]


def _added_code(piece: Piece, cell: Cell, notes: Notes) -> tuple[str, str, str]:
    """The code to run before the cell and after it, and text that is not Python."""
    theirs, unread = code.statements(piece.source), ""
    if not theirs:
        theirs, unread = _salvage(piece.source, cell)
    released = code.statements(cell.source)
    keys, their_keys = ({s.key for s in each if s.key} for each in (released, theirs))
    removed = [s for s in released if s.key and s.key not in their_keys]
    guarded = _guarded_names(cell, notes.assignment) | _values(removed)
    lines = set(lines_of(cell.source))
    before: list[code.Statement] = []
    after: list[code.Statement] = []
    # Supplied code needs nothing of the student's, but a check must follow an answer typed in it.
    side = before if cell.role is Role.CHECK else after
    for statement in theirs:
        if statement.key in keys:
            side = after
        elif not statement.key:
            new = [line for line in lines_of(statement.text) if line not in lines]
            side += [replace(statement, text=line) for line in new if not piece.inherited]
        elif overridden := (statement.binds | statement.changes) & guarded:
            if not piece.inherited:
                names = ", ".join(f"`{name}`" for name in sorted(overridden))
                notes.add(f"A change to the supplied {names} was undone", cell)
        elif _is_new(statement, removed, cell, piece):
            side.append(statement)
    return code.joined(before), code.joined(after), unread


def _is_new(
    statement: code.Statement, removed: list[code.Statement], cell: Cell, piece: Piece
) -> bool:
    if statement.binds - code.binds(cell.source):
        return True
    if piece.inherited:
        return False
    text = statement.text[:COMPARED_CHARACTERS]
    return statement.is_import or not any(
        difflib.SequenceMatcher(None, text, old.text[:COMPARED_CHARACTERS]).ratio() > REWORDED
        for old in removed
    )


def _salvage(source: str, cell: Cell) -> tuple[tuple[code.Statement, ...], str]:
    """From a cell that is not Python: the new lines if they are, or else the imports among them."""
    released = set(lines_of(cell.source))
    new = "\n".join(line for line in lines_of(source) if line not in released)
    if whole := code.statements(textwrap.dedent(new)):
        return whole, ""
    lines = [line.strip() for line in lines_of(new) if "import " in line]
    return tuple(s for line in lines for s in code.statements(line) if s.is_import), new


def _guarded_names(cell: Cell, assignment: Assignment) -> code.Names:
    """The values supplied so far that later cells use; a scratch name such as `ax` is not one."""
    split = assignment.cells.index(cell) + 1
    supplied: set[str] = set()
    for earlier in assignment.cells[:split]:
        if earlier.type == "code" and earlier.role is Role.ANSWER:
            supplied -= code.binds(earlier.solution)
        elif earlier.type == "code":
            supplied |= _values(list(code.statements(earlier.source)))
    later = (c.solution for c in assignment.cells[split:] if c.type == "code")
    return code.needs(*later) & supplied


def _values(statements: list[code.Statement]) -> code.Names:
    return frozenset(name for s in statements if not s.is_import for name in s.binds)
