"""A plain nbgrader course, released by the real nbgrader, and work to hand in to it."""

import json
import os
import subprocess
import sys
from pathlib import Path

from nbassay.files import write_atomically

NAME = "ps1"
SECRET = "90210"  # stands in every hidden test, and nowhere else
SETTINGS = """
c = get_config()
c.CourseDirectory.course_id = "physics"
c.CourseDirectory.root = "."
c.CourseDirectory.db_url = "sqlite:///marks.db"
c.CourseDirectory.directory_structure = "{assignment_id}/{nbgrader_step}/{student_id}"
c.CourseDirectory.submitted_directory = "handed_in"
c.CourseDirectory.ignore = [".ipynb_checkpoints", "__pycache__", "*.private"]
c.ClearHiddenTests.begin_test_delimeter = "HIDE"
c.ClearHiddenTests.end_test_delimeter = "SHOW"
c.Autograde.exclude_overwriting = {"ps1": ["mine.py"]}
c.Execute.timeout = 2
c.AssignLatePenalties.plugin_class = "lateness.PointAnHour"
"""
PLUGIN = """
from nbgrader.plugins import BasePlugin

class PointAnHour(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return total_seconds_late / 3600
"""
SUPPORT = {
    "data/values.txt": "1 2 3 4",
    "given.py": "SCALE = 10",
    "mine.py": "def double(x):\n    return 2 * x",
    "key.private": SECRET,
}


def cell(source, id=None, kind="code", points=None, **flags):
    marks = {"grade": False, "solution": False, "locked": False, "task": False, **flags}
    marks |= {"grade_id": id, "schema_version": 3} | ({} if points is None else {"points": points})
    made = {"cell_type": kind, "source": source, "metadata": {"nbgrader": marks} if id else {}}
    return made | ({"outputs": [], "execution_count": None} if kind == "code" else {})


def answer(id, head, solution):
    indent = "    " * head.endswith(":")
    lines = [indent + line for line in ("### BEGIN SOLUTION", solution, "### END SOLUTION")]
    return cell("\n".join([head, *lines]), id, solution=True)


def check(id, points, visible="", hidden="", last=""):
    lines = [visible, hidden and f"# HIDE\n{hidden}  # {SECRET}\n# SHOW", last]
    return cell("\n".join(filter(None, lines)), id, points=points, grade=True, locked=True)


def notebook(*cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [each | {"id": f"c{index}"} for index, each in enumerate(cells)]
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}


MASTERS = {
    "one": notebook(
        cell("# Sums\nWrite a function that adds numbers up.", kind="markdown"),
        cell("import math, os\nOFFSET = 0"),
        cell(
            "values = [int(x) for x in open('data/values.txt').read().split()]", "load", locked=True
        ),
        answer("total", "def total(xs):", "return sum(xs) + OFFSET"),
        check(
            "test_total",
            2,
            "assert total(values) == 10",
            f"big = [{SECRET}]\nassert total(big) == big[0]",
        ),
        cell("## Means\nNow the mean, and then save it to a file.", kind="markdown"),
        answer("mean", "def mean(xs):", "return total(xs) / len(xs)"),
        check("test_mean", 1, hidden="assert mean(big * 2) == big[0]"),
        check(
            "shares",
            3,
            "cases = [[1], [1, 2], [-1, -2]]",
            last="sum(mean(c) == sum(c) / len(c) for c in cases)",
        ),
        cell(
            "with open('saved.txt', 'a') as file:\n    file.write(str(mean(values)))",
            "save",
            locked=True,
        ),
        cell("It adds.", "essay", "markdown", 2, grade=True, solution=True),
        cell(
            "Be tidy.\n=== BEGIN MARK SCHEME ===\n90210\n=== END MARK SCHEME ===",
            "tidy",
            "markdown",
            1,
            task=True,
            locked=True,
        ),
    ),
    "two": notebook(
        cell("import os, given, mine", "setup", locked=True),
        answer("scaled", "def scaled(x):", "return given.SCALE * x"),
        check("test_scaled", 1, "assert scaled(2) == 20 and 'values' not in dir()"),
        check("test_mine", 1, hidden="assert mine.double(4) == 8"),
        check("summary", 1, hidden="assert open('saved.txt').read() == '2.5'"),
        check(
            "graded", 0.5, "assert os.environ['NBGRADER_EXECUTION'] == 'autograde'", last="'fine'"
        ),
    ),
}
RIGHT = {
    "total": "def total(xs):\n    return sum(xs) + OFFSET",
    "mean": "def mean(xs):\n    return total(xs) / len(xs)",
    "scaled": "def scaled(x):\n    return given.SCALE * x",
    "essay": "My own words.",
}


def nbgrader(root, *args, check=True):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, "-m", "nbgrader", *args]
    done = subprocess.run(
        command, cwd=root, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def make_plain_course(root):
    files = {f"{name}.ipynb": json.dumps(master) for name, master in MASTERS.items()} | SUPPORT
    for name, text in files.items():
        write_atomically(root / NAME / "source" / name, text)
    (root / "nbgrader_config.py").write_text(SETTINGS)
    (root / "lateness.py").write_text(PLUGIN)
    nbgrader(root, "generate_assignment", NAME)


def work(root, **sources):
    """Right answers, with other text in some cells. None leaves a cell as it was released."""
    notebooks = {
        n: json.loads((root / NAME / "release" / f"{n}.ipynb").read_bytes()) for n in MASTERS
    }
    for each in (each for notebook in notebooks.values() for each in notebook["cells"]):
        text = (RIGHT | sources).get(name_of(each))
        each["source"] = "".join(each["source"]) if text is None else text
    return notebooks


def name_of(cell):
    return cell["metadata"].get("nbgrader", {}).get("grade_id") or cell.get("id")


def position(notebook, name):
    return [name_of(each) for each in notebook["cells"]].index(name)


def hand_in(root, student, notebooks, **files):
    """In a file's name, _ stands for the dot. The student's own module is right unless given."""
    texts = {"mine.py": SUPPORT["mine.py"]} | {k.replace("_", "."): v for k, v in files.items()}
    texts |= {f"{name}.ipynb": json.dumps(each) for name, each in notebooks.items()}
    for name, text in texts.items():
        if text is not None:
            path = root / NAME / "handed_in" / student / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
