"""Each submission's rows: made when a cell or a submission comes, shelved when it goes."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, bindparam, select, true

from nbassay.gradebook import tables as t
from nbassay.gradebook.database import insert_rows

# For each table: the kinds of cell that have a row in it, and what a new row holds.
CELL_KINDS = {t.grade: ("GradeCell", "TaskCell"), t.comment: ("SolutionCell", "TaskCell")}
BLANK: dict[Table, dict[str, Any]] = {
    t.grade: {
        "auto_score": None,
        "manual_score": None,
        "extra_credit": None,
        "needs_manual_grade": True,
    },
    t.comment: {"auto_comment": None, "manual_comment": None},
}

submission, handed_in = t.submitted_assignment, t.submitted_notebook
SUBMITTED_CELLS = (
    submission.join(handed_in)
    .join(t.notebook, t.notebook.c.id == handed_in.c.notebook_id)
    .join(t.base_cell, t.base_cell.c.notebook_id == t.notebook.c.id)
)
OWNER = (
    submission.c.student_id.label("student"),
    t.notebook.c.name.label("notebook"),
    t.base_cell.c.name.label("cell"),
)


def belongs(table: Table) -> ColumnElement[bool]:
    """Joins grades or comments to SUBMITTED_CELLS."""
    return (table.c.cell_id == t.base_cell.c.id) & (table.c.notebook_id == handed_in.c.id)


def add_missing_rows(db: Connection, assignment_id: str, student: str | None = None) -> None:
    """Gives submissions the rows that nbgrader expects, from the shelf where it has them."""
    chosen = submission.c.assignment_id == assignment_id
    chosen &= submission.c.student_id == student if student else true()
    present = (handed_in.c.assignment_id == submission.c.id) & (
        handed_in.c.notebook_id == t.notebook.c.id
    )
    absent = (
        select(submission.c.id.label("assignment_id"), t.notebook.c.id.label("notebook_id"))
        .join(t.notebook, t.notebook.c.assignment_id == submission.c.assignment_id)
        .outerjoin(handed_in, present)
        .where(chosen, handed_in.c.id.is_(None))
    )
    insert_rows(db, handed_in, [row._asdict() for row in db.execute(absent)])

    on_shelf = t.shelf.c.assignment_id == assignment_id
    on_shelf &= t.shelf.c.student == student if student else true()
    shelved: dict[tuple[str, ...], Row] = {
        (row.kind, row.student, row.notebook, row.cell): row
        for row in db.execute(select(t.shelf).where(on_shelf))
    }
    for table, kinds in CELL_KINDS.items():
        lacking = (
            select(handed_in.c.id, t.base_cell.c.id, *OWNER)
            .select_from(SUBMITTED_CELLS.outerjoin(table, belongs(table)))
            .where(chosen, t.base_cell.c.type.in_(kinds), table.c.id.is_(None))
        )
        rows, taken = [], []
        for notebook_id, cell_id, *owner in db.execute(lacking).all():
            kept = shelved.get((table.name, *owner))
            content = (
                {"id": kept.id, **kept.content} if kept else {"id": t.new_id(), **BLANK[table]}
            )
            rows.append({"notebook_id": notebook_id, "cell_id": cell_id, **content})
            taken += [kept.id] if kept else []
        insert_rows(db, table, rows)
        _delete(db, t.shelf, taken)


def shelve(db: Connection, assignment_id: str, which: ColumnElement[bool]) -> None:
    """Takes grades and comments out of nbgrader's sums without losing them."""
    for table, blank in BLANK.items():
        query = select(table, *OWNER).select_from(SUBMITTED_CELLS.join(table, belongs(table)))
        rows = db.execute(query.where(submission.c.assignment_id == assignment_id, which))
        shelved: list[dict[str, Any]] = [
            {key: row[key] for key in ("id", "student", "notebook", "cell")}
            | {"assignment_id": assignment_id, "kind": table.name}
            | {"content": {key: row[key] for key in blank}}
            for row in rows.mappings()
        ]
        insert_rows(db, t.shelf, shelved)
        _delete(db, table, [row["id"] for row in shelved])


def _delete(db: Connection, table: Table, ids: list[str]) -> None:
    if ids:
        db.execute(table.delete().where(table.c.id == bindparam("key")), [{"key": i} for i in ids])
