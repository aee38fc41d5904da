"""The gradebook: nbgrader's database, read and written without importing nbgrader."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, exists, select

from nbassay.course.assignment import Notebook
from nbassay.course.folder import Course
from nbassay.course.policy import Timing
from nbassay.course.results import RESULT_FILE, Result
from nbassay.course.submissions import TIMESTAMP_FILE, folder_digest
from nbassay.files import digest
from nbassay.gradebook import lateness, outline, scores
from nbassay.gradebook import tables as t
from nbassay.gradebook.database import Database, insert_rows, storable, update_rows
from nbassay.gradebook.rows import add_missing_rows, handed_in, shelve, submission
from nbassay.gradebook.scores import Move
from nbassay.gradebook.slots import ANSWER_CHANGED, read_slots, write_mark


@dataclass(frozen=True)
class Student:
    id: str
    first_name: str | None = None
    last_name: str | None = None
    email: str | None = None
    lms_user_id: str | None = None

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.first_name, self.last_name))) or self.id


@dataclass(frozen=True)
class Recorded:
    fingerprint: str
    work: str  # digest of the submitted files
    intact: bool  # result.json is the one that was recorded


class Gradebook(Database):
    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self.course = course

    @classmethod
    @contextmanager
    def open(cls, course: Course) -> Iterator["Gradebook"]:
        """Creates the database if there is none."""
        book = cls(course)
        try:
            yield book
        finally:
            book.engine.dispose()

    def students(self) -> dict[str, Student]:
        with self.reading() as db:
            return _students(db)

    def update_students(self, students: Iterable[Student]) -> None:
        """Adds students, or updates the details that are given. It removes no one."""
        with self.writing() as db:
            known, rows = _students(db), {}
            for student in students:
                given = {key: storable(value) for key, value in asdict(student).items() if value}
                rows[student.id] = asdict(known.get(student.id, student)) | given
            update_rows(db, t.student, {id: row for id, row in rows.items() if id in known})
            insert_rows(db, t.student, [row for id, row in rows.items() if id not in known])

    def sync_assignment(self, name: str, notebooks: dict[str, Notebook]) -> None:
        """Makes the stored cells and points those of these notebooks, named without .ipynb."""
        with self.writing() as db:
            if (assignment_id := _assignment_id(db, name)) is None:
                assignment_id, course_id = t.new_id(), self.course.course_id
                if not db.scalar(select(t.course).where(t.course.c.id == course_id)):
                    db.execute(t.course.insert(), {"id": course_id})
                row = {"id": assignment_id, "name": name, "course_id": course_id}
                db.execute(t.assignment.insert(), row)
            ids = outline.sync(db, assignment_id, notebooks)
            if not self.course.is_plain(name):  # there, nbgrader restores hidden tests from its own
                for notebook_name, notebook in notebooks.items():
                    outline.sync_sources(db, ids[notebook_name], notebook)

    def record(self, assignment: str, student: str, result: Result) -> list[Move]:
        """Commits a result that is already in result.json."""
        folder = self.course.submitted(student, assignment)
        work = result.fingerprint.partition(":")[0] or folder_digest(folder)
        with self.writing() as db:
            if (assignment_id := _assignment_id(db, assignment)) is None:
                raise ValueError(f"The gradebook has no assignment {assignment}.")
            submission_id = _submission_id(db, assignment_id, student)
            add_missing_rows(db, assignment_id, student)
            return scores.store(db, assignment, student, submission_id, result, work)

    def recorded(self, assignment: str) -> dict[str, Recorded]:
        query = (
            select(submission.c.student_id, *t.result.c["fingerprint", "work", "file_digest"])
            .select_from(submission.join(t.assignment))
            .join(t.result, t.result.c.submission_id == submission.c.id)
            .where(t.assignment.c.name == assignment)
        )
        with self.reading() as db:
            rows = db.execute(query).all()
        found = {}
        for student, fingerprint, work, file_digest in rows:
            path = self.course.autograded(student, assignment) / RESULT_FILE
            intact = path.is_file() and digest(path.read_bytes()) == file_digest
            found[student] = Recorded(fingerprint, work, intact)
        return found

    def fingerprints(self, assignment: str) -> dict[str, str]:
        """Of the results that are both committed and in autograded/."""
        recorded = self.recorded(assignment).items()
        return {student: entry.fingerprint for student, entry in recorded if entry.intact}

    def drop_withdrawn(self, assignment: str) -> list[str]:
        """Shelves the scores of students whose work has left submitted/, and names them."""
        gone = sorted(self.recorded(assignment).keys() - set(self.course.students(assignment)))
        if gone:
            with self.writing() as db:
                _drop(db, _assignment_id(db, assignment) or "", gone)
        return gone

    def flag_marks_on_older_work(self, assignment: str, students: Iterable[str]) -> None:
        """For work that only nbgrader has graded, which notes no more than its time."""
        for student in students:
            folders = (
                self.course.folder(s, assignment, student) for s in ("autograded", "submitted")
            )
            graded, latest = (folder / TIMESTAMP_FILE for folder in folders)
            if graded.is_file() and latest.is_file() and graded.read_bytes() != latest.read_bytes():
                with self.writing() as db:
                    for slot in read_slots(db, assignment, student):
                        if slot.manual is not None:
                            write_mark(db, slot, slot.manual, slot.comment, ANSWER_CHANGED)

    def apply_policy(self, assignment: str) -> dict[str, Timing]:
        """Brings nbgrader's times and penalties up to date, and returns each submitter's."""
        with self.reading() as db:
            timings = lateness.read_timings(db, self.course, assignment)
            outdated = lateness.outdated_rows(db, self.course, assignment, timings)
        if outdated:
            with self.writing() as db:
                outdated = lateness.outdated_rows(db, self.course, assignment, timings)
                for table, rows in outdated.items():
                    update_rows(db, table, rows)
        return timings


def _students(db: Connection) -> dict[str, Student]:
    return {row.id: Student(*row) for row in sorted(db.execute(select(t.student)))}


def _assignment_id(db: Connection, name: str) -> str | None:
    return db.scalar(select(t.assignment.c.id).where(t.assignment.c.name == name))


def _submission_id(db: Connection, assignment_id: str, student: str) -> str:
    """Adds the student and the submission if they are new."""
    if not db.scalar(select(t.student.c.id).where(t.student.c.id == student)):
        db.execute(t.student.insert(), {"id": student})
    owner = {"assignment_id": assignment_id, "student_id": student}
    if not (submission_id := db.scalar(select(submission.c.id).filter_by(**owner))):
        submission_id = t.new_id()
        db.execute(submission.insert(), {"id": submission_id, **owner})
    return submission_id


def _drop(db: Connection, assignment_id: str, students: list[str]) -> None:
    theirs = submission.c.student_id.in_(students) & (submission.c.assignment_id == assignment_id)
    shelve(db, assignment_id, theirs)
    ids = select(submission.c.id).where(theirs)
    db.execute(t.result.delete().where(t.result.c.submission_id.in_(ids)))
    db.execute(handed_in.delete().where(handed_in.c.assignment_id.in_(ids)))
    db.execute(submission.delete().where(theirs))
    # Someone known only from that work, such as a simulated student, would count as missing.
    nameless = [column.is_(None) for column in t.student.c if not column.primary_key]
    idle = ~exists().where(submission.c.student_id == t.student.c.id)
    db.execute(t.student.delete().where(t.student.c.id.in_(students), idle, *nameless))
