import pytest

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Mention, Span, plain, rich
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown import parse_inline, parse_markdown, to_markdown

ID = "1a2b3c4d-0000-4000-8000-000000000001"
HEX = ID.replace("-", "")


def blocks_of(markdown):
    return parse_markdown(markdown).blocks


def paragraph(text):
    return Block("paragraph", rich(text))


def cells_of(table):
    return [[plain(cell) for cell in row.cells] for row in table.children]


@pytest.mark.parametrize(
    "text",
    [
        "see notes.md and deploy.sh",
        "$5 to US$ 10",
        "$5 and $10, 5$, or 6$, $5-$10",
        "$HOME/$USER and ${a}/${b}",
        "List<String>, Map<K, B> and Vec<Table>",
        "snake_case_name, a * b * c, 2*3, ~5 to ~10",
        "{{name}} and {{selection}}",
        "cp <file> <date>, a < b > c, R&D, ?a=1&reg=2",
        "C:\\Users\\ada [draft] (old) #1 a|b",
        "<foo>bar</foo>",
    ],
)
def test_prose_is_read_and_written_as_it_stands(text):
    parsed = parse_markdown(text)
    assert (parsed.blocks, parsed.warnings) == ([paragraph(text)], [])
    assert to_markdown(parsed.blocks) == text


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("a\nb", "a b"),
        ("a  \nb\\\nc<br />\nd", "a<br>b<br>c<br>d"),
        ("\ufeff# A\r\n\r\nb\r\n", "# A\n\nb"),
        ("Title\n===\nSub\n---\n## Closed ##", "# Title\n\n## Sub\n\n## Closed"),
        ("__a__ _b_ <del>c</del> <strong>d</strong> <kbd>e</kbd>", "**a** *b* ~~c~~ **d** `e`"),
        ("**注意：**这是", "<b>注意：</b>这是"),
        ("**https://a.com** and https://b.com/x.", "**<https://a.com>** and https://b.com/x."),
        (
            "[a](www.a.com) [b](ada@a.com) [c][r]\n\n[r]: https://c.com",
            "[a](https://www.a.com) [b](mailto:ada@a.com) [c](https://c.com)",
        ),
        ("[a][b c]\n\n[b\nc]: https://c.com", "[a](https://c.com)"),
        ("- [a\n  - b]: c", "- [a\n  - b]: c"),
        ("> a\n===\n\n- b\n==", "> a ===\n\n- b =="),
        ("<script>\na*b*c\n\n# d\n</script>\ne", "\\<script><br>a\\*b\\*c<br><br># d<br></script>\n\ne"),
        ("<style> is a *tag*", "\\<style> is a *tag*"),
        ("~~a `~~` b~~", "~~a `~~` b~~"),
        ("a\n\u3000b &#11; &notit;", "a \u3000b &#11; &notit;"),
        ("[TODO]: later", "\\[TODO]: later"),
        ("$`a+b`$ and $$c$$ here\n\n$$d$$", "$a+b$ and $c$ here\n\n$$\nd\n$$"),
        ("```math\nx\n```", "$$\nx\n$$"),
        ("    code", "```\ncode\n```"),
        ("* a\n\n* b\n+ c", "- a\n- b\n- c"),
        ("1. a\n  - b\n\t\t- c\n1. d", "1. a\n   - b\n     - c\n2. d"),
        ("- a\n\t- b\n\t\t- c", "- a\n  - b\n    - c"),
        ("- a\nlazy\n<callout>b</callout>\nc", "- a lazy\n\n<callout>b</callout>\n\nc"),
        ("- a\n  ```make\n  b:\n  \tc\n  ```", "- a\n\n  ```makefile\n  b:\n  \tc\n  ```"),
        ("> a\n\t- *b*\n- c", "> a - *b*\n\n- c"),
        ("> a\nlazy\n>\n> b\n- c", "> a lazy\n>\n> b\n\n- c"),
        ("> [!NOTE]\n> a\n> - b", '<callout icon="ℹ️" color="blue_bg">a\n\n- b\n</callout>'),
        ("> [!todo] Soon\n> a", "<callout>**Todo**: Soon\n\na\n</callout>"),
        (
            "<callout color='blue_background'>\n\ta\n\t- b\n\t\t- c\n</callout>",
            '<callout color="blue_bg">a\n\n- b\n  - c\n</callout>',
        ),
        ('<callout type="tip">a</callout>', '<callout icon="💡" color="green_bg">a</callout>'),
        (
            "<callout>\n```\n</callout>\n```\n`</callout>`\n</callout>",
            "<callout>\n```\n</callout>\n```\n\n`</callout>`\n</callout>",
        ),
        ("<details>\n<summary>T</summary>\n\ta\n\t- b\n</details>", "<toggle>T\n\na\n\n- b\n</toggle>"),
        ("<details open><summary><h2>T</h2></summary>a</details>", '<toggle heading="h2">T\n\na\n</toggle>'),
        ("<toggle>\nT\na\n</toggle>", "<toggle>T\n\na\n</toggle>"),
        ("<toggle>1. T\n  - a\n</toggle>", "<toggle>1. T\n\n- a\n</toggle>"),
        ('<toggle title="T">\na\nb\n</toggle>', "<toggle>T\n\na b\n</toggle>"),
        (
            '## T {toggle="true"}\n\ta\nb {color="red"}',
            '<toggle heading="h2">T\n\na\n</toggle>\n\n<p color="red">b</p>',
        ),
        ("<empty-block/>\n<table_of_contents/>\n<hr>", "<p/>\n\n<table-of-contents/>\n\n---"),
        ('<span underline="true">a</span> <mark>b</mark>', '<u>a</u> <span color="yellow_bg">b</span>'),
        (
            '<ul><li color="red">a<ol><li>b</li></ol></li></ul><todo checked>c</todo>',
            '- <p color="red">a</p>\n  1. b\n- [x] c',
        ),
        ('<pre><code class="language-py">a &lt; *b*\n</code></pre>', "```python\na < *b*\n```"),
        ('```py title="a.py"\nb\n```', '```python caption="a.py"\nb\n```'),
        ('<pdf source="https://a.com/a.pdf">b</pdf>', '<pdf src="https://a.com/a.pdf">b</pdf>'),
        (f'<page url="https://www.notion.so/T-{HEX}">T</page>', f'<link-to-page page="{HEX}"/>'),
        (f'<synced_block_reference url="{HEX}"/>', f'<synced-block source="{HEX}"/>'),
        ("a ![b](https://a.com/b.png) c", "a c\n\n![b](https://a.com/b.png)"),
        ("- a ![b](b.png)", "- a\n\n  ![b](b.png)"),
        ("[![a](b.png)](https://a.com)", '<image src="b.png">[a](https://a.com)</image>'),
        (f"a <!--{HEX}--> b\n\n--- <!--{HEX}-->", "a b\n\n---"),
        (f"```\na <!--{HEX}-->\n```", f"```\na <!--{HEX}-->\n```"),
        (
            '<columns>\n  <column ratio="30">\n    a\n  </column>\n  <column ratio="70"></column>\n</columns>',
            '<columns>\n<column ratio="0.3">\na\n</column>\n<column ratio="0.7">\n<p/>\n</column>\n</columns>',
        ),
        ('<tab title="A">b</tab>', "<tabs>\n<tab>A\n\nb\n</tab>\n</tabs>"),
    ],
)
def test_other_spellings_are_accepted(written, canonical):
    parsed = parse_markdown(written)
    assert (to_markdown(parsed.blocks), parsed.warnings) == (canonical, [])


