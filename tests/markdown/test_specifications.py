"""The examples of the CommonMark and GFM specifications guard the rules that replace mistune's.

Notion cannot hold every structure, so only text is compared: each character that a browser would show for an example's
expected HTML must be in our blocks, in order. Whitespace does not count, and our blocks may hold more, like captions.
"""

import json
from html.parser import HTMLParser

import pytest

from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.document.richtext import plain
from notion_tasks_mcp.markdown import parse_markdown

# Why an example's text differs, with the examples' numbers in each specification.
EXCEPTIONS = {
    "Markdown in or beside a tag is read, as callouts and toggles need, so its markers become styles": {
        "commonmark": {150, 151, 155, 156, 158, 159, 161, 163, 164, 165, 166, 167, 179, 188, 191},
        "gfm": {120, 121, 125, 126, 128, 129, 131, 132, 133, 134, 135, 136, 146, 155, 158},
    },
    "Indentation inside a tag is layout, so an indented <td> is a cell and not code": {
        "commonmark": {193},
        "gfm": {160},
    },
    "Two spaces nest a list, so an oddly indented marker starts an item": {
        "commonmark": {314, 315},
        "gfm": {292, 293},
    },
    "An unknown tag is text, so a link may end inside it": {"commonmark": {526, 538}, "gfm": {532, 544}},
    "A header with too many cells widens its table, so its pipes are borders": {"gfm": {203}},
    "Comments follow the newer rule of CommonMark, which allows two hyphens in them": {"gfm": {645, 646}},
}


def shown_text(html):
    pieces = []
    parser = HTMLParser()
    parser.handle_data = pieces.append
    parser.feed(html)
    parser.close()
    return "".join("".join(pieces).split())


def keeps_its_text(example):
    blocks = walk(parse_markdown(example["markdown"]).blocks)
    unread = iter("".join(plain(text) for block in blocks for text in block.texts()))
    return all(character in unread for character in shown_text(example["html"]))


@pytest.mark.parametrize(("specification", "count"), [("commonmark", 655), ("gfm", 673)])
def test_every_example_keeps_its_text(shared, specification, count):
    with (shared / "markdown" / f"{specification}-examples.jsonl").open(encoding="utf-8") as lines:
        examples = [json.loads(line) for line in lines]
    expected = {number for numbers in EXCEPTIONS.values() for number in numbers.get(specification, ())}
    assert len(examples) == count
    assert {example["example"] for example in examples if not keeps_its_text(example)} == expected
