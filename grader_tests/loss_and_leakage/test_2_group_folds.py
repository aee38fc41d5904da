import numpy as np
import pytest
from unseen import FOUR_DIGITS, expect_gap, row_numbers, tensile_curve

from nbassay.testing import Tensor, Undecided, Wrong, expect

# Shuffled, unequal and not consecutive: on the lab's sorted rows, plain thirds would be right.
GROUPS = [
    np.random.default_rng(1).permutation(np.repeat([40, 7, 300, -2, 19], [9, 1, 6, 4, 11])),
    np.random.default_rng(2).permutation(np.repeat([0.25, 0.5, 650.0], [3, 8, 5])),
]
SPLITTERS = {"LeaveOneGroupOut", "LeavePGroupsOut", "GroupKFold", "PredefinedSplit"}


def folds_of(notebook, groups):
    """(test, train) pairs, in an order that does not depend on the notebook's."""
    label = "`my_group_kfold`"
    folds = notebook.my_group_kfold(groups)
    return sorted((row_numbers(test, label), row_numbers(train, label)) for train, test in folds)


@pytest.mark.part("group_folds", weight=1.5)
@pytest.mark.parametrize("groups", GROUPS)
def test_each_group_is_held_out_once(student, reference, groups):
    given, wanted = ([test for test, _ in folds_of(side, groups)] for side in (student, reference))
    if given != wanted:
        raise Wrong("On shuffled labels, the test sets are not the groups, one each.", repr(given))


@pytest.mark.part("group_folds", weight=2.5)
@pytest.mark.parametrize("groups", GROUPS)
def test_the_other_groups_are_trained_on(student, reference, groups):
    given = folds_of(student, groups)
    if given != folds_of(reference, groups):
        raise Wrong("A training set should be all the rows of the other groups.", repr(given))


@pytest.mark.part("group_folds")
def test_the_splitter_is_short_and_the_students_own(student, reference):
    if SPLITTERS & set(student.evaluate("my_group_kfold.__code__.co_names")):
        raise Undecided("`my_group_kfold` names a scikit-learn splitter. Does that do the work?")
    test_each_group_is_held_out_once(student, reference, GROUPS[0])
    lines = student.evaluate("{line for *_, line in my_group_kfold.__code__.co_lines() if line}")
    if len(lines) > 20:
        raise Wrong("`my_group_kfold` has more than 20 lines of code.", "too long")


@pytest.mark.part("r_squared")
def test_r_squared_of_biased_predictions(student, reference):
    rng = np.random.default_rng(3)
    measured = rng.normal(40, 8, 25)
    for offset in (18, 40):  # a fair model, then one that does worse than the mean
        arguments = Tensor(measured), Tensor(0.6 * measured + offset + rng.normal(0, 2, 25))
        expected = reference.r_squared(*arguments)
        expect(student.r_squared(*arguments), expected, "the result of `r_squared`", FOUR_DIGITS)


@pytest.mark.part("cv_r2")
def test_cv_r2_on_new_curves_and_unequal_folds(student, reference):
    tests = {20: (70, 60), 250: (45, 55), 450: (60, 42), 550: (35, 27)}  # °C: (rows, yield stress)
    strain, stress = np.hstack([tensile_curve(celsius, *tests[celsius]) for celsius in tests])
    celsius = np.repeat(list(tests), [rows for rows, _ in tests.values()])
    folds = [(np.flatnonzero(celsius != c), np.flatnonzero(celsius == c)) for c in tests]
    arguments = Tensor(np.column_stack([strain, celsius])), Tensor(stress), folds
    expected = reference.cv_r2(*arguments)
    expect(student.cv_r2(*arguments), expected, "the result of `cv_r2`", FOUR_DIGITS)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.part("group_gap", computed=[name]))
        for name in ("r2_random_cv", "r2_group_cv", "r2_sklearn_cv")
    ],
)
def test_the_scores(student, reference, name):
    expect(getattr(student, name), getattr(reference, name), f"`{name}`", FOUR_DIGITS)


@pytest.mark.part("group_gap", weight=2, computed=["group_gap"])
def test_the_gap(student, reference):
    expect_gap(student, reference, "group_gap", "r2_random_cv", "r2_group_cv")
