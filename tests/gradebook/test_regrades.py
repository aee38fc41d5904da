"""A term's changes, through the real commands, with the gradebook on PostgreSQL."""

import json

from helpers import EXAMPLE, nbassay, replace_in, solution, submit
from tiny_course import cell, configure, mark

from nbassay.reports.standings import State, standings

ROUNDED = """
slope = round(np.sum(extension * force) / np.sum(extension**2), 2)
fit_rmse = rmse(force, np.sum(extension * force) / np.sum(extension**2) * extension)
"""
EXTRA_TEST = """
import pytest
from nbassay.testing import expect

@pytest.mark.part("mean")
def test_mean(student, reference):
    expect(student.mean_force, reference.mean_force, "`mean_force`")
"""
EXTRA_CELLS = [
    cell(
        "mean-answer",
        "code",
        "### BEGIN SOLUTION\nmean_force = force.mean()\n### END SOLUTION",
        solution=True,
    ),
    cell("mean", "code", 'check.number("mean_force")', grade=True, locked=True, points=1),
]


def autograde(course):
    return " ".join(nbassay(course, "autograde", EXAMPLE, "--jobs", 1).stdout.split())


def totals(course):
    found = standings(course, EXAMPLE).students.items()
    return {id: s.state if s.total is None else s.total for id, s in found}


def test_changed_tests_and_resubmissions(course, postgres):
    course = configure(course, f"c.CourseDirectory.db_url = {postgres()!r}")
    tests = course.tests(EXAMPLE) / "test_example.py"
    submit(course, "ada", solution(course))
    submit(course, "bo", solution(course, fit_answer=ROUNDED))
    autograde(course)
    for student in ("ada", "bo"):
        mark(course, student, "meaning", 2, assignment=EXAMPLE)
    assert totals(course) == {"ada": 8, "bo": 6}
    assert "0 graded, 2 unchanged" in autograde(course)

    replace_in(tests, '"fit", weight=2', '"fit", weight=0.5')
    assert totals(course) == {"ada": State.STALE, "bo": State.STALE}
    assert "bo fit 1 2 tests or assignment changed" in autograde(course)
    replace_in(tests, '"`slope`"', '"`slope`", rel=0.01')
    assert "bo fit 2 3 tests or assignment changed" in autograde(course)
    assert totals(course) == {"ada": 8, "bo": 8}

    submit(course, "ada", solution(course, meaning="It is stiff.", error_answer="rmse = None"))
    shown = autograde(course)
    assert "1 graded, 1 unchanged" in shown and "ada error 3 0 new submission" in shown
    assert "The answer changed after it was marked." in shown
    assert totals(course) == {"ada": State.FLAGGED, "bo": 8}


def test_a_corrected_scan_asks_for_another_look(course):
    submit(course, "ada", solution(course))
    scan = course.submitted("ada", EXAMPLE) / "working.pdf"
    scan.write_text("first")
    autograde(course)
    mark(course, "ada", "meaning", 1, assignment=EXAMPLE)
    assert "1 graded" in nbassay(course, "autograde", EXAMPLE, "--all").stdout
    assert totals(course) == {"ada": 7}
    scan.write_text("second")
    autograde(course)
    assert totals(course) == {"ada": State.FLAGGED}


def test_one_cell_added_and_another_removed_after_work_came_in(course):
    submit(course, "ada", solution(course))
    autograde(course)
    mark(course, "ada", "meaning", 2, "Fair.", EXAMPLE)
    folder = course.tests(EXAMPLE)
    first = {path: path.read_text() for path in (course.master(EXAMPLE), folder / "rubric.toml")}

    master = json.loads(first[course.master(EXAMPLE)])
    master["cells"][-2:] = EXTRA_CELLS
    course.master(EXAMPLE).write_text(json.dumps(master))
    (folder / "rubric.toml").unlink()
    (folder / "test_mean.py").write_text(EXTRA_TEST)
    nbassay(course, "release")
    autograde(course)
    # Ada never saw the new question, so it is for a person and not a zero.
    parts = standings(course, EXAMPLE).students["ada"].parts
    assert {part.id: part.score for part in parts} == {"error": 3, "fit": 3, "mean": None}

    for path, text in first.items():
        path.write_text(text)
    (folder / "test_mean.py").unlink()
    nbassay(course, "release")
    autograde(course)
    ada = standings(course, EXAMPLE).students["ada"]
    assert (ada.total, ada.parts[-1].comment) == (8, "Fair.")
