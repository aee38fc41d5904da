"""Which kind of paper an assignment is, and the kind that hidden pytest tests mark."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from nbassay.course.assignment import Assignment, Notebook, read_notebook
from nbassay.course.code import imported_modules
from nbassay.course.folder import Course
from nbassay.course.results import PartResult
from nbassay.course.stale import why_stale
from nbassay.course.submissions import marking_digest
from nbassay.course.work import Work
from nbassay.errors import Refusal
from nbassay.files import visible_files
from nbassay.grading.exam import Exam, notebook_text
from nbassay.grading.paper import Files, Outcome, Paper


def paper_of(course: Course, name: str, sandboxed: bool = True) -> Paper:
    if course.is_plain(name):
        from nbassay.grading.plain.paper import PlainPaper

        return PlainPaper.of(course, name, sandboxed)
    assignment = Assignment.load(course, name)
    return PytestPaper(Exam.of(course, assignment, sandboxed), marking_digest(course, assignment))


@dataclass
class PytestPaper(Paper):
    exam: Exam
    marking: str

    def outline(self, course: Course) -> dict[str, Notebook]:
        name = self.exam.assignment.name
        if reason := why_stale(course, name):
            raise Refusal(reason)
        return {name: read_notebook(course.release(name))}

    def blank_parts(self) -> list[PartResult]:
        name, parts = self.exam.assignment.name, self.exam.assignment.parts
        return [PartResult(p.id, None, p.points, "", p.automatic, notebook=name) for p in parts]

    def read(self, folder: Path) -> Work:
        from nbassay.intake.notebooks import read_work

        return read_work(folder, self.exam.assignment)

    def start(self) -> None:
        self.engine = self.exam.grader()

    def mark(self, student: str, work: Work) -> Outcome:
        graded = self.engine.grade(work, f"student {student}")
        return Outcome(graded.result, self._files(work, graded.outputs))

    def unmarked(self, work: Work) -> Files:
        return self._files(work, {})

    def _files(self, work: Work, outputs: dict[int, list[Any]]) -> Files:
        assignment = self.exam.assignment
        return {f"{assignment.name}.ipynb": notebook_text(assignment, work, outputs).encode()}

    def imports(self) -> list[str]:
        code = (cell.solution for cell in self.exam.assignment.cells if cell.type == "code")
        return [module for source in code for module in imported_modules(source)]

    def luggage(self) -> Files:
        tests = self.exam.tests
        root = tests.parents[1]
        paths = [*visible_files(tests), *tests.parent.glob("*.py"), *visible_files(root / "data")]
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}

    def moved(self, folder: Path) -> Self:
        exam = self.exam
        tests, cache = folder.joinpath(*exam.tests.parts[-2:]), folder / "cache" / exam.cache.name
        secrets = (*exam.secrets, str(folder))
        return replace(self, exam=replace(exam, tests=tests, cache=cache, secrets=secrets))
