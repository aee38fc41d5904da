import numpy as np
import pytest
from unseen import tensile_curve

from nbassay.grading.plots import Axis, Histogram
from nbassay.testing import Tensor, Wrong, expect, expect_formula, expect_plot

LOSSES = ["squared", "huber", "absolute"]
ALLOWED_EXCESS = 1e-3  # the question's 0.1%
MPA = 6.895  # in one ksi
RESIDUAL = Axis("residual", "error", "r", "measured", "stress", units={"ksi": 1})


def as_line(answer, label):
    try:
        slope, intercept = (float(np.squeeze(number)) for number in answer)
    except (TypeError, ValueError):
        raise Wrong(f"{label} should be two numbers: the slope and the intercept.") from None
    return slope, intercept


def mean_loss(line, x, y, loss, delta):
    size = np.abs(y - line[0] * x - line[1])
    inner = np.minimum(size, delta)
    return {"squared": size**2, "absolute": size, "huber": inner * (size - inner / 2)}[loss].mean()


def expect_minimum(answer, best, label, *problem):
    """Judges the loss that a line reaches, so that any optimiser will do."""
    line = as_line(answer, label)
    if not mean_loss(line, *problem) <= (1 + ALLOWED_EXCESS) * mean_loss(best, *problem):
        # Two digits, so that the same mistake is recognised whichever optimiser made it.
        evidence = [f"{number:.2g}" for number in line]
        raise Wrong(f"{label} is not within 0.1% of the least {problem[2]} loss.", evidence)


@pytest.mark.part("huber_formula")
def test_the_straight_part_of_hubers_loss(student, reference):
    expect_formula(
        student.huber_formula, reference.huber_formula, reference.evaluate("slots.HUBER")
    )


@pytest.mark.part("fit_line", hint="Check convergence, and the units of the line and of `delta`.")
@pytest.mark.parametrize(
    ("loss", "options", "unit"),
    [("squared", {}, MPA), ("huber", {}, 1), ("huber", {"delta": 50}, MPA), ("absolute", {}, 1)],
)
def test_fit_line_reaches_the_minimum_on_a_new_curve(student, reference, loss, options, unit):
    x, y = tensile_curve(seed=1, rows=240, yield_ksi=58)
    y[:7] += np.linspace(120, 260, 7)
    y *= unit
    arguments = Tensor(x), Tensor(y), loss
    answer, best = (side.fit_line(*arguments, **options) for side in (student, reference))
    expect_minimum(answer, best, "The line from `fit_line`", x, y, loss, options.get("delta", 10))


@pytest.mark.parametrize(
    "loss",
    [pytest.param(x, marks=pytest.mark.part("three_fits", computed=[f"line_{x}"])) for x in LOSSES],
)
def test_the_fits_to_the_faulty_curve(student, reference, loss):
    answer, best = (getattr(side, f"line_{loss}") for side in (student, reference))
    problem = reference.faulty_strain, reference.faulty_stress, loss, 10
    expect_minimum(answer, best, f"`line_{loss}`", *problem)


def own_residuals(student, reference, loss):
    """Of the student's own line, since two converged fits need not be the same line."""
    slope, intercept = as_line(getattr(student, f"line_{loss}"), f"`line_{loss}`")
    return reference.faulty_stress - slope * reference.faulty_strain - intercept


@pytest.mark.part("histograms")
def test_the_residuals(student, reference):
    for loss in LOSSES:
        name = f"residual_{loss}"
        expect(
            getattr(student, name), own_residuals(student, reference, loss), f"`{name}`", abs=0.05
        )


@pytest.mark.part("histograms")
@pytest.mark.parametrize("axes", [{}, {"x": RESIDUAL, "y": Axis()}], ids=["drawn", "labelled"])
def test_each_loss_has_a_histogram(student, reference, figures, axes):
    for loss in LOSSES:
        residuals = own_residuals(student, reference, loss)
        # A reversed sign has cost its point in the test above.
        sign = -1 if residuals @ np.ravel(getattr(student, f"residual_{loss}")) < 0 else 1
        histogram = Histogram(sign * residuals, f"the histogram for the {loss} loss")
        expect_plot(figures, histogram, **axes)
