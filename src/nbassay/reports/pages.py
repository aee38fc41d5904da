"""What the feedback, the class report and the marking page share."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from nbassay.course.assignment import HEADING, IDENTITY, SETUP, SUMMARY, Assignment, Part
from nbassay.course.folder import Course
from nbassay.errors import Refusal
from nbassay.gradebook.book import Student
from nbassay.reports import markup
from nbassay.reports.cells import NotebookCell

TEMPLATE_FOLDER = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Handout:
    """What the release adds to a page. A plain nbgrader course may have none of it."""

    name: str
    assignment: Assignment | None

    @classmethod
    def load(cls, course: Course, name: str) -> "Handout":
        try:
            return cls(name, None if course.is_plain(name) else Assignment.load(course, name))
        except Refusal:
            return cls(name, None)

    @cached_property
    def title(self) -> str:
        first = self.assignment.cells[0].source if self.assignment else ""
        return next(iter(HEADING.findall(first)), self.name)

    @cached_property
    def parts(self) -> dict[str, Part]:
        return {part.id: part for part in self.assignment.parts} if self.assignment else {}

    @property
    def has_own_tests(self) -> bool:
        """Then check cells hold only what students were given."""
        stamp = self.assignment.metadata.get("nbassay", {}) if self.assignment else {}
        return bool(stamp.get("tested"))

    def heading(self, part: str) -> str:
        """Markdown that tells this part from the others."""
        return self._headings.get(part) or _label(part)

    @cached_property
    def _headings(self) -> dict[str, str]:
        uses = Counter(part.title for part in self.parts.values())
        return {
            id: part.title if uses[part.title] == 1 else f"{part.title} · {_label(id)}"
            for id, part in self.parts.items()
            if part.title
        }


def _label(part: str) -> str:
    words = re.sub("[_-]+", " ", part).strip()
    return words[:1].upper() + words[1:]


def graded_notebook(course: Course, student: str, assignment: str, notebook: str) -> Path:
    return course.autograded(student, assignment) / f"{notebook}.ipynb"


def read_cells(path: Path) -> list[NotebookCell]:
    """Work that could not be graded may have no graded notebook."""
    try:
        return json.loads(path.read_bytes())["cells"]
    except FileNotFoundError:
        return []
    except (ValueError, KeyError) as error:
        raise Refusal(
            f"{path} is damaged. Delete its folder and run `nbassay autograde` again."
        ) from error


def version_of(path: Path) -> tuple[int, ...]:
    """Changes when the file is rewritten, and costs no reading."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_size


def is_scaffolding(cell: NotebookCell) -> bool:
    return cell.get("id") in (SETUP, IDENTITY, SUMMARY)


def nbgrader_marks(cell: NotebookCell) -> dict:
    return cell.get("metadata", {}).get("nbgrader", {})


def text_of_answer(cells: list[NotebookCell], positions: Iterable[int]) -> str:
    """Without pasted pictures, and cut to a length that is quick to compare."""
    text = "\n\n".join(markup.joined(cells[at]["source"]) for at in positions if at < len(cells))
    return markup.INLINE_PICTURE.sub("", text)[: markup.LONGEST_FORMATTED]


def who(student: Student) -> str:
    return student.id if student.name == student.id else f"{student.name} ({student.id})"


def number(value: float) -> str:
    return f"{round(value, 2) + 0.0:g}".replace("-", "−")


def tone(score: float | None, maximum: float) -> str:
    """The CSS class of a score."""
    if score is None:
        return "waiting"
    return "full" if score >= maximum - 1e-6 else "some" if score > 0 else "none"


TEMPLATES = Environment(
    loader=FileSystemLoader(TEMPLATE_FOLDER),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(number=number, markdown=markup.markdown, line=markup.line, who=who)
