"""Tests of a student's figure by its data, scales, labels and units. See docs/plots.md."""

from nbassay.grading.plots.axes import Axis
from nbassay.grading.plots.curves import Band, Curve, Curves
from nbassay.grading.plots.distributions import Histogram, Quantiles
from nbassay.grading.plots.expecting import expect_plot
from nbassay.grading.plots.series import Interval, Points, Words

__all__ = [
    "Axis",
    "Band",
    "Curve",
    "Curves",
    "Histogram",
    "Interval",
    "Points",
    "Quantiles",
    "Words",
    "expect_plot",
]
