"""From typed text to tokens. Spellings that mean the same give the same tokens."""

from __future__ import annotations

import re
import unicodedata
from itertools import groupby
from typing import NamedTuple

from .formula_trees import Unreadable

MAX_CHARACTERS = 2000
MAX_NESTING = 30

GREEK = (
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|"
    "phi|chi|psi|omega|Gamma|Delta|Theta|Lambda|Phi|Psi|Omega"
)
FONTS = (
    "text(?:rm|bf|it|normal)?|math(?:rm|bf|it|sf|bb|cal)|operatorname|mbox|boldsymbol|bm|pmb|vec|"
    "underline|boxed|rm|bf|it"
)
SYMBOL = rf"(?:\\?(?:{GREEK}) ?|[A-Za-z])"
CLOSING = {"(": ")", "[": "]", "{": "}", "⟨": "⟩", "⟦": "⟧", "⦃": "⦄"}  # last two: norm and abs
COMMANDS = (
    r"\frac",
    r"\sqrt",
    r"\exp",
    r"\ln",
    r"\hat",
    r"\tilde",
    r"\bar",
    r"\underbrace",
    r"\Var",
)

# Words that cannot change what a formula says. Any other word stops the reading.
FILLER = re.compile(
    "and|answer|are|as|be|because|by|can|define|defining|denotes?|derivative|deviation|divide|"
    "equals|estimate|estimator|final|finally|find|for|get|gives?|giving|have|hence|here|in|is|its|"
    "known|let|letting|mean|modulus|noise|obtain|posterior|prior|result|sampling|setting|since|"
    "slope|so|solving|standard|that|the|then|therefore|this|thus|to|units?|using|variance|we|"
    "where|which|with|yields|zero",
    re.IGNORECASE,
)

# Applied in order. Afterwards ";" ends a statement, and "$" ends one unless a sign joins it on.
SPELLINGS = [
    (r"\\\\(\[\d+\w\w\])?", "$"),
    (r"\\q?quad\s*\(\d+\)|\\(tag\*?|label|hspace|color|textcolor)\{[^{}]*\}", " "),
    (r"\\(begin|end)\{(align(ed)?|equation|gather(ed)?|split|eqnarray|multline)\*?\}", "$"),
    (r"\\[][()]|\\q?quad", "$"),
    (r"\\(left|right)\.|\\(left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])", ""),
    (r"\\(displaystyle|textstyle|limits|nolimits|nonumber|notag)|\\[,;:!\s]|[~&`]", " "),
    (r"(?i)completing the square|least.squares?|an? minimum|(variance|estimate|units) of\b", ";"),
    (r"\b[ijk]\s*=\s*1\s*,\s*(2\s*,\s*)?(\\[lc]?dots|\.\.\.)\s*,\s*[nN]\b", ";"),
    (r"\\?arg\s*\\?(min|max)", r"\\arg\1"),
    (rf"([_^])\s*\\(?:{FONTS})\s*(?=\{{)", r"\1"),
    (rf"\\(?:{FONTS})\*?\s*\{{([][()A-Za-z ,.:;]*)\}}", r" \1 "),
    (rf"\\(?:{FONTS})(?![A-Za-z])", " "),
    (r"\\(\{|lbrace|lbrack)", "("),
    (r"\\(\}|rbrace|rbrack)", ")"),
    (r"\\(implies|iff|therefore|(Long|Left)?[rR]ightarrow(?<!\\rightarrow))|=>|[⇒⟹⇔∴]", ";"),
    (r"<([^<>=$]*[^-<>=$])>|\b(?:np\.)?dot\(([^()]*,[^()]*)\)", r"⟨\1\2⟩"),
    (r":=|==|\\(equiv|coloneqq|triangleq)|[≡≔]", "="),
    (r"\\(to|rightarrow|approx|sim(eq)?|propto|[lgn]eq?)(?![A-Za-z])|[-<>!]=|->|[→≈∼∝≤≥>]", "<"),
    (r"\\cdot(?![A-Za-z])|[·⋅∙•]", "·"),
    (r"\\(times|ast)|[×∗]", "*"),
    (r"\\div|[÷∕]", "/"),
    (r"[−–]", "-"),
    (r"\*\*", "^"),
    (r"\\langle", "⟨"),
    (r"\\rangle", "⟩"),
    (r"\\\||\|\||\\[lr]?Vert|∥", "‖"),
    (r"\\([lr]?vert|mid)|∣", "|"),
    (r"‖([^‖]*)‖", r"⟦\1⟧"),
    (r"\|((?:[^|=]|_\{\w=)*)\|", r"⦃\1⦄"),
    (r"\b(np|numpy|math)\.", ""),
    (r"\\(top|intercal)|⊤", "T"),
    (r"\.T\b", "^T"),
    (r"['′’]+", "^{'}"),
    (r"\\ell(?![A-Za-z])", "l"),
    (r"\\?(var)?epsilon|(?<![A-Za-z])\\?eps(?![a-z])", r"\\epsilon"),
    (r"\\wide(hat|tilde)", r"\\\1"),
    (r"\\overline|\bmean(?=\(| \(\S)", r"\\bar"),
    (r"\\overbrace", r"\\underbrace"),
    (r"\\[dtc]frac", r"\\frac"),
    (r"\\frac\s*(\d)", r"\\frac{\1}"),
    (r"(\\frac\{\w\})\s*(\d)", r"\1{\2}"),
    (r"\\?\blog\b", r"\\ln"),
    (r"√", r"\\sqrt "),
    (rf"(?<![A-Za-z\\])({SYMBOL})[_-]?(hat|bar)(?![A-Za-z])", r"\\\2{\1}"),
    (rf"({SYMBOL})\u0302", r"\\hat{\1}"),
    (rf"({SYMBOL})[\u0304\u0305]", r"\\bar{\1}"),
    (r"\\?\b[vV]ar\b", r"\\Var"),
    (r"\\?Sigma|∑|\bsum of\b", r"\\sum"),
    (r"(?<![A-Za-z\\])(?:sum|Sum|SUM)(?=\()", r"\\sumof"),
    (r"_\s*([ijk]=[01])", r"_{\1}"),
    (r"\s+(?=[_^])", ""),
    (r"\^\s*([-+]?(1/\d|\d\d))", r"^?\1"),  # x^1/2 and x^22 have two readings
    (r"\^\s*([-+]\s*\d+(\.\d+)?)", r"^{\1}"),
    (r"_([ijk]|\d+|[A-Za-z](?=[A-Za-z]_)|[A-Za-z]+)", r"_{\1}"),
    (rf"(?<![A-Za-z\\^])(\\?(?:{GREEK})|[A-Za-z])(\d+|(?<=[a-z])N\b)", r"\1_{\2}"),
    (rf"(?<![A-Za-z\\])({GREEK}|sum|sqrt|exp|ln|frac|hat|bar)(?![A-Za-z])", r"\\\1"),
]
REWRITES = [(re.compile(pattern), replacement) for pattern, replacement in SPELLINGS]


