"""What hidden tests import. See docs/authoring.md."""

from nbassay.execution.values import Tensor
from nbassay.grading.comparing import expect, expect_choice
from nbassay.grading.formulas import expect_formula
from nbassay.grading.plots import expect_plot
from nbassay.grading.verdicts import Undecided, Wrong

__all__ = [
    "Tensor",
    "Undecided",
    "Wrong",
    "expect",
    "expect_choice",
    "expect_formula",
    "expect_plot",
]
