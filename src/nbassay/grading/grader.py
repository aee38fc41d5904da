"""Grading one piece of work: its runs, then a score and a reason for each part."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbassay.course.assignment import Part
from nbassay.course.results import PartResult, Result
from nbassay.course.rubric import read_rubrics
from nbassay.course.work import Work
from nbassay.errors import Refusal
from nbassay.execution.outputs import Output
from nbassay.execution.tapes import Reply
from nbassay.execution.values import decode
from nbassay.files import digest
from nbassay.grading.catalogue import read_catalogue
from nbassay.grading.comparing import form, numbers
from nbassay.grading.exam import Exam
from nbassay.grading.hidden_tests import HiddenTest, HiddenTests
from nbassay.grading.mistakes import Symptoms, recognise
from nbassay.grading.reference import Reference
from nbassay.grading.script import STOPPED, Script, Station, errors
from nbassay.grading.sitting import FirstRun, Sitting, worth_retrying
from nbassay.grading.stage import Stage
from nbassay.grading.stops import MACHINE_ERRORS, SECRET_KINDS, Question
from nbassay.grading.verdicts import Verdict, all_passed, share

UNANSWERED = "Not answered."
FOR_A_PERSON = "A TA marks this part."
FOLLOWED = "An earlier mistake affected this part. It was marked as if that answer had been right."


@dataclass(frozen=True)
class Graded:
    result: Result
    outputs: dict[int, list[Output]]  # of the first run, by position in the work


class Grader:
    """One for each worker process."""

    def __init__(self, exam: Exam) -> None:
        self.exam, self.assignment = exam, exam.assignment
        self.tests = HiddenTests(exam.tests, exam.assignment)
        self.catalogue = read_catalogue(exam.tests, exam.assignment)
        self.show = {part: rubric.show for part, rubric in read_rubrics(exam.tests).items()}
        self.stage = Stage(exam)
        self.reference = Reference(self.stage)
        self.known: dict[str, list[Symptoms]] = {}
        asked = {
            test.item.nodeid: self.try_on_the_master(test)
            for tests in self.tests.by_part.values()
            for test in tests
        }
        self.reference.save()
        calling = frozenset(test for test, kinds in asked.items() if kinds & set(SECRET_KINDS))
        self.sitting = Sitting(self.tests, self.reference, calling)

    def try_on_the_master(self, test: HiddenTest) -> set[str]:
        """The kinds of question that it asks. If it failed, every student would lose its points."""
        kinds = set()

        def ask(question: Question) -> Reply:
            kinds.add(question[0])
            return self.reference.ask(test.part, question)

        verdict = self.tests.run(test, ask, functools.partial(self.reference.ask, test.part))
        if verdict.state != "passed":
            raise Refusal(
                f"The master does not earn full marks: it fails {verdict.test} "
                f"({verdict.detail}). Mend the test or the master; "
                f"`pytest grader_tests/{self.assignment.name}` shows more."
            )
        return kinds

    def symptoms(self, part: Part) -> list[Symptoms]:
        if part.id not in self.known:
            entries = [e for e in self.catalogue if (e.kind, e.part) == ("mistake", part.id)]
            edits = [entry.edited for entry in entries]
            scene = functools.partial(self.sitting.trials, part=part, edits=edits, names=[])
            trials = self.stage.play(f"mistakes {part.id}", scene, timed=False) if edits else []
            self.known[part.id] = [*map(Symptoms.of, entries, [t.verdicts for t in trials])]
        return self.known[part.id]

    def grade(
        self, work: Work, label: str | None, seen: bool = True, trusted: tuple[str, ...] = ()
    ) -> Graded:
        """`label` names the recordings of this work's runs."""
        script, play = Script(self.assignment, work), self.stage.play
        sitting = replace(self.sitting, trusted=trusted)
        first = play(
            label and f"1 {label}", lambda s: sitting.first_run(s, script, seen, self.show)
        )
        second = {}
        if worth_retrying(script, first.verdicts):
            second = play(label and f"2 {label}", lambda s: sitting.second_run(s, script, first))
        results = {part.id: _outline(part, script, first) for part in self.assignment.parts}
        for station in script.stations:
            part = station.part.id
            self.score(results[part], script, station, first, second.get(part))
        stopped = [e for outputs in first.outputs.values() for e in errors(outputs)]
        notes = [e["evalue"].replace("This", "A", 1) for e in stopped if e["ename"] == STOPPED]
        notes = list(dict.fromkeys([*work.notes, *notes]))
        return Graded(Result("graded", list(results.values()), notes), first.outputs)

    def score(
        self,
        result: PartResult,
        script: Script,
        station: Station,
        first: FirstRun,
        second: list[Verdict] | None,
    ) -> None:
        part, own = station.part, first.verdicts[station.part.id]
        if part.id in script.work.unseen and not all_passed(second or own):
            return  # it was not asked of this student
        if part.id not in script.work.attempts and not all_passed(own):
            return  # an untouched part earns nothing, unless it was answered whole elsewhere
        # On a tie the second run is the one to explain, since it shows this part's mistake alone.
        verdicts = max(second or own, own, key=_rank)
        verdicts = self.doubt_typed_numbers(verdicts, script, station)
        doubts = [v.message for v in verdicts if v.state == "undecided"]
        if doubts := doubts or _machine_trouble(verdicts, station, first):
            result.score, result.message = None, FOR_A_PERSON
            passed = f"Tests worth {part.points * share(verdicts, 'passed'):g} points passed."
            result.note = " ".join([*dict.fromkeys(doubts), passed])
            return
        result.score, result.note = round(part.points * share(verdicts, "passed"), 4), ""
        reasons = [FOLLOWED] * (_rank(verdicts) > _rank(own))
        if not all_passed(verdicts):
            reasons += self.explain(result, part, verdicts)
            cell_failed = any(errors(first.outputs[position]) for position in station.own)
            if cell_failed and any(v.state == "failed" and v.evidence is None for v in verdicts):
                reasons.append("A cell of this part did not run to its end; see its output.")
        result.message = "\n\n".join(dict.fromkeys(reasons))

    def explain(self, result: PartResult, part: Part, verdicts: list[Verdict]) -> list[str]:
        failed = [verdict for verdict in verdicts if verdict.state == "failed"]
        telling = any(verdict.evidence is not None for verdict in failed)
        found = recognise(verdicts, self.symptoms(part)) if telling else []
        rest = [v for v in failed if not any(v.test in known.failures for known in found)]
        result.mistakes = [known.entry.name for known in found]
        if answers := [(v.test, form(v.evidence, 4)) for v in rest if v.evidence is not None]:
            result.unrecognised = digest(answers)[:12]
        return [known.entry.hint for known in found] + [verdict.message for verdict in rest]

    def doubt_typed_numbers(
        self, verdicts: list[Verdict], script: Script, station: Station
    ) -> list[Verdict]:
        tests = self.tests.by_part[station.part.id]
        if not any(test.computed for test in tests):
            return verdicts
        typed = script.typed_in(station)
        doubted = []
        for test, verdict in zip(tests, verdicts, strict=True):
            if verdict.state == "passed" and (names := sorted(typed & set(test.computed))):
                note = f"`{names[0]}` is right, but it was typed in and not computed."
                verdict = replace(verdict, state="undecided", message=note)
            doubted.append(verdict)
        return doubted


