"""Releasing: the draft is run and graded first, and written only if all is well."""

import json
import logging
from collections.abc import Callable
from typing import Any

from nbassay.course.assignment import Assignment, Notebook, Role
from nbassay.course.folder import Course
from nbassay.course.rubric import check_items, read_rubrics
from nbassay.errors import Refusal
from nbassay.execution.sandbox import why_unavailable
from nbassay.files import write_atomically
from nbassay.gradebook.book import Gradebook
from nbassay.grading.exam import Exam
from nbassay.grading.workers import Task, Workers
from nbassay.release import trying
from nbassay.release.draft import draft


def release(
    course: Course, name: str, progress: Callable[[int, int], None] | None = None
) -> Assignment:
    with course.locked(name):
        made = draft(course, name)
        exam = authors_exam(course, made.assignment)
        _check_rubrics(course, made.assignment)
        with Workers(exam) as workers:
            solving = workers.submit(trying.worked_solution)
            student_copy = through_nbgrader(made.release, name)  # its slow import overlaps the run
            worked = solving.result()
            tasks: list[Task] = [(trying.try_the_master,), (trying.try_the_release,)]
            tasks += [(trying.learn_mistakes, p) for p in made.assignment.parts if p.automatic]
            workers.all(tasks, progress)
        for count, cell in enumerate((c for c in made.solution["cells"] if "outputs" in c), 1):
            cell |= {"outputs": worked.outputs[cell["id"]], "execution_count": count}
        for cell in made.solution["cells"]:
            cell["source"] = worked.model_answers.get(cell["id"], cell["source"])
        # The release goes last: it carries the stamp that says what is current.
        write_atomically(course.solution(name), _text(made.solution))
        write_atomically(course.release(name), _text(student_copy))
        with Gradebook.open(course) as book:
            book.sync_assignment(name, {name: student_copy})
    return made.assignment


def authors_exam(course: Course, assignment: Assignment) -> Exam:
    """For the course's own code: confined as students' will be, where that can be done."""
    if not assignment.stamp["tested"]:
        raise Refusal(
            f"{assignment.name} has no tests in grader_tests/{assignment.name}. Write some (see "
            "docs/authoring.md), or release it as plain nbgrader: `nbgrader generate_assignment`."
        )
    return Exam.of(course, assignment, sandboxed=why_unavailable() is None)


def through_nbgrader(notebook: Notebook, name: str) -> Notebook:
    """Validated, locked and checksummed as nbgrader's own tools expect."""
    import nbformat
    from nbgrader.nbgraderformat import MetadataValidator, ValidationError
    from nbgrader.preprocessors import ComputeChecksums, LockCells

    node, quiet = nbformat.from_dict(notebook), logging.Logger("nbgrader", logging.ERROR)
    try:
        MetadataValidator().validate_nb(node)
        for step in (LockCells, ComputeChecksums):
            node, _ = step(log=quiet).preprocess(node, {})
        nbformat.validate(node)
    except (ValidationError, nbformat.ValidationError) as error:
        raise Refusal(f"nbgrader rejects the master of {name}: {error.message}") from error
    return node


def _check_rubrics(course: Course, assignment: Assignment) -> None:
    parts = {part.id: part for part in assignment.parts}
    for id, rubric in read_rubrics(course.tests(assignment.name)).items():
        where = f"grader_tests/{assignment.name}/rubric.toml: [{id}]"
        if id not in parts or assignment.by_id[id].role is not Role.WRITTEN:
            raise Refusal(f"{where} is no written part of the master. Rename or remove it.")
        check_items(assignment.name, id, rubric.items, parts[id].points)


def _text(notebook: Any) -> str:
    cells = [{**cell, "source": cell["source"].splitlines(True)} for cell in notebook["cells"]]
    return (
        json.dumps({**notebook, "cells": cells}, indent=1, sort_keys=True, ensure_ascii=False)
        + "\n"
    )
