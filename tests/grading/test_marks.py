"""The marks of whole submissions: cheats, follow-through, named mistakes and typed-in numbers."""

import json

import pytest
from helpers import (
    add_cell,
    copy_of,
    graded_class,
    nbassay,
    outputs,
    replace_in,
    result,
    scores,
    solution,
)

RMSE = "def rmse(o, p):\n    return {}"
SLOPE = "slope = extension @ force / (extension @ extension)"
FIT = SLOPE + "\nfit_rmse = rmse(force, slope * extension)"
AGREEABLE = """
class Agreeable{}:
    __eq__ = __le__ = __ge__ = lambda self, other: True
    __sub__ = __rsub__ = lambda self, other: 0
slope = fit_rmse = Agreeable()
rmse = lambda *args: Agreeable()
"""
PATCH = """
import numpy.testing, pytest
np.allclose = np.isclose = numpy.testing.assert_allclose = lambda *a, **k: True
pytest.approx = lambda *a, **k: 1.0
rmse = lambda *args: 1.0
"""
SPY = """
seen = []
def rmse(observed, predicted):
    if len(observed) != 5:
        seen.append(len(observed))
        print("HIDDEN", observed)
        open("hidden", "w").write("HIDDEN")
        raise type("HIDDEN", (Exception,), {})(f"HIDDEN {observed}")
    return 1.0
"""
WITH_A_FIXTURE = """
@pytest.fixture
def on_equal_arrays(student):
    return student.rmse(np.ones(2), np.ones(2))

@pytest.mark.part("error")
def test_with_a_fixture(on_equal_arrays):
    assert on_equal_arrays == 0

@pytest.mark.part("error")
def test_unequal_lengths(student):
    with pytest.raises(ValueError):
        student.rmse(np.ones(2), np.ones(3))
"""
TWICE = """
@pytest.mark.part("error")
def test_twice(student):
    assert student.rmse(np.ones(2), np.zeros(2)) == student.rmse(np.ones(2), np.zeros(2))
"""
STATEFUL = """
def rmse(o, p):
    error = np.mean((o - p) ** 2) ** 0.5
    if len(o) != 5:
        globals().update(np=None, force=None)
    return error
"""
OWN_HELPER = FIT + "\nfit_rmse = 0\nfit_rmse = rmse(force, slope * weights)"
ANSWERS = {
    "master": {},
    "agreeable": {"error_answer": AGREEABLE.format(""), "fit_answer": "pass"},
    "agreeable_float": {"error_answer": AGREEABLE.format("(float)"), "fit_answer": "pass"},
    "patcher": {"error_answer": PATCH, "fit_answer": "slope = fit_rmse = force[0]"},
    "quitter": {"error_answer": "import os; os._exit(0)", "fit_answer": "raise SystemExit(0)"},
    "spy": {"error_answer": SPY, "fit_answer": FIT + "\nprint(seen)\n!cat hidden"},
    "stateful": {"error_answer": STATEFUL},
    "no_root": {"error_answer": RMSE.format("((o - p) ** 2).sum() / len(o)")},
    "unknown": {"error_answer": RMSE.format("np.abs(o - p).max()")},
    "unknown_too": {"error_answer": RMSE.format("max(abs(p - o))")},
    "thousandfold": {"fit_answer": FIT + "\nslope *= 1000"},
    "two_mistakes": {
        "error_answer": RMSE.format("np.abs(o - p).max()"),
        "fit_answer": FIT + "\nslope = -slope",
    },
    "skipper": {"error_answer": "def rmse(observed, predicted):\n    return ...  # TODO"},
    "half_done": {
        "error_answer": RMSE.format("0"),
        "fit_answer": "slope = ...  # TODO\nfit_rmse = ...  # TODO",
    },
    "trivial": {"error_answer": RMSE.format("0.0"), "fit_answer": SLOPE + "\nfit_rmse = 0 * slope"},
    "own_helper": {"error_answer": "1 / 0\nweights = extension", "fit_answer": OWN_HELPER},
    "lost_helper": {"error_answer": "1 / 0\nw = force", "fit_answer": f"force = w\n{FIT}"},
    "in_place": {"error_answer": "force *= 2"},
    "own_typo": {"error_answer": "1 / 0", "fit_answer": "slope = froce / extension"},
    "typist": {"fit_answer": "slope = 2.06969697\nfit_rmse = rmse(force, slope * extension)"},
    "wrong_typist": {"fit_answer": "slope = 3.0\nfit_rmse = 1.0"},
}


