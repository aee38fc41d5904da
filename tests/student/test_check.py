import numpy as np
import pytest

from nbassay.student import check


def printed(capsys, code, **names):
    exec(code, {"check": check, **names})
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("call", "value", "report"),
    [
        ("number('x', 'MPa')", np.float32(2.5), "✓ x = 2.500 MPa"),
        ("number('x')", ..., "✗ x is not answered yet"),
        ("number('x')", "2", "✗ x should be one number, but is of type str"),
        ("number('x')", float("nan"), "✗ x is nan"),
        ("array('x', (None,))", [1, 2], "✓ x = [1, 2]"),
        ("array('x', (3,))", np.ones((3, 2)), "✗ x should have shape (3,), but has (3, 2)"),
        ("array('x')", [[1], [2, 3]], "✗ x should be an array"),
        ("choice('x', ['GPa', 'MPa'])", " gpa", "✓"),
        ("choice('x', ['GPa', 'MPa'])", "Pa", "✗ x should be one of 'GPa', 'MPa'"),
        ("instance('x', dict)", [], "✗ x should be of type dict"),
        ("function('x', (1,))", lambda a: ..., "✗ x is not answered yet"),
        ("function('x', (0,))", lambda a: 1 / a, "✗ x fails on an example with ZeroDivisionError"),
        ("function('x', (1,), keys=['a'])", lambda a: {}, "✗ x should return a dict"),
        ("function('x', (2,), length=2)", lambda a: iter(range(a)), "✓"),
        ("function('x', (2,), returns=float)", np.array, "✓"),
        ("formula('x', {'result': ['y'], 'scalars': ['a']})", "y = 2a", "✓ x was read"),
        ("formula('x', {'result': ['y'], 'scalars': ['a']})", "y = 2b", "✗ x cannot be read"),
    ],
)
def test_a_check_says_what_it_finds(capsys, call, value, report):
    assert printed(capsys, f"check.{call}", x=value).startswith(report)


def test_supplied_code_waits_for_answers(capsys):
    code = "if check.ready('a', 'f'): print('ran')"
    assert printed(capsys, code, a=0, f=lambda: ...).startswith("Waiting for f.")
    assert printed(capsys, code, a=0, f=lambda x: x[...]) == "ran\n"


def test_the_summary_lists_what_is_left(capsys):
    code = "check.number('a'); check.number('b')\n"
    code += "check.summary([('One', ['a']), ('Two', ['b', 'c'])], ['Three'])"
    summary = printed(capsys, code, a=1, b="text").partition("Still unanswered")[2]
    assert "Two: b, c" in summary and "Three" in summary and "One" not in summary
