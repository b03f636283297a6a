"""Notion's pages, databases and subpage blocks as the mirror stores them."""

from notion_tasks_mcp.document.richtext import Json, plain, text_from_api
from notion_tasks_mcp.mirror.records import Edit, PageKind, StoredPage, storable
from notion_tasks_mcp.notion.objects import Database, Page, parent_of
from notion_tasks_mcp.properties.values import as_list, body_of, traits_in, type_of


def edit_of(raw: Json) -> Edit:
    return raw.get("last_edited_time"), (raw.get("last_edited_by") or {}).get("id")


def of_page(raw: Json, seen_at: float, *, has_all_properties: bool, is_confined: bool) -> StoredPage:
    page = Page(raw)
    stored = _sighting(raw, "row" if page.source_id and not page.is_in_wiki else "page", page.title, seen_at)
    if has_all_properties:
        texts = {name: _words_in(value, is_confined) for name, value in page.properties.items()}
        stored.properties = {storable(name): storable(text) for name, text in texts.items() if text}
        stored.properties_at = seen_at
    return stored


def of_database(raw: Json, seen_at: float) -> StoredPage:
    return _sighting(raw, "database", Database(raw).title, seen_at)


def of_source(raw: Json, seen_at: float) -> StoredPage:
    """Its database, as far as a data source tells of it."""
    return of_database(raw | {"id": raw["parent"]["database_id"], "parent": raw.get("database_parent")}, seen_at)


def of_subpage(raw_block: Json, title: str, page_id: str, seen_at: float) -> StoredPage:
    stored = _sighting(raw_block, "page" if raw_block["type"] == "child_page" else "database", title, seen_at)
    stored.parent = page_id
    return stored


def _sighting(raw: Json, kind: PageKind, title: str, seen_at: float) -> StoredPage:
    stored = StoredPage(raw["id"], kind, storable(title), seen_at, url=raw.get("url"))
    stored.created_time, stored.created_by = raw.get("created_time"), (raw.get("created_by") or {}).get("id")
    stored.last_edited_time, stored.last_edited_by = edit_of(raw)
    match parent_of(raw.get("parent")):
        case ("block", block_id):
            stored.block = block_id
        case ("data_source", source_id):
            stored.source = source_id
            stored.parent = stored.database = raw["parent"].get("database_id")
        case (_, parent_id):
            stored.parent = parent_id
    return stored


def _words_in(value: Json, is_confined: bool) -> str:
    traits, held = traits_in(value), body_of(value)
    if traits.has_options:
        return ", ".join(option["name"] for option in as_list(held))
    if traits.shape not in ("text", "string") or type_of(value) == "title" or not held:
        return ""
    if isinstance(held, str):
        return held
    # Whether a mentioned page is inside the root would take requests to learn, so its title is left out.
    hidden = ("page", "database") if is_confined else ()
    return plain(span for span in text_from_api(held) if not (span.mention and span.mention.kind in hidden))
