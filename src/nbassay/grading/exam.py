"""Everything that grading an assignment needs, in a form that can be sent to a worker."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbassay.course.assignment import Assignment, Role
from nbassay.course.folder import Course
from nbassay.course.work import Work, WorkCell


@dataclass(frozen=True)
class Exam:
    assignment: Assignment
    tests: Path
    cache: Path
    limits: dict[str, Any]
    sandboxed: bool
    secrets: tuple[str, ...]  # folders that runs must never read

    @classmethod
    def of(cls, course: Course, assignment: Assignment, sandboxed: bool) -> "Exam":
        name, limits = assignment.name, course.settings.limits.trait_values()
        # A folder of the course may be a link to somewhere else.
        secrets = tuple(str(path.resolve()) for path in (course.root, *_linked(course.root)))
        return cls(assignment, course.tests(name), course.cache(name), limits, sandboxed, secrets)

    def grader(self) -> Any:
        from nbassay.grading.grader import Grader  # pytest and NumPy are for workers alone

        return Grader(self)


def _linked(root: Path) -> list[Path]:
    return [path for path in root.glob("[!.]*") if path.is_symlink() and "venv" not in path.name]


def solved(assignment: Assignment, edited: dict[str, str] | None = None) -> Work:
    """The master as a student's work, with other text in the `edited` cells."""
    edited = edited or {}
    cells = tuple(WorkCell(c.id, c.type, edited.get(c.id, c.solution)) for c in assignment.cells)
    position = {cell.id: index for index, cell in enumerate(cells)}
    return Work(cells, {p.id: tuple(position[a] for a in p.answers) for p in assignment.parts})


def untouched(assignment: Assignment) -> Work:
    """The release, counted as attempted so that every test judges it."""
    stubs = {cell.id: cell.source for cell in assignment.cells if cell.role is not Role.SUPPLIED}
    return solved(assignment, stubs)


def notebook_text(assignment: Assignment, work: Work, outputs: dict[int, list[Any]]) -> str:
    """The work as a notebook file, with the outputs of the cells at these positions."""
    cells, count = [], 0
    for position, cell in enumerate(work.cells):
        written: dict[str, Any] = {
            "cell_type": cell.type,
            "id": cell.id or f"added-{position}",
            "metadata": assignment.by_id[cell.id].metadata if cell.id else {},
            "source": cell.source.splitlines(keepends=True),
        }
        if cell.type == "code":
            count += position in outputs
            written["execution_count"] = count if position in outputs else None
            written["outputs"] = outputs.get(position, [])
        elif cell.attachments:
            written["attachments"] = cell.attachments
        cells.append(written)
    notebook = {"cells": cells, "metadata": assignment.metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, sort_keys=True) + "\n"  # indenting takes ten times as long
