"""Every test runs on SQLite and on PostgreSQL, and nbgrader's own API is the witness."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from nbgrader import api
from tiny_course import NAME, POINTS, configure, grade, hand_in, mark, notebook, release

from nbassay.course.results import PartResult, Result
from nbassay.gradebook.book import Gradebook, Student
from nbassay.gradebook.slots import ANSWER_CHANGED, POINTS_CHANGED, SCORE_CHANGED, read_slots
from nbassay.reports.standings import State, standings


def nbgrader(course):
    return api.Gradebook(course.db_url, course.course_id)


def ada(course):
    return standings(course, NAME).students["ada"]


def flags(course):
    return {part.id: part.flag for part in ada(course).parts if part.flag}


def summary(moves):
    return [(move.part, move.old, move.new, move.why) for move in moves]


def test_nbgrader_reads_our_marks(tiny):
    assert grade(tiny, "ada", fit=1.5) == []
    with nbgrader(tiny) as theirs:
        work = theirs.find_submission(NAME, "ada")
        assert (work.score, work.max_score, work.needs_manual_grade) == (3.5, 10, True)
        assert theirs.find_grade("essay", NAME, NAME, "ada").auto_score is None
    mark(tiny, "ada", "essay", 3, "Clear. '; --\0")
    with nbgrader(tiny) as theirs:
        work = theirs.find_submission(NAME, "ada")
        assert (work.written_score, work.score, work.needs_manual_grade) == (3, 6.5, False)
        assert theirs.find_comment("essay", NAME, NAME, "ada").comment == "Clear. '; --"


def test_marks_made_through_nbgrader_count(tiny):
    grade(tiny, "ada", fit=0)
    mark(tiny, "ada", "fit", 1, "Partly right.")
    with nbgrader(tiny) as theirs:
        essay = theirs.find_grade("essay", NAME, NAME, "ada")
        essay.manual_score, essay.extra_credit, essay.needs_manual_grade = 4, 0.5, False
        theirs.find_comment("fit_answer", NAME, NAME, "ada").manual_comment = "Mind the units."
        theirs.db.commit()
    assert ada(tiny).total == 1 + 2 + 4.5
    assert ada(tiny).parts[0].comment == "Mind the units.\n\nPartly right."


def test_a_regrade_says_what_moved_and_why(tiny):
    grade(tiny, "ada", fit=1)
    assert grade(tiny, "ada", fit=1) == []
    hand_in(tiny, "ada", "second attempt")
    assert summary(grade(tiny, "ada", fit=3)) == [("fit", 1, 3, "new submission")]
    release(tiny, {"fit": 6, "extra": 1, "essay": 4})
    assert summary(grade(tiny, "ada")) == [
        ("error", 2, None, "part removed"),
        ("extra", None, 1, "part added"),
        ("fit", 3, 6, "tests or assignment changed"),
    ]


@pytest.mark.parametrize("outcome", [{"status": "needs_attention"}, {"fit": None, "error": None}])
def test_an_undecided_score_is_neither_the_old_one_nor_zero(tiny, outcome):
    grade(tiny, "ada")
    grade(tiny, "ada", **outcome)
    with nbgrader(tiny) as theirs:
        grades = theirs.find_submission_notebook(NAME, NAME, "ada").grades
        assert [(g.auto_score, g.needs_manual_grade) for g in grades] == [(None, True)] * 3
    assert ada(tiny).total is None


def test_a_mark_is_flagged_only_when_its_own_answer_changes(tiny):
    grade(tiny, "ada")
    mark(tiny, "ada", "essay", 3, "Good.")
    hand_in(tiny, "ada", "new code")
    grade(tiny, "ada", {"fit": "another"})
    assert ada(tiny).total == 9

    hand_in(tiny, "ada", "new essay")
    (move,) = grade(tiny, "ada", {"essay": "another"})
    assert (move.part, move.flag) == ("essay", ANSWER_CHANGED)
    assert grade(tiny, "ada", {"essay": "another"}) == []
    essay = ada(tiny).parts[-1]
    assert (ada(tiny).state, essay.manual, essay.comment) == (State.FLAGGED, 3, "Good.")
    mark(tiny, "ada", "essay", 3, "Still good.")
    assert ada(tiny).total == 9


def test_a_mark_is_flagged_when_what_it_corrected_or_its_scale_changes(tiny):
    grade(tiny, "ada", fit=0, error=0)
    for part, score in {"fit": 2, "error": 2, "essay": 4}.items():
        mark(tiny, "ada", part, score)
    release(tiny, POINTS | {"essay": 8})
    grade(tiny, "ada", fit=4, error=2)
    assert flags(tiny) == {"fit": SCORE_CHANGED, "essay": POINTS_CHANGED}


def test_a_passing_failure_of_the_grader_flags_nothing(tiny):
    grade(tiny, "ada")
    mark(tiny, "ada", "essay", 3)
    grade(tiny, "ada", status="needs_attention", failed=True)
    assert ada(tiny).state is State.NEEDS_ATTENTION
    grade(tiny, "ada")
    assert ada(tiny).total == 9


def test_work_marked_wholly_by_hand_is_complete_until_it_is_replaced(tiny):
    grade(tiny, "ada", status="needs_attention")
    for part in POINTS:
        assert (ada(tiny).state, ada(tiny).reason) == (State.NEEDS_ATTENTION, "It is a PDF.")
        mark(tiny, "ada", part, 1)
    grade(tiny, "ada", status="needs_attention")
    assert ada(tiny).total == 3
    hand_in(tiny, "ada", "another PDF")
    grade(tiny, "ada", status="needs_attention")
    assert flags(tiny) == dict.fromkeys(POINTS, ANSWER_CHANGED)
    assert ada(tiny).total is None


@pytest.mark.parametrize("regraded_between", [False, True])
def test_marks_return_with_their_cells(tiny, regraded_between):
    grade(tiny, "ada", error=0)
    mark(tiny, "ada", "error", 1, "Half.")
    mark(tiny, "ada", "essay", 3, "Good.")
    before = ada(tiny)
    release(tiny, {"fit": 4})
    if regraded_between:
        grade(tiny, "ada")
    with nbgrader(tiny) as theirs:
        work = theirs.find_submission(NAME, "ada")
        assert (work.score, work.max_score, work.needs_manual_grade) == (4, 4, False)
    release(tiny, POINTS)
    if regraded_between:
        grade(tiny, "ada", error=0)
    assert ada(tiny) == before


def test_withdrawn_work_loses_its_score_and_gets_its_marks_back(tiny):
    with Gradebook.open(tiny) as book:
        book.update_students([Student("ada", "Ada")])
        for student in ("ada", "unlisted"):
            grade(tiny, student)
            mark(tiny, student, "essay", 3)
        shutil.rmtree(tiny.root / "submitted")
        assert ada(tiny).state is State.STALE
        assert book.drop_withdrawn(NAME) == ["ada", "unlisted"]
    assert standings(tiny, NAME).counts == {State.MISSING: 1}
    with nbgrader(tiny) as theirs:
        assert theirs.find_student("ada").score == 0
    grade(tiny, "unlisted")
    assert standings(tiny, NAME).students["unlisted"].total == 9


def test_parts_of_one_name_in_two_notebooks_stay_apart(tiny):
    parts = [PartResult("fit", score, 4, notebook=name) for name, score in {"a": 1, "b": 3}.items()]
    with Gradebook.open(tiny) as book:
        book.sync_assignment("pair", {"a": notebook({"fit": 4}), "b": notebook({"fit": 4})})
        book.record("pair", "ada", Result("graded", parts))
        with nbgrader(tiny) as theirs:
            assert [n.score for n in theirs.find_submission("pair", "ada").notebooks] in (
                [1, 3],
                [3, 1],
            )
        book.sync_assignment("pair", {"b": notebook({"fit": 4})})
        with book.reading() as db:
            assert [(slot.notebook, slot.score) for slot in read_slots(db, "pair")] == [("b", 3)]


def test_a_record_that_fails_leaves_nothing(tiny):
    with Gradebook.open(tiny) as book:
        with pytest.raises(ValueError, match="unheard_of"):
            book.record(NAME, "ada", Result("graded", [PartResult("unheard_of", 1, 1)]))
        assert book.students() == {}


def test_nbgrader_sees_times_and_penalties_as_the_deadline_moves(tiny):
    hand_in(tiny, "ada", at="2027-02-07 01:00:00.250000 UTC")
    grade(tiny, "ada")

    def seen(course):
        with Gradebook.open(course) as book:
            book.apply_policy(NAME)
        with nbgrader(course) as theirs:
            work = theirs.find_submission(NAME, "ada")
            assert work.timestamp == datetime(2027, 2, 7, 1, 0, 0, 250000)
            return work.duedate, work.late_submission_penalty

    zone = "c.Course.time_zone = 'America/Chicago'\n"
    tiny = configure(tiny, zone + "c.Course.deadlines = {'hw': '2027-02-05 12:00'}")
    assert seen(tiny) == (datetime(2027, 2, 5, 18), 2)
    tiny = configure(tiny, "c.Course.extensions = {'hw': {'ada': '2027-02-06 12:00'}}")
    assert seen(tiny) == (datetime(2027, 2, 6, 18), 1)
    assert seen(configure(tiny, "c.Course.deadlines = {}")) == (None, 0)


def test_a_roster_adds_details_and_erases_none(tiny):
    with Gradebook.open(tiny) as book:
        book.update_students([Student("007", "Zoë", "O'Neil"), Student("7")])
        book.update_students([Student("007", email="zoe@example.edu")])
        assert book.students() == {
            "007": Student("007", "Zoë", "O'Neil", "zoe@example.edu"),
            "7": Student("7"),
        }


def test_a_submission_removed_through_nbgrader_is_graded_again(tiny):
    grade(tiny, "ada")
    with nbgrader(tiny) as theirs:
        theirs.remove_student("ada")
    assert ada(tiny).state is State.NOT_GRADED
    grade(tiny, "ada")
    assert ada(tiny).score == 6


def test_writers_take_turns(tiny):
    def sync_and_grade(student):
        with Gradebook.open(tiny) as book:
            book.sync_assignment("new", {"new": notebook()})
            book.record("new", "shared", Result("graded", [PartResult("fit", 1, 4)]))
        grade(tiny, student)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(sync_and_grade, "abcd"))
    assert standings(tiny, NAME).counts == {State.UNMARKED: 4, State.MISSING: 1}


@pytest.mark.parametrize(("method", "penalty"), [(None, 0), ("zero", 6)])
def test_a_plain_course_keeps_its_own_deadlines_policy_and_hidden_tests(tiny, method, penalty):
    for student in ("ada", "extended"):
        hand_in(tiny, student, at="2027-02-06 12:00:01 UTC")
        grade(tiny, student)
    with nbgrader(tiny) as theirs:
        theirs.find_assignment(NAME).duedate = datetime(2027, 2, 6, 12)
        theirs.find_submission(NAME, "extended").extension = timedelta(hours=1)
        theirs.find_source_cell("fit", NAME, NAME).source = "assert hidden"
        theirs.db.commit()
    (tiny.root / "course_config.py").unlink()
    if method:
        tiny.settings.config.LateSubmissionPlugin.penalty_method = method
    release(tiny, POINTS)
    for student in ("ada", "extended"):
        grade(tiny, student)

    found = standings(tiny, NAME).students
    assert (found["ada"].penalty, found["extended"].penalty) == (penalty, 0)
    with nbgrader(tiny) as theirs:
        assert theirs.find_submission(NAME, "ada").late_submission_penalty == penalty
        assert theirs.find_submission(NAME, "extended").duedate == datetime(2027, 2, 6, 13)
        assert theirs.find_source_cell("fit", NAME, NAME).source == "assert hidden"
