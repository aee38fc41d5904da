"""A plain assignment in an nbassay course."""

import json
import shutil

from helpers import EXAMPLE, nbassay, scores, submit
from plain_course import SECRET, answer, check, nbgrader, notebook

from nbassay.files import write_atomically
from nbassay.gradebook import tables
from nbassay.gradebook.book import Gradebook


def test_nbgrader_releases_it_and_its_asserts_mark_it(course):
    master = notebook(
        answer("total", "def total(xs):", "return sum(xs)"),
        check("test_total", 2, "assert total([1]) == 1", "assert total([1, 2]) == 3"),
    )
    text = json.dumps(master).replace("HIDE", "BEGIN HIDDEN TESTS")
    write_atomically(course.master("quiz"), text.replace("SHOW", "END HIDDEN TESTS"))
    nbgrader(course.root, "generate_assignment", "quiz")
    released = json.loads(course.release("quiz").read_bytes())
    for student, code in {"ada": "total = sum", "bo": "total = max"}.items():
        released["cells"][0]["source"] = code
        submit(course, student, released, "quiz")
    nbassay(course, "autograde", "quiz")
    assert [scores(course, id, "quiz")["test_total"] for id in ("ada", "bo")] == [2, 0]
    assert "nbassay feedback quiz" in nbassay(course, "status").stdout
    with Gradebook.open(course) as book, book.reading() as db:
        assert any(SECRET in row.source for row in db.execute(tables.source_cell.select()))


def test_an_assignment_that_has_lost_its_tests_is_not_plain(course):
    shutil.rmtree(course.tests(EXAMPLE))
    assert "Restore them" in nbassay(course, "autograde", EXAMPLE, check=False).stderr
    course.solution(EXAMPLE).unlink()
    assert not course.is_plain(EXAMPLE)
