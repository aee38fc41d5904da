"""Where an assignment stands, and what to do next."""

from dataclasses import dataclass

from nbassay.course.folder import Course
from nbassay.course.settings import CONFIG_FILE
from nbassay.course.stale import why_stale
from nbassay.intake.lms.ledger import Ledger
from nbassay.reports.standings import Standings, State, standings

WAITING_FOR_THE_GRADER = (State.NOT_GRADED, State.STALE)
WAITING_FOR_A_PERSON = (State.NEEDS_ATTENTION, State.UNMARKED, State.FLAGGED)


@dataclass(frozen=True)
class Status:
    standings: Standings
    next_step: str

    @property
    def late(self) -> int:
        students = self.standings.students.values()
        return sum(s.timing.days_late > 0 and s.state is not State.EXCUSED for s in students)

    @property
    def warnings(self) -> list[str]:
        notes = [standing.timing.note for standing in self.standings.students.values()]
        return [*self.standings.problems, *filter(None, notes)]


def status_of(course: Course, name: str) -> Status:
    if command := _release_command(course, name):
        unreleased = Standings(name, parts=[], students={}, problems=[])
        return Status(unreleased, f"It is not released. Run `{command} {name}`.")
    found = standings(course, name)
    stale = None if course.is_plain(name) else why_stale(course, name)
    return Status(found, stale or _collecting(course, name) or _next_step(course, found))


def _release_command(course: Course, name: str) -> str | None:
    """None if the assignment has been released."""
    if course.is_plain(name):
        released = any(course.folder("release", name).glob("*.ipynb"))
        return None if released else "nbgrader generate_assignment"
    released = course.release(name).is_file() and course.solution(name).is_file()
    return None if released else "nbassay release"


def _collecting(course: Course, name: str) -> str | None:
    ledger = Ledger.load(course, name)
    if ledger.unfinished:
        return f"`nbassay collect {name}` was interrupted. Run it again."
    if ledger.unplaced:
        return (
            f"Uploads that belong to no student yet: {len(ledger.unplaced)}. "
            f"Run `nbassay collect {name}` to list and assign them."
        )
    return None


def _next_step(course: Course, found: Standings) -> str:
    name, counts = found.assignment, found.counts
    if any(counts[state] for state in WAITING_FOR_THE_GRADER):
        return f"Run `nbassay autograde {name}`."
    if any(counts[state] for state in WAITING_FOR_A_PERSON):
        return f"Run `nbassay mark {name}`."
    if not counts[State.COMPLETE]:
        handout = course.folder("release", name) if course.is_plain(name) else course.release(name)
        return f"Hand out {course.shown(handout)}, then run `nbassay collect {name} DOWNLOAD`."
    if found.problems:
        return f"Correct the student ids in {CONFIG_FILE}."
    return f"Run `nbassay feedback {name}` and `nbassay export {name} --to csv`."
