"""Check the blocks in a request, and turn them into drafts."""

import re
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from . import files, rich_text, shapes
from .block_types import CONTAINERS, DEFAULTS, HEADINGS, LANGUAGES, MEDIA, PARENTS, takes_children
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import Draft, Node

MAX_LEVELS = 3
MAX_BLOCKS = 1000
# Keys of a block as it was read, which are ignored when it is sent back.
ENVELOPE = (
    *("object", "id", "parent", "has_children", "in_trash", "archived"),
    *("created_time", "last_edited_time", "created_by", "last_edited_by"),
)
_REQUIRED = ("rich_text", "language", "expression", "url", "table_width", "cells", "synced_from")
_UPDATED_WITH_TEXT = (*HEADINGS, "bulleted_list_item", "numbered_list_item", "quote", "toggle", "template")
_EXTRA_FIELDS = {"column": ("width_ratio",), "file": ("name",), "template": ("rich_text",)}
_LINK_TARGETS = ("page_id", "database_id", "comment_id")
_MEDIA_URLS = {
    "image": r"\.(bmp|gif|heic|ico|jpe?g|png|svg|tiff?|webp|avif)\b",
    "video": r"\.(amv|asf|avi|f4v|flv|gifv|m4v|mkv|mov|mp4|mpe?g|mpv|qt|webm|wmv)\b|youtube\.com|youtu\.be|vimeo\.com",
    "audio": r"\.(aac|flac|m4a|m4b|midi?|mp3|oga|ogg|opus|wav|wma)\b",
    "pdf": r"\.pdf\b",
}


def parse_children(call: Call, value: Any, at: str, parent_type: str, parent_content: Json) -> list[Draft]:
    drafts = [_parse_block(call, item, where, level=1) for item, where in shapes.array(value, at)]
    if (count := count_blocks(drafts)) > MAX_BLOCKS:
        raise invalid(f"Request has {count} blocks; the limit is {MAX_BLOCKS} blocks in one request.")
    check_placement(parent_type, parent_content, drafts)
    return drafts


def count_blocks(drafts: list[Draft]) -> int:
    return sum(1 + count_blocks(draft.children) for draft in drafts)


def _parse_block(call: Call, value: Any, at: str, level: int) -> Draft:
    barred = () if level == 1 else ("column_list", "column", *(CONTAINERS if level == MAX_LEVELS else ()))
    kind, fields = shapes.variant(value, at, [kind for kind in DEFAULTS if kind not in barred], ENVELOPE)
    at = f"{at}.{kind}"
    fields = dict(shapes.mapping(fields, at))
    can_nest = level < MAX_LEVELS and (kind in PARENTS or kind in HEADINGS)
    children = fields.pop("children", shapes.MISSING) if can_nest else shapes.MISSING
    required = [key for key in _REQUIRED if key in DEFAULTS[kind]]
    content = new_content(call, kind, parse_fields(call, kind, fields, at, required, is_new=True))
    if children is shapes.MISSING and kind not in CONTAINERS and kind != "column":
        return Draft(kind, content)
    items = shapes.array(children, f"{at}.children", least=CONTAINERS.get(kind, ("", 0))[1])
    if kind in HEADINGS and items:
        content["is_toggleable"] = True  # even when the request says that it is not
    # A column is on the same level as its list.
    below = level if kind == "column_list" else level + 1
    return Draft(kind, content, [_parse_block(call, item, where, below) for item, where in items])


def new_content(call: Call, kind: str, fields: Json) -> Json:
    content = {**DEFAULTS.get(kind, {}), **fields}
    if kind == "file" and "name" not in content:
        content["name"] = _file_name(call, content)
    return content


def _file_name(call: Call, content: Json) -> str:
    if content["type"] == "file":
        return files.upload_of(call, content).filename or "file"
    return unquote(content["external"]["url"].partition("?")[0].rpartition("/")[2])


def parse_fields(call: Call, kind: str, fields: Json, at: str, required: list[str], *, is_new: bool) -> Json:
    if kind == "link_to_page":
        target, target_id = shapes.variant(fields, at, _LINK_TARGETS)
        target_id = shapes.uuid(target_id, f"{at}.{target}")
        if target != "comment_id" and not call.is_seeding:
            (call.page if target == "page_id" else call.database)(target_id)
        return {"type": target, target: target_id}
    allowed, source = (*DEFAULTS.get(kind, ()), *_EXTRA_FIELDS.get(kind, ())), {}
    if kind in MEDIA and (is_new or fields.keys() - set(allowed)):
        source = files.parse(call, *shapes.variant(fields, at, files.kinds(call), allowed), at, kind)
        fields = {key: value for key, value in fields.items() if key in allowed}
    shapes.record(fields, at, required, fields if call.is_seeding else allowed)
    return {**{key: _parse_field(call, kind, key, value, f"{at}.{key}") for key, value in fields.items()}, **source}


