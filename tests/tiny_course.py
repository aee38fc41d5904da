"""A course with made-up results, for testing what comes after grading without running any code."""

import json
from dataclasses import replace
from pathlib import Path

from nbassay.course.assignment import Assignment, read_notebook
from nbassay.course.folder import Course
from nbassay.course.results import RESULT_FILE, PartResult, Result
from nbassay.course.submissions import TIMESTAMP_FILE, fingerprint, folder_digest
from nbassay.files import write_atomically
from nbassay.gradebook.book import Gradebook
from nbassay.gradebook.slots import read_slots, write_mark
from nbassay.grading.papers import paper_of

NAME = "hw"
POINTS = {"fit": 4, "error": 2, "essay": 4}  # "essay" is written, and any other part automatic
REPOSITORY = Path(__file__).parents[1]


def cell(id, kind, source, **marks):
    flags = {"grade": False, "solution": False, "locked": False, "task": False}
    marks = {"grade_id": id, "schema_version": 3, **flags, **marks}
    code = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"id": id, "cell_type": kind, "source": source, "metadata": {"nbgrader": marks}, **code}


def notebook(points=POINTS):
    cells = [cell("title", "markdown", "# Homework", locked=True)]
    for part, worth in points.items():
        graded = {"grade": True, "points": worth}
        if part == "essay":
            cells.append(cell(part, "markdown", "Because.", solution=True, **graded))
        else:
            cells.append(cell(f"{part}_answer", "code", f"{part} = 1", solution=True))
            cells.append(cell(part, "code", f"print({part})", locked=True, **graded))
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def make_course(root, settings="", points=POINTS):
    write_atomically(root / "source" / NAME / f"{NAME}.ipynb", json.dumps(notebook(points)))
    write_atomically(root / "course_config.py", f"c = get_config()\n{settings}\n")
    write_atomically(root / "nbgrader_config.py", (REPOSITORY / "nbgrader_config.py").read_bytes())
    course = Course.find(root)
    release(course, points)
    return course


def configure(course, settings):
    with (course.root / "course_config.py").open("a") as file:
        print(settings, file=file)
    return Course.find(course.root)


def release(course, points):
    for path in (course.release(NAME), course.solution(NAME)):
        write_atomically(path, json.dumps(notebook(points)))
    with Gradebook.open(course) as book:
        book.sync_assignment(NAME, {NAME: notebook(points)})


def hand_in(course, student, text="first attempt", at=None):
    write_atomically(course.submitted(student, NAME) / f"{NAME}.ipynb", text)
    if at:
        write_atomically(course.submitted(student, NAME) / TIMESTAMP_FILE, at)


def grade(course, student, answers=None, status="graded", failed=False, **scores):
    """Records a result as autograde does. Automatic parts earn full marks unless `scores` says."""
    if not course.submitted(student, NAME).exists():
        hand_in(course, student)
    assignment = Assignment.load(course, NAME)
    parts = [
        PartResult(part.id, None, part.points, automatic=part.automatic, notebook=NAME)
        for part in assignment.parts
    ]
    if status == "graded":
        for part in parts:
            part.score = scores.get(part.id, part.max if part.automatic else None)
            part.answer_digest = (answers or {}).get(part.id, "the first answer")
    result = Result(status, parts, [] if status == "graded" else ["It is a PDF."])
    if not failed:
        marking = paper_of(course, NAME).marking
        handed_in = folder_digest(course.submitted(student, NAME))
        result = replace(result, fingerprint=fingerprint(handed_in, marking))
    folder = course.autograded(student, NAME)
    write_atomically(folder / f"{NAME}.ipynb", json.dumps(read_notebook(course.release(NAME))))
    write_atomically(folder / RESULT_FILE, result.to_json())
    with Gradebook.open(course) as book:
        return book.record(NAME, student, result)


def mark(course, student, part, score, comment="", assignment=NAME):
    with Gradebook.open(course) as book, book.writing() as db:
        (slot,) = read_slots(db, assignment, student, part)
        write_mark(db, slot, score, comment)
