import json
import runpy
from pathlib import Path

import pytest

from nbassay.grading.formulas import expect_formula
from nbassay.grading.verdicts import Undecided, Wrong

ROOT = Path(__file__).parents[2]
CORPUS = ROOT.parent / "shared/course/formula_spellings.jsonl"
SLOTS = runpy.run_path(str(ROOT / "source/bayesian_strength/slots.py"))

XY, XX = r"\sum_i \epsilon_i \sigma_i", r"\sum_i \epsilon_i^2"
ESTIMATE = rf"\frac{{{XY}}}{{{XX}}}"
PRECISION = rf"1/s_0^2 + \frac{{{XX}}}{{s^2}}"
SHIFT = rf"(m_0/s_0^2 + \frac{{{XY}}}{{s^2}})"
RESULTS = {
    "ls_estimate": rf"\hat E = {ESTIMATE}",
    "sampling_variance": rf"\mathrm{{Var}}(\hat E) = s^2 / {XX}",
    "posterior_variance": f"s_N^2 = ({PRECISION})^{{-1}}",
    "posterior_mean": f"m_N = s_N^2 {SHIFT}",
    "full_slope": r"E_{full} = \beta_0 / \epsilon_l",
}


def grade(target, text):
    expect_formula(text, RESULTS[target], SLOTS[target.upper()], list(RESULTS.values())[:3])


def verdict(target, text):
    try:
        grade(target, text)
    except Wrong:
        return "wrong"
    except Undecided:
        return "undecided"
    return "right"


def wrong(target, text):
    with pytest.raises(Wrong) as caught:
        grade(target, text)
    return caught.value


@pytest.mark.skipif(not CORPUS.exists(), reason="the shared corpus of spellings is absent")
def test_shared_corpus():
    rows = [json.loads(line) for line in CORPUS.read_text(encoding="utf-8").splitlines()]
    graded = [(row, verdict(row["target"], row["text"])) for row in rows]
    assert [row["id"] for row, given in graded if given not in (row["verdict"], "undecided")] == []
    decided = [
        given != "undecided"
        for row, given in graded
        if row["id"].startswith("r") and row["verdict"] != "unreadable"
    ]
    assert sum(decided) / len(decided) >= 0.92


def test_own_spellings():
    lines = Path(__file__).with_name("formula_spellings.txt").read_text("utf-8").splitlines()
    rows = [line.replace("⏎", "\n").split(" ", 2) for line in lines if not line.startswith("#")]
    graded = [(text, label, verdict(target, text)) for target, label, text in rows]
    assert [text for text, label, given in graded if given not in (label, "undecided")] == []
    assert sum(label == given for _, label, given in graded) / len(graded) >= 0.93


@pytest.mark.parametrize(
    "text", ["", " \n", "$$ $$", r"\hat E", r"\hat E =", r"\hat E = \hat{E}", r"\hat E = E", "..."]
)
def test_a_blank_or_restated_answer_is_wrong_without_a_ta(text):
    assert "No formula" in str(wrong("ls_estimate", text))


@pytest.mark.parametrize("value", [None, ..., 6800, 6800.5])
def test_a_number_is_no_formula(value):
    assert "in a string" in str(wrong("ls_estimate", value))


@pytest.mark.parametrize("value", [(ESTIMATE,), [ESTIMATE], ESTIMATE.encode(), object()])
def test_a_formula_in_another_wrapping_goes_to_a_ta(value):
    assert verdict("ls_estimate", value) == "undecided"


@pytest.mark.parametrize(
    ("target", "text"),
    [
        ("posterior_variance", "s_N^2 = 1 * s_N^2"),
        ("posterior_variance", "s_N^2 = v, v = s_N^2"),
        ("posterior_variance", r"s_N^2 = \mathrm{Var}(E \mid D)"),
        ("posterior_variance", "1/(1/s_N^2)"),
        ("posterior_mean", r"m_N = \mu_N"),
        ("sampling_variance", r"\operatorname{Var}[\widehat E_{LS}] + 0"),
    ],
)
def test_restating_the_result_in_disguise_earns_nothing(target, text):
    assert verdict(target, text) != "right"


def test_a_string_without_its_r_is_read_as_it_was_typed():
    text = "E_{\text{full}} = \\left(\frac{\beta_0}{\varepsilon_l}\right) \times 1"
    assert verdict("full_slope", text) == "right"


