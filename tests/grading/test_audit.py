import json
import subprocess
import sys

import pytest
from helpers import copy_of, nbassay, replace_in, result, solution, submit

from nbassay.course.assignment import Assignment
from nbassay.errors import Refusal
from nbassay.grading.catalogue import read_catalogue

FAULTY = """
[[mistake]]
part = "error"
name = "harmless"
edits = [['observed - predicted', 'predicted - observed']]
hint = "Never shown."

[[mistake]]
part = "error"
name = "twin"
edits = [['np.sqrt(np.mean(residual**2))', '(residual**2).mean()']]
hint = "Another hint for the same answer."

[[mistake]]
part = "error"
name = "vandal"
edits = [['def rmse(observed, predicted):', "force = -force\\ndef other():"]]
hint = "It spoils what follow-through cannot repair."

[[alternative]]
part = "fit"
name = "wrong"
edits = [['extension**2', 'extension']]
"""


def verdicts(table):
    return {line.split()[2]: line for line in table.splitlines() if len(line.split()) > 3}


def test_the_scaffold_passes_its_audit(course):
    assert "0 of 20 edits" in nbassay(course, "audit", "--mutate").stdout


def test_plain_pytest_runs_the_tests_on_the_master(course):
    command = [sys.executable, "-m", "pytest", "grader_tests"]
    done = subprocess.run(command, cwd=course.root, capture_output=True, text=True)
    assert "4 passed" in done.stdout


def test_the_audit_names_each_fault(course):
    with (course.tests("example") / "catalogue.toml").open("a") as catalogue:
        catalogue.write(FAULTY)
    with (course.tests("example") / "test_example.py").open("a") as tests:
        tests.write(
            '\n@pytest.mark.part("fit")\ndef test_free(student):\n    assert student.force[0] > 0'
        )
    done = nbassay(course, "audit", check=False)
    rows = verdicts(done.stdout)
    assert done.returncode == 1
    assert "fit gets 0.75/3" in done.stdout.partition("untouched")[2].splitlines()[0]
    assert "keeps full marks" in rows["harmless"]
    assert "answers like 'no root'" in rows["twin"]
    assert "fit gets" in rows["vandal"]
    assert "fit gets" in rows["wrong"]


def test_the_audit_finds_a_master_that_is_not_repeatable(course):
    replace_in(course.master("example"), "* extension)\\n", "* extension) + np.random.rand()\\n")
    done = nbassay(course, "audit", check=False)
    assert done.returncode == 1 and "fit gets 2/3" in done.stdout


def test_mutation_finds_an_answer_that_no_test_looks_at(course):
    replace_in(
        course.tests("example") / "test_example.py", "reference.fit_rmse", "student.fit_rmse"
    )
    done = nbassay(course, "audit", "--mutate", check=False)
    assert done.returncode == 1
    assert any(
        "slope / extension" in line and "fit_rmse" in line for line in done.stdout.split("\n")
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('part = "fit"', 'part = "fitt"', "Did you mean fit"),
        ("'np.sum(extension * force) /", "'np.sum(other) /", "0 times"),
        ('name = "no root"', 'name = "standard deviation"', "same part and name"),
        ("hint = ", "hnit = ", "needs exactly these fields"),
        ("[[alternative]]", "[[variant]]", r"write \[\[mistake"),
    ],
)
def test_a_bad_catalogue_entry_is_named(course, old, new, message):
    replace_in(course.tests("example") / "catalogue.toml", old, new)
    with pytest.raises(Refusal, match=message):
        read_catalogue(course.tests("example"), Assignment.load(course, "example"))


def test_a_simulated_class_is_graded_as_it_is_labelled(course):
    nbassay(course, "simulate", "example", "--students", 12, "--seed", 4)
    nbassay(course, "autograde", "example")
    folders = sorted(course.root.glob("submitted/*/example"))
    labels = {f.parent.name: json.loads((f / "SIMULATED.txt").read_text()) for f in folders}
    for student, label in labels.items():
        found = [[p.id, name] for p in result(course, student).parts for name in p.mistakes]
        assert found == sorted(label["mistake"])
    assert sum(bool(label["mistake"]) for label in labels.values()) == 4
    assert len({(folder / "example.ipynb").read_text() for folder in folders}) == 12


@pytest.mark.parametrize("folder", ["submitted", "handed_in"])
def test_a_simulated_class_never_replaces_real_work(released, tmp_path, folder):
    setting = f"c.CourseDirectory.submitted_directory = {folder!r}"
    course = copy_of(released, tmp_path / "course", setting)
    submit(course, "real", solution(course))
    assert "real work" in nbassay(course, "simulate", "example", "--students=1", check=False).stderr
    assert course.students("example") == ["real"]
