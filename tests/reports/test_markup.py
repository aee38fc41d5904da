import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from written_class import PIXEL

from nbassay.reports import markup, maths
from nbassay.reports.cells import FORMATTED_PER_PAGE, CellRenderer

PNG = f"data:image/png;base64,{PIXEL}"
ACTIVE = [
    "<script>document.title = 'ran'</script>",
    "<img src=x onerror=\"document.title = 'ran'\">",
    "<svg onload=\"document.title = 'ran'\"><script>1</script></svg>",
    "[click](javascript:void(0)) <a href='jav&#x61;script:void(0)'>click</a>",
    "<a href='../api/overview'>here</a> <a href='data:text/html,x'>there</a>",
    "<iframe src='picture.png'></iframe><object data=x></object><embed src=x>",
    "<link rel=stylesheet href=x.css><style>@import 'x.css';</style><base href=/>",
    "<meta http-equiv=refresh content=0><form action=x><input autofocus></form>",
    "<p style='position:fixed;background:url(x.png)' class='verdict full' id=total>10</p>",
    "<table background=x.png><tr><td style='background:url(x.png)'>x</table>",
    "![far](picture.png) <img srcset='x.png 1x' src=' x.png'>",
    "<img alt='> <script>1</script>' src=x> <img alt='\" src=\"x.png' src=y>",
    r"$\href{javascript:void(0)}{x}$ $\style{background:url(x.png)}{x}$ $\class{a}{x}$",
    r"$\text{</math><script>1</script>}$ $\text{&lt;img src=x&gt;}$",
    "<math><mtext><table><mglyph><style><img src=x onerror=1>",
    '<div title="$x$" onclick=1>$y$</div> ![$a"b$](x "$c$")',
    "<button data-command=full>x</button><div data-command=full>x</div>",
]
HARMLESS_ATTRIBUTES = maths.ATTRIBUTES | {"alt", "colspan", "rowspan", "start", "rel", "target"}


def assert_inert(page):
    class Checker(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag in markup.TEXT_TAGS | maths.TAGS
            for name, value in attributes:
                starts = {
                    "src": "data:image/",
                    "href": ("http://", "https://", "mailto:"),
                    "style": "text-align",
                }
                if name in starts and value:
                    assert value.startswith(starts[name])
                else:
                    assert name in HARMLESS_ATTRIBUTES or name == "style"

    Checker().feed(page)


@pytest.mark.parametrize("render", [markup.markdown, markup.foreign_html, markup.line])
@pytest.mark.parametrize("source", ACTIVE)
def test_nothing_runs_or_loads(render, source):
    assert_inert(render(source))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*ACTIVE, *"$`<>\"'\\\n{}", "$$", "\n\n", PNG, "&#xe000;0\ue001"])))
def test_no_mixture_runs_or_loads(pieces):
    assert_inert(markup.markdown("".join(pieces)))


def test_the_check_for_inertness_can_fail():
    for page in ("<script></script>", "<img src='x.png'>", "<b onclick='1'>"):
        with pytest.raises(AssertionError):
            assert_inert(page)


@pytest.mark.parametrize(
    "source",
    [
        "$a_i * b_j * c$",
        "$$\na_i\n- b_j\n$$",
        r"\(a_i\)",
        r"\\(a_i\\)",
        r"\[ a_i \]",
        "\\begin{equation}\na_i\n\\end{equation}",
        "| $|a_i|$ |\n|---|",
        "<div>\n$a_i$\n</div>",
        "`$` and $a_i$",
    ],
)
def test_maths_is_typeset_however_it_is_delimited(source):
    page = markup.markdown(source)
    assert page.count("<math") == 1 and "<msub><mi>a</mi><mi>i</mi></msub>" in page
    assert "<em>" not in page and "<li>" not in page


@pytest.mark.parametrize("source", ["`$a$`", "```\n$a$\n```", "    $a$", r"\$a\$", "$a\n\nb$"])
def test_dollars_that_are_not_maths_stay(source):
    page = markup.markdown(source)
    assert "<math" not in page and page.count("$") == 2


@pytest.mark.parametrize("name", ["aligned", "align", "align*", "gather", "eqnarray"])
def test_a_derivation_keeps_its_lines(name):
    page = markup.markdown(rf"$$\begin{{{name}}} a &= b \\ &= c \end{{{name}}}$$")
    assert page.count("<mtr>") == 2 and "&amp;" not in page


def test_bare_line_breaks_and_styled_letters():
    page = markup.markdown(r"$$\mathcal N \mathbb R \\ \boldsymbol\beta < 1$$")
    assert page.count("<mtr>") == 2
    assert all(letter in page for letter in ("𝒩", "ℝ", "𝜷", "&lt;"))


