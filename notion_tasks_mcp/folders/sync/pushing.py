"""The steps that bring Notion into step."""

from collections.abc import Mapping, Sequence
from functools import partial

from notion_tasks_mcp.changes.seen import Seen, body_digest
from notion_tasks_mcp.changes.steps import START, Append, Step, Trash, Update
from notion_tasks_mcp.document.blocks import Block, block_count, walk
from notion_tasks_mcp.document.richtext import rich, text_to_api
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.page_properties import update_page
from notion_tasks_mcp.drafting.rewriting import Rewrite, plan_rewrites
from notion_tasks_mcp.drafting.writer import NewPage, page_parent
from notion_tasks_mcp.errors import InvalidInput, NotAllowed
from notion_tasks_mcp.folders.sync.notes import Planned, Work
from notion_tasks_mcp.folders.sync.page_bodies import PageBodies
from notion_tasks_mcp.folders.sync.page_tree import tidy_title
from notion_tasks_mcp.folders.sync.structure import Structure
from notion_tasks_mcp.folders.sync.verdicts import Fate, Reason, Verdict
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.workload import computed


class Pusher:
    """New pages come first, so that any body can link to them, and the trash last."""

    def __init__(
        self, draft: Draft, structure: Structure, bodies: PageBodies, planned: Mapping[Verdict, Planned]
    ) -> None:
        self._draft = draft
        self._steps = draft.plan.steps
        self._structure = structure
        self._bodies = bodies
        self._work: dict[Verdict, Work] = {verdict: own.work["page"] for verdict, own in planned.items()}
        self._children = structure.children("page")

    async def plan(self) -> None:
        order = self._structure.top_down("page")
        edited = [verdict for verdict in order if verdict.fate is Fate.MERGE and verdict.changes_body("page")]
        blank = {verdict: None for verdict in edited if verdict.pair.page and not verdict.pair.page.blocks}
        new = [verdict for verdict in order if verdict.fate is Fate.NEW_PAGE]
        blocks = await self._bodies.of(whole=[*blank, *new], in_part=[each for each in edited if each not in blank])
        size = sum(block_count(blocks[verdict]) for verdict in (*blank, *new))
        await computed(size, self._create, order, {verdict: blocks[verdict] for verdict in (*blank, *new)})
        for verdict in (verdict for verdict in order if verdict.fate is Fate.MERGE):
            if verdict in blocks and verdict not in blank:
                await self._rewrite(verdict, blocks[verdict])
            if verdict.changes_title("page"):
                await self._retitle(verdict)
        for verdict in order:  # parents first, so that none is ever moved into what it still holds
            if self._structure.moves(verdict, "page"):
                self._move(verdict)
        depths: dict[Verdict, int] = {}
        for verdict in order:
            depths |= dict.fromkeys(self._children[verdict], depths.get(verdict, 0) + 1)
        for verdict in (verdict for verdict in reversed(order) if verdict.fate is Fate.TRASH_PAGE):
            await self._trash(verdict, depths[verdict])

    def _create(self, order: list[Verdict], bodies: Mapping[Verdict, list[Block]]) -> None:
        """Makes the new pages, and fills those that are blank."""
        writer, first = self._draft.writer, len(self._steps)

        def with_subpages(verdict: Verdict) -> list[Block]:
            new = [child for child in self._children[verdict] if child.fate is Fate.NEW_PAGE]
            writer.subpages |= {child.pair.page_id: partial(create, child) for child in new}
            return [*bodies.get(verdict, ()), *(Block("child_page", id=child.pair.page_id) for child in new)]

        def create(verdict: Verdict, parent_id: str) -> None:
            self._work[verdict].whole = [len(self._steps)]
            holder = verdict.parent.page if verdict.parent else None
            siblings = [page.id for page in holder.children if page.title == verdict.title] if holder else []
            page = NewPage(rich(verdict.title), with_subpages(verdict), id=verdict.pair.page_id, lookalikes=siblings)
            writer.create_page(page, page_parent(parent_id))

        for verdict in (verdict for verdict in order if verdict.pair.page):
            if children := with_subpages(verdict):
                writer.insert(verdict.pair.page_id, children, [])
        writer.finish()
        owners = {verdict.pair.page_id: verdict for verdict in bodies}
        for verdict in bodies:
            self._work[verdict].body = []
        for number, step in enumerate(self._steps[first:], first):
            if isinstance(step, Append) and (owner := owners.get(step.parent_id)):
                owners |= {str(block.id): owner for block in walk(step.blocks)}
                self._work[owner].body = [*(self._work[owner].body or ()), number]

    async def _rewrite(self, verdict: Verdict, blocks: list[Block]) -> None:
        page, first = verdict.pair.page, len(self._steps)
        assert page and page.blocks is not None
        try:
            await plan_rewrites(self._draft, [Rewrite(page.id, page.blocks, blocks)], trash_children=False)
        except (InvalidInput, NotAllowed) as error:
            self._draft.writer.finish()
            del self._steps[first:]
            verdict.out_of_step.append((Reason.CANNOT, str(error).partition(". ")[0].rstrip(".")))
            return
        if any(child.fate is Fate.NEW_PAGE for child in self._children[verdict]):
            _keep_above_new_subpages(self._steps[first:], page.id, page.blocks)
        self._work[verdict].body = list(range(first, len(self._steps)))

    async def _retitle(self, verdict: Verdict) -> None:
        if (page := await self._as_listed(verdict)) is None:
            return
        name = next(iter(page.bodies("title")), "title")
        await update_page(self._draft, page, {name: {"title": text_to_api(rich(verdict.title))}})
        step = self._steps[-1]
        assert isinstance(step, Update)
        step.seen = None  # it must then leave alone a title that someone changes meanwhile
        self._work[verdict].title = [len(self._steps) - 1]

    def _move(self, verdict: Verdict) -> None:
        page = verdict.pair.page
        assert page and page.parent and verdict.parent
        self._work[verdict].move = [len(self._steps)]
        self._draft.move_subpage("page", page.id, page.title, page.parent.id, verdict.parent.page_id)

    async def _trash(self, verdict: Verdict, depth: int) -> None:
        """Each page is trashed once it is empty of subpages, and only if its body still is as it was read."""
        page = verdict.pair.page
        assert page and page.blocks is not None
        if item := await self._as_listed(verdict):
            self._work[verdict].whole = [len(self._steps)]
            body = body_digest(page.blocks, without={child.id for child in page.children})
            step = Trash(kind="page", id=page.id, title=page.title, seen=Seen.of(item), depth=depth, copied_body=body)
            step.only_under = item.parent[1] if item.parent else None
            self._steps.append(step)

    async def _as_listed(self, verdict: Verdict) -> Page | None:
        """Its step is confirmed against this later reading, so a change before that has to be caught here."""
        listed, objects = verdict.pair.page, self._draft.session.objects
        assert listed and listed.parent
        if (page := await objects.page(listed.id)) and not page.in_trash and tidy_title(page.title) == listed.title:
            holder = await anext((above async for above in objects.ancestors(page) if isinstance(above, Page)), None)
            if holder and holder.id == listed.parent.id:
                return page
        verdict.out_of_step.append((Reason.CONFLICT, "its title or place has just changed in Notion"))
        return None


def _keep_above_new_subpages(steps: Sequence[Step], page_id: str, present: list[Block]) -> None:
    """Those stand at the end of the page by the time that its body is written."""
    last = str(present[-1].id) if present else START
    for step in steps:
        if isinstance(step, Append) and step.parent_id == page_id and step.after is None:
            step.after, last = last, str(step.blocks[-1].id)
