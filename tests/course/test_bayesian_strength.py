"""The homework's science: its figures on the real curve, its simulated curve, and its prose."""

import hashlib
import io
import json
import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from pytest import approx

from nbassay.course.rubric import read_rubrics
from nbassay.release.text import as_prose, filled

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
SOURCE = ROOT / "source" / "bayesian_strength"
CELLS = json.loads((SOURCE / "bayesian_strength.ipynb").read_bytes())["cells"]
TEXT = {cell["id"]: "".join(cell["source"]) for cell in CELLS}
PARTS = [cell for cell in CELLS if cell["metadata"]["nbgrader"]["grade"]]
DATA = SimpleNamespace(**runpy.run_path(str(ROOT / "data" / "sources.py")))
DEFAULT_SEED = DATA.SOURCES["simulated"]["seed"]


def run_master(curve):
    """The master's names once it has run on this curve, without its checks and figures."""
    names = {"check": Mock(), "display": Mock(), "open_data": lambda _: io.BytesIO(curve)}
    with pytest.MonkeyPatch.context() as patch:
        for helper in ("plots", "slots"):
            patch.setitem(sys.modules, helper, Mock())
        for cell in CELLS:
            skipped = cell["id"] == "set_up" or cell["id"].endswith("_plot_answer")
            if cell["cell_type"] == "code" and not skipped:
                exec(TEXT[cell["id"]], names)
    return SimpleNamespace(**names)


@pytest.fixture(scope="module")
def real():
    if not SHARED.is_dir():
        pytest.skip("the molecular-dynamics curve is not beside this repository")
    curve = (SHARED / "data" / "md_stress_strain.txt").read_bytes()
    assert hashlib.sha256(curve).hexdigest() == DATA.SOURCES["md"]["sha256"]
    return run_master(curve)


@pytest.fixture(scope="module")
def simulated():
    return run_master((ROOT / "data" / "stress_strain.txt").read_bytes())


@pytest.fixture(params=["real", "simulated"])
def either(request):
    return request.getfixturevalue(request.param)


def closed_forms(m):
    x, y = m.strain[m.elastic_rows], m.stress_mpa[m.elastic_rows]
    vague = m.fit_zero_intercept_bayes(x, y, prior_sd=np.inf)
    return {f"table_{name}": column.tolist() for name, column in m.cutoff_table.items()} | {
        "elastic_n": len(x),
        "elastic_sum_xx": x @ x,
        "elastic_sum_xy": x @ y,
        "elastic_ls_mpa": m.elastic_fit["ls_estimate"],
        "elastic_ls_sampling_var_mpa2": vague["posterior_variance"],
        "elastic_post_mean_mpa": 1000 * m.modulus_gpa,
        "elastic_post_var_mpa2": m.elastic_fit["posterior_variance"],
        "elastic_post_sd_mpa": 1000 * m.modulus_sd_gpa,
        "elastic_ci95_gpa": m.modulus_interval_gpa,
        "at002_mean_mpa": m.centre,
        "at002_epistemic_sd_mpa": m.epistemic,
        "at002_predictive_sd_mpa": m.predictive,
        "at002_latent_ci95_mpa": m.latent_interval_mpa,
        "at002_predictive_ci95_mpa": m.predictive_interval_mpa,
        "n_rows": len(m.strain),
        "n_dev": m.DEVELOPMENT_MASK.sum(),
        "n_assess": m.ASSESSMENT_MASK.sum(),
        "max_strain": m.MAX_STRAIN,
        "selected_cutoff": m.selected_cutoff,
        "largest_observed_mpa": m.largest_observed_mpa,
    }


def fitted(m):
    return {
        "ard_dev_noise_sd_mpa": m.ard_noise_sd_mpa,
        "ard_dev_rmse_mpa": m.assessment_rmse_mpa,
        "ard_dev_covered_count": m.assessment_coverage * m.ASSESSMENT_MASK.sum(),
        "ard_dev_coverage": m.assessment_coverage,
        "ard_dev_std_error_mean": m.standardized_mean,
        "ard_dev_std_error_sd": m.standardized_sd,
        "ard_dev_beta0_gpa": m.beta0_gpa,
        "ard_dev_e_full_gpa": m.full_slope_gpa,
        "ard_dev_active": np.flatnonzero(m.active).tolist(),
        "ard_all_active": np.flatnonzero(m.weight_draws.any(axis=0)).tolist(),
        "ard_all_noise_sd_mpa": 1000 * m.target_rms_all_gpa / np.sqrt(m.ard_all.alpha_),
        "max_of_mean_mpa": m.max_of_mean_mpa,
    }


def sampled(m):
    return {
        "u_mean_mpa": m.strength_mean_mpa,
        "u_median_mpa": m.strength_median_mpa,
        "u_lo_mpa": m.strength_interval_mpa[0],
        "u_hi_mpa": m.strength_interval_mpa[1],
        "peak_mean_pct": m.peak_mean_percent,
        "peak_median_pct": m.peak_median_percent,
        "peak_lo_pct": m.peak_interval_percent[0],
        "peak_hi_pct": m.peak_interval_percent[1],
    }


