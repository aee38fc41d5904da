"""The runs in which a piece of work meets the tests."""

import contextlib
import functools
from dataclasses import dataclass, field, replace
from typing import Any

from nbassay.course.assignment import Part
from nbassay.course.code import bound_names, parse
from nbassay.execution.outputs import Output
from nbassay.execution.tapes import Reply, Session
from nbassay.grading.exam import solved
from nbassay.grading.hidden_tests import HiddenTest, HiddenTests
from nbassay.grading.reference import Reference
from nbassay.grading.repairs import Repairs
from nbassay.grading.script import Script, Station, errors, outputs_of
from nbassay.grading.stops import Later, Stop
from nbassay.grading.verdicts import Verdict, all_passed

Verdicts = dict[str, list[Verdict]]  # by part
UNREPAIRED = "An earlier mistake may have spoilt this part, and it could not be repaired."
ALTERED = "Earlier code changes the supplied `{}`, which may be all that is wrong with this part."
CLASH = (
    "With the master's earlier answers in place of the student's, this part's code raises an "
    "error. It may rely on the names or types of the student's own."
)


@dataclass
class FirstRun:
    outputs: dict[int, list[Output]] = field(default_factory=dict)  # by position
    verdicts: Verdicts = field(default_factory=dict)
    shown: dict[str, dict[str, Reply]] = field(default_factory=dict)  # by part, then name


@dataclass
class Trial:
    verdicts: list[Verdict]
    values: dict[str, Reply]


