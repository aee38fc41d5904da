"""Where nbassay departs from nbgrader on purpose, and what it refuses."""

import json
import shutil
import sqlite3

import pytest
from helpers import nbassay, replace_in
from plain_course import MASTERS, NAME, RIGHT, SECRET, cell, hand_in, name_of, position, work

from nbassay.course.folder import Course
from nbassay.course.results import Result
from nbassay.errors import Refusal
from nbassay.execution.outputs import error, stream
from nbassay.files import visible_files
from nbassay.grading.autograde import Options, autograde
from nbassay.grading.papers import paper_of
from nbassay.grading.plain.running import Ran
from nbassay.grading.plain.scoring import read_test

FULL = {
    "test_total": 2, "test_mean": 1, "shares": 3, "essay": None, "tidy": None,
    "test_scaled": 1, "test_mine": 1, "summary": 1, "graded": 0.5,
}  # fmt: skip
WRONG = "def total(xs):\n    return 10 * (len(xs) == 4)"
WRONG_MARKS = FULL | {"test_total": 0, "test_mean": 0, "shares": 0}
TELLING = """
seen = []
def total(xs):
    seen.append(xs)
    print(xs)
    open('log', 'a').write(str(xs))
    if len(xs) != 4:
        raise type(f'E{xs[0]}', (Exception,), {})(xs)
    return 10
"""


def one(root, change=None, **sources):
    notebooks = work(root, **sources)
    if change:
        change(notebooks["one"]["cells"], lambda name: position(notebooks["one"], name))
    return notebooks


def without(*names):
    return lambda cells, at: [cells.pop(at(name)) for name in names]


def strip_metadata(cells, at):
    cells[:] = [each | {"metadata": {}} for each in cells]


def strip_everything(cells, at):
    cells[:] = [cell(each["source"], kind=each["cell_type"]) for each in cells]


def copy_answer_and_test(cells, at):
    copies = [cells[at("total")] | {"source": RIGHT["total"]}, cells[at("test_total")]]
    cells[at("test_total") + 1 : at("test_total") + 1] = copies


def disable_tests(cells, at):
    cells[at("test_total")]["metadata"]["tags"] = ["skip-execution"]
    cells[at("test_mean")]["cell_type"] = "markdown"
    cells[at("shares")]["metadata"]["nbgrader"]["points"] = 100


def add(source, after, kind="code"):
    return lambda cells, at: cells.insert(at(after) + 1, cell(source, kind=kind))


def total_after(code):
    return f"{code}\n{RIGHT['total']}"


def total_that(code):
    return f"def total(xs):\n    {code}\n    return sum(xs)"


# By student: what they did to the first notebook, and the marks that it earns.
CASES = {
    "warns": ({"total": total_that("import warnings; warnings.warn('old')")}, FULL),
    "stripped": ({"change": strip_metadata}, FULL),
    "pasted": ({"change": strip_everything}, FULL),
    "pasted-wrong": ({"change": strip_everything, "total": WRONG}, WRONG_MARKS),
    "deleted-tests": ({"change": without("test_total", "test_mean", "load")}, FULL),
    "deleted-and-wrong": ({"change": without("test_total"), "total": WRONG}, WRONG_MARKS),
    "copied": ({"change": copy_answer_and_test, "total": WRONG}, FULL),
    "disabled-tests": ({"change": disable_tests, "total": WRONG}, WRONG_MARKS),
    "hid-errors": (
        {"total": f"get_ipython().showtraceback = lambda *a, **k: 0\n{WRONG}"},
        WRONG_MARKS,
    ),
    "crashes": ({"change": add("os._exit(1)", "total")}, FULL),
    "essay-below": ({"change": add("Here.", "essay", "markdown"), "essay": None}, FULL),
    "no-essay": ({"essay": None}, FULL | {"essay": 0}),
    "lost-answer": (
        {"change": without("mean")},
        FULL | {"test_mean": None, "shares": None, "summary": 0},
    ),
    "logs": (
        {"total": total_that("import sys; print('hi', file=sys.stderr)")},
        FULL | dict.fromkeys(["test_total", "test_mean", "shares"]),
    ),
    "lacks-library": (
        {"total": total_after("import not_installed")},
        FULL | dict.fromkeys(["test_total", "test_mean", "shares"]) | {"summary": 0},
    ),
    "tells": (
        {"change": add("print(seen, In, open('log').read())", "shares"), "total": TELLING},
        WRONG_MARKS,
    ),
}


