"""Blocks and icons to and from the JSON of Notion's API."""

from collections.abc import Mapping
from typing import Any

from notion_tasks_mcp.document.blocks import CAPTIONED_TYPES, HEADINGS, MEDIA, SUBPAGES, TEXT_TYPES, Block
from notion_tasks_mcp.document.richtext import Json, plain, text_from_api, text_to_api

_COLOR = {"color": "default"}
# The fields that a request may hold, each with the value that clears it. Notion adds fields to its replies
# without notice and refuses unknown ones in requests, so only these are ever sent.
WRITABLE_PROPS: dict[str, Json] = {
    **dict.fromkeys(("bulleted_list_item", "numbered_list_item", "quote", "toggle", "table_of_contents"), _COLOR),
    **dict.fromkeys(HEADINGS, _COLOR | {"is_toggleable": False}),
    **dict.fromkeys(("paragraph", "callout"), _COLOR | {"icon": None}),
    "bookmark": {"url": None},
    "embed": {"url": None},
    "to_do": _COLOR | {"checked": False},
    "code": {"language": "plain text"},
    "equation": {"expression": ""},
    "file": {"name": None},
    "table": {"table_width": None, "has_column_header": False, "has_row_header": False},
    "column": {"width_ratio": None},
    "link_to_page": {"page_id": None, "database_id": None, "comment_id": None},
}
_CANNOT_BE_CLEARED = {"icon": "a new icon", "width_ratio": "a new column width"}
_NOT_PROPS = ("rich_text", "caption", "cells", "children", "type", "external", "file", "file_upload")


def block_from_api(raw: Mapping[str, Any]) -> Block:
    """Read a block of a reply, or of a request (with its nested children)."""
    kind = raw.get("type") or "unsupported"
    body = raw.get(kind)
    body = body if isinstance(body, dict) else {}
    nested = raw.get("children") or body.get("children")
    nested = nested if isinstance(nested, list) else []  # meeting notes keep a map of ids under this key
    block = Block(
        kind,
        text=text_from_api(body.get("rich_text")),
        caption=text_from_api(body.get("caption")),
        cells=tuple(text_from_api(cell) for cell in body.get("cells", ())),
        props={key: value for key, value in body.items() if key not in _NOT_PROPS and _is_set(key, value)},
        children=[block_from_api(child) for child in nested],
        id=raw.get("id"),
        unread=bool(raw.get("has_children")) and not nested and kind not in SUBPAGES,
    )
    _flatten_props(block, body)
    if block.is_mirror and block.id and not nested:
        block.unread = True  # only a listing tells an empty original from one that is not shared
    return block


def _is_set(key: str, value: object) -> bool:
    return value is not None and value is not False and (key, value) != ("color", "default")


def _flatten_props(block: Block, body: Mapping[str, Any]) -> None:
    props = block.props
    if block.type in MEDIA:
        if body.get("external"):
            props["url"] = body["external"]["url"]
        elif body.get("file_upload"):
            props["upload"] = body["file_upload"]["id"]
        else:
            props["hosted"] = True
            block.file_url = hosted_url(body)
    if "icon" in props:
        block.file_url = hosted_url(props["icon"])
        props["icon"] = picture_from_api(props["icon"])
    if "synced_from" in props:
        props["synced_from"] = props["synced_from"]["block_id"]
    if isinstance(props.get("title"), list):
        props["title"] = plain(text_from_api(props["title"]))


def hosted_url(holder: Mapping[str, Any] | None) -> str | None:
    """The signed link of a file, icon or cover that Notion hosts."""
    url: str | None = ((holder or {}).get("file") or {}).get("url")
    return url


def picture_from_api(raw: Mapping[str, Any]) -> Json:
    """An icon or cover in the shape of a request. Kinds that cannot be sent keep only their type."""
    kind = raw.get("type") or next(iter(raw))
    if kind == "custom_emoji":
        return {"type": kind, kind: {"id": raw[kind]["id"]}}
    if kind == "icon":
        return {"type": kind, kind: {key: raw[kind][key] for key in ("name", "color") if raw[kind].get(key)}}
    return {"type": kind, kind: raw[kind]} if kind in ("emoji", "external", "file_upload") else {"type": kind}


def is_writable_picture(picture: Mapping[str, Any]) -> bool:
    return picture["type"] in picture


def upload_to_api(upload_id: str) -> Json:
    return {"type": "file_upload", "file_upload": {"id": upload_id}}


def writable_settings(block: Block) -> Json:
    """Each setting of the block's type, with the value that clears it where the block has none that can be sent."""
    cleared = WRITABLE_PROPS.get(block.type, {})
    return cleared | _sendable_settings(block)


def _sendable_settings(block: Block) -> Json:
    settings: Json = {key: block.props[key] for key in WRITABLE_PROPS.get(block.type, ()) if key in block.props}
    if "icon" in settings and not is_writable_picture(settings["icon"]):
        del settings["icon"]
    if not 0 < settings.get("width_ratio", 0.5) < 1:  # a lone column fills its row, which no request may say
        del settings["width_ratio"]
    return settings


def content_to_api(block: Block) -> Json:
    """The fields under a block's type in a request to create it, without children."""
    props = block.props
    body = _sendable_settings(block)
    if block.type in TEXT_TYPES:
        body["rich_text"] = text_to_api(block.text)
    if block.caption and block.type in CAPTIONED_TYPES:
        body["caption"] = text_to_api(block.caption)
    if block.type == "code":
        body.setdefault("language", "plain text")
    elif block.type == "table_row":
        body["cells"] = [text_to_api(cell) for cell in block.cells]
    elif block.type == "synced_block":
        body["synced_from"] = {"type": "block_id", "block_id": props["synced_from"]} if block.is_mirror else None
    elif block.type == "link_to_page":
        body["type"] = next(iter(body))
    elif block.type in MEDIA and "upload" in props:
        body |= upload_to_api(props["upload"])
    elif block.type in MEDIA and "url" in props:
        body |= {"type": "external", "external": {"url": props["url"]}}
    return body


def block_to_api(block: Block) -> Json:
    """A block and all its children in the shape of a request. The caller keeps it within Notion's limits."""
    body = content_to_api(block)
    if (block.children and not block.is_mirror) or block.type == "column":
        body["children"] = [block_to_api(child) for child in block.children]
    return {"type": block.type, block.type: body}


def lasting_settings(old: Block, new: Block) -> list[str]:
    """A sentence for each setting that an update adds and that no later one can clear."""
    added = [what for key, what in _CANNOT_BE_CLEARED.items() if key in new.props and key not in old.props]
    return [f"Undo cannot take {what} away again, since the API cannot." for what in added]


def update_to_api(old: Block, new: Block) -> Json:
    """The body of the request that turns one block's own content into another's of the same type."""
    before, after = content_to_api(old), content_to_api(new)
    cleared: Json = WRITABLE_PROPS.get(new.type, {}) | {"caption": []}
    body = {key: value for key, value in after.items() if before.get(key) != value and key != "type"}
    body |= {key: cleared[key] for key in before.keys() - after.keys() if cleared.get(key) is not None}
    if "rich_text" in after and new.type != "to_do":  # most text blocks demand it in every update
        body["rich_text"] = after["rich_text"]
    return {new.type: body}
