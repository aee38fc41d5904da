"""An assignment's notebooks, cells and points, kept in step with its release."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, Row, func, select

from nbassay.course.assignment import Notebook, Role, role_of, text_of
from nbassay.gradebook import tables as t
from nbassay.gradebook.database import put_row, storable
from nbassay.gradebook.rows import add_missing_rows, shelve

KINDS = {  # nbgrader's cell metadata -> its name for such a cell, and its table
    "grade": ("GradeCell", t.grade_cells),
    "solution": ("SolutionCell", t.solution_cells),
    "task": ("TaskCell", t.task_cells),
}
TABLES = dict(KINDS.values())


@dataclass(frozen=True)
class PartOutline:
    notebook: str
    id: str
    max: float
    automatic: bool
    answers: list[str]  # the code answers before it, on which formgrader takes comments too


def read_outline(db: Connection, assignment: str) -> list[PartOutline]:
    query = select(t.outline.c.parts).join(
        t.assignment, t.assignment.c.id == t.outline.c.assignment_id
    )
    parts = db.scalar(query.where(t.assignment.c.name == assignment))
    return [PartOutline(**part) for part in parts or []]


def sync(db: Connection, assignment_id: str, notebooks: dict[str, Notebook]) -> dict[str, str]:
    """Returns the notebooks' ids by name."""
    stored = select(t.notebook.c.name, t.notebook.c.id)
    ids = dict(db.execute(stored.where(t.notebook.c.assignment_id == assignment_id)).all())
    for name in ids.keys() - notebooks.keys():
        _sync_cells(db, assignment_id, ids[name], [])
        for table in (t.submitted_notebook, t.source_cell):
            db.execute(table.delete().where(table.c.notebook_id == ids[name]))
        db.execute(t.notebook.delete().where(t.notebook.c.id == ids[name]))
    for name, notebook in notebooks.items():
        notebook_id = ids.setdefault(name, t.new_id())
        kernel = json.dumps(notebook["metadata"].get("kernelspec", {}))
        put_row(
            db, t.notebook, notebook_id, name=name, assignment_id=assignment_id, kernelspec=kernel
        )
        _sync_cells(db, assignment_id, notebook_id, _named_cells(notebook))
    add_missing_rows(db, assignment_id)
    parts = [asdict(part) for name in sorted(notebooks) for part in _parts(name, notebooks[name])]
    put_row(db, t.outline, assignment_id, parts=parts)
    return ids


def _named_cells(notebook: Notebook) -> list[dict[str, Any]]:
    return [
        cell
        for cell in notebook["cells"]
        if cell["cell_type"] != "raw"  # nbgrader's tables cannot hold one
        and any(cell["metadata"].get("nbgrader", {}).get(kind) for kind in (*KINDS, "locked"))
    ]


def _parts(name: str, notebook: Notebook) -> Iterator[PartOutline]:
    answers: list[str] = []
    for cell in _named_cells(notebook):
        marks, role = cell["metadata"]["nbgrader"], role_of(cell)
        if role is Role.ANSWER:
            answers.append(marks["grade_id"])
        elif role is Role.WRITTEN:
            yield PartOutline(name, marks["grade_id"], float(marks["points"]), False, [])
        elif role is Role.CHECK:
            yield PartOutline(name, marks["grade_id"], float(marks["points"]), True, answers)
            answers = []


def _sync_cells(
    db: Connection, assignment_id: str, notebook_id: str, cells: list[dict[str, Any]]
) -> None:
    base = t.base_cell
    stored = db.execute(select(base).where(base.c.notebook_id == notebook_id))
    ids = {(row.name, row.type): row.id for row in stored}
    wanted = {
        (cell["metadata"]["nbgrader"]["grade_id"], kind): cell
        for cell in cells
        for flag, (kind, _) in KINDS.items()
        if cell["metadata"]["nbgrader"].get(flag)
    }
    for name, kind in ids.keys() - wanted.keys():
        cell_id = ids[name, kind]
        shelve(db, assignment_id, base.c.id == cell_id)
        for table in (TABLES[kind], base):
            db.execute(table.delete().where(table.c.id == cell_id))
    for (name, kind), cell in wanted.items():
        if (name, kind) not in ids:
            ids[name, kind] = t.new_id()
            row = {"id": ids[name, kind], "name": name, "notebook_id": notebook_id, "type": kind}
            db.execute(base.insert(), row)
            if kind == "SolutionCell":
                db.execute(t.solution_cells.insert(), {"id": row["id"]})
        if kind != "SolutionCell":
            points = float(cell["metadata"]["nbgrader"]["points"])
            put_row(
                db, TABLES[kind], ids[name, kind], max_score=points, cell_type=cell["cell_type"]
            )


def sync_sources(db: Connection, notebook_id: str, notebook: Notebook) -> None:
    """The text of each named cell, as released."""
    source = t.source_cell
    stored = select(source.c.name, source.c.id).where(source.c.notebook_id == notebook_id)
    ids = dict(db.execute(stored).all())
    for cell in _named_cells(notebook):
        marks = cell["metadata"]["nbgrader"]
        put_row(
            db,
            source,
            ids.pop(marks["grade_id"], None) or t.new_id(),
            name=marks["grade_id"],
            notebook_id=notebook_id,
            cell_type=cell["cell_type"],
            locked=not marks.get("solution"),
            source=storable(text_of(cell)) or "",
            checksum=marks.get("checksum"),
        )
    db.execute(source.delete().where(source.c.id.in_(ids.values())))


def read_sources(db: Connection, name: str) -> tuple[dict[str, Any], dict[str, dict[str, Row]]]:
    """By notebook: its kernel, and its cells by grade_id."""
    notebook, source, base = t.notebook, t.source_cell, t.base_cell
    ours = notebook.c.assignment_id.in_(select(t.assignment.c.id).filter_by(name=name))
    kernels = db.execute(select(notebook.c.name, notebook.c.kernelspec).where(ours))
    graded = (base.c.notebook_id == notebook.c.id) & (base.c.name == source.c.name)
    points = func.coalesce(t.grade_cells.c.max_score, t.task_cells.c.max_score)
    query = (
        select(notebook.c.name.label("notebook"), source, points.label("points"))
        .select_from(notebook.join(source))
        .outerjoin(base, graded & (base.c.type != "SolutionCell"))
        .outerjoin(t.grade_cells, t.grade_cells.c.id == base.c.id)
        .outerjoin(t.task_cells, t.task_cells.c.id == base.c.id)
    )
    cells: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in db.execute(query.where(ours)):
        cells[row.notebook][row.name] = row
    return {name: json.loads(kernel or "{}") for name, kernel in kernels}, cells