@pytest.mark.parametrize(
    ("target", "text"),
    [
        # hedges and contradictions
        ("ls_estimate", rf"\hat E = m_0 = {ESTIMATE}"),
        ("ls_estimate", rf"\hat E = {ESTIMATE} = m_0"),
        ("ls_estimate", rf"\hat E = m_0, \hat E = {ESTIMATE}"),
        ("ls_estimate", rf"\hat E = m_0 \text{{ or }} \hat E = {ESTIMATE}"),
        ("ls_estimate", rf"\hat E = {ESTIMATE} \quad m_0"),
        ("ls_estimate", rf"\hat E \neq {ESTIMATE}"),
        ("ls_estimate", f"It is not ${ESTIMATE}$"),
        ("ls_estimate", f"twice ${ESTIMATE}$"),
        ("ls_estimate", f"the inverse of ${ESTIMATE}$"),
        ("ls_estimate", rf"2 \hat E = {ESTIMATE}"),
        ("sampling_variance", f"s_0^2 / {XX}, s_0 = s"),
        # right work that a careless reading would mark wrong
        ("ls_estimate", rf"\hat E {XX} = {XY}"),
        ("ls_estimate", rf"\hat E = {ESTIMATE} \\ -2 \sum_i \epsilon_i (\sigma_i - E) = 0"),
        ("sampling_variance", f"900 / {XX}"),
        ("sampling_variance", rf"\sigma^2 / {XX}"),
        ("posterior_variance", f"1/v = {PRECISION}"),
        ("posterior_variance", f"s_N = 1/({PRECISION})"),
        ("posterior_variance", f"s_N^2 = 1/a \\; a = {PRECISION}"),
        ("posterior_mean", f"m_N = {SHIFT} s_N^2 \\; s_N^2 = 1/({PRECISION})"),
        ("posterior_mean", f"s_N^2 = {PRECISION}, m_N = s_N^2 {SHIFT}"),
        ("full_slope", r"\beta_0 / 0.035"),
        ("full_slope", r"E = \beta_0 / \epsilon_c = 6.8"),
        ("full_slope", r"0.333 \cdot 3 \beta_0 / \epsilon_l"),
        ("full_slope", r"\sqrt{\beta_0} \sqrt{\beta_0} / \epsilon_l"),
        ("full_slope", r"1000 \beta_0 / \epsilon_l \text{ MPa}"),
    ],
)
def test_a_doubtful_answer_goes_to_a_ta(target, text):
    assert verdict(target, text) == "undecided"


@pytest.mark.parametrize(
    "text",
    [
        r"|\beta_0| / \epsilon_l",
        r"\beta_0 / \epsilon_l + 10^{-20}",
        r"\sqrt{\beta_0} / \epsilon_l",
    ],
)
def test_a_formula_that_differs_only_slightly_or_for_some_signs_is_not_right(text):
    assert verdict("full_slope", text) != "right"


@pytest.mark.parametrize("count", [3, 4, 5])
def test_a_formula_that_holds_for_one_sample_size_is_wrong(count):
    assert verdict("ls_estimate", rf"\frac{{n}}{{{count}}} {ESTIMATE}") == "wrong"


def test_logarithms_and_exponentials_obey_their_laws():
    slot = {"result": ["L"], "scalars": ["a"], "indexed": ["x"]}
    expect_formula(r"n \log(a) - a \sum x_i", r"\sum_i \ln(a \exp(-a x_i))", slot)
    with pytest.raises(Wrong):
        expect_formula(r"\log(a) - a \sum x_i", r"\sum_i \ln(a \exp(-a x_i))", slot)


def test_evidence_identifies_a_mistake_however_it_is_spelled():
    mistake = wrong("posterior_variance", PRECISION)
    respelled = wrong("posterior_variance", "s_N² = (s² + s₀² εᵀε)/(s s₀)²")
    other = wrong("posterior_variance", "s_0^2")
    assert mistake.evidence == respelled.evidence != other.evidence
    assert str(mistake) == str(other)


@pytest.mark.parametrize(
    ("expected", "slot", "cause"),
    [
        ("a/bc", {"result": ["y"], "scalars": ["a", "b", "c"]}, "master's formula cannot be read"),
        ("a", {"result": ["y"], "earlier": ["a"]}, "definitions"),
        (r"\sqrt a", {"result": ["y"], "scalars": ["a"], "signed": ["a"]}, "undefined"),
        ("a", {"result": ["y"], "scalar": ["a"]}, "may hold only"),
        ("a", {"result": ["y"], "scalars": ["a + b"]}, "is not one"),
        ("a", {"result": ["y"], "scalars": ["{a"]}, "is not one"),
        ("a", {"result": ["y"], "scalars": "a"}, "list"),
    ],
)
def test_a_fault_of_the_author_is_not_a_verdict(expected, slot, cause):
    with pytest.raises(ValueError, match=cause):
        expect_formula("a", expected, slot)
