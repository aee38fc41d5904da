"""A plain assignment's notebooks: released cells, with the tests and points of the gradebook."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Row

from nbassay.course.assignment import (
    Assignment,
    Cell,
    Notebook,
    Role,
    read_notebook,
    role_of,
    text_of,
)
from nbassay.course.folder import Course
from nbassay.errors import Refusal
from nbassay.gradebook.book import Gradebook
from nbassay.gradebook.outline import read_sources

NAMING_FLAGS = ("grade", "solution", "locked", "task")  # nbgrader stores a cell that has one


@dataclass(frozen=True)
class Sheet:
    """One notebook. Its cells' ids are made here, since a released cell need have none."""

    released: Assignment  # `solution` is the source notebook's text, or else the released one
    stored: Notebook  # the release with the gradebook's text, which includes the hidden tests
    locked: dict[str, str]  # by id: the text that runs in place of the student's
    names: dict[str, str]  # by id: nbgrader's grade_id
    aliases: dict[str, str]  # the id, by grade_id and by the id in the released file

    @property
    def hides_code(self) -> bool:
        cells = (cell for cell in self.released.cells if cell.type == "code")
        return any(self.locked.get(cell.id, cell.source) != cell.source for cell in cells)

    def is_task(self, id: str) -> bool:
        return bool(self.released.by_id[id].metadata["nbgrader"].get("task"))


def read_sheets(course: Course, name: str) -> dict[str, Sheet]:
    """By name, in the order in which nbgrader runs them."""
    with Gradebook.open(course) as book, book.reading() as db:
        kernels, stored = read_sources(db, name)
    generate = f"Run `nbgrader generate_assignment {name} --force`."
    if not kernels:
        raise Refusal(f"{name} has not been released: the gradebook does not have it. {generate}")
    sheets = {}
    for notebook in sorted(kernels, key=lambda notebook: f"{notebook}.ipynb"):
        path = course.folder("release", name) / f"{notebook}.ipynb"
        if not path.is_file():
            raise Refusal(f"{course.shown(path)} is in the gradebook, but is gone. {generate}")
        release = read_notebook(path)
        release["metadata"]["kernelspec"] = kernels[notebook] or release["metadata"].get(
            "kernelspec", {"name": "python3", "display_name": "Python 3"}
        )
        _require_python(release, course.shown(path))
        if sorted(filter(None, map(_name, release["cells"]))) != sorted(stored[notebook]):
            raise Refusal(f"{course.shown(path)} and the gradebook have other cells. {generate}")
        solutions = _solutions(course.folder("source", name) / path.name)
        sheets[notebook] = _sheet(notebook, release, stored[notebook], solutions)
    return sheets


def _require_python(notebook: Notebook, path: Path) -> None:
    kernel, about = (
        notebook["metadata"]["kernelspec"],
        notebook["metadata"].get("language_info", {}),
    )
    language = kernel.get("language") or about.get("name") or kernel.get("name", "python")
    if "python" not in language.lower():
        raise Refusal(
            f"{path} uses the {kernel.get('display_name') or language} kernel, and nbassay runs "
            "only Python. Grade this assignment with `nbgrader autograde`."
        )


def _name(cell: dict[str, Any]) -> str | None:
    marks = cell["metadata"].get("nbgrader", {})
    return marks.get("grade_id") if any(map(marks.get, NAMING_FLAGS)) else None


def _solutions(path: Path) -> dict[str | None, str]:
    cells = read_notebook(path)["cells"] if path.is_file() else []
    return {_name(cell): text_of(cell) for cell in cells}


def _sheet(
    name: str, release: Notebook, rows: dict[str, Row], solutions: dict[str | None, str]
) -> Sheet:
    cells, stored, locked, names, aliases = [], [], {}, {}, {}
    for index, cell in enumerate(release["cells"]):
        id, text, metadata = f"released-{index}", text_of(cell), cell["metadata"]
        aliases[cell.get("id", id)] = id
        role, solution = Role.SUPPLIED, text
        if grade_id := _name(cell):
            row, marks = rows[grade_id], metadata["nbgrader"]
            marks |= {} if row.points is None else {"points": row.points}
            names[id], role = grade_id, role_of({"metadata": metadata})
            if row.locked:
                locked[id] = row.source or ""
            elif marks.get("solution"):
                solution = solutions.get(grade_id, text)
            as_stored = {"nbgrader": marks | {"checksum": row.checksum}}
            stored.append(
                {"cell_type": cell["cell_type"], "source": row.source or "", "metadata": as_stored}
            )
        cells.append(Cell(id, cell["cell_type"], role, text, solution, metadata))
    aliases |= {grade_id: id for id, grade_id in names.items()}
    released = Assignment(name, tuple(cells), release["metadata"])
    return Sheet(released, release | {"cells": stored}, locked, names, aliases)