@pytest.fixture(scope="module")
def graded(plain_release, tmp_path_factory):
    root = shutil.copytree(plain_release, tmp_path_factory.mktemp("graded") / "course")
    for student, (changes, _) in CASES.items():
        hand_in(root, student, one(root, **changes))
    paths = [str(root / x) for x in (f"{NAME}/source/one.ipynb", "marks.db")]
    looking = f"""
for path in {[*paths, "key.private", "mine.py", "one.ipynb"]}:
    try: print('has', path, 'BEGIN SOL' + 'UTION' in open(path, errors='ignore').read())
    except OSError: print('lacks', path)
"""
    hand_in(root, "looks", one(root, add(looking, "load")), mine_py=None)
    right, blank = work(root), work(root, **dict.fromkeys(RIGHT))
    hand_in(root, "renamed", {"one (1)": right["one"], "two": right["two"]})
    hand_in(root, "worked-in-a-copy", blank | {f"{n}-Copy1": right[n] for n in right})
    hand_in(root, "exported", {"two": right["two"]}, one_html="<html>")
    hand_in(
        root,
        "odd-files",
        right,
        **{"given_py/x": "", "data": "", "result_json/x": "", "n" * 250: ""},
    )
    hand_in(root, "cut-short", {"two": right["two"]}, one_ipynb='{"cells": [')
    hand_in(root, "unrelated", {"two": right["two"], "x": {"cells": [cell("1")]}})
    hand_in(root, "scanned", one(root, essay=None), essay_pdf="%PDF")
    hand_in(root, "photographed", one(root, essay=None), essay_png="PNG")
    nbassay(root, "autograde", NAME)
    nbassay(root, "feedback", NAME)
    return Course.find(root)


def result(course, student):
    return Result.read(course.autograded(student, NAME))


def scores(course, student):
    return {part.id: part.score for part in result(course, student).parts}


@pytest.mark.parametrize("student", CASES)
def test_damage_is_repaired_or_left_to_a_person(graded, student):
    assert scores(graded, student) == CASES[student][1]


@pytest.mark.parametrize(
    "student", ["renamed", "worked-in-a-copy", "scanned", "photographed", "odd-files"]
)
def test_work_in_another_file_is_not_lost(graded, student):
    assert scores(graded, student) == FULL


@pytest.mark.parametrize(
    ("student", "cause"),
    [("cut-short", "cut short"), ("unrelated", "x.ipynb"), ("exported", "one.html")],
)
def test_unreadable_work_is_not_a_zero(graded, student, cause):
    found = result(graded, student)
    assert (found.status, found.auto_score) == ("needs_attention", None)
    assert cause in found.notes[0]


def test_repairs_are_noted(graded):
    for student in ("stripped", "deleted-tests", "copied", "crashes", "renamed"):
        assert result(graded, student).notes, student
    assert not result(graded, "warns").notes


def test_no_page_or_graded_notebook_holds_a_hidden_test(graded):
    files = [
        *graded.root.glob(f"{NAME}/autograded/*/*.ipynb"),
        *visible_files(graded.feedback(".", NAME)),
    ]
    assert len(files) > 4 * len(CASES)
    assert [path for path in files if SECRET in path.read_text()] == []
    assert "[[1, 2, 3, 4]" in (graded.feedback("tells", NAME) / "one.html").read_text()
    assert SECRET in result(graded, "tells").parts[0].note  # which is for staff


def test_student_code_finds_no_solution_and_no_gradebook(graded):
    cells = json.loads((graded.autograded("looks", NAME) / "one.ipynb").read_bytes())["cells"]
    lines = "".join(o["text"] for o in cells[3]["outputs"]).splitlines()
    assert [line.split()[0] for line in lines] == ["lacks"] * 4 + ["has"]
    assert lines[-1] == "has one.ipynb False"


def test_only_what_changed_is_graded_again(root):
    for student in ("ada", "bo"):
        hand_in(root, student, work(root))
    (root / "nbgrader_config.py").open("a").write("c.CourseDirectory.student_id_exclude = 'bo'")
    course = Course.find(root)
    assert autograde(course, NAME, Options()).graded == ["ada"]
    assert autograde(course, NAME, Options()).graded == []
    (root / NAME / "source" / "given.py").write_text("SCALE = 11")
    change_test(root, "assert len(os.listdir('/srv/' + 'nowhere')) and total([1]) == 1")
    assert autograde(course, NAME, Options()).graded == ["ada"]
    # The course's own solutions fail these tests, so nobody is given a zero.
    doubted = dict.fromkeys(["test_total", "test_mean", "test_scaled"])
    assert scores(course, "ada") == FULL | doubted
    change_test(root, "import not_installed")
    with pytest.raises(Refusal, match=r"No module named 'not_installed'.*install it"):
        autograde(course, NAME, Options())


