"""A released assignment: its cells and its parts."""

import json
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from nbassay.course.code import checked_names
from nbassay.course.folder import Course
from nbassay.errors import Refusal

Notebook = dict[str, Any]  # plain JSON: importing nbformat takes over a second

SETUP, IDENTITY, SUMMARY = "setup", "identity", "summary"  # ids of the cells that release writes
MODEL_ANSWER = "**Model answer**\n\n"  # stands above each one in solutions/
HEADING = re.compile(r"^#{1,6} +(.+)$", re.MULTILINE)


class Role(StrEnum):
    SUPPLIED = "supplied"  # locked prose or code
    IDENTITY = "identity"  # the name and email fields
    ANSWER = "answer"  # code that the student writes
    CHECK = "check"  # visible checks; an automatic part
    WRITTEN = "written"  # a part that a person marks


@dataclass(frozen=True)
class Cell:
    id: str  # nbgrader's grade_id; in a release, also the notebook's cell id
    type: str  # code, markdown or raw
    role: Role
    source: str  # as students receive it
    solution: str  # as the master has it, without markers; for a written part, the model answer
    metadata: dict[str, Any]  # as released


@dataclass(frozen=True)
class Part:
    id: str
    points: float
    automatic: bool
    title: str  # the nearest heading above it
    prompt: str  # the nearest supplied Markdown above it
    answers: tuple[str, ...]  # ids of the cells in which the student answers it


@dataclass(frozen=True)
class Assignment:
    name: str
    cells: tuple[Cell, ...]
    metadata: dict[str, Any]  # the released notebook's

    @classmethod
    def load(cls, course: Course, name: str) -> "Assignment":
        paths = course.release(name), course.solution(name)
        if not all(path.is_file() for path in paths):
            raise Refusal(f"{name} has not been released. Run `nbassay release {name}`.")
        return cls.of(name, *map(read_notebook, paths))

    @classmethod
    def of(cls, name: str, release: Notebook, solution: Notebook) -> "Assignment":
        solved = {c["id"]: text_of(c).removeprefix(MODEL_ANSWER) for c in solution["cells"]}
        if list(solved) != [cell["id"] for cell in release["cells"]]:
            raise Refusal(f"release/ and solutions/ disagree. Run `nbassay release {name}`.")
        cells = tuple(
            Cell(c["id"], c["cell_type"], role_of(c), text_of(c), solved[c["id"]], c["metadata"])
            for c in release["cells"]
        )
        return cls(name, cells, release["metadata"])

    @property
    def stamp(self) -> dict[str, Any]:
        """What release recorded: `assignment`, `data`, `helpers`, `master`, `parts`, `tested`."""
        return self.metadata["nbassay"]

    @cached_property
    def by_id(self) -> dict[str, Cell]:
        return {cell.id: cell for cell in self.cells}

    @cached_property
    def leading(self) -> tuple[Cell, ...]:
        """The supplied cells before the first code that students write."""
        for index, cell in enumerate(self.cells):
            if cell.type == "code" and cell.role is not Role.SUPPLIED:
                return self.cells[:index]
        return self.cells

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        parts = []
        title = prompt = ""
        fresh: tuple[str, ...] = ()  # answer cells that no check has claimed yet
        claimed: tuple[str, ...] = ()
        for cell in self.cells:
            points = float(cell.metadata.get("nbgrader", {}).get("points", 0))
            if cell.role is Role.SUPPLIED and cell.type == "markdown":
                prompt, title = cell.source, [title, *HEADING.findall(cell.source)][-1]
            elif cell.role is Role.ANSWER:
                fresh += (cell.id,)
            elif cell.role is Role.CHECK:
                claimed, fresh = fresh or claimed, ()
                parts.append(Part(cell.id, points, True, title, prompt, claimed))
            elif cell.role is Role.WRITTEN:
                parts.append(Part(cell.id, points, False, title, prompt, (cell.id,)))
        return tuple(parts)

    def checked_names(self, answer: str) -> list[str]:
        """What the visible checks of an answer cell look at."""
        checks = [self.by_id[part.id] for part in self.parts if answer in part.answers]
        return [name for check in checks for name in checked_names(check.source)]


def role_of(cell: dict[str, Any]) -> Role:
    marks = cell["metadata"].get("nbgrader", {})
    if cell.get("id") == IDENTITY:
        return Role.IDENTITY
    if marks.get("task") or (marks.get("grade") and marks.get("solution")):
        return Role.WRITTEN
    if marks.get("grade"):
        return Role.CHECK
    return Role.ANSWER if marks.get("solution") else Role.SUPPLIED


def text_of(cell: dict[str, Any]) -> str:
    return "".join(cell["source"])


def read_notebook(path: Path) -> Notebook:
    """One of the course's own notebooks. Students' files go through intake."""
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise Refusal(f"{path} is not a notebook ({error}). Restore it from a copy.") from error
