import numpy as np
import pandas as pd
import pytest

from nbassay.execution.values import Opaque
from nbassay.grading.comparing import same
from nbassay.grading.literals import typed_in
from nbassay.testing import Wrong, expect, expect_choice

ARRAY = np.array([1.0, 2.0])


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        ([1, 2], ARRAY),
        (pd.Series([1.0, 2.0]), ARRAY),
        (ARRAY[:, None], ARRAY),
        (np.array([3.0]), 3.0),
        ([1, 0], np.array([True, False])),
        ({"a": 1, "more": 2}, {"a": 1.0}),
        ([[1, 2], 3], (ARRAY, 3)),
        ({"x": [1, 2]}, pd.DataFrame({"x": ARRAY})),
        ([np.nan, np.inf], [np.nan, np.inf]),
    ],
)
def test_a_right_value_passes_however_it_is_stored(actual, expected):
    assert expect(actual, expected, "it") is None


@pytest.mark.parametrize(
    ("actual", "expected", "diagnosis"),
    [
        (None, 1.0, "has no value"),
        ("1.0", 1.0, "should be a single number"),
        (Opaque(), ARRAY, "should be an array"),
        (1.0, np.ones(2), "wrong shape"),
        ([], ARRAY, "wrong shape"),
        (-ARRAY, ARRAY, "wrong sign"),
        (95, 0.95, "100 times too large"),
        (7.0, 7000.0, "1000 times too small"),
        (np.nan, 1.0, "NaN"),
        (1e300, np.inf, "is not right"),
        (1.0001, 1.0, "close"),
        ({"b": 1}, {"a": 1}, "lacks the entry `a`"),
        ([1], {"a": 1}, "should be a dict"),
        ([Opaque()], ["a"], "should be text"),
    ],
)
def test_a_wrong_value_is_diagnosed(actual, expected, diagnosis):
    with pytest.raises(Wrong, match=diagnosis):
        expect(actual, expected, "it")


def test_a_choice_ignores_case_and_spaces():
    expect_choice(" g Pa", "GPa", "it")
    with pytest.raises(Wrong):
        expect_choice("MPa", "GPa", "it")


def test_wrong_answers_are_the_same_only_if_every_part_is():
    assert same([{"a": 1 + 1e-9}, ARRAY, "x"], [{"a": 1}, [1, 2], "x"])
    assert same([1e-17, 1.0], [-1e-17, 1.0])
    assert not same([1e-6, 1e3], [2e-6, 1e3])
    assert not same(None, 0) and not same([1, 2], [1, 2, 3]) and not same({"a": 1}, {"b": 1})


@pytest.mark.parametrize(
    "code",
    [
        "x = 6.79",
        "x = -6790 / 1000",
        "y = 6790\nx = float(y) / 1e3",
        "x = np.array([1.5, 2.5], dtype=float)",
        "y, x = f(), 2.0",
        "x: float = 2",
        "%time f()\nx = 2\nprint(x)",
        "y = {}\ny['a'] = 3\nx = y['a']",
    ],
)
def test_typed_in_values_are_found(code):
    assert "x" in typed_in([code])


@pytest.mark.parametrize(
    "code",
    [
        "x = 2\nx = f(x)",
        "x = given * 2",
        "x = 0\nfor v in data:\n    x += v",
        "x = []\nx.append(f())",
        "x = [0, 0]\nx[0] = f()",
        "x = 0\nx += f()",
        "x = np.loadtxt('file')",
        "x = data.item()",
        "x = 1\nif given:\n    x = 2",
        "x = 0\ndef f():\n    global x\n    x = g()\nf()",
    ],
)
def test_computed_values_are_not(code):
    assert "x" not in typed_in([code])
