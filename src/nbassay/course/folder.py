"""A course folder: where everything lives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nbassay.course.settings import (
    CONFIG_FILE,
    Settings,
    did_you_mean,
    read_settings,
    run_config_file,
)
from nbassay.errors import Refusal


@dataclass(frozen=True)
class Course:
    root: Path
    settings: Settings

    @classmethod
    def find(cls, start: Path | None = None) -> "Course":
        """The course that holds this folder (by default, the working folder)."""
        start = (start or Path.cwd()).resolve()
        for root in (start, *start.parents):
            if (root / CONFIG_FILE).is_file():
                config = run_config_file(root / CONFIG_FILE)
                return cls(root, read_settings(config, _assignments(root)))
        raise Refusal(
            f"{start} is not in a course: there is no {CONFIG_FILE} here or above. "
            "Change to a course folder, or make one with `nbassay init DIR`."
        )

    @property
    def assignments(self) -> list[str]:
        return _assignments(self.root)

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
        return self.root / "source" / assignment / f"{assignment}.ipynb"

    def release(self, assignment: str) -> Path:
        return self.root / "release" / assignment / f"{assignment}.ipynb"

    def solution(self, assignment: str) -> Path:
        return self.root / "solutions" / assignment / f"{assignment}.ipynb"

    def tests(self, assignment: str) -> Path:
        return self.root / "grader_tests" / assignment

    def submitted(self, student: str, assignment: str) -> Path:
        return self.root / "submitted" / student / assignment

    def autograded(self, student: str, assignment: str) -> Path:
        return self.root / "autograded" / student / assignment

    def feedback(self, student: str, assignment: str) -> Path:
        return self.root / "feedback" / student / assignment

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


def _assignments(root: Path) -> list[str]:
    return sorted({path.parent.name for path in root.glob("source/[!.]*/*.ipynb")})
