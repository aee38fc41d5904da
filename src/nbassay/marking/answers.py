"""The class's answers: which are identical, which are alike, and how each looks."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from nbassay.course.assignment import IDENTITY, SETUP
from nbassay.course.folder import Course
from nbassay.course.results import RESULT_FILE, PartResult, Result
from nbassay.course.submissions import RECEIPTS, may_hold_answers
from nbassay.errors import Refusal
from nbassay.files import digest, visible_files
from nbassay.gradebook.rubrics import PartKey
from nbassay.gradebook.scores import parts_of
from nbassay.reports import pages, similar
from nbassay.reports.cells import CellRenderer, NotebookCell, figures_of
from nbassay.reports.markup import joined

SECTION = re.compile(r"^#{1,2} ", re.MULTILINE)
MOST_UNGRADED_CELLS = 5_000
ALIKE = (0.25, 0.5, 0.8)  # shares of word pairs, from loosely to closely alike


@dataclass(frozen=True)
class Answer:
    result: PartResult
    cells: tuple[int, ...]  # positions in the graded notebook
    context: tuple[int, ...]  # of cells whose figures or checks go with it
    text: str
    digest: str  # of all that a marker is shown


@dataclass(frozen=True)
class Submission:
    version: tuple[int, ...]
    needs_attention: bool
    notes: list[str]
    files: list[Path]  # as handed in
    answers: dict[PartKey, Answer]

    @property
    def has_other_files(self) -> bool:
        return self.needs_attention or len(self.files) > 1


class Answers:
    """Keeps each submission's text, but not its pictures, and follows regrades."""

    def __init__(self, course: Course, assignment: str) -> None:
        self.course, self.assignment = course, assignment
        self._known: dict[str, Submission] = {}

    def load(self, students: list[str], progress: Callable[[int, int], None]) -> None:
        for done, student in enumerate(students, 1):
            self.of(student)
            progress(done, len(students))

    def of(self, student: str) -> Submission:
        folder = self.course.autograded(student, self.assignment)
        version, known = pages.version_of(folder / RESULT_FILE), self._known.get(student)
        if known is None or known.version != version:
            known = self._known[student] = self._read(student, folder, version)
        return known

    def cells(self, student: str, notebook: str) -> list[NotebookCell]:
        path = pages.graded_notebook(self.course, student, self.assignment, notebook)
        return pages.read_cells(path)

    def whole(self, student: str) -> tuple[list[NotebookCell], bool]:
        """All of a student's cells, and whether they are graded ones or as handed in."""
        submission = self.of(student)
        names = dict.fromkeys(name for name, _ in submission.answers)
        graded = [cell for name in names for cell in self.cells(student, name)]
        if graded:
            return graded, True
        return [cell for path in submission.files for cell in _ungraded_cells(path)], False

    def render(self, student: str, part: PartKey, answer: Answer) -> tuple[Markup, Markup]:
        """The answer, and the figures or checks that go with it."""
        cells, renderer = self.cells(student, part[0]), CellRenderer()
        own = [
            Markup('<div class="cell">{}</div>').format(renderer.cell(cells[at]))
            for at in answer.cells
        ]
        context = _context_outputs(answer.result, [cells[at] for at in answer.context])
        return Markup().join(own), renderer.outputs(context)

    def _read(self, student: str, folder: Path, version: tuple[int, ...]) -> Submission:
        handed_in = visible_files(self.course.submitted(student, self.assignment))
        files = [path for path in handed_in if path.name not in RECEIPTS]
        if not version:
            note = "Its result is missing from autograded/. Run `nbassay autograde` again."
            return Submission(version, True, [note], files, {})
        result = Result.read(folder)
        parts, notes = parts_of(result, self.assignment), result.notes
        try:
            notebooks = {name: self.cells(student, name) for name in {key[0] for key in parts}}
        except Refusal as damaged:
            return Submission(version, True, [str(damaged)], files, {})
        needs_attention = result.status == "needs_attention"
        # The answer may be in a scan beside the notebook, and then it is like no one else's.
        others = [path for path in files if path.name not in {f"{n}.ipynb" for n in notebooks}]
        is_alone = needs_attention or (len(files) > 1 and any(map(may_hold_answers, others)))
        owner = [student, list(map(pages.version_of, files))] if is_alone else None
        answers = {key: _answer(part, notebooks[key[0]], owner) for key, part in parts.items()}
        return Submission(version, needs_attention, notes, files, answers)


