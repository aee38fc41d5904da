"""Where an assignment stands, and what to do next."""

from dataclasses import dataclass

from nbassay.course.folder import Course
from nbassay.course.settings import CONFIG_FILE
from nbassay.intake.lms.ledger import Ledger
from nbassay.release.stale import why_stale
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
    if not (course.release(name).is_file() and course.solution(name).is_file()):
        unreleased = Standings(name, parts=[], students={}, problems=[])
        return Status(unreleased, f"It is not released. Run `nbassay release {name}`.")
    found = standings(course, name)
    return Status(
        found, why_stale(course, name) or _collecting(course, name) or _next_step(course, found)
    )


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
        notebook = course.release(name).relative_to(course.root)
        return f"Hand out {notebook}, then run `nbassay collect {name} DOWNLOAD`."
    if found.problems:
        return f"Correct the student ids in {CONFIG_FILE}."
    return f"Run `nbassay feedback {name}` and `nbassay export {name} --to csv`."
