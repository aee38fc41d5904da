"""From the files that a student handed in to their work, matched to the release."""

import codecs
import json
from dataclasses import replace
from pathlib import Path

from nbassay.course.assignment import IDENTITY, SETUP, Assignment, Notebook
from nbassay.course.submissions import RECEIPTS, files_digest, may_hold_answers
from nbassay.course.work import Work, WorkCell
from nbassay.errors import NeedsAttention
from nbassay.files import visible_files
from nbassay.intake.repair import origin
from nbassay.intake.repair.answers import Gatherer
from nbassay.intake.repair.attempts import Attempts
from nbassay.intake.repair.layout import lay_out
from nbassay.intake.repair.matching import Matcher
from nbassay.intake.repair.notes import Notes
from nbassay.intake.repair.pieces import MAX_CODE_CHARACTERS, Piece, read_pieces

MAX_BYTES = 300 * 10**6
MAX_NOTEBOOKS = 20
LARGE_OUTPUT_BYTES = 5 * 10**6
OTHER_FORMATS = {b"%PDF": "a PDF", b"PK\x03\x04": "a zip archive", b"<": "a web page"}


def read_work(folder: Path, assignment: Assignment) -> Work:
    """The one attempt in a submission's folder."""
    files = [p for p in visible_files(folder) if p.name not in RECEIPTS]
    notebooks = [path for path in files if is_notebook(path)]
    if not notebooks:
        held = f"only {_listed(files)}" if files else "no files"
        raise NeedsAttention(
            f"The submission has no notebook: it holds {held}. Ask for the .ipynb."
        )
    if len(notebooks) > MAX_NOTEBOOKS:
        raise NeedsAttention(
            f"The submission holds {len(notebooks)} notebooks; the limit is {MAX_NOTEBOOKS}."
        )
    works, foreign = {}, {}
    for path in notebooks:
        try:
            works[path] = _read_file(path, assignment)
        except origin.OtherNotebook as cause:
            foreign[path] = cause
        except NeedsAttention as cause:
            raise NeedsAttention(f"{path.name}: {cause}") from cause
    if not works:
        raise NeedsAttention(" ".join(f"{path.name}: {cause}" for path, cause in foreign.items()))
    data = assignment.metadata.get("nbassay", {}).get("data", {})
    documents = [p for p in files if may_hold_answers(p) and p not in works and p.name not in data]
    work = _only_attempt(works)
    return _with_documents(work, folder, documents, assignment) if documents else work


def align(notebook: Notebook, assignment: Assignment) -> Work:
    """One notebook, as parsed JSON, which is left unchanged."""
    origin.check_assignment(notebook, assignment)
    pieces = read_pieces(notebook)
    _check_size(pieces, assignment)
    matcher = Matcher(pieces, assignment)
    matcher.match_by_content()
    origin.check_recognised(notebook, pieces, assignment)
    origin.check_data(notebook, pieces, assignment)
    matcher.match_by_position()
    unseen = origin.unseen_parts(notebook, pieces, assignment)
    is_reordered = len(matcher.in_order()[1:-1]) < sum(bool(piece.cell) for piece in pieces)

    notes = Notes(assignment)
    origin.note_editor(notebook, pieces, notes)
    for part in sorted(unseen):
        notes.add("The notebook's release lacked a graded part", assignment.by_id[part])
    gatherer = Gatherer(lay_out(matcher, notes), notes)
    if is_reordered:
        gatherer.mend_order()
    found = {part.id: gatherer.gather(part) for part in assignment.parts if part.automatic}

    tried = Attempts(gatherer.pieces, assignment)
    # Code near a question that the student never saw is no attempt at it: that would earn a 0.
    asked = [part for part in assignment.parts if not (part.automatic and part.id in unseen)]
    attempts = {
        part.id: tried.of_automatic(part, found[part.id])
        if part.automatic
        else tried.of_written(part)
        for part in asked
    }
    return Work(
        tuple(map(_work_cell, gatherer.pieces)),
        {part: cells for part, cells in attempts.items() if cells},
        notes.sentences(),
        unseen,
    )


def _work_cell(piece: Piece) -> WorkCell:
    attachments = piece.attachments if piece.type != "code" else {}
    return WorkCell(piece.cell.id if piece.cell else None, piece.type, piece.source, attachments)


