"""The rubrics in force: those of rubric.toml, with what TAs changed while marking."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from sqlalchemy import JSON, Column, Connection, String, Table, select

from nbassay.course.rubric import RUBRIC_FILE, Item, check_items, read_rubrics
from nbassay.gradebook import marks
from nbassay.gradebook import tables as t
from nbassay.gradebook.book import Gradebook
from nbassay.gradebook.marks import Mark
from nbassay.gradebook.outline import read_outline
from nbassay.gradebook.scores import PartKey
from nbassay.gradebook.slots import POINTS_CHANGED

ITEM_REMOVED = "An item that this mark had is no longer in the rubric."

Items = tuple[Item, ...]

rubric = Table(
    "nbassay_rubric",
    t.metadata,
    Column("assignment", String(128), primary_key=True),
    Column("notebook", String(128), primary_key=True),
    Column("part", String(128), primary_key=True),
    Column("in_force", JSON, nullable=False),
    Column("supplied", JSON, nullable=False),  # by rubric.toml, when it was last read
)


def read_items(db: Connection, assignment: str, column: str = "in_force") -> dict[PartKey, Items]:
    query = select(*rubric.c["notebook", "part", column]).where(rubric.c.assignment == assignment)
    return {(nb, part): tuple(Item(**i) for i in items) for nb, part, items in db.execute(query)}


def change_items(
    db: Connection, assignment: str, part: PartKey, items: Sequence[Item], marker: str
) -> int:
    """Puts these items in force and re-scores the marks that rest on them. Returns how many."""
    old = read_items(db, assignment).get(part, ())
    _put(db, assignment, part, in_force=items)
    changes = []
    for marked in marks.read_marks(db, assignment, part=part[1]):
        slot, mark = marked.slot, marked.mark
        if slot.notebook == part[0] and mark.choice.ticked:
            # Storing a mark renews its basis, after which a regrade could no longer tell.
            if db.scalar(select(t.basis.c.points).filter_by(grade_id=slot.grade_id)) != slot.max:
                mark = replace(mark, flag=mark.flag or POINTS_CHANGED)
            new = _rescored(mark, old, items, slot.max)
            if new != marked.mark:
                changes.append((marked, new))
    marks.store(db, assignment, changes, marker)
    return len(changes)


def adopt_rubric_file(book: Gradebook, assignment: str) -> None:
    """Takes up what has changed in rubric.toml, which wins over a TA's change to the same item."""
    written = read_rubrics(book.course.tests(assignment))
    supplied = {(assignment, part): entry.items for part, entry in written.items()}
    with book.reading() as db:
        seen = read_items(db, assignment, "supplied")
    if all(supplied.get(part, ()) == seen.get(part, ()) for part in supplied | seen):
        return
    with book.writing() as db:
        seen, in_force = read_items(db, assignment, "supplied"), read_items(db, assignment)
        worth = {(part.notebook, part.id): part.max for part in read_outline(db, assignment)}
        for part in supplied | seen:
            before, now = seen.get(part, ()), supplied.get(part, ())
            if before != now:
                if part in worth:
                    check_items(assignment, part[1], now, worth[part])
                merged = _merged(before, now, in_force.get(part, ()))
                change_items(db, assignment, part, merged, RUBRIC_FILE)
                _put(db, assignment, part, supplied=now)


def _merged(before: Items, now: Items, in_force: Items) -> list[Item]:
    was, edited = {item.id: item for item in before}, {item.id: item for item in in_force}
    merged = []
    for item in now:
        old, own = was.get(item.id), edited.pop(item.id, item)
        points = own.points if old and old.points == item.points else item.points
        merged.append(
            Item(item.id, points, own.text if old and old.text == item.text else item.text)
        )
    return merged + [item for item in edited.values() if item.id not in was]


def _rescored(mark: Mark, old: Sequence[Item], new: Sequence[Item], maximum: float) -> Mark:
    choice, kept = mark.choice, {item.id for item in new}
    if lost := set(choice.ticked) - kept:
        # It may only have been renamed, so its points stay until a person has looked.
        points = sum(item.points for item in old if item.id in lost) + (choice.adjustment or 0)
        ticked = tuple(id for id in choice.ticked if id in kept)
        choice = replace(choice, ticked=ticked, adjustment=points)
        mark = replace(mark, choice=choice, flag=mark.flag or ITEM_REMOVED)
    if mark.flag == POINTS_CHANGED and not choice.adjustment and _full(new) == maximum:
        mark = replace(mark, flag="")
    return replace(mark, score=choice.score(new, maximum))


def _full(items: Sequence[Item]) -> float:
    return round(sum(max(item.points, 0) for item in items), 6)


def _put(db: Connection, assignment: str, part: PartKey, **columns: Sequence[Item]) -> None:
    key = {"assignment": assignment, "notebook": part[0], "part": part[1]}
    values = {name: [asdict(item) for item in items] for name, items in columns.items()}
    if not db.execute(rubric.update().filter_by(**key), values).rowcount:
        db.execute(rubric.insert(), {**key, "in_force": [], "supplied": [], **values})
