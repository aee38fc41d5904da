import os
import shutil

import pytest
from tiny_course import NAME, POINTS, configure, grade, hand_in, make_course, mark, release

from nbassay.course import fingerprints
from nbassay.files import write_atomically
from nbassay.gradebook.book import Gradebook, Student
from nbassay.reports.standings import State, standings


@pytest.fixture
def marked(tmp_path):
    course = make_course(tmp_path)
    hand_in(course, "ada", at="2027-02-07 12:00:00 UTC")
    grade(course, "ada")
    mark(course, "ada", "essay", 3)
    return course


def ada(course):
    return standings(course, NAME).students["ada"]


def test_every_state_and_only_complete_work_has_a_total(tmp_path):
    course = make_course(tmp_path, "c.Course.excused = {'hw': ['excused']}")
    with Gradebook.open(course) as book:
        book.update_students([Student("missing")])
    hand_in(course, "not graded")
    grade(course, "needs attention", status="needs_attention")
    grade(course, "unmarked")
    for student in ("excused", "stale", "flagged", "complete"):
        grade(course, student)
        mark(course, student, "essay", 3)
    hand_in(course, "stale", "second attempt")
    grade(course, "flagged", {"essay": "another"})

    found = standings(course, NAME).students
    assert {id: s.state for id, s in found.items()} == {state.value: state for state in State}
    assert {id: s.total for id, s in found.items() if s.total is not None} == {"complete": 9}


def test_moving_the_deadline_moves_the_penalty_with_no_regrade(marked):
    for deadline, total in {"2027-02-05": 7, "2027-02-07": 9, "2027-01-01": 0}.items():
        found = ada(configure(marked, f"c.Course.deadlines = {{'hw': {deadline!r}}}"))
        assert (found.score, found.penalty, found.total) == (9, 9 - total, total)


CHANGES = {
    "submission changed": lambda course: hand_in(course, "ada", "second attempt"),
    "the assignment changed": lambda course: release(course, POINTS | {"extra": 1}),
    "The tests": lambda course: write_atomically(course.tests(NAME) / "test_fit.py", "# new"),
    "autograded/": lambda course: shutil.rmtree(course.root / "autograded"),
    "interrupted": lambda course: write_atomically(
        course.autograded("ada", NAME) / "result.json", "{}"
    ),
}


@pytest.mark.parametrize("reason", CHANGES)
def test_stale_work_shows_no_score_and_says_why(marked, reason):
    CHANGES[reason](marked)
    found = ada(marked)
    assert (found.state, found.parts, found.total) == (State.STALE, (), None)
    assert reason in found.reason


def test_a_change_that_keeps_size_and_date_is_seen_through_the_cache(marked, monkeypatch):
    monkeypatch.setattr(fingerprints, "SETTLED_SECONDS", -1)
    assert ada(marked).total == 9
    with monkeypatch.context() as unread:
        unread.delattr(fingerprints, "folder_digest")
        assert ada(marked).total == 9
    path = marked.submitted("ada", NAME) / "hw.ipynb"
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text(path.read_text().upper())
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ada(marked).state is State.STALE
