"""The lab's science: its methods, the claims in its prose, and the detective's splits."""

import hashlib
import json
import runpy
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock, patch

import numpy as np
import pandas as pd
import pytest
from pytest import approx

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "source" / "loss_and_leakage"
FIGURES = ROOT.parent / "shared" / "course" / "loss_and_leakage.reference.json"
SPECIMENS = runpy.run_path(str(ROOT / "grader_tests" / "loss_and_leakage" / "specimens.py"))


@pytest.fixture(scope="module")
def lab():
    """The master's names once it has run, without its visible checks."""
    import matplotlib.pyplot as plt
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    plt.switch_backend("agg")
    names = {"check": Mock(), "open_data": lambda name: ROOT / "data" / name}
    cells = json.loads((SOURCE / "loss_and_leakage.ipynb").read_bytes())["cells"]
    with patch.object(sys, "path", [str(SOURCE), *sys.path]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
        for cell in cells:
            if cell["cell_type"] == "code" and cell["id"] != "setup":
                exec("".join(cell["source"]), names)
    del sys.modules["plots"], sys.modules["slots"]  # other assignments have their own
    plt.close("all")
    yield SimpleNamespace(**names)
    torch.set_default_dtype(torch.float32)
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def figures():
    if not FIGURES.is_file():
        pytest.skip("the independent reference figures are not beside this repository")
    return json.loads(FIGURES.read_bytes())


def near(expected):
    return approx(expected, rel=1e-4)


def test_least_squares_and_descent_find_the_correlation(lab, figures):
    assert [lab.exact[0].item(), lab.layer.weight.item()] == near([figures["std_slope"]] * 2)
    assert lab.clean_line == near([figures["clean_ols_slope"], figures["clean_ols_intercept"]])


def test_the_optimisers_behave_as_the_text_says(lab):
    single, minibatch, full, lbfgs, newton = map(np.array, lab.race.values())
    assert max(newton[0], full[9], lbfgs[9]) < 1e-13
    assert 3 * minibatch[100:].mean() < single[100:].mean() < 12 * minibatch[100:].mean()


def test_the_counted_steps_are_those_that_descent_takes(lab):
    for strain, steps in zip(lab.scalings.values(), lab.effort["steps of descent"], strict=True):
        design = np.column_stack([strain.numpy(), np.ones(350)])
        solution = np.linalg.lstsq(design, lab.hot_stress.numpy())[0]
        hessian = 2 * design.T @ design / 350
        one_step = np.eye(2) - hessian / np.linalg.eigvalsh(hessian)[-1]
        before, after = (np.linalg.matrix_power(one_step, n) @ solution for n in (steps - 1, steps))
        assert np.linalg.norm(after) < 1e-6 * np.linalg.norm(solution) < np.linalg.norm(before)
    assert list(lab.effort["steps of descent"]) == [2, 178, approx(375_000, abs=1000)]
    assert lab.effort["one Newton step is enough"].all()


@pytest.mark.parametrize(
    ("loss", "key"), [("squared", "ols"), ("huber", "huber10"), ("absolute", "lad")]
)
def test_fit_line_finds_the_exact_lines(lab, figures, loss, key):
    line = lab.fit_line(lab.hot_strain, lab.spiked_stress, loss)
    assert line == near((figures[f"dirty_{key}_slope"], figures[f"dirty_{key}_intercept"]))


def test_adam_reaches_the_same_fits(lab, figures):
    offsets = lab.spiked_stress - lab.hot_stress
    assert offsets[figures["outlier_rows"]].tolist() == near(figures["outlier_offsets"])
    squared, huber, (slope, intercept) = lab.adam_lines.values()
    assert [squared[0], huber[0]] == near(
        [figures["dirty_ols_slope"], figures["dirty_huber10_slope"]]
    )
    reached = (lab.spiked_stress - slope * lab.hot_strain - intercept).abs().mean().item()
    assert reached == approx(figures["dirty_lad_loss"], rel=2e-3)


def test_the_worked_loop_would_not_pass_for_the_exercise(lab):
    strain, stress_ksi = lab.curve(0)
    stress = 6.895 * stress_ksi
    with patch.dict(lab.adam_line.__globals__, hot_strain=strain, spiked_stress=stress):
        copied = lab.adam_line(lab.torch.nn.MSELoss())
    lines = copied, lab.fit_line(strain, stress, "squared")
    reached, least = ((stress - a * strain - b).square().mean() for a, b in lines)
    assert reached > 1.1 * least


def test_spikes_always_lift_the_line_but_tilt_it_either_way(lab):
    assert (lab.share_lifted, lab.share_steeper) == (1, approx(0.5, abs=0.05))
    assert (lab.hot_strain > 0.002).sum() == 294
    residuals = lab.hot_stress - lab.clean_line[0] * lab.hot_strain - lab.clean_line[1]
    assert round(residuals.square().mean().sqrt().item(), 1) == 4.3


def test_edge_oscillation_shows_at_degree_30(lab):
    assert [f"{mse:#.3g}" for _, mse in lab.contest.values()] == ["2.33", "27.7", "2.10"]


def test_the_group_scores(lab, figures):
    folds = [lab.cv_r2(lab.all_inputs, lab.all_stress, [fold]) for fold in lab.random_folds]
    assert folds == near(figures["kfold_r2_folds"])
    assert list(lab.r2_each) == near(figures["logo_r2_folds"])
    scores = [lab.r2_random_cv, lab.r2_group_cv, lab.r2_sklearn_cv, lab.group_gap]
    assert scores == near([figures[key] for key in ("kfold_r2", "logo_r2", "logo_r2", "group_gap")])


def test_the_sweeps(lab, figures):
    assert (lab.degrees, lab.knot_counts) == (figures["basis_degrees"], figures["basis_knots"])
    for basis in ("poly", "spline"):
        for errors in (f"{basis}_train_mse", f"{basis}_val_mse"):
            assert getattr(lab, errors) == near(figures[f"basis_interleaved_{errors}"])
        assert getattr(lab, f"{basis}_tail_mse") == near(figures[f"basis_tail_{basis}_val_mse"])
    assert (lab.best_degree, lab.best_knots, lab.best_tail_degree) == (12, 16, 1)


def test_the_selection_and_time_scores(lab, figures):
    selection = [lab.r2_selection_leaky, lab.r2_selection_honest]
    assert selection == near(figures["selection_n60_seed0_leaky_honest_r2"])
    assert lab.rmse_time_honest == near(figures["temporal_percurve_past_only_rmse"])
    assert lab.rmse_time_leaky == near(figures["temporal_percurve_with_future_rmse"])


def test_every_leak_flatters_but_scaling_does_not(lab):
    assert min(lab.group_gap, lab.selection_gap, lab.temporal_gap) > 0.9
    assert lab.r2_picked_first > 0.3 > 0 > lab.r2_pipeline
    assert lab.r2_shuffled > 0.8 > 0 > lab.r2_by_curve.mean()
    assert lab.rmse_backwards > lab.rmse_early > 2 * lab.rmse_anywhen
    assert lab.rmse_rebuilt > 1.5 * lab.rmse_kept
    assert lab.r2_scaled_first == approx(lab.r2_shuffled, abs=1e-12)


def test_the_selection_gap_is_no_accident_of_one_seed(lab):
    for seed in range(1, 9):
        noise = lab.torch.tensor(np.random.default_rng(seed).normal(size=(60, 2000)))
        problem = noise, lab.sixty_stresses, 10
        assert lab.leaky_selection_r2(*problem) > 0.25 > lab.honest_selection_r2(*problem)


def faults_of(split):
    """Every fault that a split has, found independently of the master."""
    train, test = split["train"], split["test"]
    features = SPECIMENS["FEATURES"]

    def is_standard(rows):
        return np.allclose([rows[features].mean(), rows[features].std(ddof=0)], [[0], [1]])

    pooled = pd.concat([train, test])
    assert is_standard(train) != is_standard(pooled)
    found = {
        "preprocessing": is_standard(pooled),
        "group": set(train.specimen) & set(test.specimen),
        "temporal": train.day.max() >= test.day.min(),
    }
    return [fault for fault in found if found[fault]]


def test_each_released_split_has_exactly_one_fault(lab):
    key = {name: [fault] for name, (fault, *_) in SPECIMENS["CASES"].items()}
    assert {name: faults_of(split) for name, split in lab.splits.items()} == key
    assert sorted(key.values()) == [["group"], ["preprocessing"], ["temporal"]]


def test_each_fresh_split_has_only_the_fault_that_was_asked_for():
    for fault, seed, touched in SPECIMENS["FRESH"]:
        split = SPECIMENS["make_split"](fault, seed, touched)
        assert faults_of(split) == [fault] * (fault != "none")
        # The two ways of scaling differ by more than any sensible tolerance, in each feature.
        train, pooled = split["train"], pd.concat(split.values())
        shift = (train.mean() - pooled.mean())[SPECIMENS["FEATURES"]].abs()
        assert shift.min() > 0.1 or fault == "group"


def test_the_released_splits_come_from_the_generator_and_look_alike():
    table = pd.read_csv(ROOT / "data" / "detective_splits.csv")
    pd.testing.assert_frame_equal(table, SPECIMENS["released_table"]().reset_index(drop=True))
    assert list(table.groupby(["split", "side"]).size()) == [60, 180] * 3


@pytest.mark.parametrize("name", ["tensile_tests.csv", "detective_splits.csv"])
def test_the_recorded_hashes(name):
    recorded = json.loads((ROOT / "data" / f"{name}.json").read_bytes())["sha256"]
    assert hashlib.sha256((ROOT / "data" / name).read_bytes()).hexdigest() == recorded
