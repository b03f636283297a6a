"""What a probe works with: plain requests that make things inside the scratch page, and the product's actions."""

import json
import secrets
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.clock import Clock
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.live_check.checks import QUERY_LAG_SECONDS
from notion_tasks_mcp.workspace import Workspace

SCRATCH_TITLE = "notion-tasks-mcp live check"


@dataclass(frozen=True)
class Table:
    id: str
    source_id: str


class Lab:
    def __init__(self, notion: Workspace, api: Api, scratch: str, clock: Clock) -> None:
        self.notion = notion
        self.api = api
        self.scratch = dashed(scratch)
        self.clock = clock

    async def act(self, action: str, **params: Any) -> dict[str, Any]:
        return (await self.notion.run(action, params)).data

    async def act_and_undo(self, action: str, **params: Any) -> dict[str, Any]:
        done = await self.notion.run(action, params)
        await self.act("undo", change=done.change)
        return done.data

    async def names_in(self, database: str, **params: Any) -> list[str]:
        """The titles of the rows that `queryDatabase` gives."""
        return [row["Name"] for row in (await self.act("queryDatabase", database=database, **params))["rows"]]

    async def page(self, title: str | list[Json], *children: Json) -> str:
        properties = {"title": {"title": text(title) if isinstance(title, str) else title}}
        body = {"parent": {"page_id": self.scratch}, "properties": properties, "children": list(children)}
        return str((await self.api.write("POST", "pages", body))["id"])

    async def table(self, title: str, **properties: Json) -> Table:
        body = {
            "parent": {"type": "page_id", "page_id": self.scratch},
            "title": text(title),
            "initial_data_source": {"properties": {"Name": {"title": {}}, **properties}},
        }
        made = await self.api.write("POST", "databases", body)
        return Table(made["id"], made["data_sources"][0]["id"])

    async def row(self, table: Table, title: str | list[Json], **values: Json) -> str:
        properties = {"Name": {"title": text(title) if isinstance(title, str) else title}, **values}
        body = {"parent": {"data_source_id": table.source_id}, "properties": properties}
        return str((await self.api.write("POST", "pages", body))["id"])

    async def plants(self, title: str, **properties: Json) -> Table:
        """A table of Dill, which takes 9 days, Mint, which takes 10, and Yew, which has no number."""
        table = await self.table(title, Days={"number": {}}, **properties)
        for name, days in (("Dill", 9), ("Mint", 10), ("Yew", None)):
            await self.row(table, name, Days={"number": days})
        await self.let_queries_catch_up()
        return table

    async def query(self, table: Table, **body: Any) -> list[Json]:
        return await self.api.results("POST", f"data_sources/{table.source_id}/query", body)

    async def schema(self, source_id: str) -> Json:
        return dict((await self.api.get(f"data_sources/{source_id}"))["properties"])

    async def children(self, parent: str) -> list[Json]:
        return await self.api.results("GET", f"blocks/{parent}/children")

    async def lines(self, parent: str) -> list[str]:
        return [plain_text(block[block["type"]]["rich_text"]) for block in await self.children(parent)]

    async def let_queries_catch_up(self) -> None:
        await self.clock.sleep(QUERY_LAG_SECONDS)

    async def let_a_minute_pass(self) -> None:
        """Notion cuts edit times to the minute."""
        await self.clock.sleep(61)


async def is_refused(request: Awaitable[object]) -> bool:
    try:
        await request
    except NotionError as error:
        if error.status != 400:
            raise
        return True
    return False


def rare_word() -> str:
    """A word that no other title holds. It has no vowel and no s, so that stemming leaves it whole."""
    return "".join(secrets.choice("bcfhjkmpqvwxz") for _ in range(12))


def dashed(item_id: str) -> str:
    return str(UUID(item_id))


def holds_id(data: Json, item_id: str) -> bool:
    return UUID(item_id).hex in json.dumps(data, default=str).replace("-", "")


def text(content: str) -> list[Json]:
    return [{"type": "text", "text": {"content": content}}]


def with_mention(opening: str, page_id: str) -> list[Json]:
    return [*text(f"{opening} "), {"type": "mention", "mention": {"page": {"id": page_id}}}]


def paragraph(content: str) -> Json:
    return {"type": "paragraph", "paragraph": {"rich_text": text(content)}}


def plain_text(runs: list[Json]) -> str:
    return "".join(run["plain_text"] for run in runs)