@dataclass(frozen=True)
class Sitting:
    tests: HiddenTests
    reference: Reference
    calling: frozenset[str]  # tests that send the master hidden inputs, and so will have to wait
    trusted: tuple[str, ...] = ()  # for the audit: parts above an edit, which are the master's own

    def test(self, test: HiddenTest, stop: Stop) -> Verdict:
        """A part's tests share one fork, but a test that fails there gets one of its own."""
        reference = functools.partial(self.reference.ask, test.part, kept=stop.session.tape.replies)
        earlier_calls = stop.calls
        verdict = self.tests.run(test, stop.ask, reference)
        if verdict.state != "passed" and 0 < earlier_calls < stop.calls:
            fresh = stop.afresh()
            verdict = self.tests.run(test, fresh.ask, reference)
            fresh.undo_calls()
        return verdict

    def test_part(
        self, part: str, stop: Stop, done: dict[int, Verdict] | None = None
    ) -> list[Verdict]:
        tests = enumerate(self.tests.by_part[part])
        verdicts = [(done or {}).get(index) or self.test(test, stop) for index, test in tests]
        stop.undo_calls()
        return verdicts

    def first_run(
        self, session: Session, script: Script, seen: bool, show: dict[str, tuple[str, ...]]
    ) -> FirstRun:
        """The work as it stands. If it is `seen`, hidden inputs wait for its last output."""
        run = FirstRun()
        early: dict[str, dict[int, Verdict]] = {}
        waiting: dict[str, Stop] = {}
        for position, cell in enumerate(script.work.cells):
            if position in script.leading:
                run.outputs[position] = self.reference.outputs.get(cell.id or "", [])
            elif cell.type == "code":
                run.outputs[position] = self.run_cell(session, script, position, seen)
            if cell.id in show:
                run.shown[cell.id] = {name: session.ask(["get", name]) for name in show[cell.id]}
            for station in script.stations:
                part = station.part.id
                if position == station.check:
                    stop = Stop(session, station.own, not seen, station.last > position)
                    early[part] = self.tests_that_need_not_wait(part, stop)
                    if len(early[part]) < len(self.tests.by_part[part]):
                        waiting[part] = replace(
                            stop, session=session.snapshot(), secrets_allowed=True
                        )
                elif position == station.last and part in waiting:
                    waiting[part].then = Stop(session.snapshot(), station.own)
        for part, done in early.items():
            run.verdicts[part] = (
                self.test_part(part, waiting[part], done) if part in waiting else [*done.values()]
            )
        return run

    def tests_that_need_not_wait(self, part: str, stop: Stop) -> dict[int, Verdict]:
        verdicts = {}
        for index, test in enumerate(self.tests.by_part[part]):
            if part in self.trusted:
                verdicts[index] = Verdict(test.item.nodeid, test.weight, "passed")
            elif stop.secrets_allowed or test.item.nodeid not in self.calling:
                with contextlib.suppress(Later):
                    verdicts[index] = self.test(test, stop)
        stop.undo_calls()
        return verdicts

    def run_cell(self, session: Session, script: Script, position: int, seen: bool) -> list[Output]:
        if not seen:
            return script.run_unseen(session, position)
        if not script.draws_only(position):
            return script.run(session, position)
        outputs, calls = script.run_postponing(session, position)
        masters_calls, pictures = self.reference.drawn[script.work.cells[position].id or ""]
        if calls and calls == masters_calls:
            return outputs + pictures
        return outputs + outputs_of(session.do("draw"))

    def second_run(self, session: Session, script: Script, run: FirstRun) -> Verdicts:
        """Follow-through: a failed part is repaired from the master before the next is tried."""
        first = run.verdicts
        failed = [s for s in script.stations if not all_passed(first[s.part.id])]
        retried = worth_retrying(script, first)
        repairs = Repairs(session, script)
        verdicts: Verdicts = {}
        stops: dict[str, Stop] = {}
        broken: list[Station] = []
        newly_failing: set[int] = set()
        stations = [s for s in script.stations if failed[0].check <= s.check <= retried[-1].check]
        for position in (step for step in script.steps if step <= retried[-1].last):
            failures = _failures(script.run_unseen(session, position))
            known = _failures(run.outputs[position])
            if failures - known or (failures and failures & _lost_names(script, position)):
                newly_failing.add(position)
            for station in stations:
                part, more = station.part, station.last > station.check
                if position == station.check:
                    here = session.snapshot() if more else session
                    stops[part.id] = Stop(here, station.own, True, more, Stop(session, station.own))
                if position == station.last:
                    if repairs.made and part.id in script.work.attempts:
                        verdicts[part.id] = self.test_part(part.id, stops[part.id])
                        if newly_failing.intersection(station.own):
                            verdicts[part.id] = _doubted(verdicts[part.id], CLASH)
                        for name in repairs.altered:
                            verdicts[part.id] = _doubted(verdicts[part.id], ALTERED.format(name))
                    if not all_passed(verdicts.get(part.id, first[part.id])):
                        broken.append(station)
            # Parts that share an answer are all tested before it is repaired.
            ahead = {s.part.answers for s in stations if s.last > position}
            if ahead and broken and broken[-1].part.answers not in ahead:
                if not repairs.make(broken[0].part, position):
                    left = (station.part.id for station in retried)
                    return {part: _doubted(first[part], UNREPAIRED) for part in left} | verdicts
                broken = []
        return verdicts

    def trials(
        self, session: Session, part: Part, edits: list[dict[str, str]], names: list[str]
    ) -> list[Trial]:
        """One part's verdicts on edited masters, which share everything above its answer."""
        master = self.reference.script
        station = next(s for s in master.stations if s.part == part)
        start = min(station.own, default=station.check)
        for position in (step for step in master.steps if step < start):
            master.run_unseen(session, position)
        trials = []
        for edited in edits:
            script, branch = (
                Script(master.assignment, solved(master.assignment, edited)),
                session.snapshot(),
            )
            for position in (step for step in script.steps if start <= step <= station.check):
                script.run_unseen(branch, position)
            verdicts = self.test_part(part.id, Stop(branch, station.own))
            asked: Any = names if all_passed(verdicts) else []
            trials.append(Trial(verdicts, {name: branch.ask(["get", name]) for name in asked}))
            branch.close()
        return trials


def worth_retrying(script: Script, first: Verdicts) -> list[Station]:
    """Attempted parts that failed below another failure."""
    failed = [station for station in script.stations if not all_passed(first[station.part.id])]
    later = [station for station in failed if station.part.answers != failed[0].part.answers]
    return [station for station in later if station.part.id in script.work.attempts]


def _failures(outputs: list[Output]) -> set[str]:
    return {f"{error['ename']}: {error['evalue']}" for error in errors(outputs)}


def _lost_names(script: Script, position: int) -> set[str]:
    """The errors of using a name that an earlier cell of the student's failed to define."""
    earlier = (parse(script.work.cells[step].source) for step in script.steps if step < position)
    names = (name for tree in earlier if tree for name in bound_names(tree))
    return {f"NameError: name '{name}' is not defined" for name in names}


def _doubted(verdicts: list[Verdict], why: str) -> list[Verdict]:
    return [
        replace(v, state="undecided", message=why) if v.state == "failed" else v for v in verdicts
    ]