def test_the_master_gives_every_independent_figure(real):
    figures = json.loads((SHARED / "course" / "bayesian_strength.reference.json").read_bytes())
    for name, value in closed_forms(real).items():
        assert value == approx(figures.pop(name), rel=1e-8), name
    for name, value in fitted(real).items():
        assert value == approx(figures.pop(name), rel=1e-4), name
    for name, value in sampled(real).items():
        figure = figures.pop(name)
        assert value == approx(figure["value"], abs=figure["abs_tolerance"]), name
    assert not figures


def test_the_model_has_no_jump_or_kink_at_the_cutoff(simulated):
    cutoff, step = simulated.selected_cutoff, 1e-8
    below, at, above = simulated.smooth_hinge_design(cutoff + np.array([-step, 0, step]), cutoff)
    assert (above - at) / step == approx((at - below) / step, abs=1e-5)


def test_noise_before_maximising_adds_about_three_sds(either):
    noise_sd = fitted(either)["ard_all_noise_sd_mpa"]
    curves = 1000 * either.curve_draws_gpa[:100]
    noisy = np.random.default_rng(0).normal(curves, noise_sd).max(axis=1)
    assert noisy.mean() - either.strength_mean_mpa == approx(3 * noise_sd, rel=0.15)


def test_the_three_maxima_compare_as_the_model_answer_says(either):
    assert 0 < either.strength_mean_mpa - either.max_of_mean_mpa < 1
    assert either.largest_observed_mpa > either.strength_interval_mpa[1] + 30


def test_the_model_conclusion_keeps_to_its_own_word_limit(either):
    text = filled(TEXT["conclusion"], {"eval": lambda code: as_prose(eval(code, vars(either)))})
    least, most = read_rubrics(ROOT / "grader_tests" / "bayesian_strength")["conclusion"].words
    assert least <= len(text.split()) <= most


def test_each_question_states_the_points_of_its_part():
    for part in PARTS:
        stated = re.search(r"\*\((\d+) points?\)\*$", TEXT[f"{part['id']}_question"])
        assert int(stated[1]) == part["metadata"]["nbgrader"]["points"], part["id"]


def test_the_sections_add_up_and_most_points_are_automatic():
    sections, automatic = [0] * 6, 0
    for part in PARTS:
        points = part["metadata"]["nbgrader"]["points"]
        sections[int(TEXT[f"{part['id']}_question"].lstrip("# ")[0]) - 1] += points
        automatic += points * (part["cell_type"] == "code")
    assert sections == [25, 20, 10, 20, 20, 5]
    assert automatic >= 60


def test_the_shipped_curve_is_the_default_simulation_and_its_hash_is_published():
    curve = (ROOT / "data" / "stress_strain.txt").read_bytes()
    assert curve == DATA.simulate_curve(DEFAULT_SEED)
    assert hashlib.sha256(curve).hexdigest() in (ROOT / "data" / "README.md").read_text()


def test_the_default_intervals_hold_the_truth(simulated):
    truth = DATA._noise_free_curve(np.random.RandomState(DEFAULT_SEED))
    stress = truth(simulated.STRAIN_GRID)
    for value, (low, high) in (
        (truth(0.02) / 0.02 / 1000, simulated.modulus_interval_gpa),
        (stress.max(), simulated.strength_interval_mpa),
        (100 * simulated.STRAIN_GRID[stress.argmax()], simulated.peak_interval_percent),
    ):
        assert low < value < high


@pytest.mark.parametrize("seed", [2, 6, 8])
def test_a_simulated_curve_starts_straight_and_is_screened_at_the_masters_cutoff(seed):
    start = np.linspace(0, 0.023, 20)
    truth = DATA._noise_free_curve(np.random.RandomState(seed))
    assert truth(start) == approx(truth(0, 1) * start, rel=1e-12)
    master = run_master(DATA.simulate_curve(seed))
    assert DATA._clear_cutoff(master.stress_mpa) == master.selected_cutoff


@pytest.mark.parametrize(("seed", "reason"), [(7, "one-sided"), (21, "close to the peak")])
def test_an_unsuitable_seed_is_refused(seed, reason):
    with pytest.raises(ValueError, match=reason):
        DATA.simulate_curve(seed)


def test_a_curve_with_no_passing_cutoff_is_refused():
    with pytest.raises(ValueError, match="no candidate cutoff"):
        DATA._clear_cutoff(np.full_like(DATA.STRAIN, 500))


def test_a_decision_between_the_two_usual_quantiles_is_refused():
    with pytest.raises(ValueError, match="rounding"):
        DATA._within(np.array([0.3, -1.95998]), DATA.QUANTILE)
