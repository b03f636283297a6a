import re
import subprocess
import sys

import pytest

from notion_tasks_mcp.document.blocks import Block, short_ref, walk
from notion_tasks_mcp.document.richtext import Mention, Span, rich
from notion_tasks_mcp.footprint.tokens import count_tokens
from notion_tasks_mcp.markdown import GUIDE, inline_markdown, markdown_chunks, parse_markdown, to_markdown

ID = "1a2b3c4d-0000-4000-8000-000000000001"
HEX = ID.replace("-", "")
REF = short_ref(ID)
SIGNED = "https://files.test/space/Seed%20list.pdf?X-Amz-Signature=secret"


def text_block(kind, text, *children, **props):
    return Block(kind, rich(text), props, list(children))


def table(*rows, **flags):
    children = [Block("table_row", cells=tuple(map(rich, row))) for row in rows]
    return Block("table", props={"table_width": len(rows[0])} | flags, children=children)


@pytest.mark.parametrize(
    ("spans", "markdown"),
    [
        ([Span("a ", bold=True), Span("b", bold=True, italic=True), Span(" c", bold=True)], "**a *b* c**"),
        ([Span("un"), Span("believ", bold=True), Span("able")], "un**believ**able"),
        ([Span("a ", bold=True), Span("b")], "<b>a </b>b"),
        ([Span("这是"), Span("重点", bold=True), Span("内容")], "这是**重点**内容"),
        ([Span("a`b", code=True)], "``a`b``"),
        ([Span("*a* _b_ `c` $d$ &amp;")], "\\*a\\* \\_b\\_ \\`c\\` \\$d$ \\&amp;"),
        ([Span("https://a.com", link="https://a.com/")], "[https://a.com](https://a.com/)"),
        ([Span("https://a.com")], "https\\://a.com"),
        ([Span("a", link="https://a.com/é")], '<a href="https://a.com/é">a</a>'),
        ([Span("@Ada", mention=Mention("user", ID))], f'<mention url="user://{HEX}">@Ada</mention>'),
        ([Span("@Today", mention=Mention("date", "2027-03-04"))], '<date start="2027-03-04"/>'),
        ([Span(" a\nb ")], " a<br>b "),
    ],
)
def test_rich_text(spans, markdown):
    assert inline_markdown(tuple(spans)) == markdown


@pytest.mark.parametrize(
    ("block", "markdown"),
    [
        (text_block("paragraph", ""), "<p/>"),
        (text_block("paragraph", " a "), "&#32;a&#32;"),
        (text_block("paragraph", "1. a"), "1\\. a"),
        (text_block("paragraph", "{{select 1}}"), "\\{{select 1}}"),
        (text_block("paragraph", "a", text_block("paragraph", "b")), "<p>a\n\nb\n</p>"),
        (text_block("heading_2", "1. a"), "## 1. a"),
        (text_block("to_do", "a", checked=True, color="red"), '- [x] <p color="red">a</p>'),
        (text_block("numbered_list_item", "a", list_start_index=3), "3. a"),
        (text_block("callout", "a", icon={"type": "file"}), '<callout icon="hosted">a</callout>'),
        (table(("a", "b"), ("c\nd", "e | f"), has_column_header=True), "|a|b|\n|-|-|\n|c<br>d|e \\| f|"),
        (table(("a",), has_row_header=True), "<table header-column>\n\n||\n|-|\n|a|\n\n</table>"),
        (
            text_block("callout", "a", text_block("numbered_list_item", "b", text_block("to_do", "c", table(("d",))))),
            "<callout>a\n\n1. b\n   - [ ] c\n\n     ||\n     |-|\n     |d|\n</callout>",
        ),
    ],
)
def test_blocks(block, markdown):
    assert to_markdown([block]) == markdown
    assert parse_markdown(markdown).blocks == [block]


