"""A master made into its student and solution notebooks, before anything is run."""

import copy
import re
from dataclasses import dataclass
from functools import partial
from typing import Any

from nbassay.course.assignment import (
    IDENTITY,
    SETUP,
    SUMMARY,
    Assignment,
    Notebook,
    Role,
    read_notebook,
    role_of,
    text_of,
)
from nbassay.course.code import checked_names
from nbassay.course.folder import Course
from nbassay.course.stale import data_of, master_digest, sha256
from nbassay.errors import Refusal
from nbassay.files import digest
from nbassay.release import text
from nbassay.release.leaks import refuse_leaks
from nbassay.release.markers import Marked, read_markers
from nbassay.release.setup_cell import helpers_of, setup_source
from nbassay.release.stubs import DRAWING, regions_of, stubbed

CELL_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
SUPPLIED = {"grade": False, "locked": True, "solution": False, "task": False, "schema_version": 3}
Cell = dict[str, Any]


@dataclass(frozen=True)
class Draft:
    release: Notebook
    solution: Notebook
    assignment: Assignment
    regions: dict[str, list[range]]  # by cell id, the lines of its solutions


def draft(course: Course, name: str) -> Draft:
    master = _read_master(course, name)
    cells, marked = _cleaned(master["cells"], name), {}
    for cell in cells:
        try:
            marked[cell["id"]] = _filled_and_marked(course, name, cell)
        except ValueError as error:
            raise Refusal(f"The master of {name}, cell {cell['id']!r}: {error}") from error
        cell["source"] = "\n".join(marked[cell["id"]].lines)
    cells.insert(
        1, {"cell_type": "markdown", "id": IDENTITY, "metadata": {}, "source": text.IDENTITY_TEXT}
    )
    solution: Notebook = {
        "cells": cells,
        "metadata": {"kernelspec": KERNEL},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    outline = Assignment.of(name, solution, solution)
    _refuse_unchecked_answers(outline)
    cells.append(_supplied_code(SUMMARY, _summary_source(outline)))

    release = copy.deepcopy(solution)
    for cell in release["cells"]:
        if cell["metadata"].get("nbgrader", {}).get("solution"):
            is_code = cell["cell_type"] == "code"
            cell["source"] = stubbed(marked[cell["id"]], is_code, outline.checked_names(cell["id"]))
            cell.pop("attachments", None)
    code = [cell["source"] for cell in release["cells"] if cell["cell_type"] == "code"]
    data, helpers = data_of(course, name), helpers_of(course.master(name).parent, code)
    refuse_leaks(
        outline, marked, [*(cell["source"] for cell in release["cells"]), *helpers.values()]
    )
    for notebook in (release, solution):
        _put_setup(notebook["cells"], setup_source(data, helpers), name)
        notebook["metadata"]["language_info"] = {"name": "python"}
        notebook["metadata"]["nbassay"] = {
            "assignment": name,
            "data": {file: sha256(content) for file, content in data.items()},
            "helpers": list(helpers),
            "master": master_digest(course, name),
            "parts": [part.id for part in outline.parts],
            "tested": course.tests(name).is_dir(),
        }
    regions = {id: regions_of(found) for id, found in marked.items()}
    return Draft(release, solution, Assignment.of(name, release, solution), regions)


def _read_master(course: Course, name: str) -> Notebook:
    path = course.master(name)
    if not path.is_file():
        raise Refusal(f"{path} is missing. A master has the name of its folder.")
    master = read_notebook(path)
    language = master.get("metadata", {}).get("kernelspec", {}).get("language", "python")
    if language.lower() != "python":
        raise Refusal(f"{path} is written in {language}. nbassay runs only Python.")
    return master


def _cleaned(cells: list[Cell], name: str) -> list[Cell]:
    """Without outputs or editors' metadata, and with one id for Jupyter and nbgrader."""
    cleaned: dict[str, Cell] = {}
    for cell in cells:
        marks, source = cell.get("metadata", {}).get("nbgrader", {}), text_of(cell)
        supplied = not any(marks.get(key) for key in ("grade", "solution", "task"))
        id = marks.get("grade_id") or cell.get("id") or f"cell-{digest(source, len(cleaned))[:12]}"
        if id in (IDENTITY, SETUP, SUMMARY) and "nbassay.set_up()" in source:
            id = "the-master-s-set-up"
        if id in cleaned or id in (IDENTITY, SETUP, SUMMARY) or not CELL_ID.fullmatch(id):
            raise Refusal(
                f"The master of {name} cannot use the id {id!r}. Give each cell its own, of at "
                f"most 64 letters, digits, - and _, and not {IDENTITY}, {SETUP} or {SUMMARY}."
            )
        if not supplied and not marks.get("grade_id"):
            raise Refusal(f"The master of {name} has a graded cell with no id: {source[:60]!r}.")
        metadata = {"nbgrader": {**(SUPPLIED if supplied else marks), "grade_id": id}}
        metadata["nbgrader"].pop("checksum", None)
        if source.strip() or not supplied:
            cleaned[id] = {
                "cell_type": cell["cell_type"],
                "id": id,
                "metadata": metadata,
                "source": source,
            }
            if cell["cell_type"] == "code":
                cleaned[id] |= {"execution_count": None, "outputs": []}
            elif cell.get("attachments"):
                cleaned[id]["attachments"] = cell["attachments"]
    return list(cleaned.values())


def _filled_and_marked(course: Course, name: str, cell: Cell) -> Marked:
    source, is_answer = cell["source"], cell["metadata"]["nbgrader"].get("solution")
    if cell["cell_type"] == "markdown":
        fillers: Any = {
            "course": partial(text.course_text, course, name),
            "data": partial(text.data_text, course),
        }
        source = text.filled(source, fillers)
        if not is_answer and "{eval}`" in source:
            raise ValueError(
                "{eval} would show students the master's values. Use it in model answers."
            )
    marked = read_markers(source)
    if marked.regions and not is_answer:
        raise ValueError("it holds a solution, but is not an answer cell. Change its kind.")
    if role_of(cell) is Role.ANSWER and cell["cell_type"] != "code":
        raise ValueError("a written answer needs points. Make it a manually graded answer.")
    return marked


def _refuse_unchecked_answers(outline: Assignment) -> None:
    claimed = {answer for part in outline.parts for answer in part.answers}
    for cell in outline.cells:
        if cell.role is Role.ANSWER and cell.id not in claimed:
            raise Refusal(f"No check follows the answer {cell.id!r} of {outline.name}. Add one.")
    for part in outline.parts:
        if not part.answers:
            raise Refusal(f"No answer cell comes before the check {part.id!r} of {outline.name}.")
    if not outline.parts:
        raise Refusal(f"{outline.name} has no graded cell. See docs/authoring.md.")


def _supplied_code(id: str, source: str) -> Cell:
    metadata = {"nbgrader": {**SUPPLIED, "grade_id": id}}
    cell = {"cell_type": "code", "id": id, "metadata": metadata, "source": source}
    return cell | {"execution_count": None, "outputs": []}


def _put_setup(cells: list[Cell], source: str, name: str) -> None:
    first = next(index for index, cell in enumerate(cells) if cell["cell_type"] == "code")
    if cells[first]["source"].split() != ["import", "nbassay", "nbassay.set_up()"]:
        raise Refusal(
            f"The first code cell of {name} must hold just these two lines:\n"
            "import nbassay\nnbassay.set_up()"
        )
    cells[first] = _supplied_code(SETUP, source)
    cells[first]["metadata"] |= {"cellView": "form", "jupyter": {"source_hidden": True}}


def _summary_source(outline: Assignment) -> str:
    checked: dict[str, list[str]] = {}
    unchecked = []
    for part in outline.parts:
        if names := part.automatic and checked_names(outline.by_id[part.id].source):
            checked.setdefault(part.title, []).extend(names)
        if not names or any(DRAWING.search(outline.by_id[a].solution) for a in part.answers):
            unchecked.append(part.title)
    lines = ["# What is still unanswered?", "check.summary(", "    ["]
    lines += [f"        {entry!r}," for entry in checked.items()] + ["    ],", "    ["]
    lines += [f"        {title!r}," for title in dict.fromkeys(unchecked)] + ["    ],", ")"]
    return "\n".join(lines)
