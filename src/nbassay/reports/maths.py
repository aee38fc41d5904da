"""LaTeX as MathML, which browsers typeset with no script and no network."""

import html
import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

LONGEST_FORMULA = 5_000  # characters

TAGS = frozenset(
    {"math", "menclose", "mfrac", "mi", "mmultiscripts", "mn", "mo", "mover", "mpadded"}
    | {"mphantom", "mprescripts", "mroot", "mrow", "mspace", "msqrt", "mstyle", "msub", "msubsup"}
    | {"msup", "mtable", "mtd", "mtext", "mtr", "munder", "munderover"}
)
ATTRIBUTES = frozenset(
    {"accent", "accentunder", "columnalign", "display", "displaystyle", "fence", "form", "largeop"}
    | {"linethickness", "lspace", "mathvariant", "maxsize", "minsize", "movablelimits", "notation"}
    | {"rspace", "scriptlevel", "stretchy", "width"}
)

# A few nested macros expand to billions of symbols.
MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def|DeclareMathOperator)(?![a-zA-Z])")
ALIGNED = re.compile(r"\\(begin|end)\s*\{(?:align|aligned|eqnarray|gather|gathered|multline)\*?\}")
UNPRINTED = re.compile(r"\\label\{[^{}]*\}|\\(?:begin|end)\{equation\*?\}")
ENVIRONMENT = re.compile(r"\\begin\{(.{1,20}?)\}.*?\\end\{\1\}|\\substack\{.*\}", re.DOTALL)
RELATIONS = frozenset("=≈∝∼≤≥⇒⟹⇔⟺")
# Chromium ignores `mathvariant`, so styled letters are written as their own characters.
ALPHABETS = {
    "bold": "MATHEMATICAL BOLD",
    "bold-italic": "MATHEMATICAL BOLD ITALIC",
    "script": "MATHEMATICAL SCRIPT",
    "double-struck": "MATHEMATICAL DOUBLE-STRUCK",
    "fraktur": "MATHEMATICAL FRAKTUR",
    "sans-serif": "MATHEMATICAL SANS-SERIF",
}


@lru_cache(maxsize=4096)
def typeset(latex: str, display: str) -> str:
    """`display` is "inline" or "block". What cannot be typeset is shown as it was typed."""
    as_typed = f"<code>{html.escape(latex)}</code>"
    if len(latex) > LONGEST_FORMULA or MACRO.search(latex):
        return as_typed
    try:
        tree = convert_to_element(_in_known_environments(latex), display=display)
        for element in tree.iter():
            _suit_browsers(element)
        if display == "block":
            tree[:] = _breakable(tree[0])
        return tostring(tree, encoding="unicode")
    except Exception:  # the converter's errors have no common base
        return as_typed


def _in_known_environments(latex: str) -> str:
    latex = ALIGNED.sub(r"\\\1{align*}", UNPRINTED.sub("", latex))
    if r"\\" in latex and r"\\" in ENVIRONMENT.sub("", latex):  # bare line breaks
        return rf"\begin{{array}}{{l}}{latex}\end{{array}}"
    return latex


def _suit_browsers(element: Element) -> None:
    text = html.unescape(element.text or "")  # the converter writes symbols as references
    if element.tag != "mtext" and (alphabet := ALPHABETS.get(element.get("mathvariant", ""))):
        text = "".join(_styled(letter, alphabet) for letter in text)
        del element.attrib["mathvariant"]
    if element.tag == "mi" and len(text) > 1 and text.isalpha():  # log, exp, sin
        element.tag = "mo"
    if element.tag == "mi" and (text in RELATIONS or text in ("~", "±")):
        element.tag, text = "mo", text.replace("~", "∼")
    for before, sign in pairwise(element):  # the minus of exp(−x) is no subtraction
        if before.text in ("&#x00028;", "[") and sign.tag == "mo":
            sign.set("form", "prefix")
    if element.tag == "mo" and text.isalpha():
        element.attrib.update(lspace="0.1em", rspace="0.1em")
    if element.tag == "mo" and text in ("^", "~"):
        text = {"^": "ˆ", "~": "˜" if element.get("stretchy") else "~"}[text]
    element.text = text


def _breakable(row: Element) -> list[Element]:
    """The row in pieces, which the style sheet wraps: browsers do not break a formula."""
    pieces = [Element("mrow")]
    for element in row:
        if element.text in RELATIONS and len(pieces[-1]):
            pieces.append(Element("mrow"))
        pieces[-1].append(element)
        if element.tag == "mspace" and element.get("width") in ("1em", "2em"):
            pieces.append(Element("mrow"))
    return pieces


def _styled(letter: str, alphabet: str) -> str:
    name = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(letter, ""))
    # A few, such as ℝ and ℒ, are older than their alphabets and lack the prefix.
    for prefix in (alphabet, alphabet.removeprefix("MATHEMATICAL ")):
        try:
            return unicodedata.lookup(f"{prefix} {name}")
        except KeyError:
            continue
    return letter
