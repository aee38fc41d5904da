"""A slot is the place for one student's score and comment on one part."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from nbassay.gradebook import tables as t
from nbassay.gradebook.database import put_row, storable, update_rows
from nbassay.gradebook.rows import OWNER, SUBMITTED_CELLS, belongs, submission

ANSWER_CHANGED = "The answer changed after it was marked."
POINTS_CHANGED = "The part's points changed after it was marked."
SCORE_CHANGED = "The automatic score changed after it was overridden."
GRADED_AGAIN = "nbgrader graded it again after it was marked."

Key = tuple[str, str, str]  # student, notebook, cell


class Slot(NamedTuple):
    student: str
    notebook: str
    part: str
    grade_id: str
    max: float
    auto: float | None
    manual: float | None
    extra_credit: float | None  # formgrader's
    comment: str  # a person's, for the student
    flag: str  # why the manual score needs another look; empty if it does not

    @property
    def score(self) -> float | None:
        """None until the grader or a person has decided."""
        decided = self.auto if self.manual is None else self.manual
        return None if decided is None else decided + (self.extra_credit or 0.0)


def read_slots(
    db: Connection, assignment: str, student: str | None = None, part: str | None = None
) -> list[Slot]:
    """Of the whole class, or of one student, or of one part."""
    comments = read_comments(db, assignment, student, part)
    graded = (
        SUBMITTED_CELLS.join(t.grade, belongs(t.grade))
        .outerjoin(t.grade_cells, t.grade_cells.c.id == t.base_cell.c.id)
        .outerjoin(t.task_cells, t.task_cells.c.id == t.base_cell.c.id)
        .outerjoin(t.basis, t.basis.c.grade_id == t.grade.c.id)
    )
    query = select(
        *OWNER,
        t.grade.c.id,
        func.coalesce(t.grade_cells.c.max_score, t.task_cells.c.max_score),
        *t.grade.c["auto_score", "manual_score", "extra_credit", "needs_manual_grade"],
        *t.basis.c["comment", "flag"],
    ).select_from(graded)
    rows = db.execute(query.where(*_chosen(assignment, student, part))).all()
    return [
        Slot(
            *(who, notebook, name, id, points, auto, manual, extra),
            comments.get((who, notebook, name)) or own_comment or "",
            (flag or GRADED_AGAIN) if again and manual is not None else "",
        )
        for who, notebook, name, id, points, auto, manual, extra, again, own_comment, flag in rows
    ]


def read_comments(
    db: Connection, assignment: str, student: str | None = None, cell: str | None = None
) -> dict[Key, str]:
    """Those that people wrote in nbgrader's table."""
    text = t.comment.c.manual_comment
    query = select(*OWNER, text).select_from(SUBMITTED_CELLS.join(t.comment, belongs(t.comment)))
    rows = db.execute(query.where(text.is_not(None), *_chosen(assignment, student, cell))).all()
    return {(who, notebook, name): text for who, notebook, name, text in rows}


def comment_ids(db: Connection, assignment: str, student: str) -> dict[Key, str]:
    """nbgrader has a comment for each answer cell, and none for a test cell."""
    query = select(*OWNER, t.comment.c.id).select_from(
        SUBMITTED_CELLS.join(t.comment, belongs(t.comment))
    )
    rows = db.execute(query.where(*_chosen(assignment, student, None))).all()
    return {(who, notebook, name): id for who, notebook, name, id in rows}


def write_mark(
    db: Connection, slot: Slot, score: float | None, comment: str, flag: str = ""
) -> None:
    """Saves a person's mark where formgrader would. A score of None takes the mark back."""
    needs_person = slot.auto is None if score is None else bool(flag)
    marked = {"manual_score": score, "needs_manual_grade": needs_person}
    update_rows(db, t.grade, {slot.grade_id: marked})
    text = storable(comment)
    # A cell that is both graded and answered has two rows of one name in base_cell.
    handed_in_id = select(t.grade.c.notebook_id).where(t.grade.c.id == slot.grade_id)
    beside = t.comment.update().where(
        t.comment.c.notebook_id == handed_in_id.scalar_subquery(),
        t.comment.c.cell_id.in_(select(t.base_cell.c.id).where(t.base_cell.c.name == slot.part)),
    )
    own = None if db.execute(beside, {"manual_comment": text}).rowcount else text
    put_row(db, t.basis, slot.grade_id, points=slot.max, flag=flag, comment=own)


def _chosen(assignment: str, student: str | None, cell: str | None) -> list[ColumnElement[bool]]:
    named = select(t.assignment.c.id).where(t.assignment.c.name == assignment).scalar_subquery()
    wanted = {submission.c.student_id: student, t.base_cell.c.name: cell}
    return [
        submission.c.assignment_id == named,
        t.notebook.c.assignment_id == named,
        *(column == value for column, value in wanted.items() if value is not None),
    ]
