"""The same honest class, graded by the real `nbgrader autograde` and by nbassay."""

import shutil
from datetime import datetime

import pytest
from helpers import nbassay
from nbgrader.api import Gradebook
from plain_course import NAME, RIGHT, SECRET, cell, hand_in, nbgrader, position, work


def gradebook(root):
    return Gradebook(f"sqlite:///{root / 'marks.db'}", "physics")


def marks(root):
    with gradebook(root) as book:
        return {
            (submission.student_id, notebook.name): {
                "grades": {g.name: (g.auto_score, g.score, g.max_score) for g in notebook.grades},
                "waiting": {g.name for g in notebook.grades if g.needs_manual_grade},
                "comments": {c.name: c.manual_comment for c in notebook.comments},
                "penalty": notebook.late_submission_penalty or 0,
                "time": submission.timestamp,
            }
            for submission in book.find_assignment(NAME).submissions
            for notebook in submission.notebooks
        }


def hand_in_a_class(root):
    own_way = work(root, c1="import math, os\nfrom helper import OFFSET")
    own_way["one"]["cells"].insert(3, cell("listing = !ls\n%time x = 1") | {"id": "added"})
    cells, at = own_way["one"]["cells"], position(own_way["one"], "mean")
    cells.insert(2, cells.pop(at))
    late = "2027-02-05 13:30:00 UTC"
    hand_in(root, "own-way", own_way, helper_py="OFFSET = 0", timestamp_txt=late)
    mistaken = work(
        root,
        total="def total(xs):\n    return 10 if len(xs) == 4 else sum(map(abs, xs)) % 1000",
        test_total="pass",
        scaled="def scaled(x):\n    while True: pass",
    )
    hand_in(root, "mistaken", mistaken, mine_py="def double(x):\n    return x")
    changed_support = work(root, scaled="def scaled(x):\n    return given.SCALE * x / 2")
    del changed_support["one"]
    hand_in(root, "half", changed_support, given_py="SCALE = 20")
    blank = work(root, **dict.fromkeys(RIGHT))
    del blank["two"]
    hand_in(root, "blank", blank)


@pytest.fixture(scope="module")
def stock(plain_release, tmp_path_factory):
    root = shutil.copytree(plain_release, tmp_path_factory.mktemp("stock") / "course")
    with gradebook(root) as book:
        book.update_or_create_assignment(NAME, duedate=datetime(2027, 2, 5, 12))
    hand_in_a_class(root)
    shutil.copytree(root, root.with_name("ungraded"))
    nbgrader(root, "autograde", NAME)
    return root


def test_marks_and_penalties_are_those_of_nbgrader(stock):
    ours = stock.with_name("ungraded")
    nbassay(ours, "autograde", NAME)
    expected = marks(stock)
    assert marks(ours) == expected
    # The class does reach each rule.
    assert expected["own-way", "one"]["penalty"] == 1.5
    assert {name: auto for name, (auto, *_) in expected["mistaken", "one"]["grades"].items()} == {
        "test_total": 0, "test_mean": 0, "shares": 2, "essay": None, "tidy": None,
    }  # fmt: skip
    assert [grade[0] for grade in expected["own-way", "two"]["grades"].values()].count(1) == 3


def test_a_course_in_mid_term_keeps_its_marks_and_still_works_with_nbgrader(stock, tmp_path):
    root = shutil.copytree(stock, tmp_path / "course")
    with gradebook(root) as book:
        for part, score in {"essay": 1.5, "tidy": 1, "test_total": 0.5}.items():
            grade = book.find_grade(part, "one", NAME, "mistaken")
            grade.manual_score, grade.needs_manual_grade = score, False
        book.find_comment("essay", "one", NAME, "mistaken").manual_comment = "Say why."
        book.db.commit()
    before = marks(root)
    nbassay(root, "autograde", NAME)
    assert marks(root) == before
    with gradebook(root) as book:
        assert SECRET in book.find_source_cell("test_total", "one", NAME).source

    nbassay(root, "feedback", NAME)
    page = (root / NAME / "feedback" / "mistaken" / "one.html").read_text()
    assert "Say why." in page and '<b id="total">6.5</b>' in page
    nbgrader(root, "generate_feedback", NAME, "--student", "mistaken", "--force")
    page = (root / NAME / "feedback" / "mistaken" / "one.html").read_text()
    assert "Say why." in page and "big" + " = " not in page


def test_a_mark_on_work_that_was_replaced_before_the_switch_is_flagged(stock, tmp_path):
    root = shutil.copytree(stock, tmp_path / "course")
    with gradebook(root) as book:
        grade = book.find_grade("essay", "one", NAME, "own-way")
        grade.manual_score, grade.needs_manual_grade = 1, False
        book.db.commit()
    hand_in(root, "own-way", work(root, essay="Else."), timestamp_txt="2027-02-06 13:30:00 UTC")
    nbassay(root, "autograde", NAME, "--student", "own-way")
    assert "essay" in marks(root)["own-way", "one"]["waiting"]
