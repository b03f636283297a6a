"""Notion's HTML export. The samples are model-written, in the shapes that real exports have."""

import pytest

from notion_tasks_mcp.markdown import parse_file, parse_html, parse_markdown

ID = "1580080a-a5a3-817b-8d75-d699e89783b6"


def katex(tex, display=""):
    return (
        f'<span class="katex"><span class="katex-mathml"><math{display}><semantics><mi>x</mi><mn>2</mn>'
        f'<annotation encoding="application/x-tex">{tex}</annotation></semantics></math></span>'
        '<span class="katex-html" aria-hidden="true">x2<svg></svg></span></span>'
    )


def to_do(state, words, inside=""):
    box = f'<div class="checkbox checkbox-{state}"></div>'
    return f'<ul class="to-do-list"><li>{box} <span>{words}</span><div class="indented">{inside}</div></li></ul>'


@pytest.mark.parametrize("parse", [parse_html, lambda html: parse_file(html, "a.html")])
@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (to_do("on", "Dig", to_do("off", "Rake")) + to_do("off", "Sow"), "- [x] Dig\n  - [ ] Rake\n- [ ] Sow"),
        (
            '<figure class="block-color-teal_background callout"><div style="font-size:1.5em"><span class="icon">💡'
            '</span></div><div style="width:100%">Water<p class="">daily</p></div></figure>',
            '<callout icon="💡" color="green_bg">Water\n\ndaily\n</callout>',
        ),
        ('<ul class="toggle"><li><details open=""><summary>A</summary><p>b</p></details></li></ul>',
         "<toggle>A\n\nb\n</toggle>"),
        ('<details><summary style="font-weight:600;font-size:1.5em">A</summary><div class="indented">b</div></details>',
         '<toggle heading="h2">A\n\nb\n</toggle>'),
        (
            '<div class="column-list"><div style="width:25%" class="column"><p>a</p></div>'
            '<div style="display:contents"><div style="width:75%" class="column"><p>b</p></div></div></div>',
            '<columns><column ratio="0.25">a</column><column ratio="0.75">b</column></columns>',
        ),
        (f"<p>So {katex('x^2 &lt; y')}.</p>", "So <math>x^2 &lt; y</math>."),
        (f'<figure class="equation"><span class="katex-display">{katex("x^2")}</span></figure>', "$$\nx^2\n$$"),
        (r'<p><span class="math inline">\(a_1\)</span></p>', "$a_1$"),
        (
            '<p class="block-color-red">a <mark class="highlight-blue">b</mark> '
            '<span style="border-bottom:0.05em solid">c</span></p>',
            '<p color="red">a <span color="blue">b</span> <u>c</u></p>',
        ),
        (f'<p id="{ID}" class="">a<div class="indented"><p>b</p></div></p><p id="x" class="">\n</p>',
         "<p>a\n\nb\n</p>\n\n<p/>"),
        ("".join(f'<ol class="numbered-list" start="{n}"><li>a</li></ol>' for n in (1, 2)), "1. a\n2. a"),
        ('<nav class="table_of_contents"><div><a href="#x">A</a></div></nav>', "<table-of-contents/>"),
        (
            '<figure><a href="https://a.co" class="bookmark source"><div class="bookmark-title">A</div></a>'
            "<figcaption>Seeds</figcaption></figure>",
            '<bookmark url="https://a.co">Seeds</bookmark>',
        ),
        ('<figure class="image"><a href="A/b.png"><img src="A/b.png"/></a><figcaption>Bed</figcaption></figure>',
         "![Bed](A/b.png)"),
        ('<figure><div class="source"><a href="A/b%20c.pdf">b c.pdf</a></div></figure>', '<pdf src="A/b%20c.pdf"/>'),
        ('<figure><div class="source"><a href="A/b_c.zip">attachment:1:b+c.zip</a></div></figure>',
         '<file src="A/b_c.zip" name="b+c.zip"/>'),
        ("<p><time>@May 1, 2027</time> <time>@May 1, 2027 9:00 AM</time></p>",
         '<date start="2027-05-01"/> @May 1, 2027 9:00 AM'),
        ('<img src="blank.gif" data-src="https://a.co/b.png">', "![](https://a.co/b.png)"),
    ],
)  # fmt: skip
def test_blocks_come_back_as_they_were(parse, html, markdown):
    parsed = parse(html)
    assert (parsed.blocks, parsed.warnings) == (parse_markdown(markdown).blocks, [])


def test_the_header_is_front_matter_and_ids_are_anchors():
    def row(kind, name, value):
        icon = '<span class="icon property-icon"><svg></svg></span>'
        return f'<tr class="property-row property-row-{kind}"><th>{icon}{name}</th><td>{value}</td></tr>'

    rows = (
        row("multi_select", "Tags", '<span class="selected-value">a, b</span><span class="selected-value">c</span>')
        + row("checkbox", "Done", '<div class="checkbox checkbox-off"></div>')
        + row("date", "Due", "<time>@May 1, 2027</time>")
        + row("relation", "Bed", '<a href="North.html"><span class="icon">🌱</span>North</a>')
        + row("text", "Empty", "")
    )
    document = parse_file(
        '<html><title>Old</title><header><img class="page-cover-image" src="https://a.co/c.png"/><div '
        'class="page-header-icon"><span class="icon">🥬</span></div><h1 class="page-title">Leek</h1><table '
        f'class="properties">{rows}</table></header><div class="page-body"><p id="{ID}" class="">Sow</p></div></html>'
    )
    assert document.front_matter == {"title": "Leek", "icon": "🥬", "cover": "https://a.co/c.png"} | {
        "Tags": ["a, b", "c"],
        "Done": False,
        "Due": "May 1, 2027",
        "Bed": ["[[North]]"],
    }
    assert ([block.words for block in document.blocks], document.warnings) == (["Sow"], [])
    assert document.block_at(ID.replace("-", "")) is document.blocks[0]
