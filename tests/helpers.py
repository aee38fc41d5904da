"""Small courses, submissions and commands for tests."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from nbassay.course.folder import Course
from nbassay.course.results import Result
from nbassay.course.scaffold import new_assignment

REPOSITORY = Path(__file__).parents[1]
SHARED = REPOSITORY.parent / "shared"
EXAMPLE = "example"


def empty_course(root, settings=""):
    (root / "grader_tests").mkdir(parents=True)
    (root / "course_config.py").write_text(f"c = get_config()\n{settings}\n")
    for file in ("nbgrader_config.py", "grader_tests/conftest.py"):
        (root / file).write_bytes((REPOSITORY / file).read_bytes())
    return Course.find(root)


def example_course(root, settings=""):
    """Holds the `nbassay new` scaffold, not yet released."""
    new_assignment(empty_course(root), EXAMPLE)
    (root / "course_config.py").write_text(f"c = get_config()\n{settings}\n")
    return Course.find(root)


def nbassay(course, *args, check=True, **options):
    """Runs the command in a course or folder. With `check`, it must succeed."""
    done = subprocess.run(
        [sys.executable, "-m", "nbassay", *map(str, args)],
        cwd=course.root if isinstance(course, Course) else course,
        capture_output=True,
        text=True,
        **options,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def solution(course, name=EXAMPLE, **sources):
    """The worked notebook, with other text in some cells. In their ids, _ also stands for -."""
    notebook = json.loads(course.solution(name).read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = sources.pop(cell["id"].replace("-", "_"), "".join(cell["source"]))
    assert not sources, f"no such cell: {sources}"
    return notebook


def add_cell(notebook, after, source):
    index = next(i for i, cell in enumerate(notebook["cells"]) if cell.get("id") == after)
    cell = {"cell_type": "code", "metadata": {}, "source": source, "outputs": []}
    notebook["cells"].insert(index + 1, cell | {"execution_count": None})
    return notebook


def submit(course, student, notebook, name=EXAMPLE):
    folder = course.submitted(student, name)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.ipynb").write_text(json.dumps(notebook))


def result(course, student, name=EXAMPLE):
    return Result.read(course.autograded(student, name))


def scores(course, student, name=EXAMPLE):
    return {part.id: part.score for part in result(course, student, name).parts if part.automatic}


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def outputs(course, student, name=EXAMPLE):
    """All the text that a graded notebook's cells put out."""
    notebook = json.loads((course.autograded(student, name) / f"{name}.ipynb").read_bytes())
    found = [output for cell in notebook["cells"] for output in cell.get("outputs", [])]
    return "".join(o.get("text") or "\n".join(o.get("traceback", [])) + "\n" for o in found)


def copy_of(course, folder, settings=""):
    shutil.copytree(course.root, folder)
    with (folder / "course_config.py").open("a") as config:
        config.write(f"{settings}\n")
    return Course.find(folder)


def graded_class(course, answers, *options):
    """Grades one submission for each entry: a notebook, or the cells to change in the solution."""
    for student, answer in answers.items():
        submit(course, student, answer if "cells" in answer else solution(course, **answer))
    nbassay(course, "autograde", EXAMPLE, *options)
    return course
