"""Turns new pages and new blocks into steps."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile

from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.steps import (
    START,
    AddLinkedView,
    Append,
    Create,
    LearnChildIds,
    RemoveBlock,
    Step,
    UpdateBlock,
)
from notion_tasks_mcp.document.blocks import SUBPAGES, Block, holders, walk
from notion_tasks_mcp.document.fitting import MAX_ITEMS, fitted, fitted_field, json_size, without_tab_icon
from notion_tasks_mcp.document.identity import Fingerprint, fingerprint, irreplaceable
from notion_tasks_mcp.document.packing import leading_whole, pack
from notion_tasks_mcp.document.richtext import Json, RichText, Span, merged, plain, text_to_api
from notion_tasks_mcp.drafting.schema.steps import add_steps_of_views, new_view
from notion_tasks_mcp.ids import PLACEHOLDER_PREFIX, compact, is_placeholder, parse_id, placeholder

MAX_FOLLOWED = 20

Lookalikes = Mapping[Fingerprint, list[str]]
"""The ids of a parent's present children, by how they read."""


@dataclass
class NewPage:
    title: RichText
    blocks: list[Block] = field(default_factory=list)
    properties: Json = field(default_factory=dict)
    """In the shape of a request. A title among them wins over `title`."""
    fields: Json = field(default_factory=dict)
    """Other keys of the request: icon, cover, position."""
    id: str = field(default_factory=placeholder)
    lookalikes: list[str] = field(default_factory=list)


def page_parent(page_id: str) -> Json:
    return {"type": "page_id", "page_id": page_id}


def source_parent(source_id: str) -> Json:
    return {"type": "data_source_id", "data_source_id": source_id}


