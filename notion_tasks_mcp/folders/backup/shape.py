"""Whether a record is shaped as Notion gives it. Whoever edits one can change its checksum too."""

from notion_tasks_mcp.document.blocks import SUBPAGES, walk
from notion_tasks_mcp.document.richtext import Json, plain
from notion_tasks_mcp.document.wire import block_from_api
from notion_tasks_mcp.folders.backup.format import Record, objects_in
from notion_tasks_mcp.ids import is_placeholder, parse_id
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.notion.trees import MAX_DEPTH
from notion_tasks_mcp.properties.values import write_shape
from notion_tasks_mcp.rows.visible_schema import whole_schema

# What our readers of Notion's JSON raise when they are given something else.
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, RecursionError)


def check_shape(record: Record) -> None:
    """Reads it as a restore will, and raises one of `MISSHAPEN` while its page can still be named and left out.

    Those readers also take the shapes of a request. In those, a link could pass the check against `--root` unseen.
    """
    sources = [source.data_source for source in record.data_sources]
    _require(record.object["object"] in ("page", "database", "block") and isinstance(record.title, str))
    _require(all(source["object"] == "data_source" for source in sources))
    _require(all(view["object"] == "view" for view in record.views))
    for held in (record.object, *sources, *record.views, *record.comments):
        _check_id(held["id"])
    for source in sources:
        whole_schema(Source(source))
    if record.is_page:
        _check_values(Page(record.object))
    _check_blocks(record.blocks, depth=0)
    for text in (text for block in walk(list(map(block_from_api, record.blocks))) for text in block.texts()):
        plain(text)
    for part in objects_in([record.object, record.blocks, record.comments, sources]):
        mention = part.get("mention")
        if mention and "id" not in mention:  # with an id, it is a property of that name
            _require(part["type"] == "mention" and "type" in mention)


def _check_values(page: Page) -> None:
    for value in page.properties.values():
        _require(isinstance(value["id"], str) and isinstance(value["type"], str))
        if value["type"] != "files":  # which lack their links until they are uploaded
            write_shape(value)
    for links in page.bodies("relation").values():
        for link in links:
            _check_id(link["id"])


def _check_blocks(blocks: list[Json], depth: int) -> None:
    for block in blocks:
        _check_id(block["id"])
        content = block.get(block.get("type", ""))
        _require(depth <= MAX_DEPTH and not (isinstance(content, dict) and isinstance(content.get("children"), list)))
        if block.get("type") in SUBPAGES:
            _require(isinstance(block[block["type"]]["title"], str))
        _check_blocks(block.get("children", []), depth + 1)


def _check_id(notion_id: str) -> None:
    _require(parse_id(notion_id) == notion_id and not is_placeholder(notion_id))


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("not as Notion gives it")
