import numpy as np
import pytest

from nbassay.testing import Wrong, expect, expect_choice

FOUR_DIGITS = 6e-4  # accepts a value rounded to four significant digits
CHOICES = {
    "two_models": ["high_bias", "high_variance", "more_trusted", "tiny_error_shows"],
    "four_folds": ["to_report"],
    "review": ["flaw", "each_fold_holds", "error_will_go"],
}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.part(part))
        for part in CHOICES
        for name in CHOICES[part]
    ],
)
def test_a_choice(student, reference, name):
    expect_choice(getattr(student, name), getattr(reference, name), f"`{name}`")


# The tables give two or three digits, so an answer rounded to as many is right.
@pytest.mark.parametrize(
    ("name", "margin"),
    [
        pytest.param("network_gap", 0.01, marks=pytest.mark.part("two_models")),
        pytest.param("linear_gain", 0.5, marks=pytest.mark.part("two_models")),
        pytest.param("cv_mae", 1e-4, marks=pytest.mark.part("four_folds")),
        pytest.param("mae_without_fold_2", 4e-4, marks=pytest.mark.part("four_folds")),
    ],
)
def test_a_number_from_a_table(student, reference, name, margin):
    expect(getattr(student, name), getattr(reference, name), f"`{name}`", abs=margin)


@pytest.mark.part("cv_error", weight=3, hint="Each compound should count once.")
def test_cv_error_on_unequal_folds(student, reference):
    folds = np.array([0.21, 0.04, 0.09, 0.33, 0.12]), np.array([3, 12, 7, 1, 4])
    given, wanted = student.cv_error(*folds), reference.cv_error(*folds)
    expect(given, wanted, "the result of `cv_error` for unequal folds", FOUR_DIGITS)


@pytest.mark.part("cv_error")
def test_cv_error_on_equal_folds(student, reference):
    folds = np.array([14.0, 31.5, 18.2]), np.array([6, 6, 6])
    given, wanted = student.cv_error(*folds), reference.cv_error(*folds)
    expect(given, wanted, "the result of `cv_error` for equal folds", FOUR_DIGITS)


def shuffled_parents(sizes):
    names = ["NaCl", "MgO", "Si", "GaAs", "TiO2", "ZnS", "AlN", "Cu", "LiF", "SiC", "CaO"]
    return np.random.default_rng(1).permutation(np.repeat(names, sizes))


UNEQUAL, EQUAL = shuffled_parents([5, 1, 3, 7, 2, 4, 3, 6, 2, 4, 1]), shuffled_parents(3)


def row_numbers(rows):
    numbers = np.ravel(rows)
    if numbers.dtype == bool:  # a mask picks rows just as well
        numbers = np.flatnonzero(numbers)
    if numbers.size and numbers.dtype.kind not in "iu":
        raise Wrong("`train` and `test` should hold integer row numbers.", numbers.dtype.kind)
    return sorted(numbers.tolist())


def whole_parent_tests(folds, parents, n_folds):
    """The test rows of each fold, once it is clear that they share out whole parents.

    Many splits are right, so the evidence of a mistake is the rule that it breaks.
    """
    tests = [row_numbers(test) for _, test in folds]
    if len(tests) != n_folds or not all(tests):
        raise Wrong("There are too many or too few folds, or one is empty.", "count")
    if sorted(row for test in tests for row in test) != list(range(len(parents))):
        raise Wrong("Not every row is tested exactly once.", "coverage")
    if sum(len(set(parents[test])) for test in tests) != len(set(parents)):
        raise Wrong("Rows of one parent are in different folds.", "siblings")
    return tests


def expect_the_rest_in_training(folds, parents):
    for train, test in folds:
        train, test = row_numbers(train), row_numbers(test)
        if set(train) & set(test):
            raise Wrong("Some test rows are also training rows.", "overlap")
        if sorted(train + test) != list(range(len(parents))):
            raise Wrong("A training set is not all the rows outside its test set.", "incomplete")


@pytest.mark.part("split_by_parent")
def test_siblings_stay_together(student):
    whole_parent_tests(student.split_by_parent(UNEQUAL, 4), UNEQUAL, 4)


@pytest.mark.part("split_by_parent", weight=2)
def test_the_other_parents_are_trained_on(student):
    folds = student.split_by_parent(UNEQUAL, 4)
    whole_parent_tests(folds, UNEQUAL, 4)
    expect_the_rest_in_training(folds, UNEQUAL)


@pytest.mark.part("split_by_parent")
def test_the_parents_are_shared_evenly(student):
    # With parents of one size, balancing the parents and balancing the rows come to the same.
    tests = whole_parent_tests(student.split_by_parent(EQUAL, 3), EQUAL, 3)
    if np.ptp([len(set(EQUAL[test])) for test in tests]) > 1:
        raise Wrong("The parents could be shared more evenly among the folds.", "uneven")


def own_mae_by_parent(student, reference):
    """The notebook's nearest-row model, scored on the student's own folds."""
    compounds, folds = reference.compounds, student.parent_folds
    parents, energy = compounds["parent"].to_numpy(), compounds["energy"].to_numpy()
    descriptors = compounds[["ionicity", "size"]].to_numpy()
    misses = []
    for test in whole_parent_tests(folds, parents, 5):
        distances = np.linalg.norm(descriptors[test, None] - descriptors, axis=2)
        distances[:, test] = np.inf
        misses.extend(energy[test] - energy[distances.argmin(axis=1)])
    return np.mean(np.abs(misses))


@pytest.mark.part("leakage_gap", computed=["mae_random"])
def test_the_error_of_the_random_folds(student, reference):
    expect(student.mae_random, reference.mae_random, "`mae_random`", FOUR_DIGITS)


@pytest.mark.part("leakage_gap", computed=["mae_by_parent"])
def test_the_error_of_the_students_folds(student, reference):
    expected = own_mae_by_parent(student, reference)
    expect(student.mae_by_parent, expected, "`mae_by_parent`", FOUR_DIGITS)


@pytest.mark.part("leakage_gap", computed=["leakage_gap"])
def test_the_gap_between_the_students_errors(student):
    gap, own = student.leakage_gap, student.mae_by_parent - student.mae_random
    if own <= 0:
        raise Wrong("Your two errors show no leak, so one of them is wrong.", "no leak")
    if np.isclose(gap, -own, rtol=FOUR_DIGITS):
        raise Wrong("`leakage_gap` has the wrong sign.", "sign")
    expect(gap, own, "`leakage_gap`", FOUR_DIGITS)
