"""A course folder: where everything lives."""

import glob
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from nbassay.course.layout import Layout
from nbassay.course.settings import (
    CONFIG_FILE,
    NBGRADER_FILE,
    Settings,
    check_course,
    did_you_mean,
    read_plain_settings,
    read_settings,
    run_config_file,
)
from nbassay.errors import Refusal

NAME, ANYTHING = "\x01", "\x02"  # wildcards that no real path holds


@dataclass(frozen=True)
class Course:
    root: Path
    settings: Settings

    @classmethod
    def find(cls, start: Path | None = None) -> "Course":
        """The course that holds this folder (by default, the working folder)."""
        start = (start or Path.cwd()).resolve()
        for folder in (start, *start.parents):
            if (folder / CONFIG_FILE).is_file():
                course = cls(folder, read_settings(run_config_file(folder / CONFIG_FILE)))
                check_course(course.settings, course.assignments)
                return course
            if any((folder / name).is_file() for name in (NBGRADER_FILE, "gradebook.db")):
                return cls(*read_plain_settings(folder))
        raise Refusal(
            f"{start} is not in a course: there is no {CONFIG_FILE} or {NBGRADER_FILE} here or "
            "above. Change to a course folder, or make one with `nbassay init DIR`."
        )

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.settings.config)

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        """Where one of nbgrader's steps keeps an assignment."""
        return _joined(self.root, self.layout.path(step, assignment, student))

    @property
    def assignments(self) -> list[str]:
        return sorted(set(self._names(self.folder("source", NAME) / f"{ANYTHING}.ipynb")))

    def students(self, assignment: str) -> list[str]:
        """Those who have a folder in submitted/."""
        found = self._names(self.folder("submitted", assignment, NAME))
        return sorted(id for id in found if self.submitted(id, assignment).is_dir())

    @staticmethod
    def _names(path: Path) -> list[str]:
        """What stands for NAME in the paths like this one that exist."""
        pattern = glob.escape(str(path)).replace(NAME, "*").replace(ANYTHING, "*")
        reader = re.escape(str(path)).replace(NAME, "([^/]+)").replace(ANYTHING, ".*")
        return [match[1] for found in glob.glob(pattern) if (match := re.fullmatch(reader, found))]

    def is_plain(self, assignment: str) -> bool:
        """Whether nbgrader releases it and its own asserts mark it. Lost tests do not count."""
        is_ours = self.tests(assignment).is_dir() or self.solution(assignment).is_file()
        if is_ours and (self.root / CONFIG_FILE).is_file():
            return False
        with suppress(OSError, ValueError, KeyError):
            return "nbassay" not in json.loads(self.release(assignment).read_bytes())["metadata"]
        return True

    def named(self, assignment: str) -> str:
        """An assignment's name as typed on a command line, checked."""
        name = Path(assignment).name
        if name not in self.assignments:
            raise Refusal(
                f"There is no assignment {assignment!r}.{did_you_mean(name, self.assignments)} "
                f"This course has: {', '.join(self.assignments) or 'none'}."
            )
        return name

    @property
    def db_url(self) -> str:
        default = f"sqlite:///{self.root / 'gradebook.db'}"
        return self.settings.config.CourseDirectory.get("db_url") or default

    @property
    def course_id(self) -> str:
        return self.settings.config.CourseDirectory.get("course_id") or "default_course"

    @property
    def data(self) -> Path:
        return self.root / "data"

    def master(self, assignment: str) -> Path:
        return self.folder("source", assignment) / f"{assignment}.ipynb"

    def release(self, assignment: str) -> Path:
        return self.folder("release", assignment) / f"{assignment}.ipynb"

    def solution(self, assignment: str) -> Path:
        return self.root / "solutions" / assignment / f"{assignment}.ipynb"

    def tests(self, assignment: str) -> Path:
        return self.root / "grader_tests" / assignment

    def submitted(self, student: str, assignment: str) -> Path:
        return self.folder("submitted", assignment, student)

    def autograded(self, student: str, assignment: str) -> Path:
        return self.folder("autograded", assignment, student)

    def feedback(self, student: str, assignment: str) -> Path:
        return self.folder("feedback", assignment, student)

    def shown(self, path: Path) -> Path:
        """For messages: from the course's root, if it lies there."""
        return path.relative_to(self.root) if path.is_relative_to(self.root) else path

    def cache(self, assignment: str) -> Path:
        """Holds only what can be made again."""
        return self.root / ".nbassay" / "cache" / assignment

    @contextmanager
    def locked(self, assignment: str) -> Iterator[None]:
        """Keeps two commands from changing one assignment's files at once."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.root / ".nbassay" / f"{assignment}.lock", mode=0o666)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise Refusal(
                f"Another nbassay command is working on {assignment}. Run this one when it ends."
            ) from None
        try:
            yield
        finally:
            lock.release()


@lru_cache(maxsize=8192)  # a command asks for each student's folders many times
def _joined(root: Path, path: str) -> Path:
    return Path(os.path.normpath(root / path))
