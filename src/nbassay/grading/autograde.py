"""Grading a class: what is new or changed, on all cores, with one writer of the gradebook."""

import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from nbassay.course.assignment import Assignment, read_notebook
from nbassay.course.fingerprints import current_fingerprints
from nbassay.course.folder import Course
from nbassay.course.results import RESULT_FILE, PartResult, Result
from nbassay.course.settings import did_you_mean
from nbassay.course.submissions import marking_digest
from nbassay.course.work import Work
from nbassay.errors import NeedsAttention, Refusal
from nbassay.execution.sandbox import why_unavailable
from nbassay.files import write_atomically
from nbassay.gradebook.book import Gradebook
from nbassay.gradebook.scores import Move
from nbassay.grading.exam import Exam, notebook_text
from nbassay.grading.workers import Task, Workers
from nbassay.release.stale import why_stale


@dataclass(frozen=True)
class Options:
    student: str | None = None  # graded again even if nothing changed
    jobs: int | None = None
    sandboxed: bool = True


@dataclass
class Batch:
    graded: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    moves: dict[str, list[Move]] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    result: Result
    notebooks: dict[str, str] = field(default_factory=dict)  # file name -> text
    final: bool = True  # false if the grader failed, so that the next run tries again


def autograde(
    course: Course,
    name: str,
    options: Options,
    progress: Callable[[int, int], None] | None = None,
) -> Batch:
    if options.sandboxed:
        require_sandbox()
    with course.locked(name):
        assignment = Assignment.load(course, name)
        if reason := why_stale(course, name):
            raise Refusal(reason)
        with Gradebook.open(course) as book:
            book.sync_assignment(name, {name: read_notebook(course.release(name))})
            batch = Batch(withdrawn=book.drop_withdrawn(name))
            now = current_fingerprints(course, name, marking_digest(course, assignment))
            due = _due(now, book.fingerprints(name), options.student, name)
            for student, outcome in _outcomes(course, assignment, due, options):
                outcome.result.fingerprint = now[student] if outcome.final else ""
                _write(course, student, name, outcome)
                batch.graded.append(student)
                if moves := book.record(name, student, outcome.result):
                    batch.moves[student] = moves
                if progress:
                    progress(len(batch.graded), len(due))
            book.apply_policy(name)
    return batch


def require_sandbox() -> None:
    if reason := why_unavailable():
        raise Refusal(
            f"Students' code cannot be confined here: {reason}. You can grade on a Linux machine "
            "(WSL 2 or a virtual one will do), send the work to one with --scheduler, or, if you "
            "trust every notebook with all your files, pass --no-sandbox."
        )


def _due(now: dict[str, str], done: dict[str, str], student: str | None, name: str) -> list[str]:
    if student is None:
        return [student for student in now if done.get(student) != now[student]]
    if student not in now:
        raise Refusal(f"There is no submitted/{student}/{name}.{did_you_mean(student, now)}")
    return [student]


def _outcomes(
    course: Course, assignment: Assignment, students: list[str], options: Options
) -> Iterator[tuple[str, Outcome]]:
    if not students:
        return
    from nbassay.intake.notebooks import read_work

    def task(student: str) -> Task:
        try:
            return grade, student, read_work(course.submitted(student, assignment.name), assignment)
        except Exception as error:
            return already, _undecided(assignment, error)

    with Workers(Exam.of(course, assignment, options.sandboxed), options.jobs) as workers:
        for number, outcome in workers.each(map(task, students)):
            yield students[number], outcome


def grade(grader: Any, student: str, work: Work) -> Outcome:
    """The one function that a worker runs for a submission."""
    assignment = grader.assignment
    file = f"{assignment.name}.ipynb"
    try:
        graded = grader.grade(work, f"student {student}")
    except (Refusal, OSError):  # the course's or the machine's fault: every student would meet it
        raise
    except Exception as error:
        undecided = _undecided(assignment, error)
        return Outcome(
            undecided.result, {file: notebook_text(assignment, work, {})}, undecided.final
        )
    return Outcome(graded.result, {file: notebook_text(assignment, work, graded.outputs)})


def already(grader: Any, outcome: Outcome) -> Outcome:
    return outcome


def _undecided(assignment: Assignment, error: Exception) -> Outcome:
    """A failure of the grader is never a zero, and never stops the batch."""
    expected = isinstance(error, NeedsAttention)
    where = traceback.extract_tb(error.__traceback__)[-1]
    note = str(error) if expected else f"The grader failed in {where.name}: {type(error).__name__}."
    parts = [
        PartResult(part.id, None, part.points, automatic=part.automatic, notebook=assignment.name)
        for part in assignment.parts
    ]
    if not expected:
        parts[0].note = "".join(traceback.format_exception(error))[-2000:]
    return Outcome(Result("needs_attention", parts, [note]), final=expected)


def _write(course: Course, student: str, name: str, outcome: Outcome) -> None:
    """Without a result.json that matches the gradebook, a student counts as not yet graded."""
    folder = course.autograded(student, name)
    (folder / RESULT_FILE).unlink(missing_ok=True)
    for path in folder.glob("*.ipynb"):
        if path.name not in outcome.notebooks:
            path.unlink()
    for file, text in outcome.notebooks.items():
        write_atomically(folder / file, text)
    write_atomically(folder / RESULT_FILE, outcome.result.to_json())
