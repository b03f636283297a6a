"""Pages, databases and data sources as Notion returns them, and a call's cache of them."""

from collections import defaultdict
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Literal

import anyio

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.document.richtext import Json, RichText, plain, text_from_api
from notion_tasks_mcp.document.wire import picture_from_api
from notion_tasks_mcp.errors import NotionError, shorten
from notion_tasks_mcp.properties.property_types import TypeName
from notion_tasks_mcp.properties.schema import Field

LABEL_LENGTH = 120
ObjectKind = Literal["page", "block", "database", "data_source", "view", "comment", "user"]
PATHS: dict[str, str] = {
    "page": "pages",
    "block": "blocks",
    "database": "databases",
    "data_source": "data_sources",
    "view": "views",
    "comment": "comments",
    "user": "users",
}
_PARENT_KINDS: tuple[ObjectKind, ...] = ("page", "block", "database", "data_source")


@dataclass(frozen=True)
class Stamp:
    """When something was done, to the minute, and the id of who did it. A partial object tells neither."""

    at: datetime | None
    by: str | None


@dataclass(frozen=True)
class Item:
    raw: Json
    noun: ClassVar[str] = "block"

    @property
    def id(self) -> str:
        return str(self.raw["id"])

    @property
    def page_or_database_id(self) -> str:
        """What stands for it in a mention, a link or the page tree. A data source is there only as its database."""
        return self.id

    @property
    def rich_title(self) -> RichText:
        return text_from_api(self.raw.get("title"))

    @property
    def title(self) -> str:
        return plain(self.rich_title)

    @property
    def description(self) -> RichText:
        return text_from_api(self.raw.get("description"))

    @property
    def label(self) -> str:
        """The title as replies quote it."""
        return f'"{shorten(self.title, LABEL_LENGTH) or "Untitled"}"'

    @property
    def url(self) -> str | None:
        return self.raw.get("url")

    @property
    def created(self) -> Stamp:
        return self._stamp("created")

    @property
    def edited(self) -> Stamp:
        return self._stamp("last_edited")

    def _stamp(self, deed: str) -> Stamp:
        time, author = self.raw.get(f"{deed}_time"), self.raw.get(f"{deed}_by") or {}
        return Stamp(datetime.fromisoformat(time) if time else None, author.get("id"))

    def picture(self, name: str) -> Json:
        """Its icon or cover, as Notion gives it; empty if it has none."""
        return self.raw.get(name) or {}

    def setting(self, name: str) -> Json | bool | None:
        """Its icon, cover or lock, in the shape of a request."""
        held = self.raw.get(name)
        return picture_from_api(held) if isinstance(held, dict) else held

    @property
    def in_trash(self) -> bool:
        return bool(self.raw.get("in_trash"))

    @property
    def parent(self) -> tuple[ObjectKind, str] | None:
        """The kind and id of what holds it; None at the top of the workspace."""
        return parent_of(self.raw.get("parent"))


@dataclass(frozen=True)
class Page(Item):
    noun = "page"

    @property
    def properties(self) -> Json:
        return self.raw.get("properties") or {}

    def value(self, field: Field) -> Json:
        return field.of(self.raw)

    def bodies(self, kind: TypeName) -> dict[str, Any]:
        """What each of its properties of that type holds, by name."""
        return {name: value[kind] for name, value in self.properties.items() if value.get("type") == kind}

    @property
    def rich_title(self) -> RichText:
        return text_from_api(next(iter(self.bodies("title").values()), None))

    @property
    def source_id(self) -> str | None:
        """The data source that is its parent. A page nested in a wiki has none: see `Objects.source_of`."""
        return self.parent[1] if self.parent and self.parent[0] == "data_source" else None

    @property
    def is_archived(self) -> bool:
        return bool(self.raw.get("is_archived"))

    @property
    def is_in_wiki(self) -> bool:
        """Only a page that was read with all its properties can tell."""
        return bool(self.bodies("verification"))


@dataclass(frozen=True)
class Database(Item):
    noun = "database"

    @property
    def sources(self) -> list[Json]:
        """Each has an `id` and a `name`."""
        return self.raw.get("data_sources") or []


