"""A new course, and a new assignment in one."""

import re
import shutil
from pathlib import Path

import nbassay
from nbassay.course.folder import Course
from nbassay.course.settings import CONFIG_FILE
from nbassay.errors import Refusal
from nbassay.files import visible_files, write_atomically

PACKAGE = Path(nbassay.__file__).parent
TEMPLATES = PACKAGE / "course" / "templates"
COURSE_PARTS = ("source", "grader_tests", "data", CONFIG_FILE, "nbgrader_config.py")


def bundled_course() -> Path:
    """The repository when nbassay runs from a checkout; else the copy installed beside it."""
    checkout = PACKAGE.parents[1]
    return checkout if PACKAGE.parent.name == "src" else PACKAGE.parent / "nbassay_course"


def init_course(folder: Path) -> Course:
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise Refusal(f"{folder} is not empty. Name a new folder.")
    bundled = bundled_course()
    for part in (bundled / name for name in COURSE_PARTS):
        for file in visible_files(part) if part.is_dir() else [part]:
            write_atomically(folder / file.relative_to(bundled), file.read_bytes())
    shutil.copyfile(TEMPLATES / "README.md", folder / "README.md")
    with (folder / ".gitignore").open("a") as ignored:
        ignored.write((TEMPLATES / "gitignore").read_text())
    return Course.find(folder)


def new_assignment(course: Course, name: str) -> list[Path]:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,63}", name, re.ASCII):
        raise Refusal(f"{name!r} cannot name an assignment. Use letters, digits, _ and -.")
    tests = course.tests(name)
    for folder in (course.master(name).parent, tests):
        if folder.exists():
            raise Refusal(f"{folder} exists already. Choose another name.")
    files = {
        tests / f"test_{name.replace('-', '_')}.py": "tests.py.txt",
        tests / "catalogue.toml": "catalogue.toml",
        tests / "rubric.toml": "rubric.toml",
        course.master(name): "master.ipynb",
    }
    title = re.sub(r"[_-]+", " ", name).capitalize()
    for path, template in files.items():
        write_atomically(path, (TEMPLATES / template).read_text("utf-8").replace("TITLE", title))
    return list(files)
