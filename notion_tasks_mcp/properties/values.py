"""Property values in Notion's shapes: as plain values, in the shape of a request, and compared."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, assert_never
from urllib.parse import urlsplit

from notion_tasks_mcp.document.richtext import Json, Mention, Span, fold, merged, text_from_api, text_to_api, writable
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.properties.cells import cell_text, whole_if_possible
from notion_tasks_mcp.properties.dates import date_text, instant, parse_moment, timestamp_text
from notion_tasks_mcp.properties.property_types import PropertyType, Shape, TypeName, traits_of, type_named

# From the compact id of a person or a related row to what is shown for it.
LabelsById = Mapping[str, str]
_PLACE_KEYS = ("lat", "lon", "name", "address")


def type_key(value: Mapping[str, Any]) -> str:
    """A value's type as Notion spells it. Requests may leave `type` out."""
    return str(value.get("type") or next((key for key in value if key not in ("id", "has_more")), ""))


def type_of(value: Mapping[str, Any]) -> TypeName:
    return type_named(type_key(value))


def traits_in(value: Mapping[str, Any]) -> PropertyType:
    return traits_of(type_key(value))


def body_of(value: Mapping[str, Any]) -> Any:
    """What a value holds: the `3` of `{"type": "number", "number": 3}`."""
    return value.get(type_key(value))


def is_filled_in(value: Mapping[str, Any]) -> bool:
    """Zero counts as a value, but an unticked box or an unverified page does not."""
    body = body_of(value)
    if traits_in(value).shape == "verification":
        return bool(request_body("verification", body)["state"] == "verified")
    return body is not None if traits_in(value).shape == "number" else bool(body)


def as_list(body: Any) -> list[Any]:
    return body if isinstance(body, list) else [] if body is None else [body]


def ids_in(value: Mapping[str, Any]) -> list[str]:
    """The people or related rows in a value, in compact form."""
    return [compact(entry["id"]) for entry in as_list(body_of(value))]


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
    key = type_key(value)
    traits, body = traits_of(key), value.get(key)
    if body is None:
        return [] if traits.is_list else None
    match traits.shape:
        case "text":
            return _text(body)
        case "option":
            return body.get("name")
        case "options":
            return [option.get("name") for option in body]
        case "number":
            return whole_if_possible(body)
        case "date":
            return date_text(body)
        case "timestamp":
            return timestamp_text(body)
        case "people" | "relation" | "author":
            names = [labels.get(each) or each for each in ids_in(value)]
            return names if traits.is_list else next(iter(names), None)
        case "files":
            return list(map(file_text, body))
        case "place":
            return _place(body)
        case "verification":
            return body.get("state")
        case "serial":
            return _unique_id(body)
        case "page_id":
            return compact(body)
        case "computed":
            if body.get("array") is None:
                return plain_value(body, labels)
            return [item for inner in body["array"] for item in as_list(plain_value(inner, labels))]
        case "string" | "checkbox" | "opaque":  # a formula's "string" and "boolean" count as opaque
            return body if isinstance(body, str | bool | int | float) and body != "" else None
        case _:
            assert_never(traits.shape)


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


def write_shape(value: Mapping[str, Any]) -> Json | None:
    """A value that was read, as a request would set it; None if it is read-only.

    Options go by name, so that the result also fits a copy of the database.
    """
    key, traits = type_key(value), traits_in(value)
    return {key: request_body(traits.shape, value.get(key))} if traits.writable else None


def cleared(value: Mapping[str, Any]) -> Json:
    """The request that empties a property of this value's type."""
    return {type_key(value): request_body(traits_in(value).shape, None)}


def request_body(shape: Shape, body: Any) -> Any:
    """What a request holds to set that body again; for None, what it holds to clear the property."""
    match shape:
        case "text":
            return text_to_api(text_from_api(body))
        case "string" | "number":
            return None if body == "" else body
        case "checkbox":
            return bool(body)
        case "option":
            return body and (_only(body, "name") or _only(body, "id"))
        case "options":
            return [request_body("option", option) for option in body or ()]
        case "date":
            return body and _only(body, "start", "end", "time_zone")
        case "people" | "relation":
            return list(map(_reference, body or ()))
        case "files":
            return list(map(_file, body or ()))
        case "place":
            return body and _only(body, *_PLACE_KEYS, "aws_place_id", "google_place_id")
        case "verification":
            if not body or body.get("state") not in ("verified", "expired"):
                return {"state": "unverified"}
            return {"state": "verified"} | ({"date": request_body("date", body["date"])} if body.get("date") else {})
        case "timestamp" | "author" | "serial" | "computed" | "page_id" | "opaque":
            return None
        case _:
            assert_never(shape)


def _reference(entry: Json) -> Json:
    return _only(entry, "id") | ({"object": "group"} if entry.get("object") == "group" else {})


def _file(entry: Json) -> Json:
    held = next((key for key in ("external", "file_upload") if key in entry), "file")
    key = "id" if held == "file_upload" else "url"
    return _only(entry, "name") | {"type": held, held: {key: entry[held][key]}}


def _only(entry: Json, *keys: str) -> Json:
    return {key: entry[key] for key in keys if entry.get(key) is not None}


def same_value(first: Json, second: Json) -> bool:
    """Whether Notion would hold the same after storing either. Each is in the shape of a request or of a reply."""
    if type_key(first) != type_key(second):
        return False
    one, other = body_of(first), body_of(second)
    match shape := traits_in(first).shape:
        case "text":
            return _spans(one) == _spans(other)
        case "people" | "relation":
            return {key.lower() for key in ids_in(first)} == {key.lower() for key in ids_in(second)}
        case "option" | "options":
            return _all_among(as_list(one), as_list(other)) and _all_among(as_list(other), as_list(one))
        case "files":
            return len(one or ()) == len(other or ()) and all(map(_same_file, one or (), other or ()))
        case "date":
            return _instants(one) == _instants(other)
        case "place":
            return _only(one or {}, *_PLACE_KEYS) == _only(other or {}, *_PLACE_KEYS)
        case "verification":
            one, other = request_body(shape, one), request_body(shape, other)
            return one["state"] == other["state"] and _same_period(one.get("date"), other.get("date"))
        case "string" | "number" | "checkbox":
            return bool(request_body(shape, one) == request_body(shape, other))
        case "timestamp" | "author" | "serial" | "computed" | "page_id" | "opaque":
            return bool(plain_value(first, {}) == plain_value(second, {}))
        case _:
            assert_never(shape)


def _same_period(one: Json | None, other: Json | None) -> bool:
    """Notion may give a verification that was sent with no dates a start of its own."""
    if one and other:
        return _instants(one) == _instants(other)
    return not (one or other or {}).get("end")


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
