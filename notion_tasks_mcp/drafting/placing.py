"""The place in a page's body that `after` or `before` names, and putting pages and databases there.

The API creates a page at any place of the top level. A database, and whatever is moved, arrives only at the end.
Nothing but ordinary blocks can be put inside another block.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.identity import kind_of, name_of, subpages_in
from notion_tasks_mcp.document.richtext import Json, plain
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.reordering import plan_order
from notion_tasks_mcp.drafting.writer import NewPage
from notion_tasks_mcp.editing.edit import Destination
from notion_tasks_mcp.editing.moving import find_anchor, point_at
from notion_tasks_mcp.editing.outcome import whereabouts
from notion_tasks_mcp.editing.places import Place, Stretch
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.notion.objects import Page, Source

# These hold only their own kind of child, so a place in one stands for the place beside it.
_CLOSED = ("table", "column_list", "tab")
_FOR_A_DATABASE = 'Leave it at the end, and write <view database="Its title"/> at that place with editPage.'
_FOR_A_PAGE = "Move the blocks between with editPage instead, which gives them new ids."


async def find_spot(draft: Draft, parent: Page | Source, to: Destination | None) -> "Spot | None":
    if to is None:
        return None
    if not isinstance(parent, Page):
        raise InvalidInput(
            f"{parent.label} is a database, whose rows have no place of their own: a view's sort orders them. "
            f"Leave out {to.relation}."
        )
    blocks = await draft.session.trees.whole(parent.id)
    try:
        anchor, relation = find_anchor(blocks, to, draft.notes)
    except InvalidInput as error:
        raise type(error)(f"{to.relation}, in {parent.label}: {error}") from None
    while anchor and anchor.parent and anchor.parent.type in _CLOSED:
        above = anchor.ancestors[:-1]
        anchor = Place(anchor.parent, above[-1].children if above else blocks, above, 0)
    draft.plan.touches.add(parent.id)
    return Spot(draft, parent.id, blocks, point_at(blocks, anchor, relation), anchor.ancestors if anchor else ())


@dataclass
class Spot:
    draft: Draft
    page_id: str
    body: list[Block]
    point: Stretch
    ancestors: tuple[Block, ...]

    def put_blocks(self, blocks: list[Block]) -> str:
        """Write new blocks here. Like the other methods, it returns the receipt's line."""
        children = self._with(blocks)
        subpages = [block for block in subpages_in(blocks) if not block.is_new_linked_database]
        for view in (block for block in blocks if block.is_new_linked_database):
            self.require_top_level(name_of(view))
        if not subpages:
            self.draft.writer.insert(self._parent_id, children, self.point.siblings)
            return f"Placed {self._whereabouts(children, blocks[0])}."
        for subpage in subpages:
            self.draft.writer.subpages.pop(str(subpage.id))(self.page_id)
        self.put_arrivals(subpages)
        self.draft.writer.insert(self._parent_id, children, self._with(subpages))
        return f"Placed {self._whereabouts(children, blocks[0])}."

    def put_new_page(self, page: NewPage) -> str:
        """Call it before the page is created."""
        block = Block("child_page", props={"title": plain(page.title)}, id=page.id)
        if not self.ancestors:
            earlier = self.body[: self.point.start]
            page.fields["position"] = _after(earlier[-1]) if earlier else {"type": "page_start"}
            return f"Placed {self._whereabouts(self._with([block]), block)}."
        page.fields["position"] = _after(self.ancestors[0])
        link = Block("link_to_page", props={"page_id": page.id})
        children = self._with([link])
        self.draft.writer.insert(self._parent_id, children, self.point.siblings)
        return (
            f"The API cannot put a page inside a {kind_of(self.ancestors[-1])}. A link to it is "
            f"{self._whereabouts(children, link)}; the page itself follows the {kind_of(self.ancestors[0])}."
        )

    def put_new_database(self, database_id: str, title: str) -> str:
        """Call it once the database's own steps are planned."""
        return self.put_arrivals([Block("child_database", props={"title": title}, id=database_id)])

    def holds(self, item_id: str) -> bool:
        """Whether it is among the siblings of this place already."""
        return any(block.id == item_id for block in self.point.siblings)

    def put_arrivals(self, arrivals: Sequence[Block]) -> str:
        """Subpages and databases that are siblings of this place, or that earlier steps leave at the page's end."""
        newcomers = [block for block in arrivals if not self.holds(str(block.id))]
        if newcomers:
            self.require_top_level(name_of(newcomers[0]))
        wanted = self._with(arrivals)
        is_database = any(block.type == "child_database" for block in arrivals)
        advice = _FOR_A_DATABASE if is_database else _FOR_A_PAGE
        plan_order(self.draft.plan, self._parent_id, [*self.point.siblings, *newcomers], wanted, advice)
        return f"Placed {self._whereabouts(wanted, arrivals[0])}."

    def require_top_level(self, what: str) -> None:
        if self.ancestors:
            top = self.ancestors[0]
            raise InvalidInput(
                f"The API cannot put the {what} inside a {kind_of(self.ancestors[-1])}. The nearest place is "
                f'after:"{compact(str(top.id))}", below the {kind_of(top)}; editPage can write a <link-to-page> inside.'
            )

    def _with(self, blocks: Sequence[Block]) -> list[Block]:
        """The siblings with those blocks here, and nowhere else."""
        ids = {block.id for block in walk(blocks) if block.id}
        siblings, index = self.point.siblings, self.point.start
        before, after = ([b for b in part if b.id not in ids] for part in (siblings[:index], siblings[index:]))
        return [*before, *blocks, *after]

    @property
    def _parent_id(self) -> str:
        return str(self.ancestors[-1].id) if self.ancestors else self.page_id

    def _whereabouts(self, siblings: list[Block], block: Block) -> str:
        return whereabouts(Place(block, siblings, self.ancestors, 0))


def _after(block: Block) -> Json:
    return {"type": "after_block", "after_block": {"id": block.id}}
