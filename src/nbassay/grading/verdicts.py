"""How a hidden test says more than pass or fail, and what is kept of it."""

from dataclasses import dataclass
from typing import Any, Literal


class Wrong(AssertionError):
    """The answer is wrong, and the student may read why.

    The message must hold no expected value, hidden input or text that student code produced.
    `evidence` is the answer in a form that is equal for equivalent answers; it is compared with
    the evidence of catalogued mistakes. Without it, everything that the test asked for is compared.
    """

    def __init__(self, message: str, evidence: Any = None) -> None:
        super().__init__(message)
        self.evidence = evidence


class Undecided(Exception):
    """The test cannot tell. The part goes to a TA, who reads this message."""


class NoAnswer(Wrong):
    """There is nothing to compare: a name is missing, or a function did not return."""


@dataclass(frozen=True)
class Verdict:
    """What one test made of one notebook."""

    test: str  # pytest's node id
    weight: float
    state: Literal["passed", "failed", "undecided"]
    message: str = ""  # for the student if it failed; for the TA if it is undecided
    evidence: Any = None  # None when there was no answer to recognise
    detail: str = ""  # for the author alone: it may hold expected values


def share(verdicts: list[Verdict], *states: str) -> float:
    return sum(v.weight for v in verdicts if v.state in states) / sum(v.weight for v in verdicts)


def all_passed(verdicts: list[Verdict]) -> bool:
    return all(verdict.state == "passed" for verdict in verdicts)