@pytest.mark.parametrize(
    ("written", "canonical", "warning"),
    [
        (
            "[a](#top) [b](../x.md) [c](https://example.com) [d](#top)",
            "a b [c](https://example.com) d",
            "text: #top, ../x.md.",
        ),
        ('[a](https://a.com "Title")', "[a](https://a.com)", "no link titles; left out: Title."),
        ("##### a\n###### b", "#### a\n\n#### b", "H5 and H6 became H4"),
        ("```nosuchlang\na\n```", "```\na\n```", "plain text: nosuchlang."),
        ("a[^1]\n\n[^1]: b\n[^2]: c", "a[^1]\n\n[^1]: b\n\n[^2]: c", "no footnotes"),
        ("a <!-- b --> c\n\n<!-- d\n\ne -->", "a c", "comments were left out: b, d e."),
        ("<callout>a", "\\<callout>a", "stay text: <callout>."),
        ('<p color="teal">a</p>', "a", "left out: teal."),
        ('<callout icon="pizza">a</callout>', "<callout>a</callout>", "left out: pizza."),
        ('<callout size="big">a</callout>', "<callout>a</callout>", "ignored: <callout size>."),
        ("<columns><column>a</column></columns>", "a", "twos or more"),
        ("![a](blob:0123)", "a", "became text: blob:0123."),
        ("{{select 1}} rows", "\\{{select 1}} rows", "must end its line with }}"),
        ("---\na: b: c\n---\nd", "---\n\n## a: b: c\n\nd", "not valid YAML"),
    ],
)
def test_what_notion_cannot_hold_is_named_once(written, canonical, warning):
    parsed = parse_markdown(written)
    assert to_markdown(parsed.blocks) == canonical
    assert len(parsed.warnings) == 1
    assert warning in parsed.warnings[0]


