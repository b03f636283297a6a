"""Mentions to and from their tags."""

import re
from datetime import datetime
from functools import cache
from zoneinfo import available_timezones

from notion_tasks_mcp.document.richtext import MENTIONS_BY_ID, Mention, Span, is_writable_link
from notion_tasks_mcp.ids import compact, is_short_ref, parse_id, parse_link
from notion_tasks_mcp.markdown.entities import encode_body
from notion_tasks_mcp.markdown.parsed import Warnings
from notion_tasks_mcp.markdown.tags import Attributes, element, take

_KIND_BY_NAME = {
    **{kind: kind for kind in MENTIONS_BY_ID},
    **dict.fromkeys(("collection", "data-source", "data_source"), "database"),
    "emoji": "custom_emoji",
}
# Python takes many more forms than Notion does.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_zones = cache(available_timezones)


def write_mention(mention: Mention, label: str) -> str:
    attributes: dict[str, object]
    if mention.kind == "date":
        return element("date", {"start": mention.value, "end": mention.end, "time-zone": mention.time_zone})
    if mention.kind == "template_mention":
        attributes = {"template": mention.value}
    elif mention.kind not in MENTIONS_BY_ID:
        attributes = {"type": mention.kind, "url": mention.value}
    elif mention.value:
        attributes = {"url": f"{mention.kind.removeprefix('custom_')}://{compact(mention.value)}"}
    else:
        attributes = {"type": None if mention.kind == _kind_of_label(label) else mention.kind}
    return element("mention", attributes, encode_body(label))


def read_mention(name: str, attributes: Attributes, label: str, warnings: Warnings) -> Span | None:
    """The span for a mention's tag, or None if it names nothing."""
    stated = take(attributes, "type") or name.removeprefix("mention").lstrip("-")
    if stated == "date":
        return _read_date(attributes, label, warnings)
    if (template := take(attributes, "template")) in ("today", "now", "me"):
        return Span(label, mention=Mention("template_mention", template or ""))
    url = take(attributes, "url", "href", "id", "ref")
    kind = _KIND_BY_NAME.get(stated)
    # Kinds such as link previews are known by their URL. A name like "collection" with an id is not one of them.
    is_known_by_url = name == "mention" and stated not in ("", *MENTIONS_BY_ID)
    is_alias_with_id = kind and url and not is_writable_link(url)
    if is_known_by_url and url is not None and not is_alias_with_id:
        return Span(label, mention=Mention(stated, url))
    scheme, _, rest = (url or "").strip("{}").partition("://")
    kind = kind or _KIND_BY_NAME.get(scheme)
    linked = parse_link(url or "")
    if found := parse_id(rest) or (linked and linked.id):
        likely_kind = "page" if scheme in ("http", "https") else _kind_of_label(label)
        return Span(label, mention=Mention(kind or likely_kind, found))
    if url and is_writable_link(url):
        return Span(label or url, link=url)
    if url and is_short_ref(rest or url):  # looked up like a title
        return Span(rest or url, mention=Mention("page"))
    label = label or rest
    kind = kind or _kind_of_label(label)
    if not label.strip() or kind == "custom_emoji":
        return None
    return Span(label, mention=Mention("user" if kind == "user" else "page"))


def _kind_of_label(label: str) -> str:
    return "user" if label.lstrip("{").startswith(("@", "user://")) else "page"


def _read_date(attributes: Attributes, label: str, warnings: Warnings) -> Span | None:
    start, end = take(attributes, "start", "date", "value") or label.strip(), take(attributes, "end")
    if end_time := take(attributes, "end-time"):
        end = f"{end or start}T{end_time}"
    if start_time := take(attributes, "start-time"):
        start = f"{start}T{start_time}"
    start, end = start.replace(" ", "T", 1), end and end.replace(" ", "T", 1)
    for moment in (start, end or start):
        if not _is_iso(moment):
            warnings.add("Dates must be ISO, as in 2027-03-04T09:30; these stay text", moment)
            return None
    zone = take(attributes, "time-zone", "timezone")
    if zone and zone not in _zones():
        warnings.add("Time zones must be like Europe/Paris; these dates stay text", zone)
        return None
    return Span(start, mention=Mention("date", start, end or None, zone))


def _is_iso(moment: str) -> bool:
    try:
        datetime.fromisoformat(moment)
    except ValueError:
        return False
    return _ISO_DATE.fullmatch(moment) is not None
