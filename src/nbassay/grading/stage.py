"""Where runs take place: from a tape if it has all that is asked, else in the warm process."""

import math
import time
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from nbassay.course.code import imported_modules
from nbassay.execution.runs import Plan, Warm
from nbassay.execution.tapes import Restart, Session, Tape, Unrecorded, environment_digest
from nbassay.files import digest
from nbassay.grading.exam import Exam

T = TypeVar("T")


class Stage:
    def __init__(self, exam: Exam) -> None:
        self.exam = exam
        assignment = exam.assignment
        self.leading = tuple(cell.source for cell in assignment.leading if cell.type == "code")
        self.origin = digest(environment_digest(), self.leading, exam.limits, exam.sandboxed)
        self.libraries: list[str] = []  # that the master's run loaded, and so most others will
        self.unseen = False  # true once the leading cells' outputs are known
        self.snapshots = 2 * len(assignment.parts) + 4

    @cached_property
    def warm(self) -> Warm:
        exam = self.exam
        later = exam.assignment.cells[len(exam.assignment.leading) :]
        preload = [
            m for cell in later if cell.type == "code" for m in imported_modules(cell.source)
        ]
        fonts = exam.cache.parent / ".matplotlib"
        fonts.mkdir(parents=True, exist_ok=True)
        plan = Plan(
            self.leading,
            exam.limits,
            exam.sandboxed,
            exam.secrets,
            str(fonts),
            (*preload, *self.libraries),
            self.unseen,
        )
        return Warm(plan)

    def play(self, label: str | None, scene: Callable[[Session], T], timed: bool = True) -> T:
        """The scene may be started several times. With no label, it is live and not recorded."""
        if label is None:
            return self.play_live(Tape(), scene, timed)
        path = self.exam.cache / "tapes" / f"{digest(label)[:32]}.json"
        tape = Tape.read(path)
        recorded = len(tape.replies)
        try:
            result = scene(Session(tape, self.origin, None))
        except Unrecorded:
            tape, recorded = Tape(), -1
            result = self.play_live(tape, scene, timed)
        if len(tape.replies) != recorded:
            tape.write(path)
        return result

    def play_live(self, tape: Tape, scene: Callable[[Session], T], timed: bool) -> T:
        warm = self.warm
        deadline = time.monotonic() + self.exam.limits["notebook_seconds"] if timed else math.inf
        while True:
            try:
                with warm.run(self.snapshots, deadline) as process:
                    return scene(Session(tape, self.origin, process))
            except Restart:
                continue