@pytest.mark.parametrize(
    ("name", "language"),
    [("py", "python"), ("jsx", "javascript"), ("C++", "c++"), ("llvm ir", "llvm ir"), ("", "plain text")],
)
def test_code_languages(name, language):
    assert blocks_of(f"```{name}\na\n```") == [Block("code", rich("a"), {"language": language})]


def test_a_long_fence_is_one_block():
    code = "a" * 1999 + "🌱" + "b" * 3000
    assert [plain(block.text) for block in blocks_of(f"```\n{code}\n```")] == [code]


@pytest.mark.parametrize(
    ("written", "cells", "flags"),
    [
        ("<table><tr><td>a</td><td>b</td></tr><tr><td>c</td><td>d</td></tr></table>", [["a", "b"], ["c", "d"]], []),
        ("| a | b |\n|:--|--:|\n| c |", [["a", "b"], ["c", ""]], ["has_column_header"]),
        ("a | b\n--|--\nc | d | e", [["a", "b", ""], ["c", "d", "e"]], ["has_column_header"]),
        ("|||\n|-|-|\n|a<br>b|salt \\| pepper|\n|`c|d`|`e\\|f`", [["a\nb", "salt | pepper"], ["c|d", "e|f"]], []),
        (
            '<table header-column>\n\t<tr><th colspan="2">#</th></tr>\n'
            '\t<tr><td rowspan="2">- a</td><td><p>b</p><p>c</p></td></tr><tr><td>d</td></tr>\n</table>',
            [["#", ""], ["- a", "b\nc"], ["", "d"]],
            ["has_column_header", "has_row_header"],
        ),
    ],
)
def test_tables(written, cells, flags):
    [table] = blocks_of(written)
    assert cells_of(table) == cells
    assert table.props == {"table_width": len(cells[0])} | dict.fromkeys(flags, True)


def test_a_table_may_follow_text_and_sit_in_a_list():
    [item, after] = blocks_of("- a\n  |b|\n  |-|\n  |c|\n\nd")
    assert (plain(item.text), cells_of(item.children[0]), after) == ("a", [["b"], ["c"]], paragraph("d"))


