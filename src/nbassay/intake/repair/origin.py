"""Where a notebook comes from: its assignment, release, data and editor."""

from nbassay.course.assignment import Assignment, Notebook, Part
from nbassay.errors import NeedsAttention
from nbassay.intake.repair.matching import DATA_LINE
from nbassay.intake.repair.notes import Notes
from nbassay.intake.repair.pieces import Piece, mapping

LEAST_RECOGNISED = 0.3  # of the parts, in a notebook that does not say which assignment it is


class OtherNotebook(NeedsAttention):
    """It is not work on this assignment."""


def stamp_of(notebook: Notebook) -> dict[str, object]:
    return mapping(mapping(notebook, "metadata"), "nbassay")


def check_assignment(notebook: Notebook, assignment: Assignment) -> None:
    name = stamp_of(notebook).get("assignment")
    if isinstance(name, str) and name != assignment.name:
        raise OtherNotebook(f"The notebook is the assignment {name[:80]!r}, not {assignment.name}.")


def check_recognised(notebook: Notebook, pieces: list[Piece], assignment: Assignment) -> None:
    found = {piece.cell.id for piece in pieces if piece.cell}
    known = [part for part in assignment.parts if found & {part.id, *part.answers}]
    share = 0 if "assignment" in stamp_of(notebook) else LEAST_RECOGNISED
    if len(known) <= share * len(assignment.parts) and len(known) < len(assignment.parts):
        raise OtherNotebook(
            f"The notebook does not look like {assignment.name}: it has {len(known)} of its "
            f"{len(assignment.parts)} parts. It may be another assignment, or written from scratch."
        )


def check_data(notebook: Notebook, pieces: list[Piece], assignment: Assignment) -> None:
    """Choices and conclusions made on other data cannot be marked against this data's."""
    released = set(mapping(mapping(assignment.metadata, "nbassay"), "data").items())
    stamped = {(name, str(hashed)) for name, hashed in mapping(stamp_of(notebook), "data").items()}
    # The set-up cell is what ran, and it outlives the notebook's metadata.
    theirs = {line for piece in pieces for line in DATA_LINE.findall(piece.source)} or stamped
    lost, other = released - theirs, theirs - released
    if lost and other:  # a file that was only added or withdrawn changes no answer
        raise NeedsAttention(
            f"The notebook was made with other data ({min(other)[0][:80]}) than the release now "
            f"carries ({min(lost)[0]}). Mark it by hand, or ask for it on the current release."
        )


def unseen_parts(notebook: Notebook, pieces: list[Piece], assignment: Assignment) -> frozenset[str]:
    found = {piece.cell.id: piece for piece in pieces if piece.cell}
    had = stamp_of(notebook).get("parts")
    if isinstance(had, list):
        new = (part for part in assignment.parts if part.id not in had)
        return frozenset(part.id for part in new if not _is_proof(found.get(part.id), part))
    # With no record of its release, a question gone without trace may never have been there.
    asked = {piece.cell.source for piece in found.values() if piece.cell}
    known = {name for name, piece in found.items() if not piece.is_guess or piece.type != "code"}
    gone = (part for part in assignment.parts if not known & {part.id, *part.answers})
    return frozenset(part.id for part in gone if part.prompt not in asked)


def _is_proof(piece: Piece | None, part: Part) -> bool:
    """Whether the student had the part after all: pasted in later, or under another id."""
    if piece is None or piece.cell is None:
        return False
    return part.id in piece.labels or (part.automatic and piece.is_same_as(piece.cell))


def note_editor(notebook: Notebook, pieces: list[Piece], notes: Notes) -> None:
    metadata = mapping(notebook, "metadata")
    editors = {key for cell in notebook["cells"] for key in mapping(cell, "metadata")}
    for key, editor in (("colab", "Colab"), ("vscode", "VS Code")):
        if key in metadata or key in editors:
            notes.add(f"The notebook was saved by {editor}, whose additions were ignored")
    if notebook.get("nbformat_minor") in range(5):
        notes.add(f"The notebook was in the older format 4.{notebook['nbformat_minor']}")
    kernel = mapping(metadata, "kernelspec").get("name")
    if kernel and kernel != mapping(notes.assignment.metadata, "kernelspec").get("name", "python3"):
        notes.add("The notebook named another kernel; it was run with the course's")
    if any(p.cell and "nbgrader" in p.cell.metadata and not p.marks for p in pieces):
        notes.add("Cells without their metadata were recognised by id, text or position")
