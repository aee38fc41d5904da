"""Grading a class: what is new or changed, on all cores, with one writer of the gradebook."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from nbassay.course.fingerprints import current_fingerprints
from nbassay.course.folder import Course
from nbassay.course.results import RESULT_FILE
from nbassay.course.settings import did_you_mean, nbgrader_setting
from nbassay.errors import Refusal
from nbassay.execution.sandbox import why_unavailable
from nbassay.files import write_atomically
from nbassay.gradebook.book import Gradebook
from nbassay.gradebook.scores import Move
from nbassay.grading.paper import Outcome, Paper, already, grade
from nbassay.grading.papers import paper_of
from nbassay.grading.workers import Pool, Task, Workers


@dataclass(frozen=True)
class Options:
    student: str | None = None  # graded again even if nothing changed
    jobs: int | None = None
    sandboxed: bool = True
    scheduler: str | None = None  # of the Dask cluster that grades in this machine's place
    everyone: bool = False  # the whole class is graded again


@dataclass
class Batch:
    graded: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    moves: dict[str, list[Move]] = field(default_factory=dict)


def autograde(
    course: Course,
    name: str,
    options: Options,
    progress: Callable[[int, int], None] | None = None,
) -> Batch:
    if options.sandboxed and not options.scheduler:
        require_sandbox()
    with course.locked(name):
        paper = paper_of(course, name, options.sandboxed)
        notebooks = paper.outline(course)
        with Gradebook.open(course) as book:
            book.sync_assignment(name, notebooks)
            batch = Batch(withdrawn=book.drop_withdrawn(name))
            now = current_fingerprints(course, name, paper.marking)
            done = {} if options.everyone else book.fingerprints(name)
            due = _due(course, name, now, done, options.student)
            if unknown := set(due) - done.keys():
                book.flag_marks_on_older_work(name, unknown - book.recorded(name).keys())
            for student, outcome in _outcomes(course, name, paper, due, options):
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


def _due(
    course: Course, name: str, now: dict[str, str], done: dict[str, str], student: str | None
) -> list[str]:
    if student is None:
        config = course.settings.config
        left = nbgrader_setting(config, ["CourseDirectory"], "student_id_exclude", "").split(",")
        return [id for id in now if done.get(id) != now[id] and id not in left]
    if student not in now:
        folder = course.shown(course.submitted(student, name))
        raise Refusal(f"There is no {folder}.{did_you_mean(student, now)}")
    return [student]


def _outcomes(
    course: Course, name: str, paper: Paper, students: list[str], options: Options
) -> Iterator[tuple[str, Outcome]]:
    if not students:
        return

    def task(student: str) -> Task:
        try:
            return grade, student, paper.read(course.submitted(student, name))
        except Exception as error:
            return already, paper.undecided(error, {})

    with _pool(paper, options) as pool:
        for number, outcome in pool.each(map(task, students)):
            yield students[number], outcome


def _pool(paper: Paper, options: Options) -> Pool:
    if not options.scheduler:
        return Workers(paper, options.jobs)
    try:
        from nbassay.grading.cluster.client import Cluster
    except ImportError as error:
        raise Refusal(f"--scheduler needs Dask ({error}). Install the cluster extra.") from error
    return Cluster(options.scheduler, paper, options.sandboxed)


def _write(course: Course, student: str, name: str, outcome: Outcome) -> None:
    """Without a result.json that matches the gradebook, a student counts as not yet graded."""
    folder = course.autograded(student, name)
    (folder / RESULT_FILE).unlink(missing_ok=True)
    for path in list(folder.glob("*")):  # nothing of an earlier submission stays
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name not in outcome.files:
            path.unlink()
    for file, content in outcome.files.items():
        write_atomically(folder / file, content)
    write_atomically(folder / RESULT_FILE, outcome.result.to_json())