def _check_size(pieces: list[Piece], assignment: Assignment) -> None:
    size = sum(len(piece.source) for piece in pieces if piece.type == "code")
    setup = assignment.by_id.get(SETUP)
    if size > MAX_CODE_CHARACTERS + 3 * len(setup.source if setup else ""):
        raise NeedsAttention(
            f"The notebook holds over {MAX_CODE_CHARACTERS:,} characters of code, which is the "
            "limit. Remove any pasted data, and grade again."
        )


def is_notebook(path: Path) -> bool:
    """By name, or by content: browsers save notebooks as .json, .txt or with no suffix."""
    if path.suffix.lower() == ".ipynb":
        return True
    with path.open("rb") as file:
        start = file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()
    return start.startswith(b"{") and (b'"cell_type"' in start or b'"nbformat"' in start)


def _read_file(path: Path, assignment: Assignment) -> Work:
    if path.stat().st_size > MAX_BYTES:
        raise NeedsAttention(
            f"The file is over the limit of {MAX_BYTES // 10**6} MB. Clear its outputs."
        )
    raw = path.read_bytes()
    work = align(parse_notebook(raw), assignment)
    pictures = (
        data for c in work.cells for kinds in c.attachments.values() for data in kinds.values()
    )
    kept = sum(len(cell.source) for cell in work.cells) + sum(map(len, pictures))
    repairs = {
        "The notebook had been renamed.": path.name != f"{assignment.name}.ipynb",
        "The file's byte-order mark was ignored.": raw.startswith(codecs.BOM_UTF8),
        f"{(len(raw) - kept) / 1e6:.0f} MB of stored output was ignored.": (
            len(raw) - kept > LARGE_OUTPUT_BYTES
        ),
    }
    return replace(work, notes=(*(note for note, made in repairs.items() if made), *work.notes))


def parse_notebook(raw: bytes) -> Notebook:
    for start, kind in OTHER_FORMATS.items():
        if raw[:100].lstrip().startswith(start):
            raise NeedsAttention(f"The file is {kind}, not a notebook. Ask for the .ipynb.")
    try:
        notebook = json.loads(raw, strict=False)
    except RecursionError:
        raise NeedsAttention("The file's JSON is nested too deeply to be a notebook.") from None
    except ValueError as error:
        cause = f"is cut short, or is not a notebook's JSON ({error})" if raw else "is empty"
        raise NeedsAttention(f"The file {cause}. Ask for a new copy.") from error
    if isinstance(notebook, dict) and "worksheets" in notebook:
        raise NeedsAttention("The notebook is in format 3. Open it in Jupyter and save it.")
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise NeedsAttention("The file is JSON but not a notebook: it has no list of cells.")
    return notebook


def _only_attempt(works: dict[Path, Work]) -> Work:
    tried = {path: work for path, work in works.items() if work.attempts} or works
    first, *others = tried.values()
    if first.attempts and any(_answers(other) != _answers(first) for other in others):
        raise NeedsAttention(
            f"The submission holds different attempts: {_listed(list(tried))}. "
            "Remove those that should not count, and grade again."
        )
    if len(works) == 1:
        return first
    note = f"Of {len(works)} notebooks one was graded; the rest were untouched or the same."
    return replace(first, notes=(note, *first.notes))


def _answers(work: Work) -> list[WorkCell]:
    return [cell for cell in work.cells if cell.id != IDENTITY]


def _with_documents(
    work: Work, folder: Path, documents: list[Path], assignment: Assignment
) -> Work:
    """A scan, a script or another notebook may hold the answers that this one lacks."""
    if not work.attempts:
        raise NeedsAttention(
            f"The notebook is untouched, but the work may be in {_listed(documents)}."
        )
    places = {cell.id: at for at, cell in enumerate(work.cells)}
    written = {part.id: (places[part.id],) for part in assignment.parts if not part.automatic}
    note = "Other files were handed in and not run. A written answer may be in one of them."
    work = replace(work, attempts=written | work.attempts, notes=(*work.notes, note))
    return replace(work, documents=files_digest(folder, documents))


def _listed(paths: list[Path]) -> str:
    more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
    return ", ".join(path.name for path in paths[:5]) + more
