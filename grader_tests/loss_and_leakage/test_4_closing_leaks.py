import numpy as np
import pytest
from unseen import FOUR_DIGITS, expect_gap, row_numbers, tensile_curve

from nbassay.testing import Tensor, Wrong, expect


def selection_problem(signal):
    """Features of unequal scale and mean, of which three explain the target if there is signal."""
    rng = np.random.default_rng(5)
    features = rng.normal(size=(45, 400))
    target = 3 + signal * features[:, :3].sum(axis=1) + rng.normal(size=45)
    return Tensor(features * np.linspace(2, 0.5, 400) + rng.normal(size=400)), Tensor(target), 7


@pytest.mark.part("selection")
def test_noise_is_no_longer_flattered_and_a_signal_is_still_found(student):
    scores = [student.honest_selection_r2(*selection_problem(signal)) for signal in (0, 8)]
    if not scores[0] < 0.1:
        raise Wrong("`honest_selection_r2` still gives pure noise a good score.", scores)
    if not scores[1] > 0.2:
        raise Wrong("`honest_selection_r2` gives informative features a poor score.", scores)


@pytest.mark.part("selection", weight=2, hint="Keep your colleague's folds, model and score.")
def test_the_honest_score_on_new_data(student, reference):
    arguments = selection_problem(signal=0)
    given, wanted = (side.honest_selection_r2(*arguments) for side in (student, reference))
    expect(given, wanted, "the result of `honest_selection_r2`", FOUR_DIGITS)


@pytest.mark.part("selection_gap", computed=["r2_selection_honest"])
def test_the_honest_selection_score(student, reference):
    given, wanted = student.r2_selection_honest, reference.r2_selection_honest
    expect(given, wanted, "`r2_selection_honest`", FOUR_DIGITS)


@pytest.mark.part("selection_gap", weight=2, computed=["selection_gap"])
def test_the_selection_gap(student, reference):
    expect_gap(student, reference, "selection_gap", "r2_selection_leaky", "r2_selection_honest")


def time_split(notebook, strain):
    train, test = notebook.honest_time_split(Tensor(strain))
    return [row_numbers(rows, "`honest_time_split`") for rows in (train, test)]


@pytest.mark.part("time_split")
def test_training_comes_before_testing(student):
    strain, _ = tensile_curve(seed=6, rows=90)
    train, test = split = time_split(student, strain)
    if not (train and test and set(train + test) <= set(range(len(strain)))):
        raise Wrong("On a curve of another length, a side is empty or has rows that do not exist.")
    if strain[train].max() >= strain[test].min():
        raise Wrong("Some training rows do not come before all the test rows.", repr(split))


@pytest.mark.part("time_split")
def test_the_comparison_is_fair(student, reference):
    strain, _ = tensile_curve(seed=6, rows=90)
    given, wanted = time_split(student, strain), time_split(reference, strain)
    if given[1] != wanted[1]:
        raise Wrong("The test rows are not those of `leaky_time_split`.", repr(given))
    if given[0] != wanted[0]:
        raise Wrong("Train on as many rows as your colleague did, all from the past.", repr(given))


@pytest.mark.part("temporal_gap", computed=["rmse_time_honest"])
def test_the_honest_forecast_error(student, reference):
    expect(student.rmse_time_honest, reference.rmse_time_honest, "`rmse_time_honest`", FOUR_DIGITS)


@pytest.mark.part("temporal_gap", weight=2, computed=["temporal_gap"])
def test_the_temporal_gap(student, reference):
    expect_gap(student, reference, "temporal_gap", "rmse_time_honest", "rmse_time_leaky")
