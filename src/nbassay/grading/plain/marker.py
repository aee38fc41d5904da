"""Marking one submission to a plain assignment.

One run has the hidden tests, and gives only scores. Another has what students were given, and
gives the outputs, so that no output can quote a hidden test.
"""

import textwrap
from dataclasses import dataclass
from functools import cached_property

from nbassay.course.assignment import Part
from nbassay.course.results import PartResult
from nbassay.course.work import Work
from nbassay.errors import NeedsAttention, Refusal
from nbassay.execution.runs import Plan, Warm
from nbassay.grading.exam import solved
from nbassay.grading.grader import FOR_A_PERSON, UNANSWERED
from nbassay.grading.paper import Files
from nbassay.grading.plain.folders import Submission, Support, Works, notebook_files
from nbassay.grading.plain.running import Ran, Step, run
from nbassay.grading.plain.scoring import Reading, graders_doing, read_test
from nbassay.grading.plain.sheets import Sheet
from nbassay.grading.script import errors, outputs_of


@dataclass(frozen=True)
class Runs:
    """Of one notebook."""

    work: Work
    tested: Ran
    shown: Ran


class Marker:
    """One for each worker process."""

    def __init__(
        self, sheets: dict[str, Sheet], support: Support, plan: Plan, harmless: str
    ) -> None:
        self.sheets, self.support, self.plan, self.harmless = sheets, support, plan, harmless
        hides_code = any(sheet.hides_code for sheet in sheets.values())
        self.has_secrets = hides_code or support.files != support.released

    @cached_property
    def warm(self) -> Warm:
        return Warm(self.plan)

    def runs(self, submission: Submission) -> dict[str, Runs]:
        works = submission.works
        tested = shown = self.test(works, submission.files)
        if self.has_secrets:
            shown = self.show(works, submission.files, tested)
        return {name: Runs(work, tested[name], shown[name]) for name, work in works.items()}

    def test(self, works: Works, files: Files) -> dict[str, Ran]:
        steps: dict[str, list[Step]] = {}
        for name in filter(works.__contains__, self.sheets):
            sheet = self.sheets[name]
            tests = {part.id for part in sheet.released.parts if part.automatic}
            steps[name] = []
            for at, cell in enumerate(works[name].cells):
                source, is_test = sheet.locked.get(cell.id or "", cell.source), cell.id in tests
                if cell.type == "code":
                    steps[name].append(Step(at, source, is_test or not self.has_secrets, is_test))
        if self.has_secrets and steps:  # what follows the last test can change no score
            last = steps[list(steps)[-1]]
            while last and not last[-1].is_test:
                last.pop()
        return run(self.warm, steps, self.notebooks(works) | files | self.support.files)

    def show(self, works: Works, files: Files, tested: dict[str, Ran]) -> dict[str, Ran]:
        steps = {
            name: [
                Step(at, cell.source)
                for at, cell in enumerate(works[name].cells)
                if cell.type == "code" and at not in ran.stopped  # not waited for twice
            ]
            for name, ran in tested.items()
        }
        shown = run(self.warm, steps, self.notebooks(works) | files | self.support.released)
        for name, ran in tested.items():
            shown[name].stopped |= ran.stopped
            shown[name].outputs |= {at: outputs_of({"died": x}) for at, x in ran.stopped.items()}
        return shown

    def notebooks(self, works: Works) -> Files:
        return notebook_files(self.sheets, works, {})

    @cached_property
    def master(self) -> dict[str, Runs]:
        """The course's own solutions. What they fail here, a student cannot be blamed for."""
        works = {name: solved(sheet.released) for name, sheet in self.sheets.items()}
        try:
            tested = self.test(works, self.support.editable)
        except NeedsAttention as cause:
            raise Refusal(f"The assignment's own solutions cannot be run. {cause}") from cause
        return {name: Runs(work, tested[name], Ran()) for name, work in works.items()}

    def part(self, result: PartResult, part: Part, runs: Runs) -> None:
        """Fills in a blank result."""
        sheet, work = self.sheets[result.notebook], runs.work
        place = {cell.id: at for at, cell in enumerate(work.cells)}
        result.cells = list(work.attempts.get(part.id) or [place[id] for id in part.answers])
        if part.automatic:
            self.score(result, part, runs)
        elif sheet.is_task(part.id):
            return  # its answer may be anywhere, so any change to the work counts as a change to it
        elif part.id not in work.attempts and not work.documents:
            result.score, result.message = 0.0, UNANSWERED
        result.answer_digest = work.answer_digest(result.cells)

    def score(self, result: PartResult, part: Part, runs: Runs) -> None:
        reading = self.read(result.notebook, part, runs)
        result.score, result.note = reading.score, reading.detail
        if reading.score == part.points:
            return
        if reading.value and reading == self.read_master(result.notebook, part):
            result.score, result.note = part.points, ""  # it is how this test says "passed"
        elif reading.score is not None and part.id not in runs.work.attempts:
            result.message = UNANSWERED
        elif (doubt := self.doubt(result, part, runs, reading)) or reading.score is None:
            result.score, result.message = None, FOR_A_PERSON
            result.note = f"{doubt} {reading.detail}".strip()
        else:
            result.message = _explanation(runs, result, _position(runs.work, part), reading)

    def read(self, notebook: str, part: Part, runs: Runs) -> Reading:
        source = self.sheets[notebook].locked[part.id]
        at = _position(runs.work, part)
        return read_test(runs.tested, at, source, part.points, self.harmless)

    def read_master(self, notebook: str, part: Part) -> Reading | None:
        """None if the course has no solution of its own to this part."""
        answers = [self.sheets[notebook].released.by_id[id] for id in part.answers]
        if any(cell.solution == cell.source for cell in answers):
            return None
        return self.read(notebook, part, self.master[notebook])

    def doubt(self, result: PartResult, part: Part, runs: Runs, reading: Reading) -> str:
        master = self.read_master(result.notebook, part)
        if master and master.error:
            _require_libraries(self.master[result.notebook].tested, result.notebook)
            return f"The course's own solution fails this test here too, with {master.error}."
        if part.id in runs.work.unseen:
            return "The answer cell is missing; the student may have had an earlier release."
        at = _position(runs.work, part)
        cause = graders_doing(runs.tested, reading, at, range(min(result.cells), at + 1))
        return cause and f"{cause}, which may be the grader's doing."


def _position(work: Work, part: Part) -> int:
    return [cell.id for cell in work.cells].index(part.id)


def _require_libraries(master: Ran, notebook: str) -> None:
    for error in errors([output for outputs in master.outputs.values() for output in outputs]):
        if error["ename"] == "ModuleNotFoundError":
            raise Refusal(
                f"The course's own solutions to {notebook}.ipynb fail here: {error['evalue']}. "
                "Notebooks run in nbassay's Python, whatever kernel they name; install it there."
            )


def _explanation(runs: Runs, result: PartResult, at: int, reading: Reading) -> str:
    """Only from the run without hidden tests: even an error's name could spell one out."""
    if failures := errors(runs.shown.outputs[at]):
        text = "The test cell failed:\n\n" + textwrap.indent(
            "\n".join(failures[-1]["traceback"]), "    "
        )
    else:
        text = "A hidden test failed." if reading.error else "The tests gave less than full marks."
    if any(errors(runs.shown.outputs.get(cell, [])) for cell in result.cells if cell != at):
        text += "\n\nA cell of this part did not run to its end; see its output."
    return text
