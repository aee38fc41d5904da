import itertools
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbassay.execution.values import MAX_YIELDED, Opaque, TooLarge, WouldConsume, decode, encode

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
PLAIN = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(SCALARS, inner),
    max_leaves=15,
)


def crossed(value):
    return decode(json.loads(json.dumps(encode(value))))


@settings(derandomize=True, deadline=None, database=None)
@given(PLAIN)
def test_plain_data_crosses_unchanged(value):
    assert crossed(value) == value


def test_arrays_and_tables_cross():
    array = np.arange(6, dtype="f4").reshape(2, 3).T
    assert crossed(array).dtype == "f4" and np.array_equal(crossed(array), array)
    frame = pd.DataFrame({"x": [1.5, 2], "ok": [True, False], "name": ["a", "b"]}, index=[4, 7])
    assert crossed(frame).to_dict() == frame.to_dict()
    assert crossed(frame["x"]).to_dict() == {4: 1.5, 7: 2}
    assert crossed(np.array(2.5)) == 2.5


def test_a_generator_becomes_a_capped_list():
    assert len(crossed(itertools.count())) == MAX_YIELDED
    with pytest.raises(WouldConsume):
        encode(iter([1]), consume=False)


def test_an_object_that_equals_everything_equals_nothing():
    class Agreeable(float):
        def __eq__(self, other):
            return True

    assert crossed(Agreeable(1)) != 2
    assert isinstance(crossed(object()), Opaque)
    assert crossed(object()) != pytest.approx(1)


def test_size_and_nesting_are_capped():
    endless = []
    endless.append(endless)
    for value in (endless, np.zeros(3_000_000), range(10**12), "x" * 20_000_000):
        with pytest.raises(TooLarge):
            encode(value)


def test_an_array_of_pointers_is_not_decoded():
    with pytest.raises(ValueError, match="not an encoded value"):
        decode(["array", [1], "|O", "AAAAAAAAAAA="])