@dataclass(frozen=True)
class Source(Item):
    """A data source: one schema and its rows."""

    noun = "database"
    view_id: str | None = None
    """The view that the caller's URL named."""

    @property
    def properties(self) -> Json:
        return self.raw.get("properties") or {}

    @property
    def is_wiki(self) -> bool:
        """Notion has no flag for it, but gives a verification property to wikis alone."""
        return any(definition.get("type") == "verification" for definition in self.properties.values())

    def description_of(self, field: Field) -> str | None:
        description: str | None = self.properties[field.name].get("description")
        return description

    @property
    def database_id(self) -> str:
        return str(self.raw["parent"]["database_id"])

    @property
    def page_or_database_id(self) -> str:
        return self.database_id


def parent_of(raw: Mapping[str, Any] | None) -> tuple[ObjectKind, str] | None:
    key = (raw or {}).get("type", "")
    return next(((kind, raw[key]) for kind in _PARENT_KINDS if raw and key == f"{kind}_id"), None)


def item_from_api(raw: Json) -> Item:
    kinds: dict[str, type[Item]] = {"page": Page, "database": Database, "data_source": Source}
    return kinds.get(raw["object"], Item)(raw)


def is_absent(error: NotionError) -> bool:
    """Not there, not shared, or an id of another kind: Notion answers the last with 400 or 404."""
    return error.status in (400, 404) and bool(error.code)


async def get_if_there(api: Api, path: str) -> Json | None:
    try:
        return await api.get(path)
    except NotionError as error:
        if is_absent(error):
            return None
        raise


class Objects:
    """Fetches each object once per call. It applies no `--root` check: a name from a caller goes through `Names`."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._known: dict[tuple[str, str], Item | None] = {}
        self._fetching: defaultdict[tuple[str, str], anyio.Lock] = defaultdict(anyio.Lock)

    async def get(self, kind: ObjectKind, item_id: str) -> Item | None:
        key = (kind, item_id)
        async with self._fetching[key]:
            if key not in self._known:
                raw = await get_if_there(self._api, f"{PATHS[kind]}/{item_id}")
                self._known[key] = None if raw is None else item_from_api(raw)
        return self._known[key]

    def add(self, raw: Json) -> Item:
        item = self._known[raw["object"], raw["id"]] = item_from_api(raw)
        return item

    async def page(self, page_id: str) -> Page | None:
        item = await self.get("page", page_id)
        return item if isinstance(item, Page) else None

    async def database(self, database_id: str) -> Database | None:
        item = await self.get("database", database_id)
        return item if isinstance(item, Database) else None

    async def page_or_database(self, item_id: str) -> Page | Database | None:
        return await self.page(item_id) or await self.database(item_id)

    async def source(self, source_id: str) -> Source | None:
        item = await self.get("data_source", source_id)
        return item if isinstance(item, Source) else None

    async def own_sources(self, database: Database) -> list[Source]:
        """A linked database has none, since its rows live elsewhere."""
        found = await each(self.source, [source["id"] for source in database.sources])
        return [source for source in found if source and source.database_id == database.id]

    async def wiki_of(self, database: Database) -> Source | None:
        return next((source for source in await self.own_sources(database) if source.is_wiki), None)

    async def source_of(self, page: Page) -> Source | None:
        """The data source whose properties the page has: its parent, or the wiki in which it is nested."""
        if page.source_id:
            return await self.source(page.source_id)
        if len(page.properties) < 2:
            return None
        async for above in self.ancestors(page):
            if isinstance(above, Source):
                return above
            if isinstance(above, Database):
                return await self.wiki_of(above)
        return None

    async def source_under(self, parent: Page | Source) -> Source | None:
        """The data source whose properties a page gets when it is put under this parent."""
        if isinstance(parent, Source):
            return parent
        return await self.source_of(parent) if parent.is_in_wiki else None

    async def ancestors(self, item: Item) -> AsyncGenerator[Item, None]:
        """From the parent upwards, as far as the token can see."""
        seen = {item.id}
        while item.parent and item.parent[1] not in seen and (above := await self.get(*item.parent)):
            seen.add(above.id)
            yield (item := above)

    async def is_inside(self, item: Item, container_id: str) -> bool:
        """Whether it is that page or database, or lies at any depth under it."""
        if item.id == container_id or (item.parent and item.parent[1] == container_id):
            return True
        async for above in self.ancestors(item):
            if above.parent and above.parent[1] == container_id:
                return True
        return False
