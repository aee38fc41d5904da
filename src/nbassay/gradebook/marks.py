"""People's marks: what each rests on, who gave it and when, and how to take it back.

The score and the comment live in nbgrader's own tables, where formgrader also writes.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import JSON, Column, Connection, Float, Integer, String, Table, Text, func, select

from nbassay.course.rubric import Item
from nbassay.errors import Refusal
from nbassay.gradebook import tables as t
from nbassay.gradebook.database import insert_rows, put_row, storable
from nbassay.gradebook.slots import Slot, read_slots, write_mark

FORMGRADER = "formgrader"  # the marker of any score that was not given here
LONGEST_COMMENT = 10_000

details = Table(
    "nbassay_mark",
    t.metadata,
    Column("grade_id", String(32), primary_key=True),
    Column("score", Float),  # as given; if the grade now differs, formgrader changed it
    Column("ticked", JSON, nullable=False),
    Column("adjustment", Float),
    Column("marker", Text, nullable=False),
    Column("time", Text, nullable=False),
)
log = Table(
    "nbassay_mark_log",
    t.metadata,
    Column("id", Integer, primary_key=True),
    Column("action", String(32), nullable=False, index=True),  # shared by the marks of a group
    Column("assignment", String(128), nullable=False),
    Column("student", String(128), nullable=False),
    Column("notebook", String(128), nullable=False),
    Column("part", String(128), nullable=False),
    Column("marker", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("before", JSON, nullable=False),
    Column("after", JSON, nullable=False),
)


class Conflict(Refusal):
    """What a person meant to change is no longer what they saw."""


@dataclass(frozen=True)
class Choice:
    """What a person decides about an answer."""

    ticked: tuple[str, ...] = ()  # ids of rubric items
    adjustment: float | None = None  # points beyond the items; None leaves the answer unscored
    comment: str = ""

    def score(self, items: Iterable[Item], maximum: float) -> float | None:
        if self.adjustment is None:
            return None
        earned = sum(item.points for item in items if item.id in self.ticked) + self.adjustment
        return round(min(max(earned, 0.0), maximum), 6)


@dataclass(frozen=True)
class Mark:
    choice: Choice
    score: float | None
    flag: str
    marker: str
    time: str  # ISO, in UTC; empty if unknown

    @classmethod
    def from_json(cls, stored: dict) -> "Mark":
        choice = stored["choice"] | {"ticked": tuple(stored["choice"]["ticked"])}
        return replace(cls(**stored), choice=Choice(**choice))


@dataclass(frozen=True)
class Marked:
    slot: Slot
    mark: Mark


def read_marks(
    db: Connection, assignment: str, student: str | None = None, part: str | None = None
) -> list[Marked]:
    """Of the whole class, or of one student, or of one part; the unmarked too."""
    return marks_of(db, read_slots(db, assignment, student, part))


def marks_of(db: Connection, slots: Sequence[Slot]) -> list[Marked]:
    ids = [slot.grade_id for slot in slots if slot.manual is not None or slot.comment]
    rows = {}
    for start in range(0, len(ids), 10_000):  # databases limit a statement's parameters
        query = select(details).where(details.c.grade_id.in_(ids[start : start + 10_000]))
        rows.update({row.grade_id: row for row in db.execute(query)})
    marks = []
    for slot in slots:
        row = rows.get(slot.grade_id)
        if row and row.score == slot.manual:
            choice = Choice(tuple(row.ticked), row.adjustment, slot.comment)
            marker, time = row.marker, row.time
        else:
            choice = Choice((), slot.manual, slot.comment)
            marker, time = "" if choice == Choice() else FORMGRADER, ""
        marks.append(Marked(slot, Mark(choice, slot.manual, slot.flag, marker, time)))
    return marks


def give(marked: Marked, choice: Choice, items: Sequence[Item], marker: str) -> Mark:
    """The mark that a choice amounts to."""
    if set(choice.ticked) - {item.id for item in items}:
        raise Conflict("The rubric has changed.")
    if len(choice.comment) > LONGEST_COMMENT:
        raise Refusal(f"A comment holds at most {LONGEST_COMMENT:,} characters. Shorten this one.")
    if choice.adjustment is not None and not math.isfinite(choice.adjustment):
        raise Refusal("A score must be a number.")
    ticked = tuple(item.id for item in items if item.id in choice.ticked)
    comment = storable(choice.comment.strip()) or ""
    choice = Choice(() if choice.adjustment is None else ticked, choice.adjustment, comment)
    return Mark(choice, choice.score(items, marked.slot.max), "", marker, now())


def store(
    db: Connection, assignment: str, changes: Iterable[tuple[Marked, Mark]], marker: str
) -> str:
    """Saves new marks in place of old ones, as one action whose id it returns."""
    action, entries = t.new_id(), []
    for old, new in changes:
        slot, choice = old.slot, new.choice
        write_mark(db, slot, new.score, choice.comment, new.flag)
        basis = {"ticked": choice.ticked, "adjustment": choice.adjustment, "score": new.score}
        put_row(db, details, slot.grade_id, **basis, marker=new.marker, time=new.time)
        entries.append(
            {"action": action, "assignment": assignment, "marker": marker, "time": now()}
            | {"student": slot.student, "notebook": slot.notebook, "part": slot.part}
            | {"before": asdict(old.mark), "after": asdict(new)}
        )
    insert_rows(db, log, entries)
    return action


def undone(db: Connection, assignment: str, action: str, marker: str) -> list[tuple[Marked, Mark]]:
    """The changes that would take back one of this marker's actions."""
    query = select(log).filter_by(action=action, assignment=assignment, marker=marker)
    entries = {(row.student, row.notebook, row.part): row for row in db.execute(query)}
    if not entries:
        raise Refusal("You have no such action to undo.")
    student, _, part = next(iter(entries))
    changes = []
    for current in read_marks(db, assignment, student if len(entries) == 1 else None, part):
        if entry := entries.get(current.slot[:3]):
            before, after = Mark.from_json(entry.before), Mark.from_json(entry.after)
            if (current.mark.choice, current.mark.marker) != (after.choice, after.marker):
                raise Conflict(f"{current.mark.marker or 'Someone'} has changed that mark since.")
            changes.append((current, replace(before, flag=current.mark.flag or before.flag)))
    return changes


def last_change(db: Connection) -> int:
    return db.scalar(select(func.max(log.c.id))) or 0


def changed_since(db: Connection, assignment: str, change: int) -> set[tuple[str, str, str]]:
    """The student, notebook and part of each mark that a later action touched."""
    query = select(*log.c["student", "notebook", "part"]).where(log.c.id > change)
    return {row[:] for row in db.execute(query.filter_by(assignment=assignment))}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
