"""Page bodies as Notion really sent them."""

import json

import pytest

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.wire import block_from_api
from notion_tasks_mcp.markdown import parse_markdown, to_markdown
from notion_tasks_mcp.markdown.languages import LANGUAGES


def raw_blocks(value):
    if isinstance(value, dict) and value.get("object") == "block" and "type" in value:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from raw_blocks(item)


def bodies_in(path):
    """Every version of every block alone, and the last versions as trees under their pages."""
    latest, parents = {}, {}
    for line in path.read_text().splitlines():
        for raw in raw_blocks(json.loads(line).get("response")):
            yield [block_from_api(raw)]
            latest[raw["id"]] = block_from_api(raw)
            parents[raw["id"]] = raw["parent"].get(raw["parent"]["type"])
            if raw.get("in_trash"):
                del latest[raw["id"]]
    pages = {}
    for block_id, block in latest.items():
        parent = latest.get(parents[block_id])
        is_page = parent is None or parent.type == "child_page"
        (pages.setdefault(parents[block_id], []) if is_page else parent.children).append(block)
    yield from pages.values()


def enclosed(blocks):
    """Rows and columns were often recorded without their parents."""
    if blocks[0].type == "table_row":
        return [Block("table", props={"table_width": len(blocks[0].cells)}, children=blocks)]
    return [Block("column_list", children=blocks)] if blocks[0].type == "column" else blocks


def texts_of(blocks):
    """Dates are shown by their value, not by Notion's label."""
    return [
        (
            block.type,
            len(block.children),
            block.props.get("title") or block.props.get("expression"),
            [[span.mention if span.mention else span for span in text] for text in block.texts()],
            [span.text for text in block.texts() for span in text if span.mention and span.mention.kind != "date"],
        )
        for block in walk(blocks)
    ]


@pytest.fixture(scope="module")
def bodies(shared):
    return [enclosed(body) for path in sorted(shared.glob("notion/recordings/*.jsonl")) for body in bodies_in(path)]


def test_no_recorded_text_is_lost_and_writing_it_back_changes_nothing(bodies):
    assert len({block.type for body in bodies for block in walk(body)}) >= 25
    for body in bodies:
        markdown = to_markdown(body)
        parsed = parse_markdown(markdown)
        assert texts_of(parsed.blocks) == texts_of(body)
        assert (to_markdown(parsed.blocks), parsed.warnings) == (markdown, [])
        assert not any(block.file_url and block.file_url in markdown for block in walk(body))


def test_the_languages_are_those_of_the_api(shared):
    schemas = json.loads((shared / "notion/openapi.json").read_text())["components"]["schemas"]
    assert set(schemas["languageRequest"]["enum"]) == LANGUAGES
