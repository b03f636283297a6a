"""A caller's plain values in the shape of a request, for the types that need no lookup."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any, assert_never
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from notion_tasks_mcp.document.fitting import MAX_ITEMS
from notion_tasks_mcp.document.richtext import Json, RichText, rich, text_from_api, text_to_api, utf16_length
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.properties.cells import cell_text, split_items, whole_if_possible
from notion_tasks_mcp.properties.dates import DAY_LENGTH, Moment, parse_moment, relative_moment, with_zone
from notion_tasks_mcp.properties.numbers import parse_number
from notion_tasks_mcp.properties.property_types import PROPERTY_TYPES, SelfContainedShape
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.properties.typed_values import read_date, read_number, read_truth
from notion_tasks_mcp.properties.values import as_list, file_text, request_body

MAX_NAME_LENGTH = 100
_PLAINLY_FINITE = 1e15
_RANGE_SEPARATOR = re.compile(r"→|->|\.\.|–| - | to |/(?= ?\d{4}-)")
# Not "[2027]", which is likelier a name.
_JSON_LIST = re.compile(r'\s*\[\s*(["{].*)?\]\s*', re.DOTALL)
_PLACE = re.compile(r"(?:(.*)\()?(-?\d+(?:\.\d+)?), ?(-?\d+(?:\.\d+)?)\)?", re.DOTALL)


def unfit_value(field: Field, value: object, wanted: str) -> InvalidInput:
    return InvalidInput(f'{field.name} takes {wanted}, not "{shorten(cell_text(value))}".')


def is_nothing(value: object) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def unwrapped(field: Field, value: Any) -> Any:
    """What is inside a value given in Notion's own shape, such as `{"select": {"name": "A"}}`."""
    if isinstance(value, str):  # by far the commonest, and a test for a Mapping is slow
        return value
    if isinstance(value, Mapping):
        for kind in (field.notion_type, field.traits.takes_values_of):
            if kind in value and set(value) <= {kind, "type", "id", "has_more"}:
                return value[kind]
    return list(value) if isinstance(value, tuple) else value


def decoded_list(value: Any) -> Any:
    """A list that was sent as JSON text; anything else as it is."""
    if isinstance(value, str) and _JSON_LIST.fullmatch(value):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def items_of(value: Any) -> list[Any]:
    """A list, perhaps as JSON; or one value, or a cell's text, standing for one."""
    value = decoded_list(value)
    return split_items(value) if isinstance(value, str) else [item for item in as_list(value) if not is_nothing(item)]


def scalar_text(field: Field, value: object, wanted: str) -> str:
    if isinstance(value, Mapping | list):
        raise unfit_value(field, value, wanted)
    return cell_text(value)


def text_for(field: Field, value: Any) -> RichText:
    if isinstance(value, str):
        return rich(value)
    items = as_list(value)
    if items and all(isinstance(item, Mapping) for item in items):
        try:
            spans = text_from_api(items)
            if all(isinstance(span.text, str) for span in spans) and all(set(item) & _RUN_KEYS for item in items):
                return spans
        except (KeyError, TypeError, AttributeError):
            pass
    if any(isinstance(item, Mapping | list) for item in items):
        raise unfit_value(field, value, "text")
    return rich(cell_text(value))


_RUN_KEYS = {"text", "mention", "equation", "plain_text"}


def text_body(field: Field, text: RichText) -> list[Json]:
    body = text_to_api(text)
    if len(body) > MAX_ITEMS:
        raise InvalidInput(f"{field.name} holds at most 200,000 characters in 100 runs. Put long text in the page.")
    return body


def self_contained_body(field: Field, shape: SelfContainedShape, value: Any) -> Any:
    match shape:
        case "string":
            return _string_for(field, value)
        case "number":
            return number_for(field, value)
        case "checkbox":
            return checkbox_for(field, value)
        case "place":
            return _place_for(field, value)
        case "verification":
            return _verification_for(field, value)
        case _:
            assert_never(shape)


def _string_for(field: Field, value: Any) -> str | None:
    text = scalar_text(field, None if value == [] else value, "text").strip()
    if utf16_length(text) > field.traits.max_length:
        raise unfit_value(field, text, f"at most {field.traits.max_length} characters")
    return text or None


def number_for(field: Field, value: Any) -> float | None:
    if is_nothing(value):
        return None
    if type(value) in (int, float) and abs(value) < _PLAINLY_FINITE:
        return whole_if_possible(value)
    number = read_number(field.name, scalar_text(field, value, "a number"), percent=field.is_percent)
    if number is None:
        raise unfit_value(field, value, "a number such as 1234.5")
    return number


def checkbox_for(field: Field, value: Any) -> bool:
    truth = read_truth(cell_text(value))
    if truth is None:
        raise unfit_value(field, value, "true or false")
    return truth


