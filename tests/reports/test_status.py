import os

from helpers import EXAMPLE, nbassay, replace_in, solution, submit
from tiny_course import configure, mark

from nbassay.course.folder import Course
from nbassay.course.scaffold import new_assignment
from nbassay.gradebook.book import Gradebook, Student
from nbassay.intake.lms.ledger import Ledger
from nbassay.reports.status import status_of


def step(course, name=EXAMPLE):
    return status_of(course, name).next_step


def test_the_next_step_follows_the_term(course):
    assert "Hand out release/example/example.ipynb" in step(course)
    submit(course, "ada", solution(course))
    assert "nbassay autograde example" in step(course)
    nbassay(course, "autograde", EXAMPLE)
    assert "nbassay mark example" in step(course)
    mark(course, "ada", "meaning", 2, assignment=EXAMPLE)
    assert "nbassay export example" in step(course)

    course = configure(course, "c.Course.excused = {'example': ['adda']}")
    assert "Correct the student ids" in step(course)
    Ledger(unfinished=True).save(course, EXAMPLE)
    assert "interrupted" in step(course)
    replace_in(course.master(EXAMPLE), "Measuring error", "Measuring misfit")
    assert "nbassay release example" in step(course)
    new_assignment(course, "later")
    assert "nbassay release later" in step(Course.find(course.root), "later")


def test_the_command_names_students_and_problems_without_importing_nbgrader(course):
    submit(course, "ada", solution(course))
    (course.submitted("ada", EXAMPLE) / "timestamp.txt").write_text("2027-02-06 12:00:00 UTC")
    with Gradebook.open(course) as book:
        book.update_students([Student("007", "Zoë\x1b[2J", "[bold]")])
    configure(course, "c.Course.deadlines = {'example': '2027-02-05 23:59'}")
    configure(course, "c.Course.extensions = {'example': {'adda': '2027-02-09'}}")

    done = nbassay(course, "status", EXAMPLE, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    shown = " ".join(done.stdout.split())
    assert "007 Zoë?[2J [bold] missing" in shown
    assert "example 2027-02-05 23:59 UTC 1 missing, 1 not graded (1 late)" in shown
    assert "names 'adda'" in shown
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"sqlalchemy", "nbgrader", "nbformat", "numpy"} == {"sqlalchemy"}
