"""Comparing what a page holds with what a write sent, for read-backs, resuming and undo."""

from collections.abc import Mapping

from notion_tasks_mcp.document.fitting import MAX_ITEMS
from notion_tasks_mcp.document.identity import wording
from notion_tasks_mcp.document.richtext import Json, plain, text_from_api
from notion_tasks_mcp.document.wire import hosted_url
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.properties.property_types import TypeName
from notion_tasks_mcp.properties.values import body_of, ids_in, is_filled_in, same_value, traits_in, type_key, type_of

# Notion gives a new row a status and a verification, and fills a relation from its other side. A title is always sent.
_FILLED_UNASKED: tuple[TypeName, ...] = ("status", "verification", "relation", "title")
# The id of a wiki's Owner property, which Notion may fill in with whoever made the page.
_WIKI_OWNER = "verification_owner"


def title_among(values: Mapping[str, Json]) -> str | None:
    """The title that these properties of a request set, if they set one."""
    return next((plain(text_from_api(value["title"])) for value in values.values() if "title" in value), None)


def holds_values(page: Page, sent: Mapping[str, Json]) -> bool:
    """Whether the page has the properties that were sent, keyed by name or id."""
    held = {**{value["id"]: value for value in page.properties.values()}, **page.properties}
    for key, value in sent.items():
        if "title" in value:
            if wording(page.rich_title) != wording(text_from_api(value["title"])):
                return False
        elif key in held and traits_in(held[key]).reads_back and not same_value(value, held[key]):
            return False
    return True


def is_same_value(sent: Json, held: Json | None) -> bool:
    """A cleared status reads as its default, whatever that is."""
    return held is not None and (sent == {"status": None} or same_value(sent, held))


def has_other_values(page: Page, sent: Mapping[str, Json]) -> bool:
    """Whether someone has filled in a property of a new row that was not among those sent."""
    unsent = (value for name, value in page.properties.items() if name not in sent and value["id"] not in sent)
    by_hand = (value for value in unsent if traits_in(value).writable and type_of(value) not in _FILLED_UNASKED)
    return any(is_filled_in(value) for value in by_hand if value["id"] != _WIKI_OWNER)


def cut_to_one(page: Page, sent: Mapping[str, Json]) -> dict[str, Json]:
    """The relations of which Notion kept one link among several that were sent, each as it is now.

    A relation can be limited to one page, and its definition does not show that.
    """
    held = page.bodies("relation")
    several = (name for name, value in sent.items() if "relation" in value and len(set(ids_in(value))) > 1)
    return {name: {"relation": held[name]} for name in several if len(held.get(name, ())) == 1}


def why_not_restorable(old: Json, new: Json) -> str | None:
    """What would keep an undo from writing the old value again."""
    held = body_of(old)
    if isinstance(held, list) and len(held) > MAX_ITEMS:
        return f"one write holds only {MAX_ITEMS} items"
    kept = {link.partition("?")[0] for entry in new.get("files", ()) if (link := hosted_url(entry))}
    if any((link := hosted_url(entry)) and link.partition("?")[0] not in kept for entry in old.get("files", ())):
        return "Notion drops a removed upload"
    return None


def with_change(now: Json, old: Json, new: Json) -> Json:
    """A list as it is now, with what going from `old` to `new` adds and without what it takes away."""
    kind = type_key(now)

    def holds(value: Json, entry: Json) -> bool:
        return any(same_value({kind: [entry]}, {kind: [other]}) for other in value[kind])

    kept = [entry for entry in now[kind] if holds(new, entry) or not holds(old, entry)]
    return {kind: kept + [entry for entry in new[kind] if not holds(old, entry) and not holds(now, entry)]}
