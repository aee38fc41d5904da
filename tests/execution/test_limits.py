"""A cell that misbehaves costs only the parts that depend on it, and never the batch."""

import itertools
import signal

import pytest
from helpers import EXAMPLE, add_cell, copy_of, graded_class, outputs, result, scores, solution

from nbassay.course.assignment import Assignment
from nbassay.errors import NeedsAttention
from nbassay.execution import usage
from nbassay.grading.exam import Exam
from nbassay.grading.stage import Stage

LIMITS = """
c.Limits.cell_seconds = 1
c.Limits.memory_mb = 200
c.Limits.disk_mb = 8
c.Limits.output_kb = 10
"""
HOGS = """import os, time
for _ in range(8):
    if not os.fork():
        hoard = bytearray(b"x") * (150 << 20)
        time.sleep(60)
time.sleep(60)"""
# Each is the code of a cell, and what its output then says.
TROUBLE = {
    "loop": ("while True: pass", "ran out of time"),
    "stubborn": ("while True:\n try:\n  while True: abs(1)\n except: pass", "ran out of time"),
    "sleep": ("__import__('time').sleep(1e6)", "ran out of time"),
    "printing": ("while True: print('x' * 1000)", "Further output was cut"),
    "input": ("input()", "Nobody can type"),
    "exit": ("__import__('os')._exit(0)", "ended Python"),
    "system_exit": ("raise SystemExit", "SystemExit"),
    "crash": ("__import__('ctypes').string_at(0)", "crashed"),
    "memory": ("hoard = bytearray(1 << 30)", "MemoryError"),
    "memory_of_children": (HOGS, "This cell"),
    "processes": ("import os\nfor _ in range(9): os.fork()\nos.read(os.pipe()[0], 1)", "processes"),
    "disk": ("for n in range(9): open(str(n), 'wb').write(bytes(4 << 20))", "disk"),
    "syntax": ("def broken(:", "SyntaxError"),
}
IN_A_FUNCTION = {
    "loop": ("while True: pass", "ran out of time"),
    "exit": ("__import__('os')._exit(0)", "ended Python"),
    "recursion": ("rmse(observed, predicted)", "RecursionError"),
}
HARMLESS = {
    "warning": "import warnings, sys\nwarnings.warn('old')\nprint('note', file=sys.stderr)",
    "magics": "%matplotlib inline\n%pip install numpy\n!pip install numpy\n!ls\n%time 1",
    "cell_magic": "%%time\nx = 1",
    "colab": "from google.colab import drive\ndrive.mount('/content/drive')",
    "closed_output": "import sys\nsys.stdout.close()",
    "fork": "import os\nos.fork()",
}


@pytest.fixture(scope="module")
def graded(released, tmp_path_factory):
    course = copy_of(released, tmp_path_factory.mktemp("limits") / "course", LIMITS)
    answers = {name: {"error_answer": code} for name, (code, _) in TROUBLE.items()}
    for name, (code, _) in IN_A_FUNCTION.items():
        body = f"def rmse(observed, predicted):\n  if len(observed) != 5:\n    {code}\n  return 1.0"
        answers[f"call_{name}"] = {"error_answer": body}
    for name, code in HARMLESS.items():
        answers[name] = add_cell(solution(course), "error", code)
    answers["aside"] = add_cell(solution(course), "error", TROUBLE["exit"][0])
    answers["library"] = {"error_answer": "import a_library_that_colab_has"}
    answers["machine"] = {"error_answer": "raise OSError(28, 'No space left on device')"}
    return graded_class(course, answers)


@pytest.mark.parametrize("student", TROUBLE)
def test_a_bad_cell_costs_its_own_part(graded, student):
    assert scores(graded, student) == {"error": 0, "fit": 3}
    assert TROUBLE[student][1] in outputs(graded, student)
    assert len(outputs(graded, student)) < 12_000


@pytest.mark.parametrize("name", IN_A_FUNCTION)
def test_a_bad_function_costs_its_own_part(graded, name):
    assert scores(graded, f"call_{name}") == {"error": 0, "fit": 3}
    assert IN_A_FUNCTION[name][1] in result(graded, f"call_{name}").parts[0].message


@pytest.mark.parametrize("student", HARMLESS)
def test_harmless_cells_run_and_cost_nothing(graded, student):
    assert scores(graded, student) == {"error": 3, "fit": 3}
    assert "Error" not in outputs(graded, student)


def test_a_crash_that_nothing_depends_on_costs_nothing(graded):
    assert scores(graded, "aside") == {"error": 3, "fit": 3}
    assert any("skipped" in note for note in result(graded, "aside").notes)


def test_a_library_that_the_grader_lacks_is_for_a_person(graded):
    assert scores(graded, "library") == {"error": None, "fit": 3}
    assert "a_library_that_colab_has" in result(graded, "library").parts[0].note


def test_an_error_of_the_machine_is_for_a_person(graded):
    assert scores(graded, "machine") == {"error": None, "fit": 3}


def killed_once(course):
    """A cell's reply, when its first run is killed from outside."""
    runs = itertools.count()

    def scene(session):
        if not next(runs):
            session.process.signal(signal.SIGKILL)
        return session.do("cell", "print(1)", 0, False)

    return Stage(Exam.of(course, Assignment.load(course, EXAMPLE), True)).play(None, scene)


def test_a_run_that_is_killed_from_outside_is_tried_again(course):
    assert killed_once(course)["outputs"][0]["text"] == "1\n"


def test_a_machine_out_of_memory_is_not_the_student_s_fault(course, monkeypatch):
    counted = usage.killed_for_memory()
    monkeypatch.setattr(usage, "killed_for_memory", lambda: counted + 1)
    with pytest.raises(NeedsAttention, match="ran out of memory"):
        killed_once(course)


def test_a_notebook_past_its_total_time_needs_attention(released, tmp_path):
    course = copy_of(released, tmp_path / "course", "c.Limits.notebook_seconds = 1")
    graded_class(
        course, {"slow": add_cell(solution(course), "error", "__import__('time').sleep(2)")}
    )
    assert result(course, "slow").status == "needs_attention"
    assert scores(course, "slow") == {"error": None, "fit": None}
