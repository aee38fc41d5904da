"""Where each student stands on an assignment: what export, feedback, report and status all show."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from nbassay.course.fingerprints import current_fingerprints
from nbassay.course.folder import Course
from nbassay.course.policy import Timing, is_excused, unknown_students
from nbassay.course.results import PartResult, Result
from nbassay.gradebook.book import Gradebook, Recorded, Student
from nbassay.gradebook.outline import PartOutline, read_outline
from nbassay.gradebook.rubrics import adopt_rubric_file
from nbassay.gradebook.scores import parts_of
from nbassay.gradebook.slots import Key, Slot, read_comments, read_slots
from nbassay.grading.papers import paper_of


class State(StrEnum):
    """The first that applies."""

    EXCUSED = "excused"
    MISSING = "missing"  # on the roster, with nothing in submitted/
    NOT_GRADED = "not graded"
    STALE = "stale"  # the work or the assignment changed after grading
    NEEDS_ATTENTION = "needs attention"  # could not be graded, and is not yet marked by hand
    UNMARKED = "unmarked"  # a part waits for a person
    FLAGGED = "flagged"  # a person's mark needs another look
    COMPLETE = "complete"


class PartStanding(NamedTuple):
    notebook: str
    id: str
    max: float
    automatic: bool
    score: float | None  # a person's if there is one, else the grader's; with any extra credit
    auto: float | None
    manual: float | None
    comment: str  # people's, for the student
    flag: str  # why the person's mark needs another look; empty if it does not
    result: PartResult | None


@dataclass(frozen=True)
class Standing:
    student: Student
    state: State
    reason: str = ""  # for staff: why the work is not complete
    timing: Timing = field(default_factory=Timing)
    # These two are empty unless the work has been graded as it now is.
    parts: tuple[PartStanding, ...] = ()
    result: Result | None = None

    @property
    def score(self) -> float:
        """The points decided so far, before any penalty."""
        return round(sum(part.score or 0.0 for part in self.parts), 6)

    @property
    def penalty(self) -> float:
        return self.timing.penalty(self.score, sum(part.max for part in self.parts))

    @property
    def total(self) -> float | None:
        """The grade to publish. Only complete work has one."""
        return round(self.score - self.penalty, 6) if self.state is State.COMPLETE else None


@dataclass(frozen=True)
class Standings:
    assignment: str
    parts: list[PartOutline]  # in order; empty until the gradebook knows the assignment
    students: dict[str, Standing]  # the roster and everyone who submitted, in order of id
    problems: list[str]  # ids in the settings that match nobody

    @property
    def maximum(self) -> float:
        return round(sum(part.max for part in self.parts), 6)

    @property
    def counts(self) -> Counter[State]:
        return Counter(standing.state for standing in self.students.values())


def standings(course: Course, assignment: str) -> Standings:
    with Gradebook.open(course) as book:
        adopt_rubric_file(book, assignment)  # an edited rubric changes totals
        timings = book.apply_policy(assignment)
        roster, recorded = book.students(), book.recorded(assignment)
        with book.reading() as db:
            slots = {slot[:3]: slot for slot in read_slots(db, assignment)}
            sheet = _Sheet(read_outline(db, assignment), slots, read_comments(db, assignment))
    current = _fingerprints(course, assignment) if recorded else {}
    students = {}
    for id in sorted(roster.keys() | timings.keys()):
        student, timing = roster.get(id, Student(id)), timings.get(id, Timing())
        if is_excused(course.settings, assignment, id):
            students[id] = Standing(student, State.EXCUSED, timing=timing)
        elif id not in recorded:
            state = State.NOT_GRADED if id in timings else State.MISSING
            students[id] = Standing(student, state, timing=timing)
        elif reason := _why_stale(recorded[id], current.get(id)):
            students[id] = Standing(student, State.STALE, reason, timing)
        else:
            result = Result.read(course.autograded(id, assignment))
            parts = sheet.parts(id, parts_of(result, assignment))
            students[id] = Standing(student, *_judge(result, parts), timing, parts, result)
    problems = unknown_students(course.settings, assignment, students)
    return Standings(assignment, sheet.outline, students, problems)


@dataclass(frozen=True)
class _Sheet:
    outline: list[PartOutline]
    slots: dict[Key, Slot]
    comments: dict[Key, str]

    def parts(
        self, student: str, results: dict[tuple[str, str], PartResult]
    ) -> tuple[PartStanding, ...]:
        parts = []
        for part in self.outline:
            slot = self.slots[student, part.notebook, part.id]
            on_answers = [self.comments.get((student, part.notebook, id)) for id in part.answers]
            parts.append(
                PartStanding(
                    *(part.notebook, part.id, part.max, part.automatic),
                    *(slot.score, slot.auto, slot.manual),
                    comment="\n\n".join(filter(None, [*on_answers, slot.comment])),
                    flag=slot.flag,
                    result=results.get((part.notebook, part.id)),
                )
            )
        return tuple(parts)


def _fingerprints(course: Course, assignment: str) -> dict[str, str]:
    return current_fingerprints(course, assignment, paper_of(course, assignment).marking)


def _why_stale(recorded: Recorded, current: str | None) -> str:
    if current is None:
        return "The work is no longer in submitted/."
    if not current.startswith(f"{recorded.work}:"):
        return "The submission changed after it was graded."
    if recorded.fingerprint not in ("", current):  # it is empty when the grader itself failed
        return "The tests or the assignment changed after it was graded."
    return "" if recorded.intact else "Grading was interrupted, or autograded/ was changed."


def _judge(result: Result, parts: tuple[PartStanding, ...]) -> tuple[State, str]:
    unmarked = [part.id for part in parts if part.score is None]
    flagged = [f"{part.id}: {part.flag}" for part in parts if part.flag]
    if result.status == "needs_attention" and (unmarked or flagged):
        return State.NEEDS_ATTENTION, " ".join(result.notes)
    if unmarked:
        more = f" and {len(unmarked) - 3} more" if len(unmarked) > 3 else ""
        return State.UNMARKED, f"Not marked: {', '.join(unmarked[:3])}{more}."
    return (State.FLAGGED, " ".join(flagged)) if flagged else (State.COMPLETE, "")