class Writer:
    """Pages are created first and filled by `finish`, so that a body can link to any page of the same plan.

    A block to be written has no id or a placeholder; a block with a real id is already in its place.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.subpages: dict[str, Callable[[str], object]] = {}
        """By a subpage block's id: what puts that page or database at the end of a given page."""
        self.wanted: set[str] = set()
        """Placeholders of blocks whose real ids a later step needs."""
        self._later: deque[Callable[[], None]] = deque()
        self._created: set[str] = set()
        self._appended: set[str | None] = set()
        self._last: list[UpdateBlock] = []

    def later(self, work: Callable[[], None]) -> None:
        self._later.append(work)

    def finish(self) -> None:
        while self._later:
            self._later.popleft()()
        self.plan.steps += self._last
        self._last = []

    def update_last(self, old: Block, new: Block, parent_id: str | None = None) -> None:
        """Change a new block once every other exists, for a link that points at one of them."""
        self.wanted.add(str(old.id))
        self._last.append(UpdateBlock(old=old, new=new, parent_id=parent_id, inside_new=True))

    def create_page(self, page: NewPage, parent: Json) -> Create:
        properties = page.properties
        if not any("title" in value for value in properties.values()):
            properties = {"title": {"title": text_to_api(fitted_field(page.title, self.plan.notes))}} | properties
        body = {"parent": parent, "properties": properties, **page.fields}
        blocks = self._prepared(list(map(without_tab_icon, page.blocks)))
        inline = self._inline(blocks, json_size(body))
        step = Create(
            kind="page",
            id=page.id,
            title=plain(page.title),
            source_id=parent.get("data_source_id"),
            body=body,
            children=inline,
            lookalikes=page.lookalikes,
            inside_new=is_placeholder(parent[parent["type"]]),
        )
        self.plan.steps.append(step)
        self._created.add(page.id)
        self._place(page.id, blocks[len(inline) :], existing=(), skip=len(inline))
        return step

    def insert(self, parent_id: str, children: Sequence[Block], existing: Sequence[Block]) -> None:
        """Write those of `children` that are new, among the ones that stay. `existing` is all that is there now."""
        prepared: list[Block] = []
        for is_there, run in groupby(children, key=self._is_there):
            blocks = list(run)
            prepared += blocks if is_there else self._prepared(blocks)
        self._place(parent_id, prepared, existing, skip=0)

    def remove(
        self,
        parent_id: str,
        siblings: Sequence[Block],
        removed_ids: Collection[str | None],
        copied: Set[str | None] = frozenset(),
    ) -> None:
        """`copied` are the ids of blocks whose copies this plan writes elsewhere."""
        for index, block in enumerate(siblings):
            if block.id not in removed_ids:
                continue
            follows = []
            for earlier in reversed(siblings[max(index - MAX_FOLLOWED, 0) : index]):
                follows.append(str(earlier.id))
                if not irreplaceable([earlier]) and not any(inner.unread for inner in walk([earlier])):
                    break
            else:
                if index <= MAX_FOLLOWED:
                    follows.append(START)
            is_source = any(inner.id in copied for inner in walk([block], mirrors=False))
            self.plan.steps.append(RemoveBlock(parent_id=parent_id, block=block, follows=follows, is_source=is_source))

    def _is_there(self, block: Block) -> bool:
        return block.id is not None and not is_placeholder(block.id) and block.id not in self.subpages

    def _prepared(self, blocks: list[Block]) -> list[Block]:
        blocks = fitted(blocks, self.plan.notes)
        for block in walk(blocks):
            block.id = block.id or placeholder()
        self._hold_back_mirrors(blocks)
        return blocks

    def _hold_back_mirrors(self, blocks: list[Block]) -> None:
        """A mirror of a new original is written once that exists, so the ids around it must be learnt."""
        for holder in holders(blocks):
            if any(map(_mirrors_new_block, holder.children)):
                self.wanted.update(str(block.id) for block in (holder, *holder.children))
                self.wanted.update(b.props["synced_from"] for b in holder.children if _mirrors_new_block(b))

    def _inline(self, blocks: list[Block], used_bytes: int) -> list[Block]:
        """Their ids are never learnt, so nothing can later be placed between them and a subpage."""
        leading = list(takewhile(lambda block: block.type not in SUBPAGES or block.is_new_linked_database, blocks))
        inline = leading_whole(list(takewhile(self._needs_nothing, leading[:MAX_ITEMS])), used_bytes)
        return inline if len(leading) in (len(blocks), len(inline)) else []

    def _needs_nothing(self, top: Block) -> bool:
        for block in walk([top]):
            spans = [span for text in block.texts() for span in text]
            targets = [
                *map(str, block.props.values()),
                *(s.mention.value if s.mention else s.link or "" for s in spans),
            ]
            if block.is_new_linked_database or block.id in self.wanted or any(map(self._awaits_creation, targets)):
                return False
        return True

    def _awaits_creation(self, target: str) -> bool:
        return compact(PLACEHOLDER_PREFIX) in compact(target) and target not in self._created

    def _place(self, parent_id: str, children: list[Block], existing: Sequence[Block], skip: int) -> None:
        subpages = [block for block in children if block.id in self.subpages]
        for block in subpages:
            self.subpages[str(block.id)](parent_id)
        present = {block.id for block in children if self._is_there(block)} | {block.id for block in subpages}
        last = subpages[-1].id if subpages else existing[-1].id if existing else None
        alike: defaultdict[Fingerprint, list[str]] = defaultdict(list)
        for block in existing:
            alike[fingerprint(block)].append(str(block.id))
        self.later(lambda: self._append_runs(parent_id, children, present, last, alike, skip))

    def _append_runs(
        self,
        parent_id: str,
        children: Sequence[Block],
        present: Collection[str | None],
        last: str | None,
        existing: Lookalikes,
        skip: int,
        *,
        with_mirrors: bool = False,
    ) -> None:
        """Append each run of absent blocks after the present one before it. `last` ends the parent as it stands."""
        now = [block for block in children if with_mirrors or not _mirrors_new_block(block)]
        anchor: str | None = None
        for is_present, group in groupby(now, key=lambda block: block.id in present):
            run = list(group)
            if not is_present:
                self._write_run(parent_id, run, None if anchor == last else anchor or START, existing, skip)
            anchor = run[-1].id
        if len(now) < len(children):
            self._place_mirrors_later(parent_id, children, existing)

    def _place_mirrors_later(self, parent_id: str, children: Sequence[Block], existing: Lookalikes) -> None:
        present = {block.id for block in children if not _mirrors_new_block(block)}

        def place() -> None:
            self._append_runs(parent_id, children, present, START, existing, 0, with_mirrors=True)

        self.later(lambda: self.later(place))  # twice, so that it follows the bodies still waiting

    def _write_run(self, parent_id: str, run: list[Block], after: str | None, existing: Lookalikes, skip: int) -> None:
        for is_linked, group in groupby(run, key=lambda block: block.is_new_linked_database):
            blocks = list(group)
            if not is_linked:
                self._append(parent_id, blocks, after, existing, skip)
                after = after and blocks[-1].id
            for block in blocks if is_linked else ():
                if block.props["views"]:  # a copy can have lost them all
                    self._add_linked_database(parent_id, block, after, existing)
                    after = after and block.id

    def _add_linked_database(self, page_id: str, block: Block, after: str | None, existing: Lookalikes) -> None:
        if after == START:  # the API can only put one after a block, so an empty one stands first for a moment
            marker = Block("paragraph", id=placeholder())
            self._append(page_id, [marker], START, existing, 0)
            self._add_linked_database(page_id, block, marker.id, existing)
            self.plan.steps.append(RemoveBlock(parent_id=page_id, block=marker, follows=[START], inside_new=True))
            return
        first, *others = block.props["views"]
        step = AddLinkedView(
            parent_id=page_id,
            block_id=str(block.id),
            view_id=placeholder(),
            settings=first,
            after=after,
            lookalikes=existing.get(fingerprint(block), []),
            inside_new=is_placeholder(page_id),
        )
        steps: list[Step] = [step, *(new_view(str(block.id), view["data_source_id"], view) for view in others)]
        add_steps_of_views(self.plan, block.props.get("new_properties", {}), steps)

    def _append(self, parent_id: str, run: list[Block], after: str | None, existing: Lookalikes, skip: int) -> None:
        for holder in walk(run):
            if any(map(_mirrors_new_block, holder.children)):
                self._place_mirrors_later(str(holder.id), holder.children, {})
                holder.children = [child for child in holder.children if not _mirrors_new_block(child)]
        for load in pack(run):
            self._link_ahead_later(parent_id, load.blocks)
            self._appended.update(block.id for block in walk(load.blocks))
            self.plan.steps.append(
                Append(
                    parent_id=parent_id,
                    blocks=load.blocks,
                    after=after,
                    lookalikes=existing.get(fingerprint(load.blocks[0]), []),
                    skip=skip,
                    inside_new=is_placeholder(parent_id),
                )
            )
            self.wanted.update(str(rest.parent.id) for rest in load.rests)
            self._learn_wanted_ids(load.blocks)
            for rest in load.rests:
                self._append(str(rest.parent.id), rest.children, None, {}, rest.sent)
            after = after and load.blocks[-1].id

    def _link_ahead_later(self, parent_id: str, blocks: list[Block]) -> None:
        """A link to a block that is still to be written leads to that block's page until the end of the plan."""
        for block in blocks:
            if any(self._links_ahead(span) for text in block.texts() for span in text):
                final = block.alone()
                block.map_texts(lambda text: merged(map(self._without_block_ahead, text)))
                self.update_last(block.alone(), final, parent_id)
            self._link_ahead_later(str(block.id), block.children)

    def _links_ahead(self, span: Span) -> bool:
        target = parse_id(span.link.partition("#")[2]) if span.link else None
        return target is not None and is_placeholder(target) and target not in self._appended

    def _without_block_ahead(self, span: Span) -> Span:
        return replace(span, link=str(span.link).partition("#")[0]) if self._links_ahead(span) else span

    def _learn_wanted_ids(self, sent: list[Block]) -> None:
        for block in sent:
            if any(inner.id in self.wanted for inner in walk(block.children)):
                ids = [str(child.id) for child in block.children]
                self.plan.steps.append(LearnChildIds(parent_id=str(block.id), placeholders=ids, inside_new=True))
                self._learn_wanted_ids(block.children)


def _mirrors_new_block(block: Block) -> bool:
    return block.is_mirror and is_placeholder(block.props["synced_from"])
