"""Comparing answers: presence, then type, then shape, then value."""

import warnings
from typing import Any

import numpy as np

from nbassay.execution.values import Estimator, Opaque
from nbassay.grading.verdicts import NoAnswer, Wrong
from nbassay.student.check import plain_choice

SLIPS = {
    -1: "has the wrong sign",
    100: "is 100 times too large; check percentages against fractions",
    0.01: "is 100 times too small; check percentages against fractions",
    1000: "is 1000 times too large; check the unit",
    0.001: "is 1000 times too small; check the unit",
}


def expect(actual: Any, expected: Any, label: str, rel: float = 1e-6, abs: float = 0) -> None:
    """Fails unless `actual` has the expected value, however it is stored."""
    if (actual is None or actual is ...) and expected is not None:
        raise NoAnswer(sentence(label, "has no value"))
    if problem := difference(actual, expected, rel, abs):
        if isinstance(expected, dict) and isinstance(actual, dict):
            actual = {key: actual.get(key) for key in expected}
        raise Wrong(sentence(label, problem), actual)


def expect_choice(actual: Any, expected: Any, label: str) -> None:
    if plain_choice(actual) != plain_choice(expected):
        raise Wrong(sentence(label, "is not the right choice"), plain_choice(actual))


def sentence(label: str, problem: str) -> str:
    return f"{label[:1].upper()}{label[1:]} {problem}."


def difference(actual: Any, expected: Any, rel: float, floor: float) -> str | None:
    """What is off, in words that give nothing away."""
    if isinstance(expected, Estimator):
        actual, expected = getattr(actual, "__dict__", None), vars(expected)
    if isinstance(expected, dict) or hasattr(expected, "columns"):
        return _entry_difference(actual, expected, rel, floor)
    if (wanted := numbers(expected)) is not None:
        return _number_difference(numbers(actual), wanted, rel, floor)
    if (items := _items(expected)) is not None:
        given = _items(actual)
        if given is None or len(given) != len(items):
            return "should be a sequence" if given is None else "has the wrong number of entries"
        problems = (difference(*pair, rel, floor) for pair in zip(given, items, strict=True))
        return next((f"has an entry that {problem}" for problem in problems if problem), None)
    if type(actual) is not type(expected):
        return "should be text" if isinstance(expected, str) else "has the wrong type"
    return None if actual == expected else "is not right"


def _entry_difference(actual: Any, expected: Any, rel: float, floor: float) -> str | None:
    if not hasattr(actual, "keys"):
        return "should be a dict" if isinstance(expected, dict) else "should be a table"
    for key in expected:
        if key not in actual:
            return f"lacks the entry `{key}`"
        if problem := difference(actual[key], expected[key], rel, floor):
            return f"has an entry `{key}` that {problem}"
    return None


def _number_difference(given: Any, wanted: np.ndarray, rel: float, floor: float) -> str | None:
    if given is None or (wanted.ndim == 0 and given.size != 1):
        return "should be an array of numbers" if wanted.ndim else "should be a single number"
    given, wanted = given.squeeze(), wanted.squeeze()
    if given.shape != wanted.shape:
        return "has the wrong shape"

    def near(values: np.ndarray, rel: float = rel) -> bool:
        with np.errstate(all="ignore"):
            within = np.isfinite(wanted) & (
                abs(values - wanted) <= np.fmax(rel * abs(wanted), floor)
            )
        return bool(np.all(within | (values == wanted) | (np.isnan(values) & np.isnan(wanted))))

    if near(given):
        return None
    if np.isfinite(wanted).all() and not np.isfinite(given).all():
        return "holds NaN or infinity"
    if np.any(abs(wanted) > 10 * floor):
        for factor, slip in SLIPS.items():
            if near(given / factor):
                return slip
    return "is close, but not accurate enough" if near(given, 1e-3) else "is not right"


def numbers(value: Any) -> np.ndarray | None:
    """The value as an array, if it is nothing but numbers."""
    try:
        with warnings.catch_warnings(action="ignore"):
            array = np.asarray(value)
            array = np.asarray(array.tolist()) if array.dtype == object else array
    except ValueError:
        return None
    return array + 0.0 if array.dtype.kind in "biufc" else None


def _items(value: Any) -> list[Any] | None:
    is_array = getattr(value, "ndim", 0) > 0
    return list(value) if is_array or isinstance(value, list | tuple) else None


def same(one: Any, other: Any, rel: float = 1e-5) -> bool:
    """Whether two wrong answers are one answer. Rounding errors near zero do not count."""
    if isinstance(one, Opaque) or isinstance(other, Opaque):
        return type(one) is type(other)
    first, second = numbers(one), numbers(other)
    if first is not None and second is not None and first.ndim < 2 + hasattr(one, "shape"):
        floor = 1e-10 * np.max(abs(second), initial=0, where=np.isfinite(second))
        return _number_difference(first, second.reshape(second.shape or 1), rel, floor) is None
    if isinstance(one, Estimator) and isinstance(other, Estimator):
        one, other = vars(one), vars(other)
    if hasattr(one, "keys") and hasattr(other, "keys"):
        keys = set(one.keys())
        return keys == set(other.keys()) and all(same(one[k], other[k], rel) for k in keys)
    mine, theirs = _items(one), _items(other)
    if mine is None or theirs is None:
        return type(one) is type(other) and bool(one == other)
    return len(mine) == len(theirs) and all(map(same, mine, theirs, [rel] * len(mine)))


def form(value: Any, digits: int = 0) -> Any:
    """Types and shapes, with lists, arrays and Series alike; with `digits`, also rounded values."""
    if isinstance(value, Estimator):
        return [str(getattr(value, "kind", "")), form(vars(value), digits)]
    if isinstance(value, dict) or hasattr(value, "columns"):
        return sorted([str(key), repr(form(item, digits))] for key, item in value.items())
    if (array := numbers(value)) is not None:
        sample: Any = array.ravel()[:: array.size // 50 + 1] if digits else []
        return [array.squeeze().shape, [f"{number:.{digits}g}" for number in sample]]
    if (items := _items(value)) is not None:
        return [form(item, digits) for item in items]
    return value if digits and isinstance(value, str) else type(value).__name__
