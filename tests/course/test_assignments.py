"""The three assignments, through `nbassay demo` and as a student meets them."""

import base64
import io
import json
import re
import shutil

import nbformat
import pytest
from helpers import REPOSITORY, copy_of, nbassay, result, solution, submit
from nbclient import NotebookClient
from PIL import Image

from nbassay.course.assignment import Assignment
from nbassay.course.folder import Course
from nbassay.grading.catalogue import read_catalogue

ALL_CORES = True
LEAST_AUTOMATIC_SHARE = {
    "bayesian_strength": 0.6,
    "loss_and_leakage": 0.75,
    "cross_validation": 0.7,
}
NO_NBASSAY = "import sys; sys.modules['nbassay'] = sys.modules['nbgrader'] = None"
each_assignment = pytest.mark.parametrize("name", LEAST_AUTOMATIC_SHARE)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    nbassay(folder, "demo", "course")
    return Course.find(folder / "course")


def in_a_fresh_kernel(notebook, folder):
    node = nbformat.reads(json.dumps(notebook), 4)
    node.cells.insert(0, nbformat.v4.new_code_cell(NO_NBASSAY))
    return NotebookClient(node, resources={"metadata": {"path": folder}}).execute().cells[1:]


def seen(cell):
    """A cell's text and pixels, however the kernel cut up its streams."""
    text, shown = "", []
    for output in cell.get("outputs", []):
        text += "".join(output.get("text", ""))
        for kind, value in sorted(output.get("data", {}).items()):
            if kind == "image/png":
                picture = Image.open(io.BytesIO(base64.b64decode(value)))
                shown.append((picture.size, hash(picture.tobytes())))
            else:
                shown.append(re.sub(r"0x[0-9a-f]+", "", "".join(value)))
    return re.sub(r"\b(\de-1[5-9]|0e\+00)", "rounding error", text), shown


@each_assignment
def test_the_committed_notebooks_are_current(demo, name):
    committed = Course.find(REPOSITORY)
    assert committed.release(name).read_bytes() == demo.release(name).read_bytes()
    for old, new in zip(*(Assignment.load(c, name).cells for c in (committed, demo)), strict=True):
        # The last digits in a model answer may differ by machine.
        numbers = r"[-+]?[\d.]+(e[-+]\d+)?" if old.type == "markdown" else "$^"
        assert re.sub(numbers, "", old.solution) == re.sub(numbers, "", new.solution)
    assert all(
        not cell.get("outputs") for cell in json.loads(demo.master(name).read_text())["cells"]
    )


@each_assignment
def test_the_demo_finds_each_simulated_mistake_and_nothing_else(demo, name):
    assert len(demo.students(name)) == 6
    for student in demo.students(name):
        label = json.loads((demo.submitted(student, name) / "SIMULATED.txt").read_text())
        parts = [part for part in result(demo, student, name).parts if part.automatic]
        assert {p.id for p in parts if p.score != p.max} == {part for part, _ in label["mistake"]}
        assert (demo.feedback(student, name) / f"{name}.html").is_file()


@each_assignment
def test_the_release_runs_without_nbassay(demo, name, tmp_path):
    cells = in_a_fresh_kernel(json.loads(demo.release(name).read_bytes()), tmp_path)
    assert "Still unanswered" in seen(cells[-1])[0]


@each_assignment
def test_grading_shows_what_a_fresh_kernel_would(demo, name, tmp_path):
    """The third student makes mistakes, so some pictures are the master's and some their own."""
    submitted = json.loads((demo.submitted("sim003", name) / f"{name}.ipynb").read_bytes())
    graded = json.loads((demo.autograded("sim003", name) / f"{name}.ipynb").read_bytes())
    fresh = {cell["id"]: seen(cell) for cell in in_a_fresh_kernel(submitted, tmp_path)}
    assert {cell["id"]: seen(cell) for cell in graded["cells"]} == fresh
    assert any(shown for _, shown in fresh.values())


@each_assignment
def test_the_master_earns_everything_and_the_release_nothing(demo, name, tmp_path):
    course = copy_of(demo, tmp_path / "course")
    shutil.rmtree(course.root / "submitted")
    submit(course, "master", solution(course, name), name)
    submit(course, "untouched", json.loads(course.release(name).read_bytes()), name)
    nbassay(course, "autograde", name, "--jobs=1")
    master, untouched = (result(course, student, name) for student in ("master", "untouched"))
    assert master.auto_score == master.auto_max
    assert master.auto_max >= LEAST_AUTOMATIC_SHARE[name] * sum(part.max for part in master.parts)
    assert {part.score for part in untouched.parts} == {0}


def test_the_audit_passes(demo):
    assert "The audit passed" in nbassay(demo, "audit").stdout
    catalogues = (read_catalogue(demo.tests(n), Assignment.load(demo, n)) for n in demo.assignments)
    kinds = [entry.kind for catalogue in catalogues for entry in catalogue]
    assert kinds.count("mistake") >= 80 and kinds.count("alternative") >= 25
