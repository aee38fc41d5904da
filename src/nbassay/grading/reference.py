"""The master's run: what tests compare with, and the pictures that the whole class shares."""

import contextlib
import json
from typing import Any

from nbassay.errors import Refusal
from nbassay.execution.outputs import Output
from nbassay.execution.tapes import Reply, Restart, Session, Tape
from nbassay.files import digest, write_atomically
from nbassay.grading.exam import solved
from nbassay.grading.script import Script, errors, outputs_of
from nbassay.grading.stage import Stage
from nbassay.grading.stops import Question, Stop


class Reference:
    def __init__(self, stage: Stage, seen: bool = True) -> None:
        """Unless it is `seen`, nothing is drawn and nothing is kept."""
        self.stage, self.seen = stage, seen
        assignment = stage.exam.assignment
        self.script = Script(assignment, solved(assignment))
        self.path = stage.exam.cache / "reference.json"
        code = [(cell.id, cell.solution * (cell.type == "code")) for cell in assignment.cells]
        self.key = digest(stage.origin, code)
        self.stops: dict[str, Stop] = {}
        self.live = contextlib.ExitStack()
        self.outputs: dict[str, list[Output]] = {}  # by cell id
        self.drawn: dict[str, Any] = {}  # by cell id: the digest of its calls, and their outputs
        self.answers: dict[str, Reply] = {}
        self.saved = -1
        with contextlib.suppress(OSError, ValueError):
            key, *stored = json.loads(self.path.read_bytes())
            if key == self.key:
                self.outputs, self.drawn, self.answers, stage.libraries = stored
                self.saved = len(self.answers)
        stage.unseen = self.saved >= 0 or not seen
        if self.saved < 0:
            self.start(seen)

    def save(self) -> None:
        if self.seen and self.saved != len(self.answers):
            stored = [self.key, self.outputs, self.drawn, self.answers, self.stage.libraries]
            write_atomically(self.path, json.dumps(stored))
            self.saved = len(self.answers)

    def start(self, seen: bool) -> None:
        """Runs the master, and leaves a snapshot waiting at each part."""
        script, warm = self.script, self.stage.warm
        process = self.live.enter_context(warm.run(self.stage.snapshots))
        session = Session(Tape(), self.stage.origin, process)
        own = {station.part.id: station.own for station in script.stations}
        evaluated = {cell.id for cell in script.assignment.cells if "{eval}`" in cell.solution}
        for position, outputs in zip(script.leading, warm.outputs, strict=True):
            self.keep(position, outputs, seen)
        for position, cell in enumerate(script.assignment.cells):
            if position in script.steps:
                try:
                    outputs = self.run(session, position, seen)
                except Restart:
                    outputs = outputs_of({"died": session.tape.deaths.get(session.state, "ended")})
                self.keep(position, outputs, seen)
            if cell.id in own or cell.id in evaluated:
                self.stops[cell.id] = Stop(session.snapshot(), own.get(cell.id, []))
        self.stage.libraries = session.do("libraries")["names"]

    def run(self, session: Session, position: int, seen: bool) -> list[Output]:
        if not seen:
            return self.script.run_unseen(session, position)
        if not self.script.draws_only(position):
            return self.script.run(session, position)
        outputs, calls = self.script.run_postponing(session, position)
        pictures = outputs_of(session.do("draw"))
        self.drawn[self.script.assignment.cells[position].id] = calls, pictures
        return outputs + pictures

    def keep(self, position: int, outputs: list[Output], seen: bool) -> None:
        assignment = self.script.assignment
        cell = assignment.cells[position].id
        for error in errors(outputs):
            raise Refusal(
                f"The master of {assignment.name} fails in cell {cell!r}. Mend it:\n"
                + "\n".join(error["traceback"])
            )
        if seen:
            self.outputs[cell] = outputs

    def ask(self, part: str, question: Question, kept: dict[str, Reply] | None = None) -> Reply:
        """A new answer is stored in `kept`, since the question may hold a student's values."""
        key = digest(self.key, part, question)
        kept = self.answers if kept is None else kept
        if key not in self.answers and key not in kept:
            kept[key] = self.ask_live(part, question)
        return self.answers.get(key) or kept[key]

    def ask_live(self, part: str, question: Question) -> Reply:
        if not self.stops:
            self.start(seen=False)
        stop = self.stops[part]
        try:
            return stop.ask(question)
        except Restart:
            self.live.close()
            self.stops = {}
            return {"died": "ended"}
        finally:
            stop.undo_calls()
            stop.session.tape.replies.clear()
