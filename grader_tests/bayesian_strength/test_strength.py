"""Section 5: posterior draws and their peaks.

Any valid sampler is right, so no draw is compared with the master's. The coefficients are judged
by their moments. Each later step must follow exactly from the student's previous one, and land
near the master's result.
"""

import numpy as np
import pytest

from nbassay.testing import Wrong, expect

EXACT, FITTED = 1e-8, 1e-4
STANDARD_ERRORS = 6  # a right sampler strays this far in fewer than one run in a million
# How far a mean over all the draws may be from the master's: far more than Monte Carlo error.
NEAR = {"ultimate_strength_mpa": 2.0, "peak_strain_percent": 0.5}
SUMMARY_NAMES = {
    "ultimate_strength_mpa": "strength_{}_mpa",
    "peak_strain_percent": "peak_{}_percent",
}
FEW = np.s_[::800]  # all the curves together are 128 MB


def expect_shape(student, reference, name):
    if (shape := student.shape_of(name)) != reference.shape_of(name):
        raise Wrong(f"`{name}` has the wrong shape.", shape)


def plausible_draws(student, reference, name):
    """So that made-up draws do not make the steps that follow them easy."""
    expect_shape(student, reference, name)
    draws = np.ravel(getattr(student, name))
    expect(draws.mean(), np.mean(getattr(reference, name)), f"`{name}`", abs=NEAR[name])
    if len(np.unique(draws)) < 10:
        raise Wrong(f"`{name}` should vary from draw to draw.", draws[FEW])
    return draws


def whitened_weights(student, reference):
    """Some of the draws, in units in which the posterior is a standard normal."""
    expect_shape(student, reference, "weight_draws")
    draws, model = np.asarray(student.slice_of("weight_draws", np.s_[::4])), reference.ard_all
    active = model.coef_ != 0
    if draws[:, ~active].any():
        message = "`weight_draws` should be zero in the columns that `ard_all` suppresses."
        raise Wrong(message, draws[0])
    return np.linalg.solve(np.linalg.cholesky(model.sigma_), (draws - model.coef_)[:, active].T).T


@pytest.mark.part("weight_draws")
def test_the_draws_have_the_posterior_mean(student, reference):
    draws = whitened_weights(student, reference)
    # Too wide a spread moves the mean too, and is the next test's to report.
    standard_error = np.fmax(draws.std(axis=0), 1) / np.sqrt(len(draws))
    if not np.all(np.abs(draws.mean(axis=0)) < STANDARD_ERRORS * standard_error):
        raise Wrong("`weight_draws` is not centred on the coefficients of `ard_all`.", draws[0])


@pytest.mark.part("weight_draws")
def test_the_draws_have_the_posterior_covariance(student, reference):
    draws = whitened_weights(student, reference)
    error = np.cov(draws, rowvar=False) - np.eye(draws.shape[1])
    if not np.all(np.abs(error) < STANDARD_ERRORS * np.sqrt(2 / len(draws))):
        raise Wrong("`weight_draws` lacks the posterior covariance of `ard_all`.", draws[0])


@pytest.mark.part("curve_draws", hint="Each row is the noise-free curve of one draw, in GPa.")
def test_each_curve_belongs_to_its_draw(student, reference):
    expect_shape(student, reference, "curve_draws_gpa")
    curves, label = student.slice_of("curve_draws_gpa", np.s_[::80, ::200]), "`curve_draws_gpa`"
    weights = np.asarray(student.slice_of("weight_draws", np.s_[::80]))
    basis = reference.evaluate("target_rms_all_gpa * grid_Phi[::200]")
    expect(curves, weights @ basis.T, label, rel=FITTED, abs=1e-6)
    expect(np.mean(curves, axis=0), basis @ reference.ard_all.coef_, label, abs=0.02)


@pytest.mark.part(
    "peaks", weight=2, hint="Each entry is the highest point of its own curve, with no noise added."
)
def test_each_strength_is_the_maximum_of_its_curve(student, reference):
    strengths = plausible_draws(student, reference, "ultimate_strength_mpa")
    heights = np.asarray(student.slice_of("curve_draws_gpa", FEW)).max(axis=1)
    expect(strengths[FEW], 1000 * heights, "`ultimate_strength_mpa`", rel=EXACT)


@pytest.mark.part("peaks", hint="Each entry is the strain at which its own curve is highest.")
def test_each_peak_strain_is_where_its_curve_is_highest(student, reference):
    strains = plausible_draws(student, reference, "peak_strain_percent")
    places = np.asarray(student.slice_of("curve_draws_gpa", FEW)).argmax(axis=1)
    expect(strains[FEW], 100 * reference.STRAIN_GRID[places], "`peak_strain_percent`", rel=EXACT)


def for_each_quantity(*kinds):
    cases = []
    for quantity, pattern in SUMMARY_NAMES.items():
        names = [pattern.format(kind) for kind in kinds]
        mark = pytest.mark.part("peak_summaries", computed=names)
        cases.append(pytest.param(quantity, names, marks=mark))
    return pytest.mark.parametrize(("quantity", "names"), cases)


@for_each_quantity("mean", "median")
def test_mean_and_median(student, reference, quantity, names):
    draws = plausible_draws(student, reference, quantity)
    for name, summary in zip(names, (np.mean, np.median), strict=True):
        expect(getattr(student, name), summary(draws), f"`{name}`", rel=EXACT)


@for_each_quantity("interval")
def test_interval(student, reference, quantity, names):
    """Ways of taking a percentile differ by a rank or so, and all are right."""
    draws, interval = plausible_draws(student, reference, quantity), getattr(student, names[0])
    least, most = np.percentile(draws, [[2.45, 97.45], [2.55, 97.55]])
    nearest = np.clip(np.ravel(interval), least, most) if np.size(interval) == 2 else least
    expect(interval, nearest, f"`{names[0]}`", rel=EXACT)


@pytest.mark.part("shortcuts", computed=["max_of_mean_mpa"])
def test_maximum_of_the_mean_curve(student, reference):
    """The mean curve may come from the coefficients or from averaging the draws."""
    actual, expected, label = (
        student.max_of_mean_mpa,
        reference.max_of_mean_mpa,
        "`max_of_mean_mpa`",
    )
    expect(actual, expected, label, abs=NEAR["ultimate_strength_mpa"])
    # The mean of the maxima can be nearer than FITTED, so that tolerance would accept it.
    if not np.allclose(actual, expected, rtol=1e-6):
        averaged = student.evaluate("np.mean(curve_draws_gpa, axis=0).max()")
        expect(actual, 1000 * averaged, label, rel=EXACT)


@pytest.mark.part("shortcuts", computed=["largest_observed_mpa"])
def test_largest_observation(student, reference):
    actual, expected = student.largest_observed_mpa, reference.largest_observed_mpa
    expect(actual, expected, "`largest_observed_mpa`", rel=EXACT)