def _parse_field(call: Call, kind: str, key: str, value: Any, at: str) -> Any:
    match key:
        case "rich_text" | "caption" | "title":
            return rich_text.parse(call, value, at)
        case "cells":
            return [rich_text.parse(call, cell, where) for cell, where in shapes.array(value, at)]
        case "icon" if value is not None or not call.is_seeding:
            icon = files.parse_icon(call, value, at)
            if kind == "callout" and icon["type"] == "file" and not call.is_seeding:
                raise invalid("A callout's icon cannot be a file upload.")
            return icon
        case "synced_from" if value is not None:
            return _synced_from(call, value, at)
        case _ if call.is_seeding or key == "synced_from":
            return value
        case "color":
            return shapes.choice(value, at, shapes.TEXT_COLORS)
        case "language":
            return shapes.choice(value, at, LANGUAGES)
        case "expression":
            return shapes.string(value, at, most=rich_text.MAX_EQUATION)
        case "url":
            return value if value == "" else shapes.link(value, at, kind)
        case "name":
            return shapes.string(value, at, 1, 100)
        case "table_width":
            return shapes.integer(value, at, 1, shapes.MAX_ITEMS)
        case "width_ratio":
            if not 0 < shapes.number(value, at) < 1:
                raise shapes.mismatch(at, "between `0` and `1`", value)
            return value
    return shapes.boolean(value, at)


def _synced_from(call: Call, value: Any, at: str) -> Json:
    original_id = shapes.uuid(shapes.variant(value, at, ("block_id",))[1], f"{at}.block_id")
    if not call.is_seeding:
        original = call.block(original_id)
        if original.type != "synced_block" or original.content["synced_from"]:
            raise invalid(f"Block {original_id} is not an original synced block.")
    return {"type": "block_id", "block_id": original_id}


def check_placement(parent_type: str, parent_content: Json, drafts: list[Draft]) -> None:
    if drafts and (not takes_children(parent_type, parent_content) or parent_content.get("synced_from")):
        raise invalid("Block does not support children.")
    only = CONTAINERS.get(parent_type, (None, 0))[0]
    for draft in drafts:
        if draft.type != only and (only or draft.type in ("table_row", "column")):
            raise invalid(f"A block of type {draft.type} cannot be a child of a block of type {parent_type}.")
        _check_against_parent(draft.type, draft.content, parent_type, parent_content)
        check_placement(draft.type, draft.content, draft.children)


def _check_against_parent(kind: str, content: Json, parent_type: str, parent_content: Json) -> None:
    if kind == "table_row" and len(content["cells"]) != parent_content.get("table_width"):
        raise invalid("Number of cells in table row must match the table width of the parent table.")
    if kind == "paragraph" and content["icon"] and parent_type != "tab":
        raise invalid("A paragraph can have an icon only as the direct child of a tab block.")


def parse_update(call: Call, node: Node, kind: str, value: Any) -> Json:
    """The block's content after the update."""
    at = f"body.{kind}"
    fields = dict(shapes.mapping(value, at))
    if kind != node.type:
        raise invalid(f"Block type mismatch: expected {node.type}, but the request updates {kind}.")
    if fields.get("children") == []:
        del fields["children"]
    if "table_width" in fields:
        raise shapes.mismatch(f"{at}.table_width", "not present", fields["table_width"])
    required: list[str] = [key for key in ("expression", "cells", "synced_from") if key in node.content]
    required += ["rich_text"] if kind in _UPDATED_WITH_TEXT else []
    changes = parse_fields(call, kind, fields, at, required, is_new=False)
    if kind == "link_to_page":
        return node.content
    if kind == "synced_block" and changes != node.content:
        raise invalid("The source of a synced block cannot be changed.")
    if "external" in changes and not re.search(_MEDIA_URLS.get(kind, ""), changes["external"]["url"], re.IGNORECASE):
        raise invalid(f"Invalid {kind} url.")
    if changes.get("is_toggleable") is False and node.children:
        raise invalid("Cannot make a heading that has children not toggleable.")
    replaced = ("external", "file") if "type" in changes else ()
    content = {**{key: kept for key, kept in node.content.items() if key not in replaced}, **changes}
    if "name" in changes and not PurePosixPath(content["name"]).suffix:
        content["name"] += PurePosixPath(_file_name(call, content)).suffix
    if isinstance(node.parent, Node):
        _check_against_parent(kind, content, node.parent.type, node.parent.content)
    return content
