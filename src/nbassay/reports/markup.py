"""Markdown, HTML and code from anyone, as HTML that runs nothing and fetches nothing."""

import html
import keyword
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markupsafe import Markup

from nbassay.reports import maths

LONGEST_FORMATTED = 50_000  # characters, images aside; longer text is shown plain
LONGEST_SHOWN = 500_000
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp", "image/svg+xml")

TEXT_TAGS = frozenset(
    {"a", "b", "blockquote", "br", "caption", "center", "code", "dd", "del", "div", "dl", "dt"}
    | {"em", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "i", "img", "kbd", "li", "mark", "ol", "p"}
    | {"pre", "s", "small", "span", "strong", "sub", "sup", "table", "tbody", "td", "tfoot", "th"}
    | {"thead", "tr", "u", "ul"}
)
# In Markdown anything else, such as `a<b and c>d` or a script, is shown as it was typed.
TYPED_TAGS = "|".join(TEXT_TAGS | {"details", "figcaption", "figure", "font", "summary"})
NOT_A_TAG = re.compile(rf"<(?!!--|/?(?:{TYPED_TAGS})(?:\s*/?>|\s+[\w-]+\s*=))", re.IGNORECASE)
CELL_ATTRIBUTES = {"colspan", "rowspan", "style"}
# Each group is a CSS class. Pygments would take more time than all the rest of a feedback page.
PYTHON_TOKEN = re.compile(
    rf"""
      (?P<comment>\#[^\n]*)
    | (?P<string>(?P<quotes>"{{3}}|'{{3}})(?:\\.?|[^\\])*?(?:(?P=quotes)|\Z)
        | (?P<quote>["'])(?:\\.?|[^\\\n])*?(?:(?P=quote)|$))
    | \b(?: (?P<keyword>{"|".join(keyword.kwlist)})\b | (?P<numeral>\d[\w.]*) )
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)

# Maths and pictures are set aside while the rest is parsed, as Jupyter does: an underscore in a
# formula is no emphasis, and a parser takes seconds to walk through a photograph.
OPEN, CLOSE = "\ue000", "\ue001"  # private-use characters around the number of what was set aside
FORMULA_MARK = re.compile(f"{OPEN}(\\d+){CLOSE}")
PICTURE_MARK = "nbassay-picture:"
INLINE_PICTURE = re.compile(r"data:image/[a-z+]+;base64,[A-Za-z0-9+/=]+")
RAW_STRING = re.compile(r"^\w+ *= *r(\"{3}|'{3}|[\"'])(.{1,5000}?)\1", re.DOTALL | re.MULTILINE)
IMG = re.compile(r"<img\b[^<>]*>")
CODE_OR_MATHS = re.compile(
    r"""
      ^[ ]{0,3}(?P<fence>```|~~~).*?(?:^[ ]{0,3}(?P=fence)|\Z)
    | (?<!`)(?P<ticks>`{1,3})(?!`)(?:(?!\n\n).){1,1000}?(?P=ticks)
    | \$\$(?P<block>(?:(?!\$\$).){1,5000})\$\$
    | (?<!\\)\\{1,2}\[(?P<bracket>(?:(?!\\\[).){1,5000}?)\\{1,2}\]
    | (?P<environment>\\begin\{(?P<name>[a-z]{1,12}\*?)\}
        (?:(?!\\begin\{(?P=name)\}).){1,5000}?\\end\{(?P=name)\})
    | (?<!\\)\\{1,2}\((?P<paren>(?:(?!\\\().){1,5000}?)\\{1,2}\)
    | \\[$\\]
    | \$(?P<inline>(?:[^$\\\n]|\\.|\n(?!\n)){1,5000})\$
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
DISPLAYS = {"block": "block", "bracket": "block", "environment": "block"} | dict.fromkeys(
    ("paren", "inline"), "inline"
)


def markdown(source: str, attachments: Mapping[str, Any] | None = None) -> Markup:
    return _with_pictures(source, attachments or {}, _markdown_as_html)


@lru_cache(maxsize=1024)
def line(source: str) -> Markup:
    """Markdown that stands within a line, such as a heading or a rubric item."""
    # The leading word keeps "1. Derivation" from becoming a list.
    page = str(markdown(f"x {' '.join(source.split())}"))
    return Markup(re.sub(r"^<p>x ?|</p>\s*$", "", page))


def foreign_html(source: str) -> Markup:
    return _with_pictures(source, {}, CLEANER.clean)


def plain(text: str) -> Markup:
    if len(text) > LONGEST_SHOWN:
        text = f"{text[:LONGEST_SHOWN]}\n[{len(text) - LONGEST_SHOWN:,} more characters not shown]"
    return Markup("<pre>{}</pre>").format(text)


def python(source: str) -> Markup:
    if len(source) > LONGEST_FORMATTED:
        return plain(source)
    text = html.escape(source, quote=False)
    coloured = PYTHON_TOKEN.sub(lambda m: f'<span class="{m.lastgroup}">{m[0]}</span>', text)
    return Markup(f"<pre>{coloured}</pre>")


def typed_formulas(code: str) -> Markup:
    """The LaTeX that code assigns as raw strings, typeset."""
    found = RAW_STRING.findall(code[:LONGEST_FORMATTED])[:10]
    formulas = (maths.typeset(latex.strip().strip("$"), "block") for _, latex in found)
    return Markup(CLEANER.clean("".join(formulas)))


def count_words(source: str) -> int:
    """As a reader would: a formula is one word, and pictures and Markdown's signs are none."""
    text = INLINE_PICTURE.sub("", source)[:LONGEST_FORMATTED]
    text = CODE_OR_MATHS.sub("x", text)
    text = re.sub(r"!\[[^\[\]]*\]\([^()]*\)|</?[a-z][^<>]*>|^ *\d+\. ", " ", text, flags=re.M)
    return sum(any(map(str.isalnum, word)) for word in text.split())


def picture_address(bundle: object) -> str | None:
    """The data: address of the picture in an output's or an attachment's MIME bundle."""
    for kind in IMAGE_TYPES:
        if isinstance(bundle, dict) and (content := joined(bundle.get(kind))):
            if content.lstrip().startswith("<"):  # outputs hold SVG as text; in <img> it is inert
                return (
                    f"data:{kind};charset=utf-8,{content.replace('%', '%25').replace('#', '%23')}"
                )
            return f"data:{kind};base64,{content}"
    return None


def joined(text: object) -> str:
    """Notebooks hold text as a string or as a list of lines."""
    lines = text if isinstance(text, list) else [text]
    return "".join(line for line in lines if isinstance(line, str))


def _with_pictures(source: str, attachments: Mapping[str, Any], render: Any) -> Markup:
    pictures: dict[str, str | None] = {
        f"attachment:{name}": picture_address(bundle) for name, bundle in attachments.items()
    }

    def set_aside(found: re.Match[str]) -> str:
        pictures[mark := f"{PICTURE_MARK}{len(pictures)}"] = found[0]
        return mark

    def put_back(found: re.Match[str]) -> str:
        attributes = dict(re.findall(r' (\w+)="([^"]*)"', found[0]))
        name = unquote(html.unescape(attributes.get("src", "")))
        alt = attributes.get("alt", "")
        if address := pictures.pop(name, None):  # once, or one photograph could fill gigabytes
            shown.add(name)
            return f'<img alt="{alt}" src="{html.escape(address)}">'
        reason = (
            "shown above" if name in shown else f"not in the notebook: {name[:200]}".rstrip(": ")
        )
        return f"<mark>[Picture {html.escape(reason)}] {alt}</mark>"

    shown: set[str] = set()
    text = INLINE_PICTURE.sub(set_aside, source)
    too_long = len(text) > LONGEST_FORMATTED
    page = str(plain(text)) if too_long else IMG.sub(put_back, render(text))
    # A picture that the text fails to show is still the student's work.
    unshown = [html.escape(address) for address in pictures.values() if address]
    return Markup(page + "".join(f'<p><img alt="" src="{address}"></p>' for address in unshown))


@lru_cache(maxsize=512)
def _markdown_as_html(source: str) -> str:
    formulas: list[tuple[str, str, str]] = []  # as typed, LaTeX, display

    def set_aside(found: re.Match[str]) -> str:
        for group, display in DISPLAYS.items():
            if found[group]:
                formulas.append((found[0], found[group].strip(), display))
                return f"{OPEN}{len(formulas) - 1}{CLOSE}"
        return found[0]

    text = CODE_OR_MATHS.sub(set_aside, source.replace(OPEN, "").replace("\r\n", "\n"))
    page = PARSER.render(text, {"formulas": formulas})
    # Marks that remain are in code or attributes, where dollars are only dollars.
    return CLEANER.clean(_fill(page, formulas, lambda typed, *_: html.escape(typed)))


def _fill(page: str, formulas: list[tuple[str, str, str]], show: Any) -> str:
    def filled(found: re.Match[str]) -> str:
        known = len(found[1]) < 9 and int(found[1]) < len(formulas)
        return show(*formulas[int(found[1])]) if known else ""

    return FORMULA_MARK.sub(filled, page)


class _Renderer(RendererHTML):
    def text(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        return self._typeset(super().text(tokens, idx, options, env), env)

    def html_block(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        return self._typeset(NOT_A_TAG.sub("&lt;", tokens[idx].content), env)

    def html_inline(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        return NOT_A_TAG.sub("&lt;", tokens[idx].content)

    @staticmethod
    def _typeset(page: str, env: Any) -> str:
        return _fill(page, env["formulas"], lambda _, *formula: maths.typeset(*formula))


def _screen_attribute(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "href" and not re.match("(?i)https?://|mailto:", value):
        return None
    return value.replace("<", "").replace(">", "")  # so that IMG finds whole tags


PARSER = MarkdownIt("commonmark", renderer_cls=_Renderer).enable(["table", "strikethrough"])
CLEANER = nh3.Cleaner(
    tags=set(TEXT_TAGS | maths.TAGS),
    attributes={tag: set(maths.ATTRIBUTES) for tag in maths.TAGS}
    | {"*": set(), "a": {"href"}, "img": {"alt", "src"}, "ol": {"start"}}
    | {"td": CELL_ATTRIBUTES, "th": CELL_ATTRIBUTES},
    attribute_filter=_screen_attribute,
    filter_style_properties={"text-align"},
    set_tag_attribute_values={"a": {"target": "_blank"}},
    url_schemes={"http", "https", "mailto", "attachment", PICTURE_MARK.rstrip(":")},
)