def _rank(verdicts: list[Verdict]) -> tuple[float, float]:
    return share(verdicts, "passed", "undecided"), share(verdicts, "passed")


def _machine_trouble(verdicts: list[Verdict], station: Station, first: FirstRun) -> list[str]:
    """A library that this machine lacks, or the sandbox, may be why an answer is not there."""
    failed = [verdict for verdict in verdicts if verdict.state == "failed"]
    above = {p: errors(outputs) for p, outputs in first.outputs.items() if p <= station.last}
    unanswered = any(verdict.evidence is None for verdict in failed)
    if not (unanswered or (failed and any(above[position] for position in station.own))):
        return []
    return [
        f"A cell raised {e['ename']} ({e['evalue']:.100}), which may be the grader's doing. "
        "If a library is missing, install it and grade again with --student."
        for found in above.values()
        for e in found
        if e["ename"] in MACHINE_ERRORS
    ]


def _outline(part: Part, script: Script, first: FirstRun) -> PartResult:
    """A part's result before any test: open if it was attempted, and 0 if it was not."""
    work = script.work
    cells = list(work.attempts.get(part.id) or map(script.position.__getitem__, part.answers))
    result = PartResult(part.id, None, part.points, automatic=part.automatic, cells=cells)
    result.answer_digest, result.notebook = work.answer_digest(cells), script.assignment.name
    result.values = {name: _shown(reply) for name, reply in first.shown.get(part.id, {}).items()}
    if part.id in work.unseen and (part.automatic or part.id not in work.attempts):
        result.message = FOR_A_PERSON
        result.note = "The student's copy is an earlier release, which lacked this question."
    elif part.id not in work.attempts:
        result.score, result.message = 0.0, UNANSWERED
    return result


def _shown(reply: Reply) -> str:
    try:
        value: Any = decode(reply["value"])
    except Exception:
        return "no value"
    if isinstance(value, bool) or (array := numbers(value)) is None:
        return str(value)[:200]
    digits: Any = {"all": lambda number: f"{number:.4g}"}
    return np.array2string(array, separator=", ", threshold=16, formatter=digits)[:200]
