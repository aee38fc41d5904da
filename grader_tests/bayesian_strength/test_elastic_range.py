"""Section 2: the straight line, its cutoff and its intervals."""

import numpy as np
import pandas as pd
import pytest

from nbassay.grading.plots import Axis, Points
from nbassay.testing import Wrong, expect, expect_plot

CLOSED_FORM = 1e-8
INTERVAL = 1e-4  # leaves room for 1.96 as the quantile
SUMMARY = ["latent mean", "epistemic SD", "predictive SD"]


@pytest.mark.part("curve_plot")
def test_the_curve_is_drawn_in_percent(figures, reference):
    expect_plot(
        figures,
        Points(reference.strain, reference.stress_mpa, "the measurements"),
        x=Axis("strain", "ε", units={"%": 100}),
        y=Axis("stress", "σ", units={"MPa": 1, "GPa": 1e-3}),
    )


@pytest.mark.parametrize(
    "key",
    [
        pytest.param("ls_estimate", marks=pytest.mark.part("fit_function", weight=2)),
        pytest.param("posterior_mean", marks=pytest.mark.part("fit_function", weight=3)),
        pytest.param("posterior_variance", marks=pytest.mark.part("fit_function", weight=3)),
    ],
)
def test_a_few_points_under_a_tight_and_distant_prior(student, reference, key):
    """The course's own prior is so wide that dropping it would hardly show."""
    rng = np.random.default_rng(1)
    epsilon = rng.uniform(0.002, 0.03, 6)
    args = epsilon, 9000 * epsilon + rng.normal(0, 17, 6), 17.0, 2500.0, 420.0
    actual = student.fit_zero_intercept_bayes(*args)
    expected = reference.fit_zero_intercept_bayes(*args)
    if key not in actual:
        raise Wrong(f"`fit_zero_intercept_bayes` should return a dict with the key `{key}`.")
    expect(actual[key], expected[key], f"on other data and settings, `{key}`", rel=CLOSED_FORM)


@pytest.mark.part("prediction_function")
@pytest.mark.parametrize("name", SUMMARY)
def test_prediction_from_an_uncertain_slope(student, reference, name):
    fit = {"ls_estimate": 5900.0, "posterior_mean": 5200.0, "posterior_variance": 810_000.0}
    args = np.array([-0.012, 0.0, 0.004, 0.017, 0.031]), fit, 11.0
    actual = student.elastic_predictive_summary(*args)
    expected = reference.elastic_predictive_summary(*args)
    if len(actual) != len(SUMMARY):
        raise Wrong("`elastic_predictive_summary` should return three things.")
    index = SUMMARY.index(name)
    expect(actual[index], expected[index], f"for another fit, the {name}", rel=CLOSED_FORM)


@pytest.mark.part("cutoff")
def test_the_largest_pass_is_found_beyond_a_failure(student, reference):
    """After the last pass, each criterion is once met alone, and a negative residual fails."""
    table = pd.DataFrame(
        {
            "cutoff": [0.004, 0.008, 0.012, 0.016, 0.022, 0.026, 0.032, 0.038],
            "fit_rows": [13, 26, 38, 51, 70, 83, 102, 121],
            "covered_of_5": [5, 5, 2, 5, 4, 3, 5, 1],
            "mean_signed_residual_mpa": [3.0, -8.0, 41.0, 6.0, -24.0, 12.0, -37.0, -66.0],
            "passes": [True, True, False, True, True, False, False, False],
        }
    )
    actual, expected = student.select_cutoff(table), reference.select_cutoff(table)
    expect(actual, expected, "on another table, the result of `select_cutoff`", rel=CLOSED_FORM)


@pytest.mark.part("cutoff")
def test_selected_cutoff(student, reference):
    expect(student.selected_cutoff, reference.selected_cutoff, "`selected_cutoff`", rel=CLOSED_FORM)


@pytest.mark.part("elastic_fit", computed=["elastic_fit"])
def test_the_refit(student, reference):
    expect(student.elastic_fit, reference.elastic_fit, "`elastic_fit`", rel=CLOSED_FORM)


@pytest.mark.part("modulus", computed=["modulus_gpa"])
def test_modulus(student, reference):
    expect(student.modulus_gpa, reference.modulus_gpa, "`modulus_gpa`", rel=CLOSED_FORM)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.part(part, computed=[name]))
        for part, name in [
            ("modulus", "modulus_interval_gpa"),
            ("elastic_intervals", "latent_interval_mpa"),
            ("elastic_intervals", "predictive_interval_mpa"),
        ]
    ],
)
def test_interval(student, reference, name):
    expect(getattr(student, name), getattr(reference, name), f"`{name}`", rel=INTERVAL)
