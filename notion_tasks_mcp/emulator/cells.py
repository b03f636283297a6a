"""Read the value of one property of one page."""

from contextvars import ContextVar
from typing import Any

from . import files, formulas, membership, rich_text, rollups, schemas, times, users, verification
from .call import Call
from .formula_functions import Moment
from .shapes import Json
from .store import Node, Property, Source

MAX_REFERENCES = 25
_MAX_DERIVATION_DEPTH = 10  # formulas and rollups can refer to each other in a circle
_derivation_depth = ContextVar("derivation_depth", default=0)


def properties_of(parent: Node | Source | None) -> dict[str, Property]:
    """The properties that a page has under this parent."""
    source = membership.source_over(parent)
    return source.properties if source else {"title": Property("title", "title", "title", {})}


def related(call: Call, page: Node, relation: Property) -> list[Node]:
    """Rows in the trash, or in a data source that is not shared, silently drop out."""
    rows = (call.store.nodes[row_id] for row_id in page.values.get(relation.id, ()))
    return [row for row in rows if not row.in_trash and call.can_see(row)]


def chosen_options(page: Node, prop: Property) -> list[Json]:
    options = prop.config["options"]
    chosen = [option for held in page.values.get(prop.id) or () for option in options if option["id"] == held]
    return chosen or (options[:1] if prop.type == "status" else [])


def plain(call: Call, page: Node, prop: Property) -> Any:
    """The value as filters and sorts see it: text, a number, a boolean, a date, or a list of names or ids."""
    stored = page.values.get(prop.id)
    match prop.type:
        case "title" | "rich_text":
            return rich_text.plain(call, stored or [])
        case "select" | "status":
            return next((option["name"] for option in chosen_options(page, prop)), None)
        case "multi_select":
            return [option["name"] for option in chosen_options(page, prop)]
        case "checkbox":
            return bool(stored)
        case "people":
            return stored or []
        case "files":
            return [file["name"] for file in stored or []]
        case "relation":
            return [row.id for row in related(call, page, prop)]
        case "created_time" | "last_edited_time":
            return {"start": times.to_minute(page.created if prop.type == "created_time" else page.edited), "end": None}
        case "created_by" | "last_edited_by":
            return [page.created_by if prop.type == "created_by" else page.edited_by]
        case "unique_id":
            return page.row_number or None
        case "verification":
            return verification.state_of(call, stored)
        case "formula" | "rollup":
            outcome = _derived(call, page, prop)
            if outcome["type"] == "array":
                return [plain(call, row, rolled) for row, rolled in gathered(call, page, prop)]
            return None if outcome["type"] == "unsupported" else outcome[outcome["type"]]
    return stored


def value(call: Call, page: Node, prop: Property) -> Any:
    """The whole value, in the shape of a reply."""
    stored = page.values.get(prop.id)
    match prop.type:
        case "title" | "rich_text":
            return rich_text.render(call, stored or [])
        case "select" | "status" | "multi_select":
            options = [{key: option[key] for key in ("id", "name", "color")} for option in chosen_options(page, prop)]
            return options if prop.type == "multi_select" else next(iter(options), None)
        case "people":
            return [users.render(call, user_id) for user_id in stored or []]
        case "files":
            return [files.render(call, file) for file in stored or []]
        case "relation":
            return [{"id": row.id} for row in related(call, page, prop)]
        case "created_time" | "last_edited_time":
            return plain(call, page, prop)["start"]
        case "created_by" | "last_edited_by":
            return users.render(call, plain(call, page, prop)[0])
        case "unique_id":
            return {"prefix": prop.config["prefix"], "number": page.row_number or None}
        case "verification":
            return verification.render(call, stored)
        case "formula" | "rollup":
            return _derived(call, page, prop)
        case "button":
            return {}
    return plain(call, page, prop)


def render(call: Call, page: Node, prop: Property, *, is_cut: bool = True) -> Json:
    """The value as a page object holds it, cut after 25 references."""
    sees_few_rows = is_cut and prop.type == "rollup" and call.assumptions.rollups_in_pages == "first_25"
    whole: Any = _rollup(call, page, prop, MAX_REFERENCES) if sees_few_rows else value(call, page, prop)
    cell = {"id": prop.id, "type": prop.type, prop.type: whole}
    if is_cut and prop.type in ("relation", "people"):
        cell[prop.type] = whole[:MAX_REFERENCES]
    elif is_cut and prop.type in ("title", "rich_text") and len(whole) > MAX_REFERENCES:
        cell[prop.type] = _with_later_mentions_blank(whole)
    if prop.type == "relation":
        cell["has_more"] = len(whole) > len(cell["relation"])
    return cell


def _with_later_mentions_blank(runs: list[Json]) -> list[Json]:
    shown, mentions = [], 0
    for run in runs:
        kind = run["mention"]["type"] if run["type"] == "mention" else None
        mentions += kind in ("user", "page", "database")
        if mentions > MAX_REFERENCES and kind == "user":
            partial = {"type": kind, kind: {"object": "user", "id": run["mention"][kind]["id"]}}
            run = {**run, "mention": partial, "plain_text": "@Anonymous"}
        elif mentions > MAX_REFERENCES and kind in ("page", "database"):
            run = {**run, "plain_text": "Untitled"}
        shown.append(run)
    return shown


def gathered(call: Call, page: Node, rollup: Property) -> list[tuple[Node, Property]]:
    """Each related row, with the property of it that is rolled up."""
    source = membership.source_over(page.parent)
    assert source is not None
    relation, rolled = schemas.rollup_path(call, source, rollup)
    return [(row, rolled) for row in related(call, page, relation)] if relation and rolled else []


def _derived(call: Call, page: Node, prop: Property) -> Json:
    depth = _derivation_depth.get()
    if depth > _MAX_DERIVATION_DEPTH:
        return {"type": "unsupported", "unsupported": {}}
    entered = _derivation_depth.set(depth + 1)
    try:
        return _formula(call, page, prop) if prop.type == "formula" else _rollup(call, page, prop)
    finally:
        _derivation_depth.reset(entered)


def _rollup(call: Call, page: Node, prop: Property, most_rows: int | None = None) -> Json:
    pairs = gathered(call, page, prop)[:most_rows]
    return rollups.aggregate(
        prop.config["function"],
        [plain(call, row, rolled) for row, rolled in pairs],
        lambda: [{"type": rolled.type, rolled.type: value(call, row, rolled)} for row, rolled in pairs],
    )


def _formula(call: Call, page: Node, prop: Property) -> Json:
    properties = properties_of(page.parent)
    return formulas.result(
        prop.config["expression"],
        lambda used: operand(call, page, properties[used]) if used in properties else None,
        lambda used: properties[used].type if used in properties else "rich_text",
        call.now,
    )


def operand(call: Call, page: Node, prop: Property) -> Any:
    """The value as formulas see it, with names in place of ids."""
    if prop.type == "relation":
        return [rich_text.plain(call, rich_text.title_of(row)) for row in related(call, page, prop)]
    held = plain(call, page, prop)
    if prop.type in ("people", "created_by", "last_edited_by"):
        return [users.name_of(call, user_id) for user_id in held]
    return Moment.of(held) if isinstance(held, dict) and "start" in held else held