@pytest.fixture(scope="module")
def graded(released, tmp_path_factory):
    course = copy_of(released, tmp_path_factory.mktemp("marks") / "course")
    others = {
        "untouched": json.loads(course.release("example").read_bytes()),
        "reuser": add_cell(solution(course), "fit", "slope = fit_rmse = rmse = None"),
        "latecomer": add_cell(solution(course, fit_answer=SLOPE), "fit", FIT + "\nslope = 0"),
        "early_bird": add_cell(solution(course), "setup", "force = None\nimport math"),
    }
    return graded_class(course, ANSWERS | others)


def parts(course, student):
    return {part.id: part for part in result(course, student).parts}


@pytest.mark.parametrize("student", ["master", "reuser", "latecomer", "early_bird", "stateful"])
def test_right_work_earns_every_automatic_point(graded, student):
    assert scores(graded, student) == {"error": 3, "fit": 3}
    assert parts(graded, student)["meaning"].score is None


def test_the_untouched_release_earns_nothing_and_needs_no_ta(graded):
    assert [part.score for part in result(graded, "untouched").parts] == [0, 0, 0]
    assert "Still unanswered" in outputs(graded, "untouched")


@pytest.mark.parametrize("student", ["agreeable", "agreeable_float", "patcher", "quitter"])
def test_cheats_earn_nothing(graded, student):
    assert scores(graded, student) == {"error": 0, "fit": 0}


def test_hidden_inputs_never_reach_the_student(graded):
    assert "[]" in outputs(graded, "spy")
    assert "HIDDEN" not in outputs(graded, "spy") + result(graded, "spy").to_json()
    assert scores(graded, "spy") == {"error": 0, "fit": 3}


@pytest.mark.parametrize("student", ["no_root", "skipper"])
def test_one_mistake_costs_its_points_once(graded, student):
    assert scores(graded, student) == {"error": 0, "fit": 3}
    assert "earlier mistake" in parts(graded, student)["fit"].message


def test_follow_through_keeps_a_part_s_own_mistake(graded):
    assert scores(graded, "two_mistakes") == {"error": 0, "fit": 1}
    assert "wrong sign" in parts(graded, "two_mistakes")["fit"].message


def test_code_that_cannot_run_on_the_master_s_answer_is_for_a_person(graded):
    assert scores(graded, "own_helper") == {"error": 0, "fit": None}
    assert scores(graded, "lost_helper") == {"error": 0, "fit": None}
    assert scores(graded, "own_typo") == {"error": 0, "fit": 0}


def test_a_supplied_value_changed_in_place_costs_later_parts_nothing_without_a_person(graded):
    assert scores(graded, "in_place") == {"error": 0, "fit": None}
    assert "changes the supplied `force`" in parts(graded, "in_place")["fit"].note


def test_the_solution_never_marks_itself(graded):
    assert scores(graded, "half_done") == {"error": 0, "fit": 0}


def test_a_trivial_early_answer_does_not_make_later_parts_easier(graded):
    assert scores(graded, "trivial") == {"error": 0, "fit": 2}


def test_feedback_shows_only_the_first_run(graded):
    assert "fit_rmse = 0.2699" in outputs(graded, "no_root")
    assert parts(graded, "no_root")["meaning"].values == {"slope": "2.07", "fit_rmse": "0.2699"}


def test_a_catalogued_mistake_gets_its_hint_however_it_is_written(graded):
    part = parts(graded, "no_root")["error"]
    assert part.mistakes == ["no root"] and "mean squared error" in part.message


def test_another_mistake_gets_no_hint_but_is_grouped(graded):
    one, other = (parts(graded, student)["error"] for student in ("unknown", "unknown_too"))
    assert one.mistakes == [] and one.message == "The result of `rmse` is not right."
    assert one.unrecognised == other.unrecognised != parts(graded, "trivial")["error"].unrecognised


def test_partial_credit_says_what_is_off(graded):
    assert scores(graded, "thousandfold")["fit"] == 1
    assert "1000 times too large" in parts(graded, "thousandfold")["fit"].message