@pytest.mark.parametrize(
    ("block", "markdown"),
    [
        (Block("image", props={"hosted": True}, caption=rich("a"), file_url=SIGNED), f'<image ref="{REF}">a</image>'),
        (Block("pdf", props={"hosted": True}, file_url=SIGNED), f'<pdf ref="{REF}" name="Seed list.pdf"/>'),
        (Block("child_page", props={"title": "A *b*"}), f'<page ref="{REF}">A *b*</page>'),
        (Block("child_database", props={"title": "A"}), f'<database ref="{REF}">A</database>'),
        (
            Block("unsupported", props={"block_type": "button"}, unreadable=True),
            f'<unknown ref="{REF}" type="button" note="content not accessible"/>',
        ),
        (Block("hologram"), f'<unknown ref="{REF}" block="hologram"/>'),
        (
            text_block("synced_block", "", text_block("paragraph", "a"), synced_from=ID),
            f'<synced-block ref="{REF}" source="{HEX}">\na\n</synced-block>',
        ),
    ],
)
def test_what_cannot_be_rebuilt_is_a_reference(block, markdown):
    block.id = ID
    assert to_markdown([block]) == markdown
    [read] = parse_markdown(markdown).blocks
    assert (read.type, read.ref, read.caption, read.children) == (block.type, REF, block.caption, block.children)


def test_a_block_alone_shows_every_change_to_it():
    variants = [
        Block("table", props={"table_width": 2}),
        Block("table", props={"table_width": 3}),
        Block("table", props={"table_width": 2, "has_column_header": True}),
        Block("table", props={"table_width": 2, "has_row_header": True}),
        Block("table_row", cells=(rich("a"), ())),
        Block("table_row", cells=((), rich("a"))),
        Block("column"),
        Block("column", props={"width_ratio": 0.25}),
        Block("column_list"),
        Block("tab"),
        text_block("paragraph", "a"),
        text_block("paragraph", "a", icon={"type": "emoji", "emoji": "📋"}),
    ]
    assert len({to_markdown([block]) for block in variants}) == len(variants)


def test_chunks_keep_their_numbers():
    blocks = [text_block("numbered_list_item", "a"), text_block("numbered_list_item", "b"), Block("divider")]
    assert markdown_chunks(blocks) == ["1. a", "\n2. b", "\n\n---"]


def test_ids_mark_every_block():
    blocks = [text_block("bulleted_list_item", "a", text_block("to_do", "b")), table(("c",), has_column_header=True)]
    for block in walk(blocks):
        block.id = ID
    assert to_markdown(blocks, ids=True).replace(HEX, "ID") == (
        "- a <!--ID-->\n  - [ ] b <!--ID-->\n\n<!--ID-->\n|c| <!--ID-->\n|-|"
    )


def test_export_links_to_files():
    paths = {"image": "files/photo (2).png", "pdf": "files/list.pdf", "child_page": "Log 2.md"}
    blocks = [
        Block("image", props={"hosted": True}, caption=rich("a")),
        Block("image", props={"url": "https://a.com/a.png"}),
        Block("pdf", props={"hosted": True}, caption=rich("b"), file_url=SIGNED),
        text_block("bulleted_list_item", "c", Block("child_page", props={"title": "Log [old]"})),
        Block("child_database", props={"title": "D"}, id=ID),
    ]
    assert to_markdown(blocks, link=lambda block: paths.get(block.type)).split("\n\n") == [
        "![a](files/photo%20%282%29.png)",
        "![](https://a.com/a.png)",
        "[Seed list.pdf](files/list.pdf) b",
        "- c",
        "  [Log \\[old\\]](Log%202.md)",
        f'<database ref="{REF}">D</database>',
    ]


def test_the_guide_is_short_and_its_examples_work():
    assert count_tokens(GUIDE) < 600
    examples = re.findall(r"^<(callout|toggle|columns|tabs|p)\b(.*?</\1>)", GUIDE, re.MULTILINE | re.DOTALL)
    parsed = parse_markdown("\n\n".join(f"<{name}{rest}" for name, rest in examples))
    assert parsed.warnings == []
    assert " ".join(block.type for block in parsed.blocks) == "callout toggle heading_2 column_list tab paragraph"


def test_the_parsers_load_only_when_used():
    script = (
        "import sys, notion_tasks_mcp.markdown as markdown; markdown.to_markdown([]);"
        "print([name for name in ('mistune', 'markdownify', 'yaml') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