def in_order_of_likeness(texts: dict[str, str]) -> list[list[str]]:
    """Rows of keys whose texts are alike, longest row first, with the closest side by side."""
    pairs = {key: similar.phrases(text, 2) for key, text in texts.items()}

    def ordered(keys: Iterable[str], thresholds: tuple[float, ...]) -> list[list[str]]:
        rows = similar.clusters({key: pairs[key] for key in keys}, thresholds[0])
        if len(thresholds) == 1:
            return rows
        return [[key for close in ordered(row, thresholds[1:]) for key in close] for row in rows]

    return ordered(texts, ALIKE)


def _ungraded_cells(path: Path) -> list[NotebookCell]:
    """Whatever can be shown of a file that the grader could not read. Any key may be wrong."""
    try:
        cells = json.loads(path.read_bytes())["cells"] if path.suffix == ".ipynb" else []
        return [
            {
                "id": IDENTITY
                if joined(cell["source"]).startswith("**Name:**")
                else cell.get("id"),
                "cell_type": cell["cell_type"],
                "source": cell["source"],
                "attachments": dict(cell.get("attachments") or {}),
            }
            for cell in cells[:MOST_UNGRADED_CELLS]
        ]
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return []


def _answer(result: PartResult, cells: list[NotebookCell], owner: object) -> Answer:
    ids = [pages.nbgrader_marks(cell).get("grade_id") for cell in cells]
    place = ids.index(result.id) if result.id in ids else None
    own = tuple(at for at in result.cells if at < len(cells))
    context: tuple[int, ...] = ()
    if place is not None:
        own = own or _answer_cells(cells, place, result.automatic)
        context = (place,) if result.automatic else _section_before(cells, place)
        context = tuple(at for at in context if at not in own)
    shown = [_content(cells[at]) for at in own]
    beside = _context_outputs(result, [cells[at] for at in context])
    verdict = result.score, result.message, result.note, result.values
    everything = digest(shown, list(map(_printed, beside)), verdict, owner)
    return Answer(result, own, context, pages.text_of_answer(cells, own), everything)


def _answer_cells(cells: list[NotebookCell], place: int, automatic: bool) -> tuple[int, ...]:
    """Where the answer would be, for a part that the grader found untouched."""
    if not automatic:
        return (place,)
    above = (at for at in range(place, -1, -1) if pages.nbgrader_marks(cells[at]).get("solution"))
    return tuple(next(([at] for at in above), []))


def _section_before(cells: list[NotebookCell], place: int) -> tuple[int, ...]:
    """The cells with figures, nearest first, back to the section's start or last written part."""
    found = []
    for at in range(place - 1, -1, -1):
        cell, marks = cells[at], pages.nbgrader_marks(cells[at])
        if marks.get("grade") and marks.get("solution"):
            break
        if cell["cell_type"] == "markdown" and marks and SECTION.search(joined(cell["source"])):
            break
        if figures_of(cell) and cell.get("id") != SETUP:
            found.append(at)
    return tuple(found)


def _context_outputs(result: PartResult, cells: list[NotebookCell]) -> list[dict]:
    if result.automatic:
        return [output for cell in cells for output in cell.get("outputs", ())]
    return [figure for cell in cells for figure in figures_of(cell)]


def _content(cell: NotebookCell) -> tuple:
    outputs = list(map(_printed, cell.get("outputs", ())))
    source = joined(cell["source"]).strip()
    return cell["cell_type"], source, cell.get("attachments") or None, outputs


def _printed(output: dict) -> list:
    """Without cell numbers, which differ between identical answers."""
    return [output.get(key) for key in ("data", "text", "ename", "evalue")]
