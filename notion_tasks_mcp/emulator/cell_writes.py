"""Check and save the values of a page's properties."""

from typing import Any

from . import cells, files, membership, rich_text, schemas, shapes, times, users, verification
from .call import Call
from .errors import invalid
from .formula_functions import as_text
from .shapes import Json
from .store import Node, Property, Source

WRITABLE = (
    *(*schemas.TEXT_TYPES, *schemas.OPTION_TYPES),
    *("number", "checkbox", "date", "people", "relation", "files", "place", "verification"),
)
_PLACE_LABELS = ("name", "address", "aws_place_id", "google_place_id")
Changes = list[tuple[Property, Any]]


def parse(call: Call, properties: dict[str, Property], given: Any, at: str = "body.properties") -> Changes:
    changes = []
    for key, cell in shapes.mapping(given, at).items():
        where, prop = f"{at}.{key}", schemas.find(properties, key)
        if prop is None:
            raise invalid(f"{key} is not a property that exists.")
        if prop.type == "title" and isinstance(cell, list):
            cell = {"title": cell}
        kind, content = shapes.variant(cell, where, WRITABLE, ("id", "has_more"))
        if kind != prop.type:
            raise invalid(f"{prop.name} is expected to be {prop.type}.")
        changes.append((prop, parse_value(call, prop, content, f"{where}.{kind}")))
    return changes


def parse_value(call: Call, prop: Property, content: Any, at: str) -> Any:
    kind = prop.type
    if content is None and kind in ("number", "url", "email", "phone_number", "select", "status", "date", "place"):
        return None
    match kind:
        case "title" | "rich_text":
            return rich_text.parse(call, content, at)
        case "number":
            return shapes.number(content, at)
        case "checkbox":
            return shapes.boolean(content, at)
        case "url" | "email" | "phone_number":
            return shapes.string(content, at, 1, call.limit(shapes.MAX_URL if kind == "url" else 100))
        case "select" | "status":
            return [_option_id(call, prop, content, at)]
        case "date":
            return times.parse_date(content, at)
        case "place":
            shapes.record(content, at, ("lat", "lon"), _PLACE_LABELS)
            position = {axis: shapes.number(content[axis], f"{at}.{axis}") for axis in ("lat", "lon")}
            return {**position, **{label: content.get(label) for label in _PLACE_LABELS}}
        case "verification":
            return verification.parse(call, content, at)
    items = shapes.array(content, at, most=call.limit(shapes.MAX_ITEMS))
    if kind == "files":
        return [_file(call, item, where) for item, where in items]
    id_of = {"multi_select": _option_id, "people": _person_id, "relation": _related_id}[kind]
    ids = list(dict.fromkeys(id_of(call, prop, item, where) for item, where in items))
    return _within_limit(call, prop, ids) if prop.config.get("is_limited_to_one") else ids


def _within_limit(call: Call, relation: Property, ids: list[str]) -> list[str]:
    outcome = call.assumptions.over_relation_limit
    if len(ids) > 1 and outcome == "refused":
        raise invalid(f"{relation.name} is limited to one related page, but {len(ids)} were given.")
    return ids[:1] if outcome == "first_kept" else ids


def _option_id(call: Call, prop: Property, fields: Any, at: str) -> str:
    shapes.record(fields, at, optional=("id", "name", "color", "description"))
    options = prop.config["options"]
    option = next((option for option in options if option["id"] == fields["id"]), None) if "id" in fields else None
    if option is None and "id" in fields:
        raise invalid(f'Invalid {prop.type} option: no option of {prop.name} has the id "{fields["id"]}".')
    option = option or schemas.option_named(prop, shapes.string(fields.get("name", shapes.MISSING), f"{at}.name", 1))
    if option is None:
        if prop.type == "status":
            raise invalid(f'Invalid status option. Status option "{fields["name"]}" does not exist.')
        options.append(option := schemas.new_option(call, fields, at))
        call.rollbacks.append(options.pop)
    elif fields.get("color", option["color"]) != option["color"]:
        raise invalid(f"Select option color doesn't match existing for option {option['name']}.")
    return str(option["id"])


def _person_id(call: Call, prop: Property, item: Any, at: str) -> str:
    return users.require(call, shapes.reference(item, at, ("object", "name", "avatar_url", "type", "person", "bot")))


def _related_id(call: Call, prop: Property, item: Any, at: str) -> str:
    row = call.page(shapes.reference(item, at))
    source = membership.source_over(row.parent)
    if source is None or source.id != prop.config["data_source_id"]:
        raise invalid(f"Page {row.id} is not in the data source that {prop.name} is related to.")
    return row.id


def _file(call: Call, item: Any, at: str) -> Json:
    kind, content = shapes.variant(item, at, ("file", "external", "file_upload"), ("name",))
    file = files.parse(call, kind, content, at, "file")
    if kind == "file_upload" and "name" not in item:
        return {"name": files.upload_of(call, file).filename, **file}
    return {"name": shapes.string(item.get("name", shapes.MISSING), f"{at}.name", 1, call.limit(100)), **file}


def save(call: Call, page: Node, changes: Changes) -> None:
    for prop, stored in changes:
        if prop.type == "relation" and prop.config["reverse_id"]:
            _mirror(call, page, prop, stored)
        page.values[prop.id] = stored


def _mirror(call: Call, page: Node, relation: Property, wanted: list[str]) -> None:
    """Keep the other side of a two-way relation in step."""
    reverse_id, held = relation.config["reverse_id"], page.values.get(relation.id, [])
    for row_id in set(held).symmetric_difference(wanted):
        row = call.store.nodes[row_id]
        links = row.values[reverse_id] = row.values.get(reverse_id) or []
        if row_id in wanted:
            links.append(page.id)
        elif page.id in links:
            links.remove(page.id)
        if not call.is_seeding:
            call.touch(row)


def follow_schema(call: Call, source: Source, before: dict[str, Property]) -> None:
    """Bring the rows in line with a changed schema."""
    pages = [*membership.pages_of(call.store, source), *source.templates]
    for old in before.values():
        new = source.properties.get(old.id)
        is_retargeted = new is not None and new.config.get("data_source_id") != old.config.get("data_source_id")
        if new is None or is_retargeted or new.type != old.type:
            for page in pages:
                converted = _converted(call, page, old, new) if new else None
                page.values.pop(old.id, None)
                if converted is not None:
                    page.values[old.id] = converted
        elif new.config.get("reverse_id") not in (None, old.config.get("reverse_id")):
            for page in pages:
                save(call, page, [(new, page.values.pop(new.id, []))])


def _converted(call: Call, page: Node, old: Property, new: Property) -> Any:
    if old.type in schemas.OPTION_TYPES and new.type in schemas.OPTION_TYPES:
        return (page.values.get(old.id) or [])[: None if new.type == "multi_select" else 1]
    text = as_text(cells.operand(call, page, old)) if old.type in WRITABLE else ""
    if not text or new.type in schemas.TEXT_TYPES:
        return (rich_text.from_text(text) if new.type == "rich_text" else text) or None
    if new.type in ("select", "multi_select"):
        names = [name.strip()[:50] for name in text.split(",") if name.strip()]
        chosen = names if new.type == "multi_select" else names[:1]
        return list(dict.fromkeys(_option_id(call, new, {"name": name}, "body") for name in chosen))
    try:
        return shapes.as_javascript(float(text)) if new.type == "number" and text[-1].isdigit() else None
    except ValueError:
        return None
