"""What steps use to find out whether a write that got no clear answer was saved."""

from collections.abc import Callable
from datetime import UTC, datetime

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.ids import parse_id
from notion_tasks_mcp.notion.objects import Item, get_if_there
from notion_tasks_mcp.notion.people import People
from notion_tasks_mcp.notion.session import Session

# Notion cuts times to the minute, and our estimate of its clock is a second or two out.
CLOCK_MARGIN_SECONDS = 5


def start_of_minute(moment: float) -> str:
    return datetime.fromtimestamp((moment - CLOCK_MARGIN_SECONDS) // 60 * 60, UTC).isoformat()


class ReadBack:
    """`is_known` tells whether a recorded step accounts for an id, which then cannot be the one looked for."""

    def __init__(self, session: Session, is_known: Callable[[str], bool]) -> None:
        self._session = session
        self.api = session.api
        self.is_known = is_known
        self.rows_seen: set[str] = set()

    async def whole(self, listed: list[Json], path: str, key: str) -> list[Json]:
        """A partial object could be the very one that is looked for, so it must not count as absent."""
        whole = []
        for raw in listed:
            is_enough = key in raw or self.is_known(raw["id"])
            whole.append(raw if is_enough else await self.api.get(f"{path}/{raw['id']}"))
            if not is_enough and key not in whole[-1]:
                raise NotionError("Notion shows this token too little to tell whether the write was saved.")
        return whole

    async def children(self, parent_id: str) -> list[Json]:
        return await self.whole(await self.api.results("GET", f"blocks/{parent_id}/children"), "blocks", "type")

    async def by_this_token(self, found: list[Json]) -> list[Json]:
        if any("created_by" in raw for raw in found) and (bot := await own_author(self._session)):
            found = [raw for raw in found if raw.get("created_by", {"id": bot})["id"] == bot]
        return found

    async def has_trashed(self, path: str, sent_at: float) -> bool:
        """Whether it is in the trash, unless someone else shows as having put it there since our try."""
        found = await get_if_there(self.api, path)
        if found is None or not found.get("in_trash"):  # what Notion no longer shows may only have been unshared
            return False
        edited = Item(found).edited
        if edited.at is None or edited.by is None or edited.at < datetime.fromisoformat(start_of_minute(sent_at)):
            return True
        return await own_author(self._session) in (None, edited.by)


async def own_author(session: Session) -> str | None:
    """The bot's id, if Notion credits our writes to it. A personal token acts as its creator."""
    try:
        me = await People(session).bot()
    except NotionError as error:
        if error.status in (403, 404) and error.code:
            return None
        raise
    owner = (me.get("bot") or {}).get("owner") or {}
    return str(me["id"]) if owner.get("type") == "workspace" else None


def ids_in_details(given: str | list[str] | None) -> list[str]:
    """A value of `additional_data` is a string or a list of them."""
    return [parse_id(item) or item for item in ([given] if isinstance(given, str) else given or ()) if item]
