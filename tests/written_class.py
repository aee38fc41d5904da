"""A graded class with written answers and a rubric, made without running any code."""

import json
from dataclasses import replace

from tiny_course import NAME, hand_in, make_course, notebook

from nbassay.course.assignment import Assignment
from nbassay.course.results import RESULT_FILE, PartResult, Result
from nbassay.course.submissions import fingerprint, folder_digest, marking_digest
from nbassay.files import write_atomically
from nbassay.gradebook.book import Gradebook
from nbassay.gradebook.marks import Choice
from nbassay.marking.desk import Desk

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
RUBRIC = """
[essay]
words = [3, 6]
show = ["slope"]
items.claim = { points = 3, text = "States the slope $E$" }
items.unit = { points = 1, text = "Gives its unit" }
"""


def make_class(root, essays, settings=""):
    course = make_course(root, settings)
    write_rubric(course, RUBRIC)
    for student, essay in essays.items():
        grade_work(course, student, essay)
    return course


def write_rubric(course, text):
    write_atomically(course.tests(NAME) / "rubric.toml", text)


def grade_work(course, student, essay="Because.", notes=(), edit=None, at=None, **parts):
    """`fit`, `error` and `written` give fields of a PartResult; `edit` changes the cells."""
    parts["essay"] = parts.pop("written", {})
    hand_in(course, student, essay, at)
    graded = notebook()
    graded["cells"][5]["source"] = essay
    if edit:
        edit(graded["cells"])
    results = [
        PartResult("fit", 4.0, 4.0, cells=[1], answer_digest="fit"),
        PartResult("error", 2.0, 2.0, cells=[3], answer_digest="error"),
        PartResult(
            "essay", None, 4.0, "", False, cells=[5], answer_digest=essay, values={"slope": "6.8"}
        ),
    ]
    results = [replace(part, notebook=NAME, **parts.get(part.id, {})) for part in results]
    marking = marking_digest(course, Assignment.load(course, NAME))
    handed_in = folder_digest(course.submitted(student, NAME))
    result = Result("graded", results, list(notes), fingerprint(handed_in, marking))
    folder = course.autograded(student, NAME)
    write_atomically(folder / f"{NAME}.ipynb", json.dumps(graded))
    write_atomically(folder / RESULT_FILE, result.to_json())
    with Gradebook.open(course) as book:
        book.record(NAME, student, result)


def open_desk(course):
    return Desk(Gradebook(course), NAME)


def look(desk, student, part="essay"):
    """The row and the question that a page would show."""
    queue = desk.queue("student", desk.key(student))
    key = desk.key((NAME, part))
    return next(row for row in queue["rows"] if row["part"] == key), queue["parts"][key]


def give(course, student, *ticked, part="essay", adjustment=0.0, comment="", marker="ada"):
    desk = open_desk(course)
    row, question = look(desk, student, part)
    choice = Choice(ticked, adjustment, comment)
    return desk.save(marker, {row["id"]: row["seen"]}, choice, question["version"])
