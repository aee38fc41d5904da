"""An assignment as a batch sees it, whichever way it is marked. It can be sent to a worker."""

import traceback
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from nbassay.course.assignment import Notebook
from nbassay.course.folder import Course
from nbassay.course.results import PartResult, Result
from nbassay.errors import NeedsAttention, Refusal

Files = dict[str, bytes]  # by path within a folder


@dataclass(frozen=True)
class Outcome:
    result: Result
    files: Files = field(default_factory=dict)  # for the student's folder in autograded/
    final: bool = True  # false if the grader failed, so that the next run tries again


class Paper(ABC):
    marking: str  # a digest of everything on the course's side that decides a mark

    @abstractmethod
    def outline(self, course: Course) -> dict[str, Notebook]:
        """The notebooks as the gradebook is to hold them. Refuses what is not fit to grade."""

    @abstractmethod
    def blank_parts(self) -> list[PartResult]: ...

    @abstractmethod
    def read(self, folder: Path) -> Any:
        """The work in a student's folder."""

    @abstractmethod
    def start(self) -> None:
        """Once in each worker process, before it marks."""

    @abstractmethod
    def mark(self, student: str, work: Any) -> Outcome: ...

    @abstractmethod
    def unmarked(self, work: Any) -> Files:
        """The work without outputs, for a person to mark."""

    @abstractmethod
    def imports(self) -> list[str]:
        """The modules that the course's own cells use."""

    def luggage(self) -> Files:
        """The course's files that another machine needs, beyond what this object holds."""
        return {}

    @abstractmethod
    def moved(self, folder: Path) -> Self:
        """For another machine, on which the luggage lies in this folder."""

    def grader(self) -> Self:
        self.start()
        return self

    def undecided(self, error: Exception, files: Files) -> Outcome:
        """A failure of the grader is never a zero, and never stops the batch."""
        parts = self.blank_parts()
        if isinstance(error, NeedsAttention):
            return Outcome(Result("needs_attention", parts, [str(error)]), files)
        where = traceback.extract_tb(error.__traceback__)[-1]
        for part in parts[:1]:
            part.note = "".join(traceback.format_exception(error))[-2000:]
        note = f"The grader failed in {where.name}: {type(error).__name__}."
        return Outcome(Result("needs_attention", parts, [note]), files, final=False)


def grade(paper: Paper, student: str, work: Any) -> Outcome:
    """The one function that a worker runs for a submission, here or in a cluster."""
    try:
        return paper.mark(student, work)
    except (Refusal, OSError):  # the course's or the machine's fault: every student would meet it
        raise
    except Exception as error:
        return paper.undecided(error, paper.unmarked(work))


def already(paper: Paper, outcome: Outcome) -> Outcome:
    return outcome
