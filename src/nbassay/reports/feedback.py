"""Each student's feedback page: their work, their points, and why any were lost."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markupsafe import Markup

from nbassay.course.folder import Course
from nbassay.course.submissions import EXCHANGE_FILES
from nbassay.files import digest, visible_files, write_atomically
from nbassay.gradebook.book import Gradebook
from nbassay.gradebook.marks import Choice, read_marks
from nbassay.gradebook.rubrics import Items, PartKey, read_items
from nbassay.reports import pages
from nbassay.reports.cells import CellRenderer, NotebookCell
from nbassay.reports.pages import TEMPLATES, Handout, version_of
from nbassay.reports.standings import PartStanding, Standing, Standings, State
from nbassay.reports.standings import standings as read_standings


@dataclass
class Written:
    states: dict[str, State] = field(default_factory=dict)  # of each student who has a page
    changed: int = 0


def write_feedback(
    course: Course,
    assignment: str,
    progress: Callable[[int, int], None] | None = None,
    standings: Standings | None = None,
) -> Written:
    """Brings every page up to date. The caller holds the assignment's lock, if it needs one."""
    standings = standings or read_standings(course, assignment)
    with Gradebook.open(course) as book:
        writer = _Writer(course, standings, book)
    index = course.cache(assignment) / "feedback.json"
    stamps, written = _read_stamps(index), Written()
    for student in stamps.keys() - standings.students.keys():  # the work has been withdrawn
        for path in writer.paths(student):
            path.unlink(missing_ok=True)
        del stamps[student]
    for done, (student, standing) in enumerate(standings.students.items(), 1):
        if standing.state is not State.MISSING or any(map(Path.exists, writer.paths(student))):
            facts = writer.facts(standing)
            if stamps.get(student) != writer.stamp(student, facts):
                writer.write(student, facts)
                stamps[student] = writer.stamp(student, facts)
                written.changed += 1
            written.states[student] = standing.state
        if progress:
            progress(done, len(standings.students))
    write_atomically(index, json.dumps(stamps))
    return written


class _Writer:
    def __init__(self, course: Course, standings: Standings, book: Gradebook) -> None:
        self.course, self.assignment = course, (assignment := standings.assignment)
        # The exchange returns a page only under the name of a notebook.
        self.names = sorted({assignment, *(part.notebook for part in standings.parts)})
        self.handout = Handout.load(course, assignment)
        with book.reading() as db:
            self.items: dict[PartKey, Items] = read_items(db, assignment)
            self.choices = {m.slot[:3]: m.mark.choice for m in read_marks(db, assignment)}
        code = [path.read_bytes() for path in visible_files(Path(__file__).parent)]
        self.design = digest(*code, self.handout.has_own_tests)

    def paths(self, student: str) -> list[Path]:
        folder = self.course.feedback(student, self.assignment)
        return [folder / f"{name}.html" for name in self.names]

    def facts(self, standing: Standing) -> dict[str, Any]:
        """All that a page says, but for the notebooks. What is not here cannot leak."""
        parts = [self._verdict(standing.student.id, part) for part in standing.parts]
        result, timing, zone = standing.result, standing.timing, self.course.settings.zone
        score = round(sum(part["score"] or 0 for part in parts), 6)
        return {
            "course": self.course.settings.course.title,
            "title": self.handout.title,
            "name": standing.student.name,
            "state": standing.state,
            "total": standing.total,
            "score": score,
            "maximum": sum(part["max"] for part in parts),
            "waiting": sum(part["max"] for part in parts if part["score"] is None),
            "penalty": standing.penalty,
            "days_late": timing.days_late,
            "late_percent": 100 * timing.share,
            "times": [
                f"{moment.astimezone(zone):%d %b %Y, %H:%M %Z}" if moment else ""
                for moment in (timing.submitted, timing.deadline)
            ],
            # Why work could not be graded is written for staff, and may quote the grader.
            "notes": result.notes if result and result.status == "graded" else [],
            "parts": parts,
            "notebooks": list(dict.fromkeys(part.notebook for part in standing.parts)),
        }

    def _verdict(self, student: str, part: PartStanding) -> dict[str, Any]:
        score = None if part.flag else part.score
        by_person = score is not None and part.manual is not None
        choice = self.choices.get((student, part.notebook, part.id), Choice())
        # A score that was typed rather than ticked says nothing about the items.
        is_itemised = by_person and (choice.ticked or part.manual == 0)
        items = self.items.get((part.notebook, part.id), ()) if is_itemised else ()
        decided = part.auto if part.manual is None else part.manual
        grader_decided = score is not None and part.manual in (None, part.auto)
        return {
            "notebook": part.notebook,
            "id": part.id,
            "heading": self.handout.heading(part.id),
            "score": score,
            "max": part.max,
            "tone": pages.tone(score, part.max),
            "message": part.result.message if part.result and grader_decided else "",
            "by_person": by_person,
            "overridden": part.auto
            if by_person and part.automatic and not grader_decided
            else None,
            "rubric": [
                {"text": item.text, "points": item.points, "ticked": item.id in choice.ticked}
                for item in items
                if item.points >= 0 or item.id in choice.ticked
            ],
            "adjustment": choice.adjustment if items else None,
            "extra": 0 if score is None else score - (decided or 0),
            "comment": "" if part.flag else part.comment,
        }

    def stamp(self, student: str, facts: dict[str, Any]) -> str:
        submitted = self.course.submitted(student, self.assignment)
        paths = [
            *(self._notebook(student, name) for name in facts["notebooks"]),
            *(submitted / name for name in EXCHANGE_FILES),
            *self.paths(student),
        ]
        return digest(self.design, facts, list(map(version_of, paths)))

    def write(self, student: str, facts: dict[str, Any]) -> None:
        renderer, work = CellRenderer(), {}
        for name in facts["notebooks"]:
            verdicts = {part["id"]: part for part in facts["parts"] if part["notebook"] == name}
            work[name] = [
                (
                    self._cell(cell, renderer),
                    verdicts.get(pages.nbgrader_marks(cell).get("grade_id")),
                )
                for cell in pages.read_cells(self._notebook(student, name))
                if not pages.is_scaffolding(cell)
            ]
        page = TEMPLATES.get_template("feedback.html").render(facts, work=work)
        folder = self.course.feedback(student, self.assignment)
        for name in EXCHANGE_FILES:
            source = self.course.submitted(student, self.assignment) / name
            if source.is_file() and not source.is_symlink():
                write_atomically(folder / name, source.read_bytes())
            else:
                (folder / name).unlink(missing_ok=True)
        for path in self.paths(student):
            write_atomically(path, page)

    def _notebook(self, student: str, name: str) -> Path:
        return pages.graded_notebook(self.course, student, self.assignment, name)

    def _cell(self, cell: NotebookCell, renderer: CellRenderer) -> Markup:
        marks, is_tested = pages.nbgrader_marks(cell), self.handout.has_own_tests
        is_own = marks.get("solution") or (is_tested and not marks)
        if cell["cell_type"] == "code" and marks and not is_own:
            # In plain nbgrader such a cell can hold hidden tests, and then its errors quote them.
            is_safe = is_tested or not marks.get("grade")
            return renderer.outputs(cell.get("outputs", ()) if is_safe else ())
        kind = "cell own" if is_own else "cell"
        return Markup(f'<div class="{kind}">{renderer.cell(cell)}</div>')


def _read_stamps(index: Path) -> dict[str, str]:
    try:
        return json.loads(index.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
