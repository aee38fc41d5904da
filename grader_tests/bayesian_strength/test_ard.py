"""Sections 4 and 5.1: the two ARD fits, and the assessment of the first."""

import numpy as np
import pytest

from nbassay.grading.plots import Axis, Points
from nbassay.testing import Wrong, expect, expect_plot

EXACT = 1e-8  # for closed forms, and for summaries of the student's own values
FITTED = 1e-4  # against the master's iterative fit
SETTINGS = ["fit_intercept", "threshold_lambda", "max_iter", "tol"]
MODELS = [
    pytest.param("ard", marks=pytest.mark.part("ard_fit")),
    pytest.param("ard_all", marks=pytest.mark.part("refit")),
]


def computed(part, *names):
    return [pytest.param(name, marks=pytest.mark.part(part, computed=[name])) for name in names]


@pytest.mark.part("scaling")
def test_scaling(student, reference):
    for name in ("feature_rms", "target_rms_gpa"):
        expect(getattr(student, name), getattr(reference, name), f"`{name}`", rel=EXACT)
    rows = np.s_[::37]
    for name in ("Phi", "scaled_stress"):
        actual, expected = student.slice_of(name, rows), reference.slice_of(name, rows)
        expect(actual, expected, f"`{name}`", rel=EXACT, abs=1e-12)


@pytest.mark.parametrize("name", computed("rescaling", "feature_rms_all", "target_rms_all_gpa"))
def test_scale_over_all_rows(student, reference, name):
    expect(getattr(student, name), getattr(reference, name), f"`{name}`", rel=EXACT)


@pytest.mark.parametrize("name", MODELS)
def test_settings(student, reference, name):
    """The default tolerance and iterations can give the same coefficients to four digits."""
    model, master = getattr(student, name), getattr(reference, name)
    if getattr(model, "kind", None) != master.kind:
        raise Wrong(f"`{name}` should be an `ARDRegression`.")
    wrong = {key: model.params[key] for key in SETTINGS if model.params[key] != master.params[key]}
    if wrong:
        raise Wrong(f"`{name}` has another `{'`, `'.join(wrong)}` than was asked for.", wrong)


@pytest.mark.parametrize("name", MODELS)
def test_coefficients(student, reference, name):
    model, master = getattr(student, name), getattr(reference, name)
    if not hasattr(model, "coef_"):
        raise Wrong(f"`{name}` is not a fitted model.")
    # Stopping early has already cost its point in test_settings.
    stopped_early = model.params.get("tol", 0) > master.params["tol"]
    expect(model.coef_, master.coef_, f"`{name}.coef_`", rel=FITTED, abs=1e-3 * stopped_early)


@pytest.mark.parametrize(
    "name",
    [
        *computed("ard_noise", "ard_noise_sd_mpa"),
        *computed("relevance", "active", "beta0_gpa"),
        *computed("full_slope", "full_slope_gpa"),
    ],
)
def test_fitted_quantity(student, reference, name):
    expect(getattr(student, name), getattr(reference, name), f"`{name}`", rel=FITTED)


@pytest.mark.parametrize(
    "name",
    [
        *computed("assessment_prediction", "assessment_mean_mpa", "assessment_sd_mpa"),
        *computed("standardized_error", "standardized_error"),
    ],
)
def test_value_for_each_assessment_row(student, reference, name):
    expect(getattr(student, name), getattr(reference, name), f"`{name}`", rel=FITTED, abs=1e-3)


@pytest.mark.part("assessment_scores", computed=["assessment_rmse_mpa"])
def test_rmse(student, reference):
    """The SD of the residuals agrees to four digits, so only the exact comparison tells."""
    rmse, label = student.assessment_rmse_mpa, "`assessment_rmse_mpa`"
    expect(rmse, reference.assessment_rmse_mpa, label, rel=FITTED)
    observed = reference.evaluate("stress_mpa[ASSESSMENT_MASK]")
    residual = observed - np.ravel(student.assessment_mean_mpa)
    expect(rmse, np.sqrt(np.mean(residual**2)), label, rel=EXACT)


@pytest.mark.part("assessment_scores", computed=["assessment_coverage"])
def test_coverage(student, reference):
    actual, expected = student.assessment_coverage, reference.assessment_coverage
    expect(actual, expected, "`assessment_coverage`", rel=EXACT)


@pytest.mark.part("standardized_summary", computed=["standardized_mean"])
def test_mean_of_the_errors(student, reference):
    mean, label = student.standardized_mean, "`standardized_mean`"
    expect(mean, reference.standardized_mean, label, abs=FITTED)
    expect(mean, np.mean(student.standardized_error), label, rel=EXACT)


@pytest.mark.part("standardized_summary", computed=["standardized_sd"])
def test_sample_sd_of_the_errors(student, reference):
    sd, label = student.standardized_sd, "`standardized_sd`"
    expect(sd, reference.standardized_sd, label, rel=FITTED)
    expect(sd, np.std(student.standardized_error, ddof=1), label, rel=EXACT)


@pytest.mark.part("precision_plot")
def test_the_precisions_are_drawn_on_a_log_axis(figures, reference):
    expect_plot(
        figures,
        Points(None, reference.ard.lambda_, "the prior precisions"),
        x=Axis(),
        y=Axis("precision", "λ", log=True),
    )