class Token(NamedTuple):
    kind: str  # name, word, number, bracket or sign
    text: str
    inner: tuple[Token, ...] = ()  # what a bracket holds, or a command's arguments
    sub: str = ""
    sup: tuple[Token, ...] = ()

    @property
    def is_plain(self) -> bool:
        return not self.sub and not self.sup

    @property
    def name(self) -> str:
        if not self.sub:
            return self.text
        sub = rf"\mathrm{{{self.sub.lower()}}}" if re.fullmatch(r"\w\w+", self.sub) else self.sub
        return f"{self.text}_{{{'0' if sub in ('o', 'O') else sub}}}"


def tokenize(text: str, units: list[str] | None = None) -> list[Token]:
    if len(text) > MAX_CHARACTERS:
        raise Unreadable(f"The text has over {MAX_CHARACTERS} characters. Give only the result.")
    text = re.sub(r"[^\S\n]+", " ", _without_unicode(_with_backslashes(text)))
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    for unit in units or []:
        # A unit closes the formula: nothing may be multiplied or added after it.
        powered = rf"\b{re.escape(unit)}\b\s*(\^ ?(\d|\{{-?\d\}}))?"
        enclosed = rf"[\[({{]\s*(in +)?{powered}\s*[\])}}](\^\d|\^\{{\d\}})?"
        text = re.sub(rf"({enclosed}|{powered})(?=\s*([$;,.=}}\n]|\Z))", "$", text)
    pieces = []
    for piece in re.findall(r"\\[A-Za-z]+|[A-Za-z]+|[0-9]*\.?[0-9]+|\n|\S", text):
        is_product = len(piece) == 2 and piece.isalpha() and not FILLER.fullmatch(piece)
        pieces += list(piece) if is_product else [piece]
    return _sequence(pieces[::-1], "", 0)


def spelled(tokens: tuple[Token, ...]) -> str:
    """The tokens as plain letters, for comparing subscripts and limits."""
    return "".join(
        token.text.strip("{(\\") + spelled(token.inner) + token.sub + "^" * bool(token.sup)
        for token in tokens
    )


