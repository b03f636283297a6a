"""Colours and icons as the values of attributes."""

import re
from collections.abc import Mapping
from typing import Any

from notion_tasks_mcp.document.emoji import is_emoji
from notion_tasks_mcp.document.richtext import COLORS, Json, is_writable_link
from notion_tasks_mcp.ids import compact, parse_id
from notion_tasks_mcp.markdown.parsed import Warnings

_BACKGROUND = re.compile(r"[-_ ]?(?:bg|background)$")
_BUILT_IN_ICON = re.compile(r"https://www\.notion\.so/icons/([\w-]+)_([a-z]+)\.svg")
_ID_PREFIXES = {"custom_emoji": "custom", "file_upload": "upload"}
_ALERTS = {
    **dict.fromkeys(("note", "info"), ("ℹ️", "blue")),
    **dict.fromkeys(("tip", "hint"), ("💡", "green")),
    **dict.fromkeys(("caution", "danger", "error", "failure", "fail", "missing"), ("🛑", "red")),
    "important": ("❗", "purple"),
    **dict.fromkeys(("warning", "attention"), ("⚠️", "yellow")),
    **dict.fromkeys(("success", "check", "done"), ("✅", "green")),
    **dict.fromkeys(("question", "help", "faq"), ("❓", "gray")),
}


def write_color(color: object) -> str | None:
    return color.replace("_background", "_bg") if isinstance(color, str) and color in COLORS - {"default"} else None


def read_color(written: str | None, warnings: Warnings) -> str:
    color = _BACKGROUND.sub("_background", (written or "default").strip().lower().replace("grey", "gray"))
    if color in COLORS:
        return color
    warnings.add("Colours that Notion lacks were left out", written or "")
    return "default"


def write_icon(icon: Mapping[str, Any] | None) -> str | None:
    if not icon:
        return None
    kind: str = icon["type"]
    body = icon.get(kind)
    if not body:
        return "hosted" if kind == "file" else f"hosted:{kind}"
    if kind in _ID_PREFIXES:
        return f"{_ID_PREFIXES[kind]}:{compact(body['id'])}"
    if kind == "icon":
        return ":".join(("icon", *(body[key] for key in ("name", "color") if key in body)))
    if kind == "external" and (built_in := _BUILT_IN_ICON.fullmatch(body["url"])):  # as Notion will read it back
        return ":".join(("icon", *built_in.groups()))
    return str(body["url"] if kind == "external" else body)


def read_icon(written: str, warnings: Warnings) -> Json | None:
    prefix, _, rest = written.partition(":")
    for kind, id_prefix in _ID_PREFIXES.items():
        if prefix == id_prefix and (found := parse_id(rest)):
            return {"type": kind, kind: {"id": found}}
    if prefix == "hosted":
        return {"type": rest or "file"}
    if prefix == "icon" and rest:
        return {"type": "icon", "icon": dict(zip(("name", "color"), rest.split(":"), strict=False))}
    if is_writable_link(written) or written.startswith(("/", "data:")):  # Notion itself holds the last two
        return {"type": "external", "external": {"url": written}}
    if is_emoji(written.strip()):
        return {"type": "emoji", "emoji": written.strip()}
    if named := alert_props(written.strip(":")):
        return dict(named["icon"])
    if written:
        warnings.add("Icons that are not an emoji or a URL were left out", written)
    return None


def alert_props(kind: str) -> Json | None:
    """The look of a callout for GitHub's `[!NOTE]` and its like."""
    if kind.lower() not in _ALERTS:
        return None
    emoji, color = _ALERTS[kind.lower()]
    return {"icon": {"type": "emoji", "emoji": emoji}, "color": f"{color}_background"}
