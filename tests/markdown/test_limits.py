"""Hostile input. Nothing is timed: each case is sized so that quadratic work would hang the suite."""

import pytest

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import plain, rich
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown import parse_html, parse_inline, parse_markdown, to_markdown


def nested_list(depth):
    return "\n".join("  " * level + "- a" for level in range(depth))


@pytest.mark.parametrize(
    ("parse", "make", "message"),
    [
        (parse_markdown, lambda: "a" * 5_000_001, "the limit is 5,000,000"),
        (parse_inline, lambda: "a" * 5_000_001, "the limit is 5,000,000"),
        (parse_html, lambda: "a" * 5_000_001, "the limit is 5,000,000"),
        (parse_markdown, lambda: "a\n" * 250_001, "the limit is 250,000"),
        (parse_markdown, lambda: nested_list(60), "Line 52: blocks are nested more than 50"),
        (parse_markdown, lambda: ">" * 10_000, "Line 1: blocks are nested more than 50"),
        (parse_markdown, lambda: "<callout>" * 100 + "a" + "</callout>" * 100, "nested more than 50"),
        (parse_markdown, lambda: ">" * 40 + "a" * 1_000_000, "too much text is nested too deeply"),
        (parse_markdown, lambda: "a\n\n" + "|a" * 101 + "\n" + "|-" * 101, "Line 3: a table row has 101 cells"),
        (parse_markdown, lambda: '<table><tr><td colspan="999999999"/></tr></table>', "Notion allows 100"),
        (parse_markdown, lambda: "---\na: " + "[" * 100 + "\n---\n", "front matter is nested"),
        (parse_html, lambda: "\n" + "<div>" * 1000, "Line 2: HTML tags are nested more than 150"),
        (parse_html, lambda: "<blockquote>" * 140 + "a", "In the HTML: blocks are nested more than 50"),
    ],
)
def test_input_past_a_limit_is_refused(parse, make, message):
    with pytest.raises(InvalidInput, match=message):
        parse(make())


def test_fifty_levels_are_read_and_written():
    blocks = parse_markdown(nested_list(50)).blocks
    assert (len(blocks), len(list(walk(blocks))), to_markdown(blocks)) == (1, 50, nested_list(50))


def test_repeated_dollar_backticks():
    [block] = parse_markdown("$`" * 150_000).blocks
    assert set(plain(block.text)) == {"$"}


def test_repeated_tables_without_outer_pipes_that_end_in_a_ragged_row():
    [table] = parse_markdown("a|b\n-|-\n" * 6000 + "1|2|3").blocks
    assert (len(table.children), table.props["table_width"]) == (12_000, 3)


def test_emphasis_nested_thousands_deep():
    [block] = parse_markdown("*a " * 20_000 + "b* " * 20_000).blocks
    assert "*" not in plain(block.text)


def test_lists_and_quotes_in_turn_do_not_recurse():
    assert len(parse_markdown("- a\n> b\n" * 1500).blocks) == 3000


@pytest.mark.parametrize(
    ("unit", "count"),
    [
        (" ", 500_000),
        ("*a ", 15_000),
        ("a_ *b ", 10_000),
        ("[a](", 5000),
        ("<!--", 30_000),
        ("<callout>\n", 15_000),
        ("{{select a\n", 8000),
        ("https://a~~", 10_000),
        ("$1 ", 30_000),
        ("\n\n<script>", 15_000),
        ("\n\n[a", 15_000),
    ],
)
def test_syntax_that_never_closes(unit, count):
    assert parse_markdown(f"# a{unit * count}b").blocks[0].type == "heading_1"


@pytest.mark.parametrize("unit", ["<a ", "<!--", '<a href="'])
def test_html_that_never_closes(unit):
    assert plain(parse_html("a" + unit * 10_000).blocks[0].text).startswith("a")


def test_a_block_full_of_syntax_is_written():
    assert to_markdown([Block("paragraph", rich("*a*\\" * 20_000))]) == "\\*a\\*\\\\" * 20_000
