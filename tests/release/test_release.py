import json

import pytest
from helpers import example_course, nbassay, replace_in, solution, submit

from nbassay.errors import Refusal
from nbassay.release.draft import draft
from nbassay.release.markers import BadMarker, read_markers
from nbassay.release.stubs import stubbed

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"


@pytest.mark.parametrize(
    "line",
    [
        "### BEGIN SOLUTON",
        "### begin solution",
        "###BEGINSOLUTION",
        "### START SOLUTION",
        "# END SOLUTIONS",
        "### SOLUTION END",
        "BEGIN SOLUTION",
        "x = 1  ### END SOLUTION",
        "### BEGIN HIDDEN TESTS",
        "### BEGIN HIDEN TEST",
        "=== BEGIN MARKSCHEME ===",
        BEGIN,
        END,
        f"{BEGIN}\n{BEGIN}\n{END}",
    ],
)
def test_a_mistyped_or_unbalanced_marker_is_refused(line):
    with pytest.raises(BadMarker):
        read_markers(f"x = 0\n{line}\ny = 1")


@pytest.mark.parametrize(
    "line", ["## Solution", "# Solid solution", "# the exact solution", "end_solution = 1"]
)
def test_ordinary_text_is_no_marker(line):
    assert read_markers(line).lines == [line]


@pytest.mark.parametrize(
    ("source", "stub"),
    [
        (f"{BEGIN}\nstep = 2\na, b = step, 3  # why\n{END}", "a = ...  # TODO\nb = ...  # TODO"),
        (f"{BEGIN}\nshown = 2\n{END}\nprint(shown)", "shown = ...  # TODO\nprint(shown)"),
        (f"{BEGIN}\na = plt.plot(x)\n{END}", "a = ...  # TODO\n# TODO: draw the figure"),
        (f"{BEGIN}\nplot()\n{END}", "# TODO: your code here"),
        (f"def a():\n    {BEGIN}\n    yield 1\n    {END}", "def a():\n    return ...  # TODO"),
        ("def a(x, n=2):\n    return x**n", "def a(x, n=2):\n    return ...  # TODO"),
        (f"for x in y:\n  {BEGIN}\n  f(x)\n  {END}", "for x in y:\n  ...  # TODO: your code here"),
    ],
)
def test_each_thing_to_fill_in_gets_a_todo(source, stub):
    assert stubbed(read_markers(source), True, ["a", "b"]) == stub


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("two arrays.", "two arrays, as in `return np.sqrt(np.mean(residual**2))`.", "released"),
        ("import numpy as np", f"{BEGIN}\\nimport numpy as np\\n{END}", "not an answer cell"),
        ('"grade_id": "fit"', '"grade_id": "error"', "cannot use the id 'error'"),
        ("nbassay.set_up()", "pass", "first code cell"),
        ("{course}`title`", "{course}`tittle`", "is unknown"),
        ("{course}`title`", "{eval}`slope`", "would show students"),
        ('"language": "python"', '"language": "R"', "only Python"),
    ],
)
def test_a_faulty_master_is_named(tmp_path, old, new, message):
    course = example_course(tmp_path)
    replace_in(course.master("example"), old, new)
    with pytest.raises(Refusal, match=message):
        draft(course, "example")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("test_example.py", 'part("error")', 'part("eror")', "Did you mean error"),
        ("test_example.py", '@pytest.mark.part("error")\n', "", "needs a mark"),
        ("test_example.py", 'part("error")', 'part("fit")', "marks error"),
        ("test_example.py", "reference.slope,", "3.0,", "does not earn full marks"),
        ("rubric.toml", "points = 2", "points = 1", "adds up to 2"),
        ("example.ipynb", 'check.number(\\"slope\\", unit=\\"N/mm\\")', "2 * slope", "check.ready"),
    ],
)
def test_a_refused_release_leaves_the_previous_one(course, file, old, new, message):
    files = course.release("example"), course.solution("example")
    before = [path.read_bytes() for path in files]
    folder = course.master("example").parent if "ipynb" in file else course.tests("example")
    replace_in(folder / file, old, new)
    replace_in(course.master("example"), "basic NumPy", "NumPy")
    refused = nbassay(course, "release", check=False)
    assert refused.returncode == 1 and message in refused.stderr
    assert [path.read_bytes() for path in files] == before


def test_the_release_holds_no_answer_and_the_solution_is_worked(released):
    release, worked = (
        released.release("example").read_text(),
        released.solution("example").read_text(),
    )
    for answer in ("residual**2", "np.sum(extension", "stiffness is 2.070 N/mm", "slope = 2.070"):
        assert answer in worked and answer not in release
    cells = {cell["id"]: cell for cell in json.loads(release)["cells"]}
    assert cells["measurements"]["metadata"]["editable"] is False
    assert cells["fit-answer"]["metadata"].get("editable", True)


def test_the_deadline_is_written_in_the_course_s_zone(tmp_path):
    settings = (
        'c.Course.time_zone = "America/Chicago"\nc.Course.deadlines = {"example": "2027-03-15"}'
    )
    title = draft(example_course(tmp_path, settings), "example").release["cells"][0]["source"]
    assert "Monday 15 March 2027, 23:59 (America/Chicago)" in title


def test_the_set_up_cell_carries_data_and_helpers_and_verifies_them(tmp_path):
    course = example_course(tmp_path, 'c.Course.data = {"example": ["a.bin"]}')
    course.data.mkdir()
    (course.data / "a.bin").write_bytes(b"\0\r\nabc")
    (course.master("example").parent / "awkward.py").write_text("TEXT = '''a\\n'''\n")
    (course.master("example").parent / "private.py").write_text("ANSWER = 42")
    replace_in(course.master("example"), "import numpy as np", "import awkward, numpy as np")
    source = draft(course, "example").assignment.by_id["setup"].source
    names = {}
    exec(source + "\nimport awkward", names)
    assert names["open_data"]("a.bin").read() == b"\0\r\nabc" and names["awkward"].TEXT == "a\n"
    assert "ANSWER = 42" not in source
    with pytest.raises(RuntimeError, match=r"a\.bin is damaged"):
        exec(source.replace("AA0KYWJj", "AA0KYWJk"), {})


@pytest.mark.parametrize("change", ["master", "data", "tests"])
def test_grading_stops_when_the_release_is_out_of_date(course, change):
    submit(course, "student", solution(course))
    if change == "master":
        replace_in(course.master("example"), '"points": 3', '"points": 4')
    elif change == "data":
        course.data.mkdir()
        (course.data / "new.txt").write_text("1")
        replace_in(
            course.root / "course_config.py", "()", '()\nc.Course.data = {"example": ["new.txt"]}'
        )
    else:
        course.tests("example").rename(course.root / "elsewhere")
    refused = nbassay(course, "autograde", "example", check=False)
    assert {"master": "source/example", "data": "data/new.txt", "tests": "gone"}[
        change
    ] in refused.stderr
    assert refused.returncode == 1 and not (course.root / "autograded").exists()
