"""The block endpoints."""

from operator import attrgetter

from . import block_requests, envelopes, files, membership, rich_text, shapes, tree
from .block_types import DEFAULTS, takes_children
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import DATABASE, PAGE, Node

_UPDATABLE = (*(kind for kind in DEFAULTS if kind != "column_list"), "template")


def original_of(call: Call, node: Node) -> Node:
    """The block that holds this one's children: itself, unless it mirrors a synced block."""
    mirrored = node.content.get("synced_from")
    return call.store.nodes.get(mirrored["block_id"], node) if mirrored else node


def visible_children(call: Call, node: Node) -> list[Node]:
    holder = original_of(call, node)
    if holder.in_trash:
        return []
    children, wiki = holder.children, membership.wiki_of(holder)
    if wiki and call.assumptions.wiki_home_lists == "blocks_and_pages":
        children = [*children, *wiki.live_rows()]
    return [child for child in children if call.can_see(child)] if call.store.unshared else children


def render_content(call: Call, node: Node) -> Json:
    if node.type in (PAGE, DATABASE):
        return {"title": rich_text.plain(call, rich_text.title_of(node))}
    content = dict(files.render(call, node.content) or {})
    for key, value in content.items():
        if key in ("rich_text", "caption", "title"):
            content[key] = rich_text.render(call, value)
        elif key == "cells":
            content[key] = [rich_text.render(call, cell) for cell in value]
        elif key == "icon":
            content[key] = files.render(call, value)
    return content


def _has_children(call: Call, node: Node) -> bool:
    children = visible_children(call, node) if node.type == DATABASE else original_of(call, node).children
    return bool(children) or not node.is_listable


def render(call: Call, node: Node) -> Json:
    kind = "transcription" if node.type == "meeting_notes" and call.is_previous_version else node.type
    return {
        "object": "block",
        "id": node.id,
        "parent": envelopes.parent_of(node),
        **envelopes.authorship(node),
        "has_children": _has_children(call, node),
        **envelopes.trash_state(call, node),
        "type": kind,
        kind: render_content(call, node),
    }


def retrieve(call: Call, block_id: str) -> Json:
    return render(call, call.block(block_id))


def list_children(call: Call, block_id: str) -> Json:
    node = call.block(block_id)
    if node.trashed:
        raise call.not_found("block", block_id)
    if not node.is_listable:
        raise invalid(f"Block type {node.content.get('block_type', node.type)} is not supported via the API.")
    call.block(original_of(call, node).id)
    shown, cursor = envelopes.one_page(call, visible_children(call, node), attrgetter("id"))
    return envelopes.listing("block", [render(call, child) for child in shown], cursor)


def append(call: Call, block_id: str) -> Json:
    optional = ("position", "after") if call.is_previous_version else ("position",)
    body = shapes.record(call.body, "body", ("children",), optional)
    named = call.block(block_id)
    parent = call.block(original_of(call, named).id)
    drafts = block_requests.parse_children(call, body["children"], "body.children", parent.type, parent.content)
    if not takes_children(parent.type, parent.content):
        raise invalid("Block does not support children.")
    tree.require_editable(named)
    tree.require_editable(parent)
    if "after" in body:
        index = tree.index_after(parent, shapes.uuid(body["after"], "body.after"))
    else:
        index = tree.parse_position(parent, body.get("position", {"type": "end"}), "start", "end")
    added = tree.insert(call, parent, drafts, index)
    call.touch(parent)
    call.committed = {"committed_resource_id": named.id, "committed_child_ids": [node.id for node in added]}
    # The reply runs on from the new blocks into the siblings after them.
    shown, cursor = envelopes.one_page(call, [n for n in parent.children[index:] if call.can_see(n)], attrgetter("id"))
    return envelopes.listing("block", [render(call, child) for child in shown], cursor)


def update(call: Call, block_id: str) -> Json:
    node = call.block(block_id)
    content = node.content
    if call.body.keys() - set(call.trash_keys):
        kind, fields = shapes.variant(call.body, "body", _UPDATABLE, call.trash_keys)
        content = block_requests.parse_update(call, node, kind, fields)
    if node.type == PAGE:
        raise invalid("Updating a page via the blocks endpoint is unsupported. Call patch /v1/pages/:page_id instead.")
    tree.require_editable_or_restored(call, node)
    tree.set_trashed(call, node, call.wants_trash())
    node.content = content
    call.touch(node)
    return render(call, node)


def delete(call: Call, block_id: str) -> Json:
    node = call.block(block_id)
    tree.require_editable(node)
    tree.set_trashed(call, node, True)
    return render(call, node)
