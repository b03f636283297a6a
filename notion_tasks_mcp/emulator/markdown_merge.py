"""Make a page's body match edited markdown, keeping the blocks that it still holds."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from . import block_requests, blocks, markdown_writer, tree
from .call import Call
from .errors import invalid
from .markdown_writer import SPELLED_OUT
from .store import DATABASE, PAGE, Draft, Node

MAX_RECORDS = 20_000


class Outline:
    """A body as drafts, with the ids of the blocks that markdown cannot show."""

    def __init__(self, call: Call, root: Node) -> None:
        self._call, self._count = call, 0
        self.unknown_ids: list[str] = []
        self.is_truncated = False
        self.drafts = self._children(root, ())

    def _children(self, node: Node, ancestors: tuple[Node, ...]) -> list[Draft]:
        holder = blocks.original_of(self._call, node)
        if holder in ancestors or holder.in_trash or not self._call.can_see(holder):
            return []
        return [self._draft(child, (*ancestors, holder)) for child in holder.children]

    def _draft(self, node: Node, ancestors: tuple[Node, ...]) -> Draft:
        self._count += 1
        is_withheld = not self._call.can_see(node) or (self._count > MAX_RECORDS and node.type != "table_row")
        self.is_truncated |= is_withheld
        if is_withheld or node.type not in (*SPELLED_OUT, PAGE, DATABASE, "meeting_notes"):
            self.unknown_ids.append(node.id)
            return Draft("unknown", node.content, existing=node)
        children = [] if node.type in (PAGE, DATABASE) else self._children(node, ancestors)
        return Draft(node.type, node.content, children, node)


def walk(drafts: list[Draft]) -> Iterator[Draft]:
    for draft in drafts:
        yield draft
        yield from walk(draft.children)


def check(call: Call, drafts: list[Draft], page: Node | None, parent: Node | None) -> None:
    """`page` is None while it is yet to be created under `parent`."""
    block_requests.check_placement(PAGE, {}, drafts)
    own = set(page.descendants()) if page else set()
    named = [(draft, draft.existing) for draft in walk(drafts) if draft.existing]
    if len({node for _, node in named}) < len(named):
        raise invalid("The markdown names the same page, database or block twice.")
    for draft, node in named:
        if draft.type == "synced_block" and (node not in own or node.type != draft.type):
            draft.existing = None
        elif node not in own:
            if node.type not in (PAGE, DATABASE):
                raise invalid(f"Block {node.id} is not on this page, and cannot be made from markdown.")
            # A tag for a page that is elsewhere moves it here.
            tree.require_editable(call.block(node.id))
            tree.require_outside(node, page or parent)


def merge(call: Call, page: Node, drafts: list[Draft], *, may_delete_children: bool) -> None:
    named = {draft.existing for draft in walk(drafts) if draft.existing}
    _match(call, page, drafts, named)
    kept = {draft.existing for draft in walk(drafts) if draft.existing}
    dropped = list(_dropped(page, kept, whole={draft.existing for draft in walk(drafts) if draft.type == "unknown"}))
    lost = [node for node in dropped if node.type in (PAGE, DATABASE)]
    if lost and not may_delete_children:
        listed = ", ".join(f'"{tree.title_text(call, node)}" ({node.id})' for node in lost)
        raise invalid(
            f"This operation would delete {len(lost)} child page(s) or database(s): {listed}. "
            'Keep their <page url="..."> or <database url="..."> tags, or set allow_deleting_content to true.'
        )
    for node in dropped:
        if node.parent is page or node.parent in kept:
            tree.set_trashed(call, node, True)
    _build(call, page, drafts)


def _dropped(node: Node, kept: set[Node], whole: set[Node | None]) -> Iterator[Node]:
    for child in node.children:
        if child not in kept:
            yield child
        if child not in whole and child.type not in (PAGE, DATABASE):
            yield from _dropped(child, kept, whole)


def _signature(call: Call, draft: Draft) -> str:
    """What a block's own markdown says, without its children, signatures of links and labels of mentions."""
    if draft.type not in SPELLED_OUT:
        return draft.existing.id if draft.existing else ""
    written = markdown_writer.write(call, [Draft(draft.type, draft.content)])
    return re.sub(r'\?X-Amz-[^")]*|[^>]*(?=</mention-)', "", written) + str(draft.content.get("table_width", ""))


def _match(call: Call, parent: Node, drafts: list[Draft], named: set[Node]) -> None:
    """Give each draft the old block that it stands for: an equal one, or else one of its type in the same place."""
    old = [node for node in parent.children if node not in named and node.type in SPELLED_OUT]
    new = [draft for draft in drafts if draft.existing is None]
    before = [_signature(call, Draft(node.type, node.content)) for node in old]
    after = [_signature(call, draft) for draft in new]
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        candidates = old[old_start:old_end]
        for draft in new[new_start:new_end]:
            draft.existing = next((node for node in candidates if _can_become(node, draft)), None)
            if draft.existing:
                candidates.remove(draft.existing)
                # An unchanged block keeps what markdown does not show, such as a code block's caption.
                draft.content = draft.existing.content if change == "equal" else draft.content
    for draft in drafts:
        if draft.existing and draft.type != "unknown":
            _match(call, draft.existing, draft.children, named)


def _can_become(node: Node, draft: Draft) -> bool:
    fixed = ("table_width", "synced_from")
    return node.type == draft.type and all(node.content.get(key) == draft.content.get(key) for key in fixed)


def _build(call: Call, parent: Node, drafts: list[Draft]) -> None:
    parent.children = []
    for draft in drafts:
        node = draft.existing or tree.new_node(call, draft.type, draft.content, parent)
        if draft.existing:
            if node.parent is not parent:
                tree.detach(node)
            tree.place(node, parent)
        if node.content != draft.content:
            node.content = draft.content
            call.touch(node)
        if draft.type != "unknown":
            _build(call, node, draft.children)
