"""Property values in Notion's shapes: as plain values, in the shape of a request, and compared."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from notion_tasks_mcp.document.richtext import Json, Mention, Span, fold, merged, text_from_api, text_to_api, writable
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.properties.cells import cell_text, whole_if_possible
from notion_tasks_mcp.properties.dates import date_text, instant, parse_moment, timestamp_text
from notion_tasks_mcp.properties.schema import (
    LIST_TYPES,
    PERSON_TYPES,
    RICH_TEXT_TYPES,
    TIMESTAMP_TYPES,
    WRITABLE_TYPES,
)

# From the compact id of a person or a related row to what is shown for it.
LabelsById = Mapping[str, str]


def type_of(value: Mapping[str, Any]) -> str:
    """Requests may leave `type` out."""
    return str(value.get("type") or next((key for key in value if key not in ("id", "has_more")), ""))


def as_list(body: Any) -> list[Any]:
    return body if isinstance(body, list) else [] if body is None else [body]


def ids_in(value: Mapping[str, Any]) -> list[str]:
    """The people or related rows in a value, in compact form."""
    return [compact(entry["id"]) for entry in as_list(value.get(type_of(value)))]


def nested_values(value: Json) -> Iterator[Json]:
    """The value, and those that it rolls up."""
    yield value
    for inner in (value.get("rollup") or {}).get("array") or ():
        yield from nested_values(inner)


def is_uncomputed(value: Mapping[str, Any]) -> bool:
    """Notion gave up on this formula or rollup."""
    return (value.get("rollup") or value.get("formula") or {}).get("type") in ("unsupported", "incomplete")


def plain_value(value: Mapping[str, Any], labels: LabelsById) -> Any:
    """Text, a number, a boolean, a list of those, or None. An id with no label stands for itself."""
    kind = type_of(value)
    body = value.get(kind)
    if kind == "relation" or kind in PERSON_TYPES:
        names = [labels.get(key) or key for key in ids_in(value)]
        return names if kind in LIST_TYPES else next(iter(names), None)
    if kind in LIST_TYPES:
        return [file_text(entry) if kind == "files" else entry.get("name") for entry in body or ()]
    if body is None:
        return None
    if kind in ("formula", "rollup"):
        return plain_value(body, labels)
    if kind == "array":
        return [item for inner in body for item in as_list(plain_value(inner, labels))]
    if reader := _READERS.get(kind):
        return reader(body)
    return body if isinstance(body, str | bool | int | float) and body != "" else None


def _text(items: Any) -> str | None:
    return "".join(item.get("plain_text") or _unlabelled(item) for item in as_list(items)) or None


def _unlabelled(item: Json) -> str:
    return str((item.get("text") or {}).get("content") or (item.get("equation") or {}).get("expression") or "")


def file_text(entry: Mapping[str, Any]) -> str:
    """An external file's URL, or a hosted file's name: its signed link is long and soon expires."""
    return str((entry.get("external") or {}).get("url") or entry.get("name") or "file")


def _place(body: Json) -> str:
    label = ", ".join(dict.fromkeys(part for part in (body.get("name"), body.get("address")) if part))
    position = f"{cell_text(body.get('lat'))}, {cell_text(body.get('lon'))}"
    return f"{label} ({position})" if label else position


def _unique_id(body: Json) -> Any:
    number = body.get("number")
    return f"{body['prefix']}-{number}" if body.get("prefix") and number is not None else number


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(RICH_TEXT_TYPES, _text),
    **dict.fromkeys(TIMESTAMP_TYPES, timestamp_text),
    **dict.fromkeys(("select", "status"), lambda option: option.get("name")),
    "id": compact,
    "number": whole_if_possible,
    "date": date_text,
    "place": _place,
    "unique_id": _unique_id,
    "verification": lambda body: body.get("state"),
}


def write_shape(value: Mapping[str, Any]) -> Json | None:
    """A value that was read, as a request would set it; None if it is read-only.

    Options go by name, so that the result also fits a copy of the database.
    """
    kind = type_of(value)
    if kind not in WRITABLE_TYPES:
        return None
    body = value.get(kind)
    if kind in RICH_TEXT_TYPES:
        return {kind: text_to_api(text_from_api(body))}
    if kind in LIST_TYPES:
        return {kind: [_entry(kind, entry) for entry in body or ()]}
    if kind == "verification":
        verified = body and body.get("state") in ("verified", "expired")
        dated = {"date": _entry("date", body["date"])} if body and body.get("date") else {}
        return {kind: {"state": "verified", **dated} if verified else {"state": "unverified"}}
    return {kind: _entry(kind, body) if isinstance(body, dict) else None if body == "" else body}


def _entry(kind: str, entry: Json) -> Json:
    if kind == "files":
        held = next((key for key in ("external", "file_upload") if key in entry), "file")
        key = "id" if held == "file_upload" else "url"
        return _only(entry, "name") | {"type": held, held: {key: entry[held][key]}}
    if kind == "date":
        return _only(entry, "start", "end", "time_zone")
    if kind == "place":
        return _only(entry, "lat", "lon", "name", "address", "aws_place_id", "google_place_id")
    if kind in ("people", "relation"):
        return _only(entry, "id") | ({"object": "group"} if entry.get("object") == "group" else {})
    return _only(entry, "name") or _only(entry, "id")


def _only(entry: Json, *keys: str) -> Json:
    return {key: entry[key] for key in keys if entry.get(key) is not None}


def same_value(first: Json, second: Json) -> bool:
    """Whether Notion would hold the same after storing either. Each is in the shape of a request or of a reply."""
    kind = type_of(first)
    if kind != type_of(second):
        return False
    if kind not in WRITABLE_TYPES:
        return bool(plain_value(first, {}) == plain_value(second, {}))
    one, other = first.get(kind), second.get(kind)
    if kind in RICH_TEXT_TYPES:
        return _spans(one) == _spans(other)
    if kind in ("people", "relation"):
        return {key.lower() for key in ids_in(first)} == {key.lower() for key in ids_in(second)}
    if kind in ("select", "status", "multi_select"):
        return _all_among(as_list(one), as_list(other)) and _all_among(as_list(other), as_list(one))
    if kind == "files":
        return len(one or ()) == len(other or ()) and all(map(_same_file, one or (), other or ()))
    return _canonical(kind, first) == _canonical(kind, second)


def _canonical(kind: str, value: Json) -> object:
    body = (write_shape(value) or {})[kind]
    if kind == "verification":
        return body["state"], _instants(body.get("date"))
    if kind == "place" and body:
        return _only(body, "lat", "lon", "name", "address")
    return _instants(body) if kind == "date" else body


def _instants(value: Json | None) -> tuple[object, ...]:
    ends = (date_text(value) or "").split("/")
    return tuple(instant(end) if "T" in end and parse_moment(end) else end for end in ends)


def _spans(items: Any) -> tuple[Span, ...]:
    return merged(map(_canonical_span, map(writable, text_from_api(items))))


def _canonical_span(span: Span) -> Span:
    if mention := span.mention:
        dated = {"start": mention.value, "end": mention.end, "time_zone": mention.time_zone}
        key = str(_instants(dated)) if mention.kind == "date" else compact(mention.value)
        return replace(span, text="", link=None, mention=Mention(mention.kind, key))
    return replace(span, link=span.link.rstrip("/")) if span.link else span  # Notion may add a slash to a bare host


def _all_among(options: list[Json], others: list[Json]) -> bool:
    return all(any(_same_option(option, other) for other in others) for option in options)


def _same_option(one: Json, other: Json) -> bool:
    if one.get("name") and other.get("name"):
        return fold(one["name"]) == fold(other["name"])
    return "id" in one and one["id"] == other.get("id")


def _same_file(one: Json, other: Json) -> bool:
    if "external" in one or "external" in other:
        return (file_text(one), one.get("name")) == (file_text(other), other.get("name"))
    if "file" in one and "file" in other:
        return bool(urlsplit(one["file"]["url"]).path == urlsplit(other["file"]["url"]).path)
    if "file_upload" in one and "file_upload" in other:
        return compact(one["file_upload"]["id"]) == compact(other["file_upload"]["id"])
    return one.get("name") == other.get("name")  # an upload reads back as a hosted file; only its name carries over