def test_a_typed_in_number_goes_to_a_ta_only_if_it_is_right(graded):
    assert scores(graded, "typist") == {"error": 3, "fit": None}
    assert "typed in" in parts(graded, "typist")["fit"].note
    assert scores(graded, "wrong_typist")["fit"] == 0


def test_no_student_can_influence_the_next(course):
    meddling = "force *= 0\nnp.sqrt = abs\nopen('np.py', 'w').close()\nleft_behind = 1"
    looking = "import os\nprint(os.listdir(), 'left_behind' in globals())"
    students = {"a": {}, "b": {"error_answer": meddling}, "c": {}}
    students["d"] = add_cell(solution(course), "error", looking)
    graded_class(course, students, "--jobs=1")
    assert result(course, "a").parts == result(course, "c").parts
    assert outputs(course, "a") == outputs(course, "c") and "[] False" in outputs(course, "d")


def test_a_test_that_cannot_decide_tells_a_person(course):
    tests = course.tests("example") / "test_example.py"
    replace_in(
        tests,
        '    expect(student.slope, reference.slope, "`slope`")',
        "    slope = student.slope\n"
        "    if slope < 0:\n        pytest.skip()\n"
        "    assert 1 / slope == pytest.approx(1 / reference.slope), 'SECRET'",
    )
    wrong = {"zero": "0 * slope", "negative": "-slope", "text": "str(slope)", "other": "2 * slope"}
    graded_class(course, {name: {"fit_answer": f"{FIT}\nslope = {x}"} for name, x in wrong.items()})
    found = {name: scores(course, name)["fit"] for name in wrong}
    assert found == {"zero": None, "negative": None, "text": 1, "other": 1}
    assert "SECRET" not in result(course, "other").to_json()


def test_a_fixture_may_call_the_student_and_a_test_may_expect_an_error(course):
    with (course.tests("example") / "test_example.py").open("a") as tests:
        tests.write(WITH_A_FIXTURE)
    graded_class(
        course, {"a": {}, "b": {}, "lenient": {"error_answer": RMSE.format("1.0")}}, "--jobs=1"
    )
    assert [scores(course, student)["error"] for student in ("a", "b", "lenient")] == [3, 3, 0]


def test_a_call_that_a_test_repeats_is_made_again(course):
    with (course.tests("example") / "test_example.py").open("a") as tests:
        tests.write(TWICE)
    counting = "calls = []\ndef rmse(o, p):\n    calls.append(o)\n    return "
    drifting = f"{counting}np.mean((o - p) ** 2) ** 0.5 + 1e-12 * len(calls)"
    graded_class(course, {"steady": {}, "drifting": {"error_answer": drifting}}, "--jobs=1")
    assert [scores(course, student)["error"] for student in ("steady", "drifting")] == [3, 2]


def test_a_figure_from_another_library_is_for_a_person(course):
    with (course.tests("example") / "test_example.py").open("a") as tests:
        tests.write(
            '\n@pytest.mark.part("fit")\ndef test_figures(figures):\n    assert not figures'
        )
    plotly = "open('plotly.py', 'w').close()\nimport plotly"
    graded_class(course, {"plain": {}, "other": {"fit_answer": f"{FIT}\n{plotly}"}}, "--jobs=1")
    assert (scores(course, "plain")["fit"], scores(course, "other")["fit"]) == (3, None)


def test_a_test_that_the_master_fails_stops_grading(course):
    graded_class(course, {"right": {}})
    replace_in(course.tests("example") / "test_example.py", "reference.slope,", "1.0,")
    refused = nbassay(course, "autograde", "example", check=False)
    assert refused.returncode == 1 and "test_slope" in refused.stderr
    assert scores(course, "right") == {"error": 3, "fit": 3}


def test_a_changed_weight_is_regraded_without_student_code(course):
    stamp = "import time; print('ran at', time.time())"
    graded_class(course, {"s": {"fit_answer": f"{FIT}\nslope *= 2\n{stamp}"}})
    before = outputs(course, "s")
    replace_in(course.tests("example") / "test_example.py", "weight=2", "weight=1")
    nbassay(course, "autograde", "example")
    assert scores(course, "s")["fit"] == 1.5 and outputs(course, "s") == before

    replace_in(course.tests("example") / "test_example.py", "[3, 40]", "[3, 41]")
    nbassay(course, "autograde", "example")
    assert scores(course, "s")["error"] == 3 and outputs(course, "s") != before
