"""Changes to the tree of blocks: placing, moving, trashing and restoring."""

from typing import Any

from . import rich_text, shapes
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import PAGE, Draft, Node, Record, Source


def require_editable(record: Record) -> None:
    if record.trashed:
        raise invalid("Can't edit block that is archived. You must unarchive the block before editing.")
    if record.in_trash:
        raise invalid("Can't edit page on block with an archived ancestor. You must unarchive the ancestor first.")


def require_editable_or_restored(call: Call, record: Record) -> None:
    is_restoring = record.trashed and call.wants_trash() is False
    if not is_restoring:
        require_editable(record)
    elif record.parent is not None and record.parent.in_trash:
        raise invalid("Can't restore a block with an archived ancestor. You must unarchive the ancestor first.")


def require_outside(record: Record, destination: Record | None) -> None:
    if destination is not None and record in destination.lineage():
        raise invalid("Cannot move a page or database into itself or one of its descendants.")


def index_after(parent: Node, block_id: str) -> int:
    for index, child in enumerate(parent.children):
        if child.id == block_id:
            return index + 1
    raise invalid(f"Block {block_id} is not a child of {parent.id}, so nothing can be placed after it.")


def parse_position(parent: Node, value: Any, start: str, end: str) -> int:
    at = "body.position"
    kind = shapes.choice(shapes.mapping(value, at).get("type"), f"{at}.type", ("after_block", start, end))
    shapes.record(value, at, ("type", kind) if kind == "after_block" else ("type",))
    if kind == "after_block":
        return index_after(parent, shapes.reference(value[kind], f"{at}.{kind}"))
    return 0 if kind == start else len(parent.children)


def new_node(call: Call, kind: str, content: Json, parent: Node | Source | None, index: int | None = None) -> Node:
    node = Node(**call.stamp(), type=kind, content=content)
    call.store.nodes[node.id] = node
    place(node, parent, index)
    if kind == PAGE:
        note_for_search(call, node, is_new=True)
    return node


def place(node: Node, parent: Node | Source | None, index: int | None = None) -> None:
    node.parent = parent
    if isinstance(parent, Source):
        parent.rows[node.id] = node
        node.row_number = parent.rows_made = parent.rows_made + 1
    elif parent is not None:
        parent.children.insert(len(parent.children) if index is None else index, node)


def detach(node: Node) -> None:
    if isinstance(node.parent, Source):
        node.parent.rows.pop(node.id, None)
    elif node.parent is not None and node in node.parent.children:
        node.parent.children.remove(node)


def insert(call: Call, parent: Node, drafts: list[Draft], index: int | None = None) -> list[Node]:
    start = len(parent.children) if index is None else index
    nodes = []
    for offset, draft in enumerate(drafts):
        nodes.append(new_node(call, draft.type, draft.content, parent, start + offset))
        insert(call, nodes[-1], draft.children)
    return nodes


def set_trashed(call: Call, record: Node | Source, trashed: bool | None) -> None:
    if trashed is None or trashed == record.trashed:
        return
    note_for_search(call, record)
    for source in record.sources if isinstance(record, Node) else ():
        note_for_search(call, source)
    record.trashed = trashed
    if isinstance(record, Node) and isinstance(record.parent, Node):
        if trashed:
            detach(record)
        else:
            place(record, record.parent)  # its old place is forgotten
        call.touch(record.parent)
    call.touch(record)


def title_text(call: Call, record: Node | Source) -> str:
    return rich_text.plain(call, record.title if isinstance(record, Source) else rich_text.title_of(record))


def note_for_search(call: Call, record: Node | Source, *, is_new: bool = False) -> None:
    """Remember how search saw a record before a change, so that its index can lag."""
    if not call.is_seeding and (isinstance(record, Source) or record.type == PAGE):
        before = None if is_new or record.in_trash else title_text(call, record)
        call.store.index_history.setdefault(record.id, []).append((call.now, before))
