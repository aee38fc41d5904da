"""What a test cell's outputs are worth: nbgrader's rules, but for the cases that they misjudge."""

import re
from dataclasses import dataclass

from nbassay.execution.outputs import Output
from nbassay.grading.plain.running import Ran
from nbassay.grading.script import errors
from nbassay.grading.stops import DEATHS, MACHINE_ERRORS

WRAPPED_NUMBER = re.compile(r"np\.(?:float|u?int)\d+\((.*)\)")  # how NumPy 2 shows a number
FAILURE = re.compile(r"False|np\.False_|<ExitCode\.(?!OK).*")
WRITES_TO_STDERR = re.compile(r"\bstderr\b|\bprint_exc\b")
SANDBOX_ERRORS = (*MACHINE_ERRORS, "MemoryError")


@dataclass(frozen=True)
class Reading:
    score: float | None  # None: the outputs do not say
    detail: str = ""  # for staff alone, since it may quote a hidden test
    error: str = ""  # the name of the error that failed the test
    value: str = ""  # what the cell ended with, if that is not a score


def read_test(ran: Ran, position: int, source: str, points: float, harmless: str) -> Reading:
    """`harmless` is a pattern for text on stderr that counts for nothing."""
    outputs = ran.outputs[position]
    if failures := errors(outputs):
        return Reading(0.0, "\n".join(failures[-1]["traceback"])[-500:], failures[-1]["ename"])
    if position not in ran.completed:
        return Reading(0.0, "The test cell did not run to its end, though it showed no error.")
    for output in outputs:
        if output["output_type"] == "execute_result":
            return _partial_credit(output["data"].get("text/plain", ""), points)
        if _is_complaint(output, harmless):
            score = 0.0 if WRITES_TO_STDERR.search(source) else None
            return Reading(
                score, f"The test passed, but this went to stderr: {output['text']:.300}"
            )
    return Reading(points)


def _is_complaint(output: Output, harmless: str) -> bool:
    return output.get("name") == "stderr" and not (harmless and re.search(harmless, output["text"]))


def _partial_credit(text: str, points: float) -> Reading:
    unclear = Reading(
        None, f"The test cell's value is {text:.100}, which is not a score.", "", text
    )
    wrapped = WRAPPED_NUMBER.fullmatch(text)
    try:
        score = float(wrapped[1] if wrapped else text)
    except ValueError:
        return unclear if FAILURE.fullmatch(text) else Reading(points)
    # A sum of shares may pass the whole by a rounding error.
    return Reading(min(score, points)) if 0 <= score <= points + 1e-9 else unclear


def graders_doing(ran: Ran, reading: Reading, position: int, own: range) -> str:
    """Why a failure may not be the student's. `own` spans the test and its answer."""
    # A plain wrong answer is excused only by trouble in its own cells.
    is_wrong = reading.error in ("AssertionError", "")
    for at in filter(ran.outputs.__contains__, own if is_wrong else range(position + 1)):
        if ran.stopped.get(at, "time") != "time":
            return f"A cell {DEATHS.get(ran.stopped[at], 'ended')}"
        for error in errors(ran.outputs[at]):
            if error["ename"] in SANDBOX_ERRORS:
                return f"A cell raised {error['ename']} ({error['evalue']:.100})"
    return ""