def date_for(field: Field, value: Any, now: datetime) -> tuple[Json | None, str | None]:
    """The date, and the zone that was assumed for it, if any."""
    if is_nothing(value):
        return None, None
    zone = None
    if isinstance(value, Mapping) and "start" in value and set(value) <= {"start", "end", "time_zone"}:
        parts, zone = [value["start"], *filter(None, [value.get("end")])], _zone(field, value.get("time_zone"))
    elif isinstance(value, str) and (moment := parse_moment(value)):
        parts = [moment]
    elif isinstance(value, str):  # read whole first, since one end of a range may settle the other's order
        parts = _RANGE_SEPARATOR.split(read_date(field.name, value) or value)
    else:
        parts = as_list(value)
    ends = [moment for part in parts if (moment := _moment(field, part, now))]
    if len(ends) != len(parts) or len(ends) > 2:
        raise unfit_value(
            field, value, "an ISO date such as 2027-03-04, 2027-03-04T09:30-05:00 or 2027-03-04/2027-03-06"
        )
    times = [end for end in ends if isinstance(end, datetime)]
    if times and len(times) != len(ends):
        raise unfit_value(field, value, "a range with a time at both ends or at neither")
    zoned = [with_zone(time, zone).replace(second=0, microsecond=0) for time in times]
    ends = [*zoned] or ends
    if ends[-1] < ends[0]:
        raise unfit_value(field, value, "a range that ends after it starts")
    assumed = _zone_name(zoned[0]) if not zone and any(time.tzinfo is None for time in times) else None
    return dict(zip(("start", "end"), (end.isoformat() for end in ends), strict=False)), assumed


def _zone(field: Field, name: object) -> str | None:
    try:
        return ZoneInfo(str(name)).key if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise unfit_value(field, name, "a time zone such as Europe/London") from None


def _zone_name(time: datetime) -> str:
    offset = time.isoformat()[len("2027-03-04T09:30:00") :]
    return "UTC" if time.tzname() == "UTC" else f"{time.tzname()} (UTC{offset})"


def _moment(field: Field, part: object, now: datetime) -> Moment | None:
    if isinstance(part, date):
        return part
    text = str(part).strip()
    return relative_moment(text, now) or parse_moment(read_date(field.name, text) or "")


def _place_for(field: Field, value: Any) -> Json | None:
    if is_nothing(value):
        return None
    place = value
    if not isinstance(value, Mapping) and (found := _PLACE.fullmatch(cell_text(value).strip())):
        place = {"lat": float(found[2]), "lon": float(found[3]), "name": (found[1] or "").strip() or None}
    if isinstance(place, Mapping):
        lat, lon = (parse_number(cell_text(place.get(key))) for key in ("lat", "lon"))
        if lat is not None and lon is not None and abs(lat) <= 90 and abs(lon) <= 180:
            return dict(request_body("place", {**place, "lat": lat, "lon": lon}))
    raise unfit_value(field, value, 'coordinates such as "Berlin (52.52, 13.405)" (Notion looks up no addresses)')


def _verification_for(field: Field, value: Any) -> Json:
    state = value.get("state") if isinstance(value, Mapping) else value
    verified = {"verified": True, "unverified": False}.get(cell_text(state).lower(), read_truth(cell_text(state)))
    if verified is None:
        raise unfit_value(field, value, "verified or unverified")
    until = value.get("date") if isinstance(value, Mapping) and verified else None
    return {"state": "verified" if verified else "unverified"} | ({"date": _period(field, until)} if until else {})


def _period(field: Field, given: Any) -> Json:
    """Notion wants a time in both dates of a verification, so a day stands for all of itself."""
    ends = {key: given.get(key) for key in ("start", "end")} if isinstance(given, Mapping) else {}
    if not ends.get("start") or not all(isinstance(end, str) and parse_moment(end) for end in ends.values() if end):
        raise unfit_value(field, given, 'a date such as {"start": "2027-03-01", "end": "2027-06-01"}')
    times = {"start": "T00:00:00Z", "end": "T23:59:00Z"}
    return {**given, **{key: end + times[key] for key, end in ends.items() if end and len(end) == DAY_LENGTH}}


def file_for(field: Field, item: Any, held: list[Json]) -> Json:
    """`held` are the row's present files, which may be named; one that is named is taken out of it."""
    if isinstance(item, Mapping):
        with suppress(KeyError, TypeError):
            entry: Json = request_body("files", [item])[0]
            return {"name": _file_name(file_text(entry))} | entry if "external" in entry else entry
        if "url" in item and set(item) <= {"name", "url"}:
            return file_for(field, str(item["url"]), []) | ({"name": str(item["name"])} if item.get("name") else {})
    text = scalar_text(field, item, "URLs").strip()
    for index, entry in enumerate(held):
        if text in (file_text(entry), entry.get("name")):
            return held.pop(index)
    if not re.fullmatch(r"https?://[^\s\[\]]+", text) or utf16_length(text) > PROPERTY_TYPES["url"].max_length:
        raise unfit_value(field, text, "URLs, or the names of files that it holds (uploadFile adds a local file)")
    return {"name": _file_name(text), "type": "external", "external": {"url": text}}


def _file_name(url: str) -> str:
    return (unquote(urlsplit(url).path.rpartition("/")[2]) or url)[-MAX_NAME_LENGTH // 2 :]