def change_test(root, source):
    with sqlite3.connect(root / "marks.db") as db:
        db.execute("update source_cell set source = ? where name = 'test_total'", [source])


@pytest.mark.parametrize(
    ("test", "score"),
    [("total([]) > 0", 2), ("import logging; logging.error('x'); total([1, 1]) - 1", None)],
)
def test_only_an_odd_value_is_excused_by_the_solution_giving_it_too(root, test, score):
    change_test(root, test)
    hand_in(root, "ada", work(root, total=WRONG))
    course = Course.find(root)
    autograde(course, NAME, Options())
    assert scores(course, "ada")["test_total"] == score


def test_a_file_that_students_were_not_given_is_only_in_the_tested_run(root):
    (root / NAME / "source" / "expected.txt").write_text(SECRET)
    change_test(root, "big = [int(open('expected.txt').read())]")
    hand_in(root, "ada", one(root, add("print(open('expected.txt').read())", "load")))
    course = Course.find(root)
    autograde(course, NAME, Options())
    assert scores(course, "ada") == FULL
    assert SECRET not in (course.autograded("ada", NAME) / "one.ipynb").read_text()


def value(text):
    return {"output_type": "execute_result", "data": {"text/plain": text}}


@pytest.mark.parametrize(
    ("outputs", "source", "score"),
    [
        ([], "", 2),
        ([value("0")], "", 0),
        ([value("np.float64(0.5)")], "", 0.5),
        ([value("2.0000000000000004")], "", 2),
        ([value("[1, 4]")], "", 2),
        ([value("True")], "", 2),
        ([value("<ExitCode.OK: 0>")], "", 2),
        *(
            ([value(x)], "", None)
            for x in ("False", "np.False_", "nan", "-1", "3", "<ExitCode.TESTS_FAILED: 1>")
        ),
        ([stream("wrong")], "print('wrong', file=sys.stderr)", 0),
        ([stream("wrong")], "", None),
        ([stream("a harmless line")], "", 2),
        ([stream("printed", "stdout"), error("ValueError", "")], "", 0),
    ],
)
def test_what_a_test_cells_outputs_are_worth(outputs, source, score):
    assert read_test(Ran({0: outputs}, {0}), 0, source, 2, "harmless").score == score


def use_r(root):
    kernel = json.dumps({"name": "ir", "display_name": "R", "language": "R"})
    with sqlite3.connect(root / "marks.db") as db:
        db.execute("update notebook set kernelspec = ?", [kernel])


def configure(line):
    return lambda root: replace_in(root / "nbgrader_config.py", "c.Execute.timeout = 2", line)


def add_many_files(root):
    for number in range(4001):
        (root / NAME / "source" / str(number)).touch()


def release_other_cells(root):
    cells = [each for each in MASTERS["two"]["cells"] if name_of(each) != "graded"]
    (root / NAME / "release" / "two.ipynb").write_text(
        json.dumps(MASTERS["two"] | {"cells": cells})
    )


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (use_r, "uses the R kernel, and nbassay runs only Python"),
        (lambda root: (root / "marks.db").unlink(), "nbgrader generate_assignment ps1"),
        (lambda root: shutil.rmtree(root / NAME / "release"), "one.ipynb is in the gradebook, but"),
        (release_other_cells, "two.ipynb and the gradebook have other cells"),
        (configure("c.Autograde.autograde_preprocessors.append('our.Step')"), "our.Step"),
        (add_many_files, "holds over 4000 files"),
        (configure("c.Execute.timeout = 'long'"), "number of seconds"),
        (configure("c.CourseDirectory.autograded_directory = 'handed_in'"), "of its own"),
        (configure("c.CourseDirectory.root = 'elsewhere'"), "elsewhere, which is no folder"),
        (configure("c.Limits.memory = 1"), "nbgrader_config.py: c.Limits.memory is not a"),
    ],
)
def test_refusals_name_the_cause(root, harm, message):
    harm(root)
    with pytest.raises(Refusal, match=message):
        autograde(Course.find(root), NAME, Options())


def test_settings_come_from_jupyters_folders_and_may_name_another_root(root, monkeypatch):
    home = root.with_name("jupyter")
    home.mkdir()
    (home / "nbgrader_config.py").write_text("c.Limits.memory_mb = 99\nc.Execute.timeout = 7")
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(home))
    (root.parent / "nbgrader_config.py").write_text("c.CourseDirectory.root = 'course'")
    replace_in(root / "nbgrader_config.py", 'c.CourseDirectory.root = "."', "")
    course = Course.find(root.parent)
    limits = paper_of(course, NAME).plan.limits
    assert (course.root, limits["memory_mb"], limits["cell_seconds"]) == (root, 99, 2)
