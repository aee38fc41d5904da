"""What release has its workers do with a draft."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from nbassay.course.assignment import MODEL_ANSWER, Part, Role
from nbassay.errors import Refusal
from nbassay.grading.exam import solved, untouched
from nbassay.release import text

if TYPE_CHECKING:
    from nbassay.grading.grader import Grader


@dataclass(frozen=True)
class Worked:
    outputs: dict[str, list[Any]]  # by cell id
    model_answers: dict[str, str]


def worked_solution(grader: "Grader") -> Worked:
    answers = {
        cell.id: MODEL_ANSWER
        + text.filled(cell.solution, {"eval": partial(_evaluate, grader, cell.id)})
        for cell in grader.assignment.cells
        if cell.role is Role.WRITTEN and cell.type == "markdown"
    }
    grader.reference.save()
    return Worked(grader.reference.outputs, answers)


def _evaluate(grader: "Grader", cell: str, expression: str) -> str:
    reply = grader.reference.ask(cell, ["evaluate", expression])
    if not isinstance(reply.get("value"), str | int | float):
        problem = reply.get("text") or "it is not a number or text"
        raise Refusal(f"The model answer {cell!r} cannot use {{eval}}`{expression}`: {problem}.")
    return text.as_prose(reply["value"])


def try_the_master(grader: "Grader") -> None:
    for part in grader.grade(solved(grader.assignment), "master", seen=False).result.parts:
        if part.automatic and part.score != part.max:
            raise Refusal(
                f"The master of {grader.assignment.name}, handed in as a student's work, does not "
                f"earn full marks in {part.id!r}: {part.note or part.message} "
                "Seed its random numbers, and compute what the tests declare computed."
            )
        if missing := [name for name, value in part.values.items() if value == "no value"]:
            raise Refusal(
                f"The rubric of {part.id!r} shows {missing[0]}, which has no value there."
            )


def try_the_release(grader: "Grader") -> None:
    from nbassay.grading.script import Script, errors

    script = Script(grader.assignment, untouched(grader.assignment))
    run = grader.stage.play("release", lambda s: {p: script.run(s, p, True) for p in script.steps})
    for position, outputs in run.items():
        for error in errors(outputs):
            raise Refusal(
                f"The untouched release of {grader.assignment.name} fails in cell "
                f"{script.work.cells[position].id!r} with {error['ename']}: {error['evalue']}. "
                "Put supplied code that needs an answer under `if check.ready(...)`."
            )


def learn_mistakes(grader: "Grader", part: Part) -> None:
    """Records how each catalogued mistake answers, so that grading need not wait for it."""
    grader.symptoms(part)