@pytest.mark.parametrize(
    ("written", "span"),
    [
        (f'<mention url="user://{HEX}">@Ada</mention>', Span("@Ada", mention=Mention("user", ID))),
        (f'<mention-user url="user://{ID}"/>', Span("", mention=Mention("user", ID))),
        (f'<mention url="https://www.notion.so/{HEX}">@Home</mention>', Span("@Home", mention=Mention("page", ID))),
        (f'<mention url="page://{HEX}" type="database">D</mention>', Span("D", mention=Mention("database", ID))),
        ("<mention>@Ada</mention>", Span("@Ada", mention=Mention("user"))),
        ("<mention>Seeds &amp; soil</mention>", Span("Seeds & soil", mention=Mention("page"))),
        (
            '<mention-date start="2027-03-04" startTime="09:30" timeZone="UTC"/>',
            Span("2027-03-04T09:30", mention=Mention("date", "2027-03-04T09:30", None, "UTC")),
        ),
        ('<date start="tomorrow"/>', Span('<date start="tomorrow"/>')),
    ],
)
def test_mentions(written, span):
    assert parse_inline(written) == (span,)


def test_inline_text_keeps_its_whitespace_and_makes_no_blocks():
    assert parse_inline("\n # a\n\n- **b**  \n") == (Span("\n # a\n\n- "), Span("b", bold=True), Span("  \n"))
    assert parse_inline("[a](#top) <!-- b -->") == rich("a (#top) <!-- b -->")


def test_local_media_gives_a_decoded_path():
    assert blocks_of('![](my%20photos/é@2x.png)\n\n![](<a b.png>)\n<file src="../a%20b.txt">c</file>') == [
        Block("image", props={"path": "my photos/é@2x.png"}),
        Block("image", props={"path": "a b.png"}),
        Block("file", props={"path": "../a b.txt"}, caption=rich("c")),
    ]


def test_queries_keep_their_sql_untouched():
    sql = "SELECT *, a_b_c\n\n  from \"T\" where x = '*a* }} <b>'"
    query = Block("query", props={"sql": sql})
    short = Block("query", props={"sql": "with a as (select 1) select * from a"})
    assert blocks_of(f"a\n{{{{ {sql} }}}}\nb") == [paragraph("a"), query, paragraph("b")]
    assert blocks_of(f"- a\n  {to_markdown([short])}")[0].children == [short]
    assert blocks_of(f"<callout>{to_markdown([short])}</callout>")[0].children == [short]


@pytest.mark.parametrize("written", ["```\n{{select 1}}\n```", "`{{select 1}}`", "\\{{select 1}}", "a {{select 1}}"])
def test_queries_are_only_whole_lines_outside_code(written):
    [block] = blocks_of(written)
    assert plain(block.text).endswith("{{select 1}}")


def test_front_matter_holds_plain_values():
    source = "---\ntitle: '12'\ncode: 007\nn: -1.5\ndue: 2027-03-04\nat: 2027-03-04 09:30:00\nok: true\nland: no\n"
    parsed = parse_markdown(source + "tags: [a, 2]\nnone:\n---\nbody")
    assert parsed.blocks == [paragraph("body")]
    assert parsed.front_matter == {
        "title": "12",
        "code": "007",
        "n": -1.5,
        "due": "2027-03-04",
        "at": "2027-03-04T09:30:00",
        "ok": True,
        "land": "no",
        "tags": ["a", 2],
        "none": None,
    }


def test_a_document_that_starts_with_a_divider_has_no_front_matter():
    tree = [Block("divider"), paragraph("a: b"), Block("divider")]
    assert blocks_of(to_markdown(tree)) == tree


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (
            '---\na: b\n---\n\n- c\n  <link-to-page page="Home"/>',
            'Line 6: <link-to-page> needs a Notion id or URL, not "Home"',
        ),
        ('<callout>\n\n<unknown type="button"/>\n</callout>', "Line 3: <unknown> stands for an existing block"),
        ("---\na: &x [1]\nb: *x\n---\n", "alias"),
    ],
)
def test_errors_name_the_cause_and_the_line(written, message):
    with pytest.raises(InvalidInput, match=message):
        parse_markdown(written)
