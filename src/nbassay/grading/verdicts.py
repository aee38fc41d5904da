"""How a hidden test says more than pass or fail."""

from typing import Any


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
