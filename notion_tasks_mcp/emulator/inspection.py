"""Look at the workspace without going through the API."""

from typing import Any

from . import blocks, comments, databases, pages, views
from .call import Call
from .shapes import Json
from .store import DATABASE, PAGE, Node, Record

_VOLATILE = ("created_time", "last_edited_time", "last_edited_by", "expiry_time")


def tree(call: Call, node: Node, ancestors: tuple[Node, ...] = ()) -> list[Json]:
    holder = blocks.original_of(call, node)
    if holder in ancestors:  # a synced block that holds a copy of itself
        return []
    return [
        {
            **blocks.render(call, child),
            "children": [] if child.type in (PAGE, DATABASE) else tree(call, child, (*ancestors, holder)),
        }
        for child in holder.children
    ]


def snapshot(call: Call) -> Json:
    store = call.store
    found = [
        *(_node(call, node) for node in store.nodes.values() if _is_live(node)),
        *(databases.render_source(call, source) for source in store.sources.values() if _is_live(source)),
        *(views.render(view) for view in store.views.values() if _is_live(view)),
        *(comments.render(call, comment) for comment in store.comments.values() if _is_live(comment)),
    ]
    return {item["id"]: _timeless(item) for item in found}


def _is_live(record: Record) -> bool:
    return not record.in_trash


def _node(call: Call, node: Node) -> Json:
    if node.type == DATABASE:
        return databases.render(call, node)
    rendered = pages.render(call, node, is_cut=False) if node.type == PAGE else blocks.render(call, node)
    return {**rendered, "children": [child.id for child in node.children]}


def _timeless(value: Any) -> Any:
    if isinstance(value, list):
        return [_timeless(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "expiry_time" in value:
        return {"url": value["url"].partition("?")[0]}
    return {key: _timeless(item) for key, item in value.items() if key not in _VOLATILE}
