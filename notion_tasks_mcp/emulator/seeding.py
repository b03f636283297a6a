"""Fill the workspace directly, with none of the API's limits and all that Notion's app can make."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from . import block_requests, cell_writes, cells, databases, files, membership, rich_text, schemas, tree
from .block_types import DEFAULTS
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import DATABASE, PAGE, Node, Property, Source

Block = Json | str
_NOT_A_TYPE = (*block_requests.ENVELOPE, "children", "listable")
_SEEDED_HISTORY = 60 * 86_400  # seconds from a data source's first seeded row to now
WIKI_PROPERTIES = {"Page": "title", "Tags": "multi_select", "Last edited time": "last_edited_time"}


def add_page(call: Call, parent: Node | Source | None, title: Any, icon: Any = None, cover: Any = None) -> Node:
    decorations = {"icon": icon and files.parse_icon(call, icon, "icon")}
    decorations["cover"] = cover and files.parse_cover(call, cover, "cover")
    runs = rich_text.parse(call, title, "title")
    if isinstance(parent, Node):
        parent = membership.wiki_of(parent) or parent
    page = tree.new_node(call, PAGE, decorations, parent)
    page.values["title"] = runs
    return page


def make_wiki(source: Source) -> None:
    """Notion gives these two properties the same ids in every wiki."""
    source.is_wiki = True
    source.properties["verification"] = Property("verification", "Verification", "verification", {})
    source.properties["verification_owner"] = Property("verification_owner", "Owner", "people", {})


def set_values(call: Call, page: Node, values: Mapping[str, Any]) -> None:
    by_name = {prop.name: prop for prop in cells.properties_of(page.parent).values()}
    cell_writes.save(call, page, parse_row(call, by_name, values))


def add_blocks(call: Call, parent: Node, blocks: Iterable[Block], new_ids: dict[str, str]) -> list[Node]:
    """`new_ids` maps the ids that the blocks came with, so that a synced copy finds its original."""
    return [_add_block(call, parent, block, new_ids) for block in blocks]


def _add_block(call: Call, parent: Node, block: Block, new_ids: dict[str, str]) -> Node:
    if isinstance(block, str):
        block = {"paragraph": {"rich_text": block}}
    kind = block.get("type") or next(key for key in block if key not in _NOT_A_TYPE)
    fields = dict(block.get(kind) or {})
    nested = fields.pop("children") if isinstance(fields.get("children"), list) else []
    children = block.get("children") or nested
    if kind == PAGE:
        node = add_page(call, parent, fields.get("title", ""))
    elif kind == DATABASE:
        title = rich_text.parse(call, fields.get("title", ""), "title")
        node = tree.new_node(call, DATABASE, {**databases.blank_content(), "title": title}, parent)
    else:
        content = block_requests.parse_fields(call, kind, fields, f"block.{kind}", [], is_new=True)
        node = tree.new_node(call, kind, block_requests.new_content(call, kind, content), parent)
    if "id" in block:
        new_ids[block["id"]] = node.id
    if mirrored := node.content.get("synced_from"):
        mirrored["block_id"] = new_ids.get(mirrored["block_id"], mirrored["block_id"])
        if mirrored["block_id"] in call.store.nodes:
            return node
    is_opaque = kind not in DEFAULTS and kind not in (PAGE, DATABASE) and block.get("has_children") and not children
    node.is_listable = block.get("listable", not is_opaque)
    add_blocks(call, node, children, new_ids)
    if kind == "table" and "table_width" not in fields and node.children:
        node.content["table_width"] = len(node.children[0].content["cells"])
    if isinstance(sections := node.content.get("children"), dict):  # meeting notes name their parts by id
        node.content["children"] = {name: new_ids.get(old, old) for name, old in sections.items()}
    return node


def schema(properties: Mapping[str, Any]) -> Json:
    """Expand the short forms: a type's name alone, and options as plain names."""
    expanded = {}
    for name, definition in properties.items():
        definition = {definition: {}} if isinstance(definition, str) else dict(definition)
        for kind in definition.keys() & set(schemas.OPTION_TYPES):
            config = {"options": definition[kind]} if isinstance(definition[kind], list) else definition[kind]
            options = [{"name": option} if isinstance(option, str) else option for option in config.get("options", ())]
            definition[kind] = {"options": options} if options else {}
        expanded[name] = definition
    has_title = any("title" in definition for definition in expanded.values())
    return expanded if has_title else {"Name": {"title": {}}, **expanded}


def add_rows(
    call: Call, source: Source, rows: Iterable[Mapping[str, Any]], start: float | None, spacing: float
) -> list[str]:
    created = call.now - _SEEDED_HISTORY + source.rows_made * spacing if start is None else start
    by_name = {prop.name: prop for prop in source.properties.values()}
    ids = []
    for values in rows:
        changes = parse_row(call, by_name, values)
        row = tree.new_node(call, PAGE, {}, source)
        row.created = row.edited = min(created, call.now)
        cell_writes.save(call, row, changes)
        ids.append(row.id)
        created += spacing
    return ids


def parse_row(call: Call, by_name: dict[str, Property], values: Mapping[str, Any]) -> cell_writes.Changes:
    changes = []
    for name, value in values.items():
        prop = by_name.get(name)
        if prop is None or prop.type not in cell_writes.WRITABLE:
            raise invalid(f"{name} is not a property that exists and can be written.")
        if value is not None:
            is_wrapped = isinstance(value, dict) and prop.type in value
            content = value[prop.type] if is_wrapped else _write_shape(call, prop, value)
            changes.append((prop, cell_writes.parse_value(call, prop, content, f"row.{name}")))
    return changes


def _write_shape(call: Call, prop: Property, value: Any) -> Any:
    if prop.type in ("multi_select", "people", "relation", "files"):
        items = [value] if isinstance(value, str) else value
        return [_item_shape(call, prop, item) if isinstance(item, str) else item for item in items]
    if isinstance(value, date):
        value = value.isoformat()
    if isinstance(value, str) and prop.type not in ("title", "rich_text"):
        key = {"select": "name", "status": "name", "date": "start", "verification": "state"}.get(prop.type)
        return ({key: value} if key else value) if value else None
    return value


def _item_shape(call: Call, prop: Property, item: str) -> Json:
    if prop.type != "files":
        return {"name" if prop.type == "multi_select" else "id": item}
    if item in call.store.uploads:
        return {"file_upload": {"id": item}}
    return {"name": item.rpartition("/")[2], "external": {"url": item}}
