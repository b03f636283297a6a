"""Naming the pages or rows that a bulk write acts on."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import model_validator

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Write, arg
from notion_tasks_mcp.changes.condition import Condition
from notion_tasks_mcp.errors import counted, listing, shorten
from notion_tasks_mcp.notion.objects import Database, Item, Page, Source
from notion_tasks_mcp.notion.reach import ItemT
from notion_tasks_mcp.query.selection import rows_titled, select_rows

MAX_NAMED = 1000
TITLES_SHOWN = 5


class Selection(Write):
    pages: list[str] = arg(
        "with database given, row titles", default=[], max_length=MAX_NAMED, also=("rows", "ids", "urls", "titles")
    )
    database: str | None = arg(default=None, also=("dataSource", "db", "table"))
    where: str | dict[str, Any] | None = arg("a SQL condition; 1=1 is every row", default=None, also=("filter",))

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.pages and self.where is not None:
            raise ValueError("Give pages or where, not both")
        if not self.pages and not (self.database and self.where is not None):
            raise ValueError("Give pages, or database with where")
        return self


async def selected(
    ctx: Context, args: Selection, source: Source | None, notes: list[str], columns: Sequence[str] | None = ()
) -> Sequence[Page | Database | Source]:
    """`source` is the resolved `database`, if one was given; its rows come with only the `columns` asked for."""
    if source is None:
        return distinct(await each(lambda name: ctx.names.find(name, prefer="page"), args.pages))
    if args.pages:
        return distinct(await rows_titled(ctx, source, args.pages, columns=columns))
    notes += ctx.notes  # such as that a linked database stands for more rows than it shows
    return await select_rows(ctx, source, args.where, columns=columns, notes=notes)


def condition_of(args: Selection, source: Source | None) -> Condition | None:
    return Condition(source.id, source.view_id, args.where) if source and args.where is not None else None


def distinct(items: Sequence[ItemT]) -> list[ItemT]:
    return list({item.id: item for item in items}.values())


def named(items: Sequence[Item], limit: int = TITLES_SHOWN) -> str:
    """Such as `3 rows: Dill, Mint, Sage`."""
    nouns = {"row" if isinstance(item, Page) and item.source_id else item.noun for item in items}
    titles = listing((shorten(item.title, 40) or "Untitled" for item in items), limit, "; ")
    return f"{counted(len(items), nouns.pop() if len(nouns) == 1 else 'item')}: {titles}"
