import ast
import random
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

from nbassay.grading.formulas import Point, expect_formula
from nbassay.grading.verdicts import Undecided, Wrong
from nbassay.student import formula
from nbassay.student.formula import Notation, Sheet, Unreadable, read

SLOT = {
    "result": [r"\hat b"],
    "scalars": ["a", "c", "s_0", r"\tau"],
    "indexed": ["x", r"\epsilon"],
    "units": ["MPa"],
}
NOTATION = Notation(SLOT)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("s^2_0", "s_{0}^{2}"),
        ("a/c * s0", r"\frac{a}{c} \cdot s_{0}"),
        ("-a^2", "- a^{2}"),
        (r"\sum x_k^2 + a", r"\sum_{i} x_{i}^{2} + a"),
        (r"\sum x_i a", r"\left(\sum_{i} x_{i}\right) \cdot a"),
        (r"\sum x_i / \sum x_i^2", r"\frac{\sum_{i} x_{i}}{\sum_{i} x_{i}^{2}}"),
        (r"\sum (x_i - \bar x)", r"\sum_{j} \left(x_{j} - \frac{\sum_{i} x_{i}}{n}\right)"),
        (r"\|x\|^2", r"\sum_{i} x_{i}^{2}"),
        (r"\hat b = 2w \text{ MPa, where } w = a + c", r"2 \cdot \left(a + c\right)"),
        ("np.exp(-log(a))", r"\exp\left(- \ln\left(a\right)\right)"),
        (r"1/\hat b = a", r"\frac{1}{a}"),
        (r"\hat b = f'(0) = a + a = 2a", r"a + a = 2 \cdot a"),
    ],
)
def test_the_student_sees_how_it_was_read(text, shown):
    assert read(text, SLOT).latex == rf"\hat b = {shown}"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a/c s_0", "two readings"),
        ("1/2a", "two readings"),
        (r"1/a \sum x_i", "two readings"),
        (r"1/\sum x_i/a", "denominator ends"),
        ("sum(x)^2", "what is summed"),
        ("sum(x) * x / a", "what is summed"),
        ("a^1/2", "in braces"),
        ("a^2^3", "two powers"),
        (r"\frac{a}{c}^2", "brackets round a fraction"),
        ("a 2", "number follows"),
        (r"a - \\ - c", "Two minus signs"),
        ("s_{0^2}", "not a symbol"),
        ("q + a", r"`q` is not a symbol.*a, c, s_\{0\}"),
        (r"\sum_i x_i + x_i", "outside every sum"),
        (r"\sum_j x_i", "same index"),
        (r"\sum_i x_i \epsilon", "same index"),
        (r"\sum_{i=2}^n x_i", "all observations"),
        (r"\sum_{i=1}^{n-1} x_i", "all observations"),
        (r"\sum_{i=0}^n x_i", "all observations"),
        ("x^T x^{-1}", "transposed"),
        ("(a + c", "brackets"),
        (r"\frac{a}", "unfinished"),
        (r"\sqrt[3]{a}", "cannot be read"),
        (r"\sin a", "cannot be read"),
        (r"\log a c", "function's argument"),
        (r"\ln(a)^2", "function's argument"),
        ("a MPa c", "word"),
        (r"\hat b = w, w = a, w = c", "once"),
        (r"\hat b = w, w = v, v = w", "refers to itself"),
        (r"\hat b = a, a = c", "defined again"),
        ("__import__('os')", "cannot be read|two|not a symbol"),
        (3.5, "raw string"),
        ("a" + " " * 2000, "2000 characters"),
        ("(" * 900 + "a" + ")" * 900, "nested"),
        (r"\sqrt" * 300 + " a", "nested"),
        ("a" + "/a" * 900, "too large"),
        (r"\sum_i \sum_j \sum_k \sum_p \sum_q x_i x_j x_k x_p x_q", "too large"),
        (
            r"\hat b = w_0,"
            + ",".join(f"w_{n} = w_{n + 1} w_{n + 1}" for n in range(25))
            + ",w_25=a",
            "too large",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals_name_their_cause(text, reason):
    with pytest.raises(Unreadable, match=reason):
        read(text, SLOT)


@pytest.mark.parametrize("path", sorted(Path(formula.__file__).parent.glob("formula*.py")))
def test_the_reader_can_be_packed_into_a_notebook(path):
    source = path.read_text(encoding="utf-8")
    assert "'''" not in source
    for statement in ast.walk(ast.parse(source, feature_version=(3, 9))):
        if isinstance(statement, ast.Import):
            assert {alias.name for alias in statement.names} <= sys.stdlib_module_names
        if isinstance(statement, ast.ImportFrom) and not statement.level:
            assert statement.module.split(".")[0] in sys.stdlib_module_names


# Random formulas, each with its exact value worked out independently of the reader.
VALUES = {
    "a": [3],
    "c": [7],
    "s_{0}": [5],
    r"\tau": [11],
    "x": [2, 13, -4],
    r"\epsilon": [6, -1, 9],
}
NAMES = {
    "a": ["a", "{a}", r"\mathit{a}", "𝑎"],
    "c": ["c"],
    "s_{0}": ["s_0", "s_{0}", "s0", "s₀", "{s}_o"],
    r"\tau": [r"\tau ", "τ", " tau "],
    "x": ["x_i", "x_{i}", "xᵢ", "{x}_i"],
    r"\epsilon": [r"\epsilon_i", r"\varepsilon_{i}", "εᵢ", " eps_i", "ϵ_i"],
}
BRACKETS = ["(A)", "[A]", r"\left(A\right)", r"\bigl[ A \bigr]", r"\left\{A\right\}", "(\nA\n)"]
FORMS = [  # the loosest operand allowed, how tightly the result binds, its value, its spellings
    (1, 0, lambda a, b: a + b, ["A+B", "A + B", r"A \\ &+ B"]),
    (1, 0, lambda a, b: a - b, ["A-B", "A − B", "-B + A"]),
    (2, 2, lambda a, b: a * b, ["A*B", r"A \cdot B", r"A\times B", "A·B", "A B", r"A\,B"]),
    (3, 1, lambda a, b: a / b, ["A/B", "A ÷ B", r"A \big/ B"]),
    (0, 2, lambda a, b: a / b, [r"\frac{A}{B}", "\\dfrac {A}\n{B}", r"{A \over B}"]),
    (4, 3, lambda a, _: a**2, ["A^2", "A^{2}", "A**2", "A²"]),
    (4, 3, lambda a, _: 1 / a, ["A^-1", "A^{-1}", "A**(-1)", "A⁻¹"]),
]
SUMS = [r"\sum_i A", r"\sum_{i=1}^{n} A", r"\sum\limits^N_{i=1} A", "Σ A", "∑ᵢ A", " sum(A)"]


def random_formula(rng, depth, in_sum=False):
    """Its text, how tightly the text binds, and its value for each observation."""
    if depth == 0:
        name = rng.choice(list(VALUES)[: 6 if in_sum else 4])
        return rng.choice(NAMES[name]), 4, [Fraction(v) for v in (VALUES[name] * 3)[:3]]
    if rng.random() < 0.25:
        text, values = operand(rng, depth - 1, True, 2)
        total = sum(v * x for v, x in zip(values, VALUES["x"], strict=True))
        return rng.choice(SUMS).replace("A", f"{text} x_i"), 1, [total] * 3
    loosest, binding, function, spellings = rng.choice(FORMS)
    (a, a_values), (b, b_values) = (operand(rng, depth - 1, in_sum, loosest) for _ in "ab")
    text = "".join({"A": a, "B": b}.get(letter, letter) for letter in rng.choice(spellings))
    return text, binding, list(map(function, a_values, b_values))


def operand(rng, depth, in_sum, loosest):
    text, binding, values = random_formula(rng, rng.randint(depth // 2, depth), in_sum)
    return (text if binding >= loosest else rng.choice(BRACKETS).replace("A", text)), values


def value_of(text):
    reading = Sheet(text, NOTATION).reading()
    point = Point(3, {name: list(map(Decimal, values)) for name, values in VALUES.items()}, {})
    return float(point.value(reading.forms[-1], {})), reading.latex


def test_random_formulas_keep_their_value_in_any_spelling_and_as_shown():
    rng, checked = random.Random(1), 0
    while checked < 500:
        try:
            text, _, (expected, *_) = random_formula(rng, 4)
        except ZeroDivisionError:
            continue
        value, shown = value_of(
            rng.choice(["A", r"\hat b = A", r"$$\hat{b} = A.$$"]).replace("A", text)
        )
        assert value == pytest.approx(float(expected), rel=1e-12), text
        assert value_of(shown)[0] == pytest.approx(value, rel=1e-12), shown
        checked += 1


JUNK = [
    *"{}()[]^_=+-*/|,.;$&<>'\\\n 012axwTi²ᵢε∑√·@?\x00\x0c\u0302\ud800",
    *[
        r"\frac",
        r"\sqrt",
        r"\sum",
        r"\hat",
        r"\bar",
        r"\over",
        r"\|",
        r"\\",
        r"\langle",
        r"\rangle",
        r"\text",
        r"\underbrace",
        r"Var",
    ],
    *["x_i", r"\hat b =", " where ", " is ", " MPa", "w =", "^T", "^{-1}", "9^{9^{9^9}}", "/0"],
]


def test_junk_and_damaged_formulas_get_a_verdict_or_a_refusal():
    rng, outcomes = random.Random(2), set()
    intact = [
        r"\hat",
        r"b",
        r"=",
        r"\frac{",
        r"w",
        r"}{",
        r"\sum_i",
        r"x_i",
        r"^2",
        r"}",
        r",",
        r"w",
        r"=",
        r"(",
        r"a",
        r"+",
        r"c",
        r")",
        r"x",
        r"^T",
        r"x",
    ]
    for _ in range(1000):
        pieces = list(intact) if rng.random() < 0.6 else []
        for _ in range(rng.randint(1, 3 if pieces else 12)):
            at = rng.randint(0, len(pieces))
            pieces[at : at + rng.randint(0, 1)] = [rng.choice(JUNK)]
        try:
            expect_formula(" ".join(pieces), "a + c", SLOT)
            outcomes.add(None)
        except (Wrong, Undecided) as verdict:
            outcomes.add(type(verdict))
    assert outcomes == {None, Wrong, Undecided}
