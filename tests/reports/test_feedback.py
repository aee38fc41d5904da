import re
import shutil
import subprocess
import sys

import pytest
from tiny_course import NAME, cell, configure, grade, hand_in, mark
from written_class import PIXEL, give, grade_work, make_class

from nbassay.gradebook.book import Gradebook, Student
from nbassay.reports.feedback import write_feedback


@pytest.fixture
def tiny(tmp_path):
    return make_class(tmp_path, {"ann": "It is $E = 6.8$ GPa."})


def page_of(course, student="ann"):
    write_feedback(course, NAME)
    return (course.feedback(student, NAME) / f"{NAME}.html").read_text()


def text_of(course, student="ann"):
    body = page_of(course, student).partition("<body>")[2]
    return " ".join(re.sub("<[^>]*>", " ", body).split())


def test_a_page_has_the_work_the_points_and_the_reasons(tiny):
    def draw(cells):
        cells[1]["outputs"] = [{"output_type": "display_data", "data": {"image/png": PIXEL}}]

    fit = {"score": 1.0, "message": "The sign of `fit` is wrong."}
    grade_work(tiny, "ann", "It is $E$.", ["A cell was restored."], draw, fit=fit)
    give(tiny, "ann", "claim", comment="Nearly <there>.")
    page, text = page_of(tiny), text_of(tiny)
    assert '<b id="total">6</b> / 10' in page and PIXEL in page and "<math" in page
    lost = text.partition("Where points were lost")[2].partition("Full marks")[0]
    assert "Fit 1 / 4 The sign of fit is wrong." in lost
    assert "Not met: Gives its unit −1" in lost and "Nearly &lt;there&gt;." in lost
    assert "States the slope" not in lost and "✓ States the slope" in text
    assert "A cell was restored." in text


def test_nothing_meant_for_staff_is_shown(tiny):
    def plant(cells):
        cells[2]["source"] = "assert fit == SECRET"
        cells[2]["outputs"] = [{"output_type": "error", "traceback": ["assert fit == SECRET"]}]
        cells.append(cell("setup", "code", "SECRET data"))

    fit = {"score": 0.0, "note": "SECRET", "mistakes": ["SECRET"], "unrecognised": "SECRET"}
    grade_work(tiny, "ann", "Mine.", edit=plant, fit=fit)
    give(tiny, "ann", marker="SECRET")
    page = page_of(tiny)
    assert "Mine." in page and "did not pass its checks" in page
    assert "SECRET" not in page and "Because." not in page  # the model answer


def test_an_unmarked_part_waits_and_there_is_no_grade(tiny):
    text = text_of(tiny)
    assert "No grade yet" in text and "6 of the 6 points that are marked" in text
    assert "waiting / 4" in text and " 0 / 4" not in text


def test_a_mark_on_an_earlier_answer_is_not_shown(tiny):
    give(tiny, "ann", comment="Wrong.")
    grade_work(tiny, "ann", "A better answer.")
    text = text_of(tiny)
    assert "waiting / 4" in text and "Wrong." not in text


def test_work_that_needs_attention_is_not_a_zero_and_can_be_marked_by_hand(tiny):
    grade(tiny, "bob", status="needs_attention")
    (tiny.autograded("bob", NAME) / f"{NAME}.ipynb").unlink()
    text = text_of(tiny, "bob")
    assert "This is not a zero." in text and " / " not in text
    for part in ("fit", "error", "essay"):
        mark(tiny, "bob", part, 2, f"On {part}.")
    text = text_of(tiny, "bob")
    assert "6 / 10" in text and "On fit." in text and "Not met" not in text


def test_an_override_replaces_the_graders_message(tiny):
    grade_work(tiny, "ann", fit={"score": 0.0, "message": "It is wrong."})
    give(tiny, "ann", part="fit", adjustment=4.0, comment="Another valid method.")
    text = text_of(tiny)
    assert "changed the automatic mark of 0" in text and "Another valid method." in text
    assert "It is wrong." not in text


def test_the_late_penalty_is_explained(tiny):
    tiny = configure(tiny, "c.Course.deadlines = {'hw': '2027-02-05 12:00'}")
    grade_work(tiny, "ann", at="2027-02-06 18:00:00 UTC")
    give(tiny, "ann", "claim", "unit")
    text = text_of(tiny)
    assert "8 / 10" in text and "06 Feb 2027, 18:00 UTC, 2 days after" in text
    assert "The late penalty is 2 of the 10 points" in text


def test_new_work_does_not_keep_the_old_grade(tiny):
    give(tiny, "ann", "claim")
    assert "9 / 10" in text_of(tiny)
    hand_in(tiny, "ann", "a second attempt")
    assert "waiting to be graded" in text_of(tiny) and " / 10" not in text_of(tiny)


def test_only_changed_pages_are_written(tiny):
    grade_work(tiny, "bob")
    assert [write_feedback(tiny, NAME).changed for _ in range(2)] == [2, 0]
    give(tiny, "bob", "unit")
    assert write_feedback(tiny, NAME).changed == 1
    shutil.rmtree(tiny.feedback("ann", NAME))
    assert write_feedback(tiny, NAME).changed == 1


def test_absent_and_withdrawn_students_have_no_page(tiny):
    write_feedback(tiny, NAME)
    shutil.rmtree(tiny.submitted("ann", NAME))
    with Gradebook.open(tiny) as book:
        book.update_students([Student("cy", "Cy", "Absent")])
        book.drop_withdrawn(NAME)
    assert write_feedback(tiny, NAME).states == {}
    assert not list(tiny.root.glob("feedback/*/*/*.html"))


def test_names_stay_text(tiny):
    with Gradebook.open(tiny) as book:
        book.update_students([Student("ann", "<i>Ann</i>", "{{ 7 * 7 }}")])
    assert "&lt;i&gt;Ann&lt;/i&gt; {{ 7 * 7 }}" in page_of(tiny)


def test_the_exchanges_files_lie_beside_the_page(tiny):
    grade_work(tiny, "ann", at="2027-02-06 18:00:00 UTC")
    write_feedback(tiny, NAME)
    assert (tiny.feedback("ann", NAME) / "timestamp.txt").read_text() == "2027-02-06 18:00:00 UTC"


def test_the_command_imports_no_slow_library(tiny):
    command = [sys.executable, "-X", "importtime", "-m", "nbassay", "feedback", NAME]
    done = subprocess.run(command, cwd=tiny.root, capture_output=True, text=True, check=True)
    assert "1 written" in done.stdout and "nbassay mark hw" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "jinja2" in imported and not imported & {"nbformat", "nbconvert", "nbgrader", "numpy"}
