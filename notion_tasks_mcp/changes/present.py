"""What the workspace holds now, for an undo or a resume to compare with what a change recorded."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import aclosing

from notion_tasks_mcp.changes.readback import start_of_minute
from notion_tasks_mcp.changes.steps import Append, Create, Move, ObjectStep, RemoveBlock, Step, Update, UpdateBlock
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.ids import is_placeholder
from notion_tasks_mcp.notion.content import LiveContent
from notion_tasks_mcp.notion.objects import Page, is_absent, parent_of
from notion_tasks_mcp.notion.reach import outside
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.trees import Trees
from notion_tasks_mcp.rows.comparing import holds_values
from notion_tasks_mcp.rows.page_values import stored_values

# Past this many rows of one database, a query is cheaper than reading each.
BULK_ROWS = 5


class Present:
    def __init__(self, session: Session, rebuilt: Collection[str] = ()) -> None:
        self.session = session
        self.rebuilt = rebuilt
        """The ids of blocks that an undo made in place of others."""
        self._content = LiveContent(session.api)
        self._trees = Trees(self._content, None)  # nothing read here is shown, so nothing need be hidden
        self._listings: dict[str, list[Block] | None] = {}
        self._queried: dict[str, Page] = {}

    async def children(self, parent_id: str) -> list[Block] | None:
        """None if the parent is gone."""
        if parent_id not in self._listings:
            try:
                self._listings[parent_id] = await self._content.children(parent_id)
            except NotionError as error:
                if not is_absent(error):
                    raise
                self._listings[parent_id] = None
        return self._listings[parent_id]

    async def is_live(self, parent_id: str) -> bool:
        """What lies inside something trashed lists as empty."""
        children = await self.children(parent_id)
        if children == []:
            item = await self.session.objects.get("block", parent_id)
            return item is not None and not item.in_trash
        return children is not None

    async def block(self, parent_id: str | None, block_id: str | None) -> Block | None:
        siblings = await self.children(parent_id) if parent_id else None
        return next((block for block in siblings or () if block.id == block_id), None)

    async def fill(self, blocks: Iterable[Block]) -> None:
        await self._trees.fill([block for block in blocks if not block.is_mirror])

    async def load_rows(self, steps: Sequence[Step], since: float | None) -> None:
        """Fetch in bulk the rows that these steps wrote."""
        rows = Counter(step.source_id for step in steps if isinstance(step, Create | Update) and step.source_id)
        for source_id, count in rows.items():
            source = await self.session.objects.source(source_id) if count > BULK_ROWS else None
            if source is None or source.in_trash or len(source.properties) > 100:
                continue
            edited = {
                "timestamp": "last_edited_time",
                "last_edited_time": {"on_or_after": start_of_minute(since or 60)},
            }
            body: Json = {"filter": edited} if since else {}
            columns = {"filter_properties": list(source.properties)}
            budget = count // 2
            async with aclosing(
                self.session.api.pages("POST", f"data_sources/{source_id}/query", body, columns)
            ) as replies:
                async for reply in replies:
                    self._queried |= {raw["id"]: Page(raw) for raw in reply["results"] if raw["object"] == "page"}
                    if (budget := budget - 1) <= 0:
                        break

    async def page(self, page_id: str, expected: Json | None = None) -> Page | None:
        """A query may lag, so a row from one counts only if it holds the `expected` properties."""
        queried = self._queried.get(page_id)
        if queried and holds_values(queried, expected or {}):
            return queried
        page = await self.session.objects.page(page_id)
        return page if page and await self.session.reach.holds(page) else None

    async def values(self, page: Page, names: Iterable[str]) -> Json:
        return await stored_values(self.session, page, [name for name in names if name in page.properties])


async def require_reach(session: Session, steps: Iterable[Step]) -> None:
    """Pages can have been moved out of the root since the change was planned."""
    if not session.reach.confined:
        return
    for kind, item_id in dict.fromkeys(target for step in steps if not step.inside_new for target in _targets(step)):
        item = None if is_placeholder(item_id) else await session.objects.get(kind, item_id)
        if item and not await session.reach.holds(item):
            raise outside(item_id)


def _targets(step: Step) -> list[tuple[str, str]]:
    if isinstance(step, Append | RemoveBlock | UpdateBlock):
        return [("block", step.parent_id)] if step.parent_id else []
    if not isinstance(step, ObjectStep):
        return []
    parents = (
        [step.to, step.origin]
        if isinstance(step, Move)
        else [step.body.get("parent")]
        if isinstance(step, Create)
        else []
    )
    targets = [parent for raw in parents if (parent := parent_of(raw))]
    if isinstance(step, Create) and step.thread_on:
        targets.append(("block", step.thread_on))
    if isinstance(step, Create) and step.kind == "view":
        targets.append(("data_source", step.body["data_source_id"]))
    if step.source_id:
        return [*targets, ("data_source", step.source_id)]
    return targets if step.kind in ("view", "comment") else [*targets, (step.kind, step.id)]
