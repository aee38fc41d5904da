"""Running a submission's notebooks: each in a fresh fork, all in one folder, as nbgrader does."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from nbassay.execution.outputs import Output
from nbassay.execution.runs import Warm
from nbassay.execution.tapes import Restart, Session, Tape
from nbassay.execution.values import decode
from nbassay.grading.paper import Files
from nbassay.grading.script import outputs_of
from nbassay.grading.stops import DEATHS

# A student's code can replace the method that shows errors, so their absence proves little.
LAST_CELL = "__import__('IPython').get_ipython().last_execution_result"
COMPLETED = f"{LAST_CELL}.success and {LAST_CELL}.info.raw_cell"


@dataclass(frozen=True)
class Step:
    position: int
    source: str
    seen: bool = True  # false if nothing that it displays is needed
    is_test: bool = False


@dataclass
class Ran:
    """One notebook's run, by position."""

    outputs: dict[int, list[Output]] = field(default_factory=dict)
    completed: set[int] = field(default_factory=set)  # test cells that ran to their end
    stopped: dict[int, str] = field(default_factory=dict)  # why: time, or how the run died

    def notes(self) -> list[str]:
        return [f"A cell {DEATHS.get(why, 'ended')}." for why in self.stopped.values()]


def run(warm: Warm, notebooks: dict[str, list[Step]], files: Files) -> dict[str, Ran]:
    tape, deadline = Tape(), time.monotonic() + warm.limits["notebook_seconds"]
    while True:
        try:
            with warm.run(len(notebooks) + 1, deadline) as process:
                _furnish(process.run.scratch, files)
                fresh = Session(tape, "", process)
                return {name: _run_one(fresh, name, steps) for name, steps in notebooks.items()}
        except Restart:  # the tape now skips the cell that killed the run
            continue


def _furnish(folder: Path, files: Files) -> None:
    """No student code has run yet, so nothing in the folder can be a link."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        path.chmod(0o755)  # some are scripts


def _run_one(fresh: Session, name: str, steps: list[Step]) -> Ran:
    session, ran = fresh.snapshot(), Ran()
    session.state = name  # two notebooks may begin with the same cells
    for step in steps:
        reply = session.do("cell", step.source, step.position, not step.seen)
        ran.outputs[step.position] = outputs_of(reply)
        if "died" in reply or reply.get("late"):
            ran.stopped[step.position] = reply.get("died", "time")
        elif step.is_test and _completed(session, step.source):
            ran.completed.add(step.position)
    session.close()
    return ran


def _completed(session: Session, source: str) -> bool:
    if not source.strip():
        return True
    reply = session.ask(["evaluate", COMPLETED])
    return "value" in reply and decode(reply["value"]) == source
