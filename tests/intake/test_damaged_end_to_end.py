"""Damaged work through the real release, sandbox and hidden tests."""

import copy
import json
import random

import damage
from helpers import EXAMPLE, add_cell, nbassay, replace_in, result, scores, solution, submit

from nbassay.course.assignment import Assignment

FULL = {"error": 3, "fit": 3}
FIT = (
    "slope = force @ extension / (extension @ extension)\nfit_rmse = rmse(force, slope * extension)"
)


def written(course, student):
    return next(part for part in result(course, student).parts if not part.automatic)


def test_damaged_but_right_work_earns_full_marks(course):
    assignment = Assignment.load(course, EXAMPLE)
    students = []
    for kind in damage.TO_CELLS + damage.TO_FILES:
        damager = damage.Damager(assignment, random.Random(kind.__name__))
        kind(damager)
        damager.save(course.submitted(kind.__name__, EXAMPLE))
        students.append(kind.__name__)
    for seed in range(15):
        damager, _ = damage.at_random(assignment, random.Random(seed))
        damager.save(course.submitted(f"mixed{seed}", EXAMPLE))
        students.append(f"mixed{seed}")
    stub, given = assignment.by_id["fit-answer"].source, assignment.by_id["measurements"].source
    escapes = (
        "%pip install numpy\n!ls\nfrom google.colab import drive\ndrive.mount('/content/drive')"
    )
    notebooks = {
        "escapes": add_cell(solution(course, fit_answer=f"%%time\n{FIT}"), "measurements", escapes),
        "above_the_stub": add_cell(solution(course, fit_answer=stub), "fit-prompt", FIT),
        "at_the_end": add_cell(solution(course, fit_answer=stub), "summary", FIT),
        "name_reused": add_cell(solution(course), "fit", "slope = 0"),
        "import_and_override": solution(
            course,
            measurements=f"import statistics\n{given}\nforce = 1000 * force",
            fit_answer=f"statistics.mean([1])\n{FIT}",
        ),
    }
    for student, notebook in notebooks.items():
        submit(course, student, notebook)
    nbassay(course, "autograde", EXAMPLE)
    for student in (*students, *notebooks):
        assert scores(course, student) == FULL, student
        assert written(course, student).score is None, student
    assert any("`force` was undone" in note for note in result(course, "import_and_override").notes)


def test_work_on_an_earlier_release(course):
    master = json.loads(course.master(EXAMPLE).read_bytes())
    earlier, untouched = solution(course), json.loads(course.release(EXAMPLE).read_bytes())
    prompt, answer, check = map(copy.deepcopy, master["cells"][6:9])
    for cell, name, source in (
        (prompt, "peak-prompt", "## The largest force\n\nFind `peak`."),
        (answer, "peak-answer", "### BEGIN SOLUTION\npeak = force.max()\n### END SOLUTION"),
        (check, "peak", 'check.number("peak")'),
    ):
        cell |= {"id": name, "source": source}
        cell["metadata"].get("nbgrader", {}).update(grade_id=name)
    master["cells"][9:9] = prompt, answer, check
    course.master(EXAMPLE).write_text(json.dumps(master))
    replace_in(course.master(EXAMPLE), "In 15 to 60 words, say", "Say briefly")
    (course.tests(EXAMPLE) / "test_peak.py").write_text(
        "import pytest\n\n@pytest.mark.part('peak')\n"
        "def test_peak(student, reference):\n    assert student.peak == reference.peak\n"
    )
    nbassay(course, "release", EXAMPLE)
    submit(course, "early", add_cell(earlier, "fit", "print(slope)"))
    submit(course, "idle", untouched)
    submit(course, "cut", {})
    (course.submitted("cut", EXAMPLE) / "example.ipynb").write_text(json.dumps(earlier)[:5000])
    nbassay(course, "autograde", EXAMPLE, check=False)
    assert scores(course, "early") == FULL | {"peak": None}
    assert scores(course, "idle") == {"error": 0, "fit": 0, "peak": None}
    assert written(course, "idle").score == 0
    cut = result(course, "cut")
    assert (cut.status, cut.auto_score) == ("needs_attention", None)
    assert "cut short" in cut.notes[0]
