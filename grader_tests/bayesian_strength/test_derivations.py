"""Sections 1 and 3: typed formulas, limits and units."""

import pytest

from nbassay.testing import expect_choice, expect_formula

# Each formula, with the earlier results that it may use by name.
FORMULAS = {
    "ls_estimate": [],
    "sampling_variance": [],
    "posterior_variance": ["sampling_variance"],
    "posterior_mean": ["ls_estimate", "sampling_variance", "posterior_variance"],
    "full_slope": [],
}
CHOICES = {
    "limits": ["vague_prior_mean", "vague_prior_variance", "noiseless_mean", "noiseless_variance"],
    "units": ["mean_unit", "sd_unit", "variance_unit", "strain_sum_unit"],
    "full_slope_unit": ["full_slope_unit"],
}


@pytest.mark.parametrize(
    "result", [pytest.param(name, marks=pytest.mark.part(f"{name}_formula")) for name in FORMULAS]
)
def test_formula(student, reference, result):
    expect_formula(
        getattr(student, f"{result}_formula"),
        getattr(reference, f"{result}_formula"),
        reference.evaluate(f"slots.{result.upper()}"),
        definitions=[getattr(reference, f"{earlier}_formula") for earlier in FORMULAS[result]],
    )


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.part(part))
        for part in CHOICES
        for name in CHOICES[part]
    ],
)
def test_choice(student, reference, name):
    expect_choice(getattr(student, name), getattr(reference, name), f"`{name}`")
