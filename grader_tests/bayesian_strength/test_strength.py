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
# Several times the Monte Carlo error of a mean of 100 draws.
NEAR_MPA, NEAR_PERCENT = 3.0, 1.0

MOMENTS = "np.mean(np.asarray(weight_draws), axis=0), np.cov(weight_draws, rowvar=False)"
SOME_CURVES = "np.asarray(curve_draws_gpa)[::40]"
PEAKS = f"{SOME_CURVES}.max(axis=1), {SOME_CURVES}.argmax(axis=1)"
SOME = np.s_[::40]


def expect_shape(student, reference, name):
    if (shape := student.shape_of(name)) != reference.shape_of(name):
        raise Wrong(f"`{name}` has the wrong shape.", shape)


@pytest.fixture
def whitened(student, reference):
    """The draws' mean and covariance, in units in which the posterior is a standard normal."""
    expect_shape(student, reference, "weight_draws")
    mean, covariance = student.evaluate(MOMENTS)
    model = reference.ard_all
    active = model.coef_ != 0
    if np.any(mean[~active]) or np.any(covariance[~active]):
        raise Wrong("`weight_draws` should be zero in the columns that `ard_all` suppresses.", mean)
    whiten = np.linalg.inv(np.linalg.cholesky(model.sigma_))
    offset = whiten @ (mean - model.coef_)[active]
    return offset, whiten @ covariance[np.ix_(active, active)] @ whiten.T


@pytest.mark.part("weight_draws")
def test_the_draws_have_the_posterior_mean(whitened, reference):
    offset, covariance = whitened
    # Too wide a spread moves the mean too, and is the next test's to report.
    allowed = STANDARD_ERRORS * np.sqrt(np.fmax(np.diag(covariance), 1) / reference.N_DRAWS)
    if not np.all(np.abs(offset) < allowed):
        raise Wrong("`weight_draws` is not centred on the coefficients of `ard_all`.", offset)


@pytest.mark.part("weight_draws")
def test_the_draws_have_the_posterior_covariance(whitened, reference):
    _, covariance = whitened
    allowed = STANDARD_ERRORS * np.sqrt(2 / reference.N_DRAWS)
    if not np.all(np.abs(covariance - np.eye(len(covariance))) < allowed):
        raise Wrong("`weight_draws` lacks the posterior covariance of `ard_all`.", covariance)


@pytest.mark.part("curve_draws")
def test_each_curve_belongs_to_its_draw(student, reference):
    expect_shape(student, reference, "curve_draws_gpa")
    sample, label = np.s_[::40, ::200], "`curve_draws_gpa`"
    curves = student.slice_of("curve_draws_gpa", sample)
    basis = reference.evaluate("target_rms_all_gpa * grid_Phi[::200]")
    weights = np.asarray(student.slice_of("weight_draws", SOME))
    expect(curves, weights @ basis.T, label, rel=FITTED, abs=1e-6)
    mean_curve = basis @ reference.ard_all.coef_
    expect(np.mean(curves, axis=0), mean_curve, label, abs=3 * NEAR_MPA / 1000)


@pytest.mark.part(
    "peaks", weight=2, hint="Each entry is the highest point of its own curve, with no noise added."
)
def test_each_strength_is_the_maximum_of_its_curve(student, reference):
    expect_shape(student, reference, "ultimate_strength_mpa")
    strengths, label = student.slice_of("ultimate_strength_mpa", SOME), "`ultimate_strength_mpa`"
    heights, _ = student.evaluate(PEAKS)
    expect(strengths, 1000 * heights, label, rel=EXACT)
    expect(np.mean(strengths), np.mean(reference.ultimate_strength_mpa), label, abs=NEAR_MPA)


@pytest.mark.part("peaks", hint="Each entry is the strain at which its own curve is highest.")
def test_each_peak_strain_is_where_its_curve_is_highest(student, reference):
    expect_shape(student, reference, "peak_strain_percent")
    strains, label = student.slice_of("peak_strain_percent", SOME), "`peak_strain_percent`"
    _, places = student.evaluate(PEAKS)
    expect(strains, 100 * reference.STRAIN_GRID[places], label, rel=EXACT)
    expect(np.mean(strains), np.mean(reference.peak_strain_percent), label, abs=NEAR_PERCENT)


QUANTITIES = [
    ("ultimate_strength_mpa", "strength_{}_mpa", NEAR_MPA),
    ("peak_strain_percent", "peak_{}_percent", NEAR_PERCENT),
]


def summaries(*kinds):
    return pytest.mark.parametrize(
        ("draws", "pattern", "near"),
        [
            pytest.param(
                draws,
                pattern,
                near,
                marks=pytest.mark.part("peak_summaries", computed=[*map(pattern.format, kinds)]),
            )
            for draws, pattern, near in QUANTITIES
        ],
    )


def own_draws(student, reference, name, near):
    draws = np.ravel(getattr(student, name))
    expect(draws.mean(), np.mean(getattr(reference, name)), f"the mean of `{name}`", abs=near)
    return draws


@summaries("mean", "median")
def test_mean_and_median(student, reference, draws, pattern, near):
    values = own_draws(student, reference, draws, near)
    for kind, summary in (("mean", np.mean), ("median", np.median)):
        name = pattern.format(kind)
        expect(getattr(student, name), summary(values), f"`{name}`", rel=EXACT)


@summaries("interval")
def test_interval(student, reference, draws, pattern, near):
    """Ways of taking a percentile differ by a rank or so, and all are right."""
    values, name = own_draws(student, reference, draws, near), pattern.format("interval")
    least, most = np.percentile(values, [[2.45, 97.45], [2.55, 97.55]])
    interval = getattr(student, name)
    nearest = np.clip(np.ravel(interval), least, most) if np.size(interval) == 2 else least
    expect(interval, nearest, f"`{name}`", rel=EXACT)


@pytest.mark.part("shortcuts", computed=["max_of_mean_mpa"])
def test_maximum_of_the_mean_curve(student, reference):
    """The mean curve may come from the coefficients or from averaging the draws."""
    actual, label = student.max_of_mean_mpa, "`max_of_mean_mpa`"
    expect(actual, reference.max_of_mean_mpa, label, abs=NEAR_MPA)
    if actual == pytest.approx(np.mean(student.ultimate_strength_mpa), rel=EXACT):
        raise Wrong(f"{label} is the mean of the maxima.", "the mean of the maxima")
    if actual != pytest.approx(reference.max_of_mean_mpa, rel=FITTED):
        averaged = student.evaluate("np.mean(curve_draws_gpa, axis=0).max()")
        expect(actual, 1000 * averaged, label, rel=EXACT)


@pytest.mark.part("shortcuts", computed=["largest_observed_mpa"])
def test_largest_observation(student, reference):
    actual, expected = student.largest_observed_mpa, reference.largest_observed_mpa
    expect(actual, expected, "`largest_observed_mpa`", rel=EXACT)