@pytest.mark.parametrize("latex", ["x^", "{" * 2000 + "x" + "}" * 2000, r"\def\a{\a\a}\a"])
def test_maths_that_cannot_be_typeset_is_shown_as_typed(latex):
    assert f"<code>{latex}</code>" in markup.markdown(f"${latex}$")


def test_text_that_resembles_a_tag_is_kept():
    assert "a&lt;b and c&gt;d in &lt;lambda&gt;" in markup.markdown("a<b and c>d in <lambda>")
    assert "x<sup>2</sup>" in markup.markdown("x<sup>2</sup>")


@pytest.mark.parametrize(
    "source",
    [
        "![my work](attachment:my%20scan.png)",
        "![my work](<attachment:my scan.png>)",
        '<img src="attachment:my%20scan.png" alt="my work" width=300>',
    ],
)
def test_attached_pictures_are_embedded(source):
    page = markup.markdown(source, {"my scan.png": {"image/png": PIXEL}})
    assert page.count("<img") == 1 and f'<img alt="my work" src="{PNG}">' in page


def test_a_photograph_pasted_in_colab_does_not_count_as_text():
    address = PNG.rstrip("=") + "A" * 3_000_000
    page = markup.markdown(f"**See** ![scan]({address})")
    assert "<strong>See</strong>" in page and f'src="{address}"' in page


def test_a_picture_is_shown_even_if_its_link_is_broken():
    assert PNG in markup.markdown("![a](attachment:my scan.png", {"a.png": {"image/png": PIXEL}})


def test_a_missing_picture_is_named():
    assert "[Picture not in the notebook] a" in markup.markdown("![a](C:/scan.png)")
    assert "not in the notebook: scan.png" in markup.markdown("![a](scan.png)")


def test_a_picture_is_embedded_once():
    page = markup.markdown("![](attachment:a) " * 50, {"a": {"image/png": PIXEL}})
    assert page.count(PIXEL) == 1


def test_huge_text_is_shown_plain_and_cut():
    page = markup.markdown("*[" * 1_000_000)
    assert page.startswith("<pre>*[") and "1,500,000 more characters not shown" in page


def test_a_page_stops_formatting_when_its_budget_is_spent():
    renderer, cell = CellRenderer(), {"cell_type": "markdown", "source": "**a** " + "b" * 40_000}
    pages = [renderer.cell(cell) for _ in range(FORMATTED_PER_PAGE // 40_000 + 1)]
    assert "<strong>a" in pages[0] and "**a**" in pages[-1]


def test_outputs():
    table = '<style>x</style><table class="dataframe"><tr><td>7</td></tr></table>'
    page = CellRenderer().outputs(
        [
            {"output_type": "stream", "text": ["<b>", "printed"]},
            {"output_type": "error", "traceback": ["\x1b[31mNameError\x1b[0m: x"]},
            {"data": {"image/png": PIXEL, "text/plain": "<Figure>"}},
            {"data": {"image/svg+xml": '<svg onload="1" fill="#fff"/>'}},
            {"data": {"text/html": table, "text/plain": "frame"}},
            {"data": {"text/html": "<style>x</style><div>diagram</div>", "text/plain": "Ridge()"}},
            {"data": {"text/latex": "$x^2$"}},
            {"data": {"application/javascript": "ran()"}},
        ]
    )
    for shown in ("&lt;b&gt;printed", "NameError: x", PNG, "<td>7</td>", "Ridge()", "<msup>"):
        assert shown in page
    assert page.count("<img") == 2
    assert not any(gone in page for gone in ("<svg", "ran()", "<style", "diagram"))


def test_a_figure_cannot_leave_its_tag():
    page = CellRenderer().outputs([{"data": {"image/png": '" onerror="1'}}])
    assert 'src="data:image/png;base64,&quot; onerror=&quot;1">' in page


def test_long_formulas_are_split_where_they_may_wrap():
    page = markup.markdown(r"$$a = b \qquad c$$")
    assert page.count("<mrow>") == 3


def test_formulas_in_code_are_typeset():
    page = markup.typed_formulas('f = r"$x^2$"\ng = r"""\ny_1\n"""\nname = "x^2"')
    assert page.count("<math") == 2 and "<msup>" in page and "<msub>" in page


def test_code_is_highlighted_and_escaped():
    page = markup.python("if a < 1: print('</pre>')")
    assert '<span class="keyword">if</span> a &lt; ' in page and page.count("</pre>") == 1
    page = markup.python("x1 = 'if # \\'' + '''a\\nb'''  # it's 2\ny = 'open")
    assert re.findall(r'class="(\w+)"', page) == ["string", "string", "comment", "string"]


def test_words_are_counted_as_a_reader_would():
    assert markup.count_words(f"## Two words\n1. $a + b$ - it's ![long alt]({PNG}) 6.8") == 5
