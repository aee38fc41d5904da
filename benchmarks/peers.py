"""Stock nbgrader and Otter, with their default settings, on the notebooks that nbassay grades.

Neither gets the hidden tests: nbgrader runs only the visible checks, and Otter only looks for each
answer's name. That favours them.
"""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timing import run

from nbassay.course.assignment import Assignment
from nbassay.course.code import checked_names
from nbassay.course.folder import Course

OTTER_TEST = """from otter.test_files import test_case
OK_FORMAT = False
name = {part!r}

@test_case(points=1)
def test_answered(env):
    assert set({names!r}) <= set(env)
"""


class Nbgrader:
    """A plain nbgrader course that holds a sample of the class."""

    def __init__(self, folder: Path, course: Course, name: str, students: list[str]) -> None:
        self.folder, self.name, self.students = folder, name, students
        master = json.loads(course.solution(name).read_bytes())
        for cell in master["cells"]:
            cell |= {"outputs": []} if "outputs" in cell else {}
        (folder / "source" / name).mkdir(parents=True)
        (folder / "source" / name / f"{name}.ipynb").write_text(json.dumps(master))
        run(folder, "nbgrader", "generate_assignment", name)
        for student in students:
            shutil.copytree(course.submitted(student, name), folder / "submitted" / student / name)

    def autograde(self, *options: str) -> float:
        return run(self.folder, "nbgrader", "autograde", self.name, *options).seconds

    def feedback(self, *options: str) -> float:
        return run(self.folder, "nbgrader", "generate_feedback", self.name, *options).seconds

    def grade(self, *options: str) -> float:
        return self.autograde("--force", *options) + self.feedback("--force", *options)


def for_a_class(start_up: float, sample_seconds: float, sample: int, students: int) -> float:
    """Start-up is paid once, so it is not scaled with the sample."""
    return start_up + (sample_seconds - start_up) * students / sample


def side_by_side(halves: list[Nbgrader]) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor() as pool:
        list(pool.map(Nbgrader.grade, halves))
    return time.perf_counter() - start


def otter_per_student(folder: Path, course: Course, name: str, students: list[str]) -> float:
    (folder / "tests").mkdir(parents=True)
    assignment = Assignment.load(course, name)
    for part in (part for part in assignment.parts if part.automatic):
        names = checked_names(assignment.by_id[part.id].source)
        (folder / "tests" / f"{part.id}.py").write_text(
            OTTER_TEST.format(part=part.id, names=names)
        )
    run(folder, "otter", "generate", "--tests-dir", "tests", "--output-path", "autograder.zip")
    notebooks = [course.submitted(student, name) / f"{name}.ipynb" for student in students]
    costs = [run(folder, "otter", "run", "-a", "autograder.zip", path) for path in notebooks]
    return sum(cost.seconds for cost in costs) / len(costs)
