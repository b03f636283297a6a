"""Reading bodies through the mirror.

A page's top level is always listed, since a page can be moved into it without an edit of it. The levels below come
from the mirror if the page's edit time proves them unchanged.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.document.blocks import SUBPAGES, Block
from notion_tasks_mcp.document.wire import block_from_api
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.mirror.records import Listing, StoredPage, is_settled
from notion_tasks_mcp.mirror.store import Mirror
from notion_tasks_mcp.notion.mirroring import sightings
from notion_tasks_mcp.notion.mirroring.proofs import TRUSTED_SECONDS, is_fixed_block, keeps_its_children
from notion_tasks_mcp.notion.mirroring.witness import Witness
from notion_tasks_mcp.notion.objects import Objects
from notion_tasks_mcp.notion.reach import Reach
from notion_tasks_mcp.notion.trees import is_unlistable


@dataclass
class _Reading:
    """One page's body, while its levels are being read."""

    page_id: str
    began: float
    listings: list[Listing] = field(default_factory=list)
    stored: int = 0
    subpages: list[StoredPage] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Holder:
    """A block whose children have yet to be read."""

    reading: _Reading
    is_provable: bool


class MirroredBodies:
    """One session's. Without `recalls` it only fills the mirror."""

    def __init__(
        self,
        api: Api,
        objects: Objects,
        reach: Reach,
        witness: Witness,
        mirror: Callable[[], Mirror | None],
        *,
        recalls: bool,
    ) -> None:
        self._api = api
        self._objects = objects
        self._reach = reach
        self._witness = witness
        self._mirror = mirror
        self._recalls = recalls
        self._holders: dict[str, list[_Holder]] = {}
        """A block is met once for each synced copy that shows it."""

    async def children(self, parent_id: str) -> list[Block]:
        mirror = self._mirror()
        if mirror is None:
            return [block_from_api(raw) for raw in await self._api.results("GET", f"blocks/{parent_id}/children")]
        holder = self._holder_of(parent_id)
        reading = holder.reading
        if listing := await self._proven(mirror, holder, parent_id):
            blocks, _ = listing.decoded()
            self._api.activity.recalled += 1
        else:
            blocks, listing = await self._listed(mirror, holder, parent_id)
        reading.listings.append(listing)
        for block in (block for block in blocks if block.unread and not block.is_mirror):
            inner = _Holder(reading, holder.is_provable and keeps_its_children(block))
            self._holders.setdefault(str(block.id), []).append(inner)
            reading.unread.add(str(block.id))
        await self._store(mirror, reading, parent_id)
        return blocks

    def _holder_of(self, parent_id: str) -> _Holder:
        """Whatever was not met in a listing starts a reading of its own, which is stored if it is a page."""
        waiting = self._holders.pop(parent_id, None)
        if not waiting:
            return _Holder(_Reading(parent_id, self._api.timeline.tick()), is_provable=True)
        if others := waiting[:-1]:
            self._holders[parent_id] = others
        return waiting[-1]

    async def _store(self, mirror: Mirror, reading: _Reading, parent_id: str) -> None:
        """Only now is the page looked for, since its top level may have been asked for together with the page."""
        reading.unread.discard(parent_id)
        if not await self._witness.admits(mirror, reading.page_id):
            return
        mirror.put_pages(reading.subpages)
        if reading.unread:
            mirror.put_listings(reading.page_id, reading.listings[reading.stored :])
        else:
            mirror.put_body(reading.page_id, reading.listings, reading.began + self._api.timeline.skew)
        reading.subpages, reading.stored = [], len(reading.listings)

    async def _proven(self, mirror: Mirror, holder: _Holder, parent_id: str) -> Listing | None:
        page_id = holder.reading.page_id
        if not (self._recalls and holder.is_provable) or parent_id == page_id:
            return None
        if self._witness.edit_of(page_id) is None:
            # To ask for the edit time is worth a request only if that can save several.
            if len(holder.reading.unread) < 2 or not self._settled(mirror, page_id, parent_id):
                return None
            await self._objects.page(page_id)
        page = mirror.page(page_id)
        is_unedited = page is not None and page.edit == self._witness.edit_of(page_id)
        return self._settled(mirror, page_id, parent_id) if is_unedited else None

    def _settled(self, mirror: Mirror, page_id: str, parent_id: str) -> Listing | None:
        """The listing, if it still holds provided that the page has the edit time that the mirror knows."""
        page, listing = mirror.page(page_id), mirror.listing(page_id, parent_id)
        if page is None or page.kind == "database" or listing is None or not listing.is_provable:
            return None
        is_trusted = self._api.timeline.now() - listing.read_at < TRUSTED_SECONDS
        return listing if is_trusted and is_settled(page.last_edited_time, listing.read_at) else None

    async def _listed(self, mirror: Mirror, holder: _Holder, parent_id: str) -> tuple[list[Block], Listing]:
        reading, began = holder.reading, self._api.timeline.tick()
        try:
            listed = await self._api.results("GET", f"blocks/{parent_id}/children")
        except NotionError as error:
            if is_unlistable(error) and parent_id != reading.page_id:
                await self._store(mirror, reading, parent_id)
            raise
        read_at = began + self._api.timeline.skew
        blocks = [block_from_api(raw) for raw in listed]
        await self._reach.conceal(blocks)  # before they are stored
        reading.subpages += [
            sightings.of_subpage(raw, block.words, reading.page_id, read_at)
            for raw, block in zip(listed, blocks, strict=True)
            if block.type in SUBPAGES
        ]
        edits = {raw["id"]: sightings.edit_of(raw) for raw in listed if "id" in raw}
        is_provable = holder.is_provable and all(map(is_fixed_block, blocks))
        return blocks, Listing.of(parent_id, blocks, edits, read_at, is_provable=is_provable)
