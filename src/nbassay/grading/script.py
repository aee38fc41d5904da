"""The order in which a piece of work is run, and where each part is tested."""

from dataclasses import dataclass
from functools import cached_property

from nbassay.course.assignment import Assignment, Part, Role
from nbassay.course.code import bound_names, only_calls, parse
from nbassay.course.work import Work
from nbassay.execution.outputs import Output, error
from nbassay.execution.tapes import Reply, Session
from nbassay.grading.literals import typed_in
from nbassay.grading.stops import DEATHS

STOPPED = "Stopped"  # the error that stands for a time-out or a crash


@dataclass(frozen=True)
class Station:
    part: Part
    check: int  # the position at which it is tested
    last: int  # the last position at which a missing name is sought
    own: list[int]  # the student's cells that may belong to it


@dataclass(frozen=True)
class Script:
    assignment: Assignment
    work: Work

    @cached_property
    def roles(self) -> list[Role | None]:
        """None for a cell that the student added."""
        return [self.assignment.by_id[c.id].role if c.id else None for c in self.work.cells]

    @cached_property
    def position(self) -> dict[str, int]:
        return {cell.id: index for index, cell in enumerate(self.work.cells) if cell.id}

    @cached_property
    def leading(self) -> list[int]:
        """The code that the warm process has run."""
        return [self.position[c.id] for c in self.assignment.leading if c.type == "code"]

    @cached_property
    def steps(self) -> list[int]:
        code = (index for index, cell in enumerate(self.work.cells) if cell.type == "code")
        return [index for index in code if index not in self.leading]

    @cached_property
    def stations(self) -> list[Station]:
        stations: list[Station] = []
        added = [index for index in self.steps if self.roles[index] is None]
        answers = [index for index in self.steps if self.roles[index] is Role.ANSWER]
        for part in self.assignment.parts:
            if part.automatic:
                check = self.position[part.id]
                end = next((index for index in answers if index > check), len(self.roles))
                start = stations[-1].check if stations else max(self.leading, default=-1)
                own = {*self.work.attempts.get(part.id, ()), *map(self.position.get, part.answers)}
                own |= {index for index in added if start < index < end}
                steps = [index for index in self.steps if index in own]
                stations.append(Station(part, check, max([check, *steps]), steps))
        return stations

    def typed_in(self, station: Station) -> set[str]:
        """The names that hold only literals of the student's own when the part is tested."""
        written = [p for p in self.steps if self.roles[p] in (None, Role.ANSWER)]
        before = [self.work.cells[p].source for p in written if p < station.check]
        after = [self.work.cells[p].source for p in written if station.check < p <= station.last]
        return typed_in(before, after)

    def draws_only(self, position: int) -> bool:
        helpers = self.assignment.stamp["helpers"]
        source = self.work.cells[position].source
        return self.roles[position] is Role.SUPPLIED and only_calls(source, helpers)

    def run_unseen(self, session: Session, position: int) -> list[Output]:
        return [] if self.draws_only(position) else self.run(session, position, unseen=True)

    def run(self, session: Session, position: int, unseen: bool = False) -> list[Output]:
        source = self.work.cells[position].source
        below = [parse(self.work.cells[index].source) for index in self.leading if index > position]
        if kept := sorted({name for tree in below if tree for name in bound_names(tree)}):
            return outputs_of(session.do("cell_keeping", source, position, unseen, kept))
        return outputs_of(session.do("cell", source, position, unseen))

    def run_postponing(self, session: Session, position: int) -> tuple[list[Output], str]:
        """For a cell that only draws: its outputs so far, and a digest of what it would draw."""
        source = self.work.cells[position].source
        reply = session.do("cell_postponing", source, self.assignment.stamp["helpers"])
        return outputs_of(reply), str(reply.get("calls", ""))


def outputs_of(reply: Reply) -> list[Output]:
    outputs = reply.get("outputs", [])
    if "died" in reply:
        return [
            error(STOPPED, f"This cell {DEATHS.get(reply['died'], 'ended')}, so it was skipped.")
        ]
    if reply.get("late"):
        outputs = [output for output in outputs if output.get("ename") != "KeyboardInterrupt"]
        return [*outputs, error(STOPPED, f"This cell {DEATHS['time']}, so it was interrupted.")]
    return outputs


def errors(outputs: list[Output]) -> list[Output]:
    return [output for output in outputs if output["output_type"] == "error"]