def _with_backslashes(text: str) -> str:
    """Undo what Python does to LaTeX in a string without `r`, and needless doubling with it."""
    text = text.translate({7: r"\a", 8: r"\b", 11: r"\v", 12: r"\f"})
    text = re.sub(r"\t(?=ext|imes|frac|op|au|ag|heta|herefore|riangleq|o\b)", r"\\t", text)
    text = re.sub(r"\r(?=ight|m\b|angle|[vV]ert|ho)", r"\\r", text)
    text = re.sub(r"\n(?=onumber|otag|olimits|eq\b)", r"\\n", text)
    is_doubled = re.search(r"\\\\[A-Za-z]{2}", text) and not re.search(r"(?<!\\)\\[A-Za-z]", text)
    return text.replace("\\\\", "\\") if is_doubled else text


def _without_unicode(text: str) -> str:
    if text.isascii():
        return text
    marks = {"<super>": "^", "<sub>": "_"}
    pieces = []
    for mark, run in groupby(text, lambda c: marks.get(unicodedata.decomposition(c).split(" ")[0])):
        letters = "".join(run)
        pieces.append(f"{mark}{{{letters}}}" if mark else letters)
    text = unicodedata.normalize("NFKD", "".join(pieces).replace("½", r"\frac12 "))
    text = re.sub("([Σ∑α-ω])([ijl](?![A-Za-z])|[0-9]+)", r"\1_{\2}", text)
    return re.sub("[Α-Ωα-ω]", lambda match: _greek(match[0]), re.sub("[\u200b-\u200d]", "", text))


def _greek(letter: str) -> str:
    name = unicodedata.name(letter, "?").split()[-1].lower().replace("lamda", "lambda")
    return f"\\{name.title() if letter.isupper() else name} "


def _sequence(pieces: list[str], closing: str, depth: int) -> list[Token]:
    """Take tokens from the end of `pieces`, up to the closing bracket."""
    tokens: list[Token] = []
    while pieces and pieces[-1] not in CLOSING.values():
        if pieces[-1] in ("_", "^") and tokens:
            mark = pieces.pop()
            tokens[-1] = _scripted(tokens[-1], mark, _token(pieces, depth + 1))
        else:
            tokens.append(_token(pieces, depth))
    if (pieces.pop() if pieces else "") != closing:
        raise Unreadable("The brackets do not match.")
    return tokens


def _token(pieces: list[str], depth: int) -> Token:
    if depth > MAX_NESTING:
        raise Unreadable(f"The formula is nested over {MAX_NESTING} levels deep.")
    if not pieces or pieces[-1] in CLOSING.values():
        raise Unreadable("A fraction, root, power or subscript is unfinished.")
    piece = pieces.pop()
    if piece in CLOSING:
        inner = _sequence(pieces, CLOSING[piece], depth + 1)
        if piece == "{" and len(inner) == 1 and inner[0].kind == "name" and not inner[0].sup:
            return inner[0]
        return Token("bracket", piece, tuple(inner))
    if piece in COMMANDS:
        arguments = []
        for _ in range(2 if piece == r"\frac" else 1):
            while pieces[-1:] == ["\n"]:
                pieces.pop()
            arguments.append(_token(pieces, depth + 1))
        return _command(piece, tuple(arguments))
    if re.fullmatch(rf"\\({GREEK})|[A-Za-z]", piece):
        return Token("name", piece)
    if re.fullmatch("[A-Za-z]+", piece):
        return Token("word", piece)
    return Token("number" if re.fullmatch(r"[0-9.]*[0-9]", piece) else "sign", piece)


def _command(command: str, arguments: tuple[Token, ...]) -> Token:
    """An accented symbol, or the variance of one, is a name in its own right."""
    subject = arguments[0].inner if arguments[0].kind == "bracket" else arguments
    if subject and subject[0].kind == "name" and not subject[0].sup:
        symbol = subject[0]
        if command in (r"\hat", r"\tilde") and len(subject) == 1:
            return symbol._replace(text=rf"{command}{{{symbol.text}}}")
        if command == r"\Var" and (len(subject) == 1 or subject[1].text == "|"):
            return Token("name", rf"\mathrm{{Var}}({symbol.name})")
    return Token("sign", command, arguments)


def _scripted(token: Token, mark: str, script: Token) -> Token:
    if token.text == r"\underbrace":  # the script is a caption
        return Token("bracket", "(", token.inner)
    if mark == "_" and not token.sub:
        return token._replace(sub=spelled((script,)))
    if mark == "^" and not token.sup:
        return token._replace(sup=(script,))
    raise Unreadable("A symbol has two powers or two subscripts. Add brackets.")
