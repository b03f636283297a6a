"""The Notion side of a sync, read only as far as it may have changed.

The listing of a page gives the title and the edit time of each subpage. So one request settles all the pages of a
folder, but for those whose time has moved.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import urlsplit

from anyio.to_thread import run_sync

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.changes.readback import start_of_minute
from notion_tasks_mcp.document.blocks import CREATABLE_TYPES, Block, walk
from notion_tasks_mcp.document.wire import block_from_api
from notion_tasks_mcp.errors import InvalidInput, NotionError
from notion_tasks_mcp.folders.sync.marks import CONTENT, digest
from notion_tasks_mcp.folders.sync.nodes import Node
from notion_tasks_mcp.folders.sync.proofs import Proof, Proofs
from notion_tasks_mcp.folders.sync.records import Record
from notion_tasks_mcp.local.replacing import digest_of
from notion_tasks_mcp.notion.content import LiveContent
from notion_tasks_mcp.notion.objects import Page, get_if_there
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.trees import Trees
from notion_tasks_mcp.notion.uploads import file_name

MAX_PAGES = 5000


def tidy_title(title: str) -> str:
    return " ".join(title.split()) or "Untitled"


@dataclass(eq=False)
class TreePage:
    id: str
    title: str
    edited: str | None
    parent: "TreePage | None"
    children: list["TreePage"] = field(default_factory=list)
    blocks: list[Block] | None = None
    """None while it is unread, which proves that it is as the state has it."""
    read_at: float = 0
    problem: str | None = None

    def walk(self) -> Iterator["TreePage"]:
        yield self
        for child in self.children:
            yield from child.walk()


class _ContentWithTimes(LiveContent):
    def __init__(self, api: Api) -> None:
        super().__init__(api)
        self.edited: dict[str, str | None] = {}
        self.holders: set[str] = set()
        """The blocks that were listed as having children."""

    async def children(self, parent_id: str) -> list[Block]:
        listed = await self._api.results("GET", f"blocks/{parent_id}/children")
        self.edited |= {raw["id"]: raw.get("last_edited_time") for raw in listed if raw.get("type") == "child_page"}
        self.holders -= {raw["id"] for raw in listed}
        self.holders |= {raw["id"] for raw in listed if raw.get("has_children")}
        return list(map(block_from_api, listed))


class PageTree:
    def __init__(self, session: Session, top: Page, records: Iterable[Record], proofs: Proofs) -> None:
        self.top = TreePage(top.id, tidy_title(top.title), top.raw.get("last_edited_time"), None)
        self.pages = {top.id: self.top}
        self.unseen: set[str] = set()
        """The pages of the state that Notion does not show at all. They may only have been unshared."""
        self._session = session
        self._content = _ContentWithTimes(session.api)
        self._trees = Trees(self._content, session.reach)
        self._records = {record.id: record for record in records if not (record.is_gone or record.is_unmerged)}
        self._proofs = proofs

    async def read(self) -> None:
        await self._visit(self.top)
        missing = sorted(self._records.keys() - self.pages.keys())
        for page_id, page in zip(missing, await each(self._session.objects.page, missing), strict=True):
            if page is None:
                self.unseen.add(page_id)
            elif not page.in_trash:
                await self._look_for(page)

    async def body(self, page: TreePage) -> list[Block]:
        if page.blocks is None:
            page.read_at = self._session.api.notion_time()
            blocks = await self._trees.whole(page.id)
            for block in walk(blocks, mirrors=False):
                if block.props.get("hosted"):
                    await self._note_content(page, block)
            if await self._has_lost_blocks(page, blocks):
                page.problem = "part of it is out of reach, or was deleted while it was being read"
            page.blocks = blocks
        return page.blocks

    async def download(self, block: Block) -> bytes:
        return (await self._session.api.download(block.file_url or ""))[0]

    def unlisted(self, page: TreePage) -> list[Block]:
        """The subpages that only reading the page has shown. Moving one in need not change its edit time."""
        return [block for block in _subpages_in(page.blocks or []) if block.id not in self.pages]

    def note_proof(self, page: TreePage, nodes: list[Node]) -> None:
        """A second edit within the minute of the first would not move the time, so that minute must have ended."""
        earliest_unseen = datetime.fromisoformat(start_of_minute(page.read_at))
        if self.unlisted(page):
            self._proofs.pages.pop(page.id, None)  # so the next sync finds them
        elif page.edited and datetime.fromisoformat(page.edited) < earliest_unseen:
            body = digest([node.whole for node in nodes])
            self._proofs.pages[page.id] = Proof(edited=page.edited, body=body, subpages=len(page.children))

    async def _has_lost_blocks(self, page: TreePage, blocks: list[Block]) -> bool:
        """What is trashed just after it was listed reads as empty, which must not empty its file."""
        if not blocks and page.id in self._records and self._records[page.id].blocks:
            now = await get_if_there(self._session.api, f"pages/{page.id}")
            return now is None or Page(now).in_trash
        synced = (block for block in walk(blocks, mirrors=False) if block.type in CREATABLE_TYPES)
        return any(b.id in self._content.holders and not (b.children or b.is_mirror) for b in synced)

    async def _visit(self, page: TreePage) -> None:
        proof = self._proof_for(page)
        subpages = await self._subpages(page, proof.subpages) if proof else _subpages_in(await self.body(page))
        new = [
            TreePage(str(block.id), tidy_title(block.words), self._content.edited.get(str(block.id)), page)
            for block in subpages
            if block.id not in self.pages  # one that someone moves just now can be listed twice
        ]
        page.children += new
        self.pages |= {child.id: child for child in new}
        if len(self.pages) > MAX_PAGES:
            raise InvalidInput(f'"{self.top.title}" holds over {MAX_PAGES:,} pages. Sync it in parts.')
        self._session.api.activity.report(len(self.pages), None, "pages found")
        await each(self._visit, new)

    def _proof_for(self, page: TreePage) -> Proof | None:
        proof, record = self._proofs.pages.get(page.id), self._records.get(page.id)
        if proof is None or record is None or proof.edited != page.edited:
            return None
        return proof if proof.body == digest([block.whole("page") for block in record.blocks]) else None

    async def _subpages(self, page: TreePage, expected: int) -> list[Block]:
        found = _subpages_in(await self._trees.top_level(page.id)) if expected else []
        return found if len(found) >= expected else _subpages_in(await self.body(page))  # some are in toggles

    async def _look_for(self, missing: Page) -> None:
        """It may have been moved into a page that was not opened, without moving that page's edit time."""
        async for above in self._session.objects.ancestors(missing):
            if holder := self.pages.get(above.id):
                if missing.id not in self.pages:
                    self._proofs.pages.pop(holder.id, None)
                    holder.blocks = None
                    await self._visit(holder)
                return

    async def _note_content(self, page: TreePage, block: Block) -> None:
        """A file is known by its content, which is the same on both sides."""
        address = urlsplit(block.file_url or "").path
        if address not in self._proofs.files:
            try:
                self._proofs.files[address] = await run_sync(digest_of, await self.download(block))
            except NotionError as error:
                if error.details.get("passing"):
                    raise
                page.problem = f'its file "{file_name(address)}" cannot be downloaded'
                return
        block.props[CONTENT] = self._proofs.files[address]


def _subpages_in(blocks: list[Block]) -> list[Block]:
    return [block for block in walk(blocks, mirrors=False) if block.type == "child_page"]
